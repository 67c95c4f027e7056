"""A task's `strong_id`: a hash of all that its counts depend on, and of nothing else.

Users' files hold these hashes, so what goes into one must not change between releases. It is made of what the
user gave, and never of what hugrun derives from that, such as bytecode or a decoder's matrices.
"""

import dataclasses
import hashlib
import json
import secrets
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from hugrun import _core
from hugrun._decoder_config import DecoderConfig
from hugrun._errors import Error
from hugrun._parcel import DECODER_MODULE, files_of_config, files_of_module, is_path, with_files_found
from hugrun._plugin import Plugin, registry_of
from hugrun._qec.fingerprint import Fingerprint, fingerprint
from hugrun._qec.provenance import file_digest, is_library, linked_libraries
from hugrun._qec.subject import Subject
from hugrun._run_options import run_options

_state_before_sweep: dict[str, str] = {}
"""For the state in which a sweep left a Python object, the state in which the sweep found it.

A decoder that fills a cache as it runs has not been changed, so a later sweep in this process goes on.
"""


@dataclasses.dataclass(frozen=True)
class Identity:
    strong_id: str
    seed_key: str
    """A hash without the Python objects, whose state may differ in ways that should not change the draws."""
    digests_by_file: Mapping[str, str]
    unreadable: list[str]
    """The types of the Python objects whose state cannot be read. If there are any, `strong_id` is random."""

    def check_files(self) -> None:
        """Raises `Error` unless the files that were just loaded are those that the hash was made of."""
        for file, digest in self.digests_by_file.items():
            if file_digest(file) != digest:
                raise Error(f"{file} changed while the sweep was starting; run it again")


def _json_of(value: Any) -> str:
    def plain(item: Any) -> Any:
        if isinstance(item, DecoderConfig):
            fields = {field.name: getattr(item, field.name) for field in dataclasses.fields(item)}
            return {name: it for name, it in fields.items() if not isinstance(it, str) or it}
        if hasattr(item, "tolist"):
            return item.tolist()
        return dict(item) if isinstance(item, Mapping) else list(item)

    return json.dumps(value, sort_keys=True, default=plain)


def _hash_of(*facts: Any) -> str:
    return hashlib.sha256(_json_of(facts).encode()).hexdigest()


def _behaviour_of(plugin: Plugin) -> Any:
    """Leaves out where the plugin was written. Its extension counts as part of the graph."""
    functions = {
        f"{each.role.name} {each.name}": (each.function, each.owned) for each in plugin._implementations
    }
    return sorted(functions.items()), sorted(plugin._types, key=lambda row: row[0])


class Identifier:
    """Identifies the tasks of one sweep, and inspects each Python object that they share only once."""

    def __init__(self, csv: str | None) -> None:
        self._csv = csv
        self._inspected: dict[int, tuple[object, Fingerprint]] = {}

    def _inspect(self, value: object) -> Fingerprint:
        return fingerprint(_behaviour_of(value) if isinstance(value, Plugin) else value, self._csv)

    def _fingerprint_of(self, value: object) -> Fingerprint:
        if id(value) not in self._inspected:
            found = self._inspect(value)
            state = _state_before_sweep.get(found.state, found.state)
            self._inspected[id(value)] = value, dataclasses.replace(found, state=state)
        return self._inspected[id(value)][1]

    def note_states_after_sweep(self) -> None:
        for value, before in self._inspected.values():
            if (state := self._inspect(value).state) != before.state:
                _state_before_sweep[state] = before.state

    def identify(self, subject: Subject, settings: Mapping[str, Any], code_version: str | None) -> Identity:
        """`settings` has the task's own fields. The subject must have no configuration derived from them."""
        recipe, keywords = subject.recipe, subject.recipe.keywords
        digests_by_file: dict[str, str] = {}
        objects: dict[str, object] = {}

        def contents_of(files: Iterable[str]) -> list[str]:
            return [digests_by_file.setdefault(file, file_digest(file)) for file in files]

        def with_libraries(file: str) -> list[str]:
            return [file, *linked_libraries(file)]

        modules, configs = with_files_found(recipe, subject.compiled)
        for name, module in modules.items():
            if is_path(module):
                modules[name] = contents_of(
                    with_libraries(module) if is_library(module) else files_of_module(module)
                )
            else:
                modules[name], objects[f"module {name}"] = None, module
        libraries = []
        for index, plugin in enumerate(keywords.get("plugins", ())):
            if isinstance(plugin, Plugin):
                objects[f"plugin {index}"] = plugin
            else:
                libraries.append(contents_of(with_libraries(recipe.path(plugin))))

        # Tasks often share one dict of decoders, to which more are added as the work goes on.
        mentions = [_json_of(settings.get("decoder"))]
        for name, config in configs.items():
            if is_path(config):
                mentions += [Path(config).read_text("utf-8", "replace")] if name == DECODER_MODULE else []
                configs[name] = contents_of(files_of_config(name, config, recipe.folder))
            else:
                configs[name] = _json_of([config] if isinstance(config, DecoderConfig) else config)
                mentions.append(configs[name])
        for name, decoder in (keywords.get("decoders") or {}).items():
            if json.dumps(name) != f'"{name}"' or any(name in text for text in mentions):
                objects[f"decoder {name}"] = decoder

        options = run_options(recipe, **subject.keywords)
        registry = registry_of(keywords.get("extensions", ()), keywords.get("plugins", ()))
        graph = _core.graph_identity(recipe.envelope.data, registry, keywords.get("entry") or "")
        facts = {
            **settings,
            "graph": hashlib.sha256(graph).hexdigest(),
            # Only p_rz has a default other than 0.
            "noise": {name: float(p) for name, p in subject.keywords["noise"].items() if p or name == "p_rz"},
            "noise model": subject.keywords.get("noise_model"),
            "arguments": options.arguments,
            "platform": subject.keywords.get("platform", "helios"),
            # A decoder that is configured for a program from Stim gets that circuit's coordinates and tags.
            "circuit": "decoder" in settings and _core.stim_circuit_of(recipe.envelope.data, registry),
            "modules": modules,
            "configs": configs,
            "plugins": libraries,
            # A module sees this limit, as memory that it cannot have.
            "wasm bytes": (keywords.get("wasm_limits") or {}).get("bytes"),
        }
        seed_key = _hash_of({name: fact for name, fact in facts.items() if fact})
        if code_version is not None:
            return Identity(_hash_of(seed_key, code_version), seed_key, digests_by_file, [])
        found = {role: self._fingerprint_of(value) for role, value in objects.items()}
        unreadable = sorted({name for each in found.values() for name in each.unreadable})
        strong_id = _hash_of(seed_key, {role: [each.state, each.files] for role, each in found.items()})
        return Identity(
            secrets.token_hex(32) if unreadable else strong_id, seed_key, digests_by_file, unreadable
        )
