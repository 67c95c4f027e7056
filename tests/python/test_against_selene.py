"""Random Guppy programs give the same outputs as on Selene. HUGRUN_PROGRAMS sets how many."""

import hashlib
import importlib.metadata
import json
import os

import pytest
import selene_sim
from guppy_programs import Generator
from runs import imported, shots_of

UPSTREAM = [importlib.metadata.version(name) for name in ("guppylang", "tket", "selene-sim")]


def compiled(text, optimise, folder):
    source = folder / f"{folder.name}.py"
    source.write_text(text)
    module = imported(source)
    return (module.main if optimise else module.main.with_minimal_opt()).compile().to_bytes()


def on_selene(envelope, folder):
    selene = selene_sim.build(envelope, build_dir=folder / "selene")
    outputs = list(selene.run(selene_sim.Quest(), n_qubits=5, random_seed=1))
    selene.delete_files()
    return outputs


@pytest.mark.parametrize("seed", range(int(os.environ.get("HUGRUN_PROGRAMS", 6))))
def test_random_program(hugrun, cache, tmp_path, seed):
    # Half of the programs skip Guppy's optimiser, which leaves all of its control flow to ours.
    text, optimise = Generator(seed).program(), seed % 2 == 0
    # Nearly all of the time is upstream's, so its part is kept in pytest's cache.
    key = hashlib.sha256(json.dumps([text, optimise, UPSTREAM]).encode()).hexdigest()
    file = cache.mkdir("selene") / f"{key}.hugr"
    if (expected := cache.get(f"selene/{key}", None)) is None or not file.exists():
        file.write_bytes(compiled(text, optimise, tmp_path))
        cache.set(f"selene/{key}", expected := on_selene(file.read_bytes(), tmp_path))
    assert "qs" in dict(expected)
    assert shots_of(hugrun, file, shots=20) == [list(map(tuple, expected))] * 20
