"""Stim's format with T gates and rotations, against Clifft, and post-selection."""

import csv

import clifft
import numpy as np
import pytest
import stim
from test_stim_programs import SHOTS, assert_alike, measurements

import hugrun
from hugrun import qec
from hugrun.decoding import program_from_stim

BEFORE = "U3(0.3, 0.2, 0.1) 0\nU3(0.6, 0.7, 0.3) 1\nU3(0.4, 1.3, 0.9) 2\n"
AFTER = "\nU3(0.4, 0, 0.3) 0\nU3(0.5, 0, 0.1) 1\nU3(0.7, 0, 0.6) 2\nM 0 1 2\n"
"""Around a gate, these make the outcomes depend on its phases too."""


@pytest.fixture
def write(tmp_path):
    def written(text):
        (path := tmp_path / "circuit.stim").write_bytes(text.encode())
        return path

    return written


def on_clifft(text):
    return clifft.sample(clifft.compile(text), SHOTS, seed=1).measurements


@pytest.mark.parametrize(
    "gate",
    [
        "T 0 1 1",
        "T_DAG 2 0",
        "TPP X0*Y1 !Z2",
        "TPP_DAG !X0*Z2 Y1",
        "R_X(0.3) 0 1",
        "R_Y(-.3) 2",
        "R_Z(3e-1) 1",
        "U(0.1, 0.7, 0.4) 0",
        "R_XX(0.3) 0 1 1 2",
        "R_YY(0.3) 2 0",
        "R_ZZ(0.3) 1 0",
        "R_PAULI(0.3) X0*Y1*Z2",
        "R_PAULI(0.3) !Y0*X2",
        "CH 1 0",
        "CCX 2 0 1",
        "CCZ 0 1 2",
        "REPEAT 3 {\n  T 0\n  CX 0 1\n}",
        "DEPOLARIZE3(0.4) 0 1 2",
        f"PAULI_CHANNEL_3({', '.join(str({0: 0.2, 6: 0.3, 47: 0.4}.get(i, 0)) for i in range(63))}) 1 2 0",
        "M 0\nREADOUT_NOISE(0.1, 0.6) rec[-1]\nCX rec[-1] 1",
        "M !0 1\nREADOUT_NOISE(0.2) rec[-1] rec[-2]",
    ],
    ids=lambda gate: gate[:24],
)
def test_each_instruction_does_what_it_does_in_clifft(write, gate):
    text = BEFORE + gate + AFTER
    assert_alike(measurements(write(text)), on_clifft(text))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("CS 0 1", "T 0 1\nCX 0 1\nT_DAG 1\nCX 0 1"),
        ("CS_DAG 2 1", "T_DAG 2 1\nCX 2 1\nT 1\nCX 2 1"),
        ("S[T] 0\nS_DAG[T:mine] 1\nS[Tag] 2", "T 0\nT_DAG 1\nS 2"),
        ("SPP[T] X0*Y1\nSPP_DAG[T] Z2", "TPP X0*Y1\nT_DAG 2"),
        ("I[R_X(theta=0.3*pi)] 0\nI[R_Y(0.4)] 1\nI[wait(3)] 2", "R_X(0.3) 0\nR_Y(0.4) 1"),
        ("I[U3(lambda=0.3*pi, theta=0.2*pi, phi=0.7*pi)] 0", "U3(0.2, 0.7, 0.3) 0"),
        ("SPP_DAG[R_PAULI(theta=0.3*pi)] X0*Z1", "R_PAULI(-0.3) X0*Z1"),
        ("\tt[#1] 0  # T 1\r\nREPEAT 2 { r_z( 0.2 ) 1\r\n} T 2", "T 0 2\nR_Z(0.4) 1"),
    ],
)
def test_tsims_spellings_mean_the_same(write, ours, theirs):
    assert_alike(measurements(write(BEFORE + ours + AFTER)), on_clifft(BEFORE + theirs + AFTER))


