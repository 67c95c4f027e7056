"""One point of a sweep, and how it is made ready to run."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

from hugrun import _checks, _core
from hugrun._decoder_config import DecoderConfig, text_of
from hugrun._parcel import Parcel, pack, with_files_found
from hugrun._program import Platform
from hugrun._qec.configuration import configure_all
from hugrun._qec.decodes import OBSERVABLES, Decodes
from hugrun._qec.subject import Subject, Tags, tags_of
from hugrun._qec.table import Stats
from hugrun._run_options import run_options
from hugrun._source import Envelope, Source

_MODULE = "cudaq-qec"


@dataclass(frozen=True)
class Task:
    """A program under some noise, whose failures are to be counted.

    Attributes:
        program: A Guppy function, a package, the bytes of an envelope, or a path.
        noise: As for `Program.run`.
        metadata: What tells the task from others, such as `{"d": 5, "p": 0.001}`. It is kept as JSON.
        observables: A shot fails if it outputs anything but zeros with one of these tags.
        discards: Likewise, it is discarded. So is one that exits.
        decoder: The `type` to configure the program's decoders with, as `configure` does. By default a
            configuration that the program has is used, or else one for "pymatching" is made.
        decoder_args: As for `configure`.
        detectors: Likewise.
        decompose: Likewise.
        args: As for `Program.run`.
        platform: Likewise.
        options: Keywords of `load`.
    """

    program: Source
    noise: Mapping[str, float] = field(default_factory=dict)
    metadata: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    observables: Tags = OBSERVABLES
    discards: Tags = ()
    decoder: str | None = None
    decoder_args: Mapping[str, Any] | None = None
    detectors: Tags | None = None
    decompose: bool | None = None
    args: Mapping[str, Any] | None = None
    platform: Platform = "helios"
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Prepared:
    subject: Subject
    """Its recipe has the decoders' configuration, and its modules are not loaded."""
    parcel: Parcel
    observables: list[str]
    discards: list[str]
    nothing: Stats


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"metadata must be numbers, strings, lists and dicts, but has {value!r}")
    return value.tolist()


def _stand_in(value: Any) -> str:
    """What a Python object does cannot be hashed, so its name stands for it."""
    if isinstance(value, DecoderConfig):
        return text_of([value])
    return str(getattr(value, "__qualname__", type(value).__qualname__))


def _strong_id(subject: Subject, parcel: Parcel, *others: Any) -> str:
    options = run_options(subject.recipe, **subject.keywords)
    noise = {name: float(p) for name, p in subject.keywords["noise"].items() if p or name == "p_rz"}
    objects = {
        keyword: {
            name: it
            for name, it in (parcel.recipe.keywords.get(keyword) or {}).items()
            if not isinstance(it, str)
        }
        for keyword in ("modules", "configs", "decoders")
    }
    facts = [noise, options.arguments, subject.keywords["platform"], parcel.digests, objects, *others]
    text = json.dumps(facts, sort_keys=True, default=_stand_in)
    return hashlib.sha256(_core.identity_of(subject.compiled) + text.encode()).hexdigest()


def prepare(task: Task, envelope: Envelope) -> Prepared:
    metadata = json.loads(json.dumps(dict(_checks.by_name("metadata", task.metadata)), default=_plain))
    observables, discards = tags_of("observables", task.observables), tags_of("discards", task.discards)
    if not observables:
        raise ValueError("a task needs the tag of an observable")
    of_run = {"noise": _checks.by_name("noise", task.noise), "args": task.args, "platform": task.platform}
    subject = Subject.of(envelope, dict(**_checks.by_name("options", task.options), **of_run))
    if unknown := set(observables + discards) - set(tags := _core.output_tags(subject.compiled)):
        raise ValueError(f"the program has no output tagged {min(unknown)!r}; it has {sorted(set(tags))}")
    modules, configs = with_files_found(subject.recipe, subject.compiled)
    calls_decoder = _MODULE not in modules and any(
        row[0] == _MODULE for row in _core.module_files(subject.compiled, [])
    )
    decoder = "configured" if calls_decoder else "none"
    if task.decoder is not None or (calls_decoder and _MODULE not in configs):
        decoder = "pymatching" if task.decoder is None else task.decoder
        decodes = Decodes(subject, task.detectors, observables)
        configs[_MODULE] = configure_all(decodes, decoder, task.decoder_args, task.decompose)
        recipe = replace(subject.recipe, keywords={**subject.recipe.keywords, "configs": configs})
        subject = replace(subject, recipe=recipe)
    parcel = pack(subject.recipe, subject.compiled)
    strong_id = _strong_id(subject, parcel, metadata, observables, discards)
    return Prepared(subject, parcel, observables, discards, Stats(metadata, decoder, strong_id))
