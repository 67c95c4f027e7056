"""`hugrun.Builder` with a noise model, and with error-model plugins for Selene."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import selene_core
import selene_sim as selene
from guppylang import guppy
from guppylang.emulator import EmulatorError
from guppylang.std.builtins import output
from guppylang.std.qsystem import measure_leaked
from guppylang.std.quantum import cx, h, measure, qubit
from quantinuum_schemas.models.quantinuum_systems_noise import HeliosErrorParams
from runs import DATA, assert_distribution, worst_deviation

import hugrun


@guppy
def main() -> None:
    a, b, c = qubit(), qubit(), qubit()
    h(a)
    cx(a, b)
    cx(b, c)
    output("a", measure(a).read())
    output("b", measure(b).read())
    reading = measure_leaked(c)
    output("leaked", reading.is_leaked())
    reading.discard()


@pytest.fixture(scope="module")
def emulator():
    return main.emulator(4, builder=hugrun.Builder()).with_seed(1)


def rows_of(emulator, shots):
    return [tuple(value for _, value in shot.entries) for shot in emulator.with_shots(shots).run().results]


def test_the_model_is_the_builders_or_takes_the_place_of_an_error_model(emulator):
    params = HeliosErrorParams(p_init=0.2, p_prep_leak_ratio=0.5, p2=0.1)
    expected = [
        tuple(value for _, value in shot) for shot in hugrun.run(main, noise_model=params, shots=200, seed=1)
    ]
    built = main.emulator(4, builder=hugrun.Builder(noise_model=params)).with_seed(1)
    assert rows_of(built, 200) == rows_of(emulator.with_error_model(params), 200) == expected
    assert {leaked for *_, leaked in expected} == {False, True}
    with pytest.raises((ValueError, EmulatorError), match="give only one"):
        rows_of(built.with_error_model(selene.DepolarizingErrorModel(p_2q=0.1)), 1)


@pytest.mark.parametrize(
    ("kind", "arguments"),
    [
        (selene.DepolarizingErrorModel, {"p_1q": 0.02, "p_2q": 0.1, "p_meas": 0.05, "p_init": 0.1}),
        (selene.SimpleLeakageErrorModel, {"p_leak": 0.02, "leak_measurement_bias": 0.8}),
    ],
)
def test_selenes_own_libraries_give_what_hugruns_models_of_them_do(emulator, kind, arguments):
    # A subclass might name another library, so its library is what runs.
    plugin = type("Plugin", (kind,), {})(**arguments)
    through_plugin = rows_of(emulator.with_error_model(plugin), 3000)
    assert through_plugin[:50] == rows_of(emulator.with_error_model(plugin), 50)
    built_in = rows_of(emulator.with_error_model(kind(**arguments)), 10_000)
    assert through_plugin != built_in[:3000]
    assert worst_deviation(np.array(through_plugin), np.array(built_in)) < 4


@dataclass
class Timed(selene_core.ErrorModel):
    library: Path = Path()
    argument: str = "0"

    @property
    def library_file(self):
        return self.library

    def get_init_args(self):
        return [self.argument]


def test_a_plugin_built_on_selenes_headers_sees_times_and_its_failures_are_reported(emulator, tmp_path):
    library = tmp_path / "timed.so"
    include = Path(selene_core.__file__).parent / "_dist" / "include"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-I", include, DATA / "noise" / "timed.c", "-o", library], check=True
    )
    # The plugin reports 1 for what is measured after so many nanoseconds.
    timed = emulator.with_runtime(selene.SimpleRuntime(duration_ns_rzz=100))
    assert_distribution(
        rows_of(timed.with_error_model(Timed(library=library, argument="201")), 400),
        {(0, 0, 0): 0.5, (1, 1, 0): 0.5},
    )
    assert set(rows_of(timed.with_error_model(Timed(library=library, argument="200")), 20)) == {(1, 1, 0)}
    for model, words in (
        (Timed(library=library, argument="no"), "failed to start"),
        (Timed(library=tmp_path / "none.so"), "cannot load"),
    ):
        with pytest.raises((ValueError, EmulatorError), match=words):
            rows_of(emulator.with_error_model(model), 1)