def test_a_tagged_circuit_of_stims_has_t_gates():
    assert measurements(stim.Circuit("H 7\nS[T] 7 7 7 7\nH 7\nM 7"), 10).all()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("R_Z 0", "line 2: R_Z takes 1 argument, but has 0"),
        ("T(0.1) 0", "line 2: T takes 0 arguments"),
        ("R_Z(pi/4) 0", "line 2: R_Z has the argument 'pi/4'"),
        ("R_Z(1e999) 0", "not a number"),
        ("T rec[-1]", r"line 2: T takes qubits, and 'rec\[-1\]' is not one"),
        ("CCX 0 1", "line 2: CCX takes qubits in groups of 3"),
        ("R_XX(0.1) 3 3", "line 2: R_XX has the same qubit twice"),
        ("DEPOLARIZE3(2) 0 1 2", "line 2: .* from 0 to 1"),
        ("READOUT_NOISE(0.1) 0", r"line 2: .* such as rec\[-1\]"),
        ("READOUT_NOISE(0.1) rec[-2]", "after only 1 measurements"),
        ("READOUT_NOISE(0.1) rec[-0]", r"the latest measurement is rec\[-1\]"),
        ("DETECTOR rec[-0]\nM 0", r"the latest measurement is rec\[-1\]"),
        ("I[R_Z(theta", "line 2: A tag wasn't closed"),
        ("REPEAT 2 {\nT 0 # {\nHH 0\n}", "line 4: Gate not found"),
        pytest.param("REPEAT 1 {\n" * 50_000 + "}\n" * 50_000, "line 102: loops are nested", id="deep loops"),
        ("TPP X0*Z0", "not Hermitian"),
        ("LOSS(0.1) 0", "line 2: LOSS is not supported"),
        ("T 0\nOBSERVABLE_INCLUDE(0) X0", "Pauli terms in a circuit with T"),
    ],
)
def test_a_wrong_instruction_is_refused(write, line, message):
    with pytest.raises(ValueError, match=message):
        program_from_stim(write("M 0\n" + line), None)


def test_an_empty_file_is_refused(write):
    with pytest.raises(ValueError, match="circuit.stim: it has no instructions"):
        program_from_stim(write("# The export failed.\n"), None)


def test_no_decoder_is_derived_as_if_t_were_s(write):
    text = "H 0\nT 0\nX_ERROR(0.1) 1\nM 1\nDETECTOR rec[-1]\nOBSERVABLE_INCLUDE(0) rec[-1]"
    with pytest.raises(hugrun.Error, match="T is not Clifford"):
        qec.configure(program_from_stim(write(text)))


MEMORY = stim.Circuit.generated(
    "repetition_code:memory", distance=3, rounds=3, before_round_data_depolarization=0.1
)


@pytest.mark.parametrize("postselect", [True, [5, 0]])
def test_postselection_ends_just_the_shots_whose_detectors_fire(postselect):
    whole, kept = (
        hugrun.run(program_from_stim(MEMORY, None, postselect=each), shots=2000, seed=1)
        for each in (False, postselect)
    )
    fired = whole.column("detectors")[:, slice(None) if postselect is True else postselect].any(axis=1)
    assert 100 < fired.sum() < 1900
    assert kept.column_shots("observables").tolist() == np.flatnonzero(~fired).tolist()
    for tag in "detectors", "observables":
        assert (kept.column(tag) == whole.column(tag)[~fired]).all()
    assert kept[int(fired.argmax())] == [("exit: discarded", 1)]


def test_a_sweep_decodes_the_shots_that_postselection_keeps():
    task = qec.Task(program_from_stim(MEMORY, postselect=[0, 1]), decoder="pymatching")
    (stats,) = qec.collect([task], max_shots=5000, seed=1)
    assert stats.discards / stats.shots == pytest.approx(1 - (14 / 15) ** 3, abs=0.03)
    assert stats.rate < 0.05


def test_a_mask_is_not_taken_for_indices():
    with pytest.raises(ValueError, match="not a mask"):
        program_from_stim(MEMORY, postselect=[1] * MEMORY.num_detectors)


@pytest.mark.parametrize(
    ("name", "shots"),
    [
        ("msc_d3_inject_cultivate_p1e-3", 200_000),
        ("msc_d5_inject_cultivate_p1e-3", 60_000),
        ("distillation_15to1_rm15_p1e-3", 200_000),
        ("distillation", 60_000),
        ("coherent_d3_r1", 100_000),
        ("coherent_d3_r3", 30_000),
        ("coherent_d5_r1", 10_000),
        ("coherent_d5_r5", 2_000),
    ],
)
def test_published_circuits_have_their_discard_rates(shared, name, shots):
    folder = shared / "qec" / "magic"
    lines = [line for line in (folder / "MANIFEST.tsv").read_text().splitlines() if not line.startswith("#")]
    (row,) = (row for row in csv.DictReader(lines, delimiter="\t") if row["file"] == f"{name}.stim")
    expected = float(row["discard_rate"].split()[0])
    result = hugrun.run(program_from_stim(folder / row["file"], None, postselect=True), shots=shots, seed=1)
    discarded = 1 - len(result.column("observables")) / shots
    assert discarded == pytest.approx(expected, abs=4 * np.sqrt(expected * (1 - expected) / shots) + 2e-4)
