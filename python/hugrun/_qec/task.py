"""One point of a sweep, and how it is made ready to run."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

from hugrun import _checks, _core, _options, _progress
from hugrun._errors import Error
from hugrun._keywords import Platform
from hugrun._load import compile_envelope, recipe_of
from hugrun._noise_model import NoiseModel
from hugrun._parcel import DECODER_MODULE, Parcel, pack, with_files_found
from hugrun._program import Program
from hugrun._qec.configuration import configure_all
from hugrun._qec.coordinates import Coordinates
from hugrun._qec.decodes import OBSERVABLES, Decodes
from hugrun._qec.identity import Identifier, Identity
from hugrun._qec.stats import Stats
from hugrun._qec.subject import Subject, Tags
from hugrun._recipe import Recipe
from hugrun._source import Source


@dataclass(frozen=True)
class Task:
    """One point of a sweep: a program under some noise, whose failures are to be counted.

    Attributes:
        program: A Guppy function, a HUGR package, the bytes of a HUGR file, its path, or a `Program`.
        noise: The probabilities of the noise, such as `{"p_2q": 0.001}`, as for `Program.run`.
        metadata: Labels that tell this task from the others, such as `{"d": 5, "p": 0.001}`. They are stored
            as JSON, and `plot` takes its axis and its curves from them.
        observables: A shot fails if an output with one of these tags is not all zeros.
        discards: A shot is discarded if an output with one of these tags is not all zeros, or if it exits.
        decoder: The type of decoder that `configure` sets up for the program. By default the program's own
            configuration is used if it has one, and otherwise "pymatching".
        decoder_args: The decoder's own settings, as for `configure`.
        detectors: The tags of the outputs that are detectors, as for `configure`.
        coordinates: The coordinates of each detector, as for `configure`.
        decompose: Whether to split faults into parts that flip at most two detectors, as for `configure`.
        args: The program's arguments, as for `Program.run`.
        noise_model: A model of the hardware in place of `noise`, as for `Program.run`.
        platform: The machine whose native gates the noise acts on.
        options: Keywords for `load`, such as `modules`.
        code_version: Any text that you change whenever you change the task's Python modules, plugins or
            decoders. A resumed sweep then compares this text, in place of inspecting their code and state.
    """

    program: Source | Program
    noise: Mapping[str, float] = field(default_factory=dict)
    metadata: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    observables: Tags = OBSERVABLES
    discards: Tags = ()
    decoder: str | None = None
    decoder_args: Mapping[str, Any] | None = None
    detectors: Tags | None = None
    coordinates: Coordinates | None = None
    decompose: bool | None = None
    args: Mapping[str, Any] | None = None
    noise_model: NoiseModel | None = None
    platform: Platform = "helios"
    options: Mapping[str, Any] = field(default_factory=dict)
    code_version: str | None = None


@dataclass(frozen=True)
class Prepared:
    subject: Subject
    """Its recipe has the decoders' configuration, and its modules are not loaded."""
    identity: Identity
    observables: list[str]
    discards: list[str]
    nothing: Stats
    logged_notes: set[str]
    """All the tasks of a sweep share this, so that a note about their modules is logged only once."""

    def seed(self, of_sweep: int) -> int:
        """Returns the task's own seed, which does not depend on the sweep's other tasks."""
        return int.from_bytes(hashlib.sha256(f"{of_sweep} {self.identity.seed_key}".encode()).digest()[:8])

    def load(self) -> Program:
        """Returns the program with its modules loaded."""
        recipe = self.subject.recipe
        program = Program(
            compile_envelope(recipe.envelope, recipe.keywords, logged_notes=self.logged_notes), recipe
        )
        self.identity.check_files()
        return program

    def parcel(self) -> Parcel:
        """Returns the program in the form that goes to a cluster."""
        parcel = pack(self.subject.recipe, self.subject.compiled)
        self.identity.check_files()
        return parcel


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"metadata must be numbers, strings, lists and dicts, but has {value!r}")
    return value.tolist()


