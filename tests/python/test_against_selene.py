"""Random Guppy programs give the same outputs as on Selene. HUGRUN_PROGRAMS sets how many."""

import importlib.util
import os
import sys

import pytest
import selene_sim
from guppy_programs import Generator
from runs import shots_of


def compiled(seed, folder):
    """Half of the programs skip Guppy's optimiser, which leaves all of its control flow to ours."""
    source = folder / f"program_{seed}.py"
    source.write_text(Generator(seed).program())
    spec = importlib.util.spec_from_file_location(source.stem, source)
    module = importlib.util.module_from_spec(spec)
    sys.modules[spec.name] = module
    spec.loader.exec_module(module)
    return (module.main.with_minimal_opt() if seed % 2 else module.main).compile().to_bytes()


@pytest.mark.parametrize("seed", range(int(os.environ.get("HUGRUN_PROGRAMS", 6))))
def test_random_program(hugrun, tmp_path, seed):
    envelope = compiled(seed, tmp_path)
    (tmp_path / "p.hugr").write_bytes(envelope)
    selene = selene_sim.build(envelope, build_dir=tmp_path / "selene")
    expected = list(selene.run(selene_sim.Quest(), n_qubits=5, random_seed=1))
    selene.delete_files()
    assert "qs" in dict(expected)
    assert shots_of(hugrun, tmp_path / "p.hugr", shots=20) == [expected] * 20