def prepare(task: Task, of_program: Recipe, identifier: Identifier, logged_notes: set[str]) -> Prepared:
    metadata = json.loads(json.dumps(dict(_checks.by_name("metadata", task.metadata)), default=_plain))
    observables, discards = (
        _checks.tags("observables", task.observables),
        _checks.tags("discards", task.discards),
    )
    if not observables:
        raise ValueError("a task needs the tag of an observable")
    of_run = {
        "noise": _checks.by_name("noise", task.noise),
        "args": task.args,
        "platform": task.platform,
        "noise_model": task.noise_model,
    }
    of_load = _options.checked("a task's load()", _checks.by_name("options", task.options), _options.OF_LOAD)
    subject = Subject.of(of_program.envelope, {**of_program.keywords, **of_load, **of_run})
    if unknown := set(observables + discards) - set(tags := _core.output_tags(subject.compiled)):
        raise ValueError(f"the program has no output tagged {min(unknown)!r}; it has {sorted(set(tags))}")
    modules, configs = with_files_found(subject.recipe, subject.compiled)
    calls_decoder = DECODER_MODULE not in modules and any(
        row[0] == DECODER_MODULE for row in _core.module_files(subject.compiled, [])
    )
    settings: dict[str, Any] = {
        "metadata": metadata,
        "observables": sorted(observables),
        "discards": sorted(discards),
    }
    version = None if task.code_version is None else _checks.text("code_version", task.code_version)
    if task.decoder is None and (DECODER_MODULE in configs or not calls_decoder):
        if task.decoder_args:
            raise ValueError(
                "decoder_args would have no effect, since no decoder is derived; give `decoder` too"
            )
        identity = identifier.identify(subject, settings, version)
        decoder = "configured" if calls_decoder else "none"
    else:
        decoder = "pymatching" if task.decoder is None else task.decoder
        detectors = None if task.detectors is None else _checks.tags("detectors", task.detectors)
        # These may be iterators, and are read twice.
        points = None if task.coordinates is None else _checks.several("coordinates", task.coordinates)
        coordinates = points and [_checks.several("a detector's coordinates", point) for point in points]
        decodes = Decodes(subject, detectors, observables, coordinates)
        configs[DECODER_MODULE] = configure_all(decodes, decoder, task.decoder_args, task.decompose)
        choices = {
            "type": decoder,
            "args": task.decoder_args or None,
            "detectors": detectors,
            "coordinates": coordinates,
            "decompose": task.decompose,
        }
        settings["decoder"] = {name: choice for name, choice in choices.items() if choice is not None}
        identity = identifier.identify(subject, settings, version)
        recipe = replace(subject.recipe, keywords={**subject.recipe.keywords, "configs": configs})
        subject = replace(subject, recipe=recipe)
    nothing = Stats(metadata, decoder, identity.strong_id)
    return Prepared(subject, identity, observables, discards, nothing, logged_notes)


def prepare_all(tasks: Iterable[Task], identifier: Identifier, line: _progress.Line | None) -> list[Prepared]:
    recipes: dict[int, Recipe] = {}
    logged_notes: set[str] = set()
    prepared: dict[str, Prepared] = {}
    listed = _checks.several("tasks", tasks)
    for task in listed:
        if not isinstance(task, Task):
            raise TypeError(f"expected a Task, not {task!r}")
        if line:
            line.write(f"hugrun: preparing task {len(prepared) + 1} of {len(listed)}")
        if id(task.program) not in recipes:
            recipes[id(task.program)] = recipe_of(task.program, {}, with_lines=True)
        try:
            ready = prepare(task, recipes[id(task.program)], identifier, logged_notes)
        except (Error, TypeError, ValueError) as error:
            error.add_note(f"in the task {task.metadata}")
            raise
        if prepared.setdefault(ready.nothing.strong_id, ready) is not ready:
            raise ValueError(f"the task {task.metadata} is given twice")
    return list(prepared.values())
