"""`hugrun faults` covers every outcome of the measurements, or fails."""

import noisy_programs
import pytest
from guppy_programs import COIN
from runs import compiled
from test_qec_configuration import example

import hugrun as package
from hugrun import qec

RARE = f"""
from guppylang import guppy
from guppylang.std.builtins import array, exit, output, panic
from guppylang.std.quantum import *
from hugrun.noise import pauli_channel

{COIN}
@guppy
def word(bits: int) -> int:
    value = 0
    for _ in range(bits):
        value = 2 * value + int(coin())
    return value

@guppy
def fault() -> bool:
    q = qubit()
    pauli_channel(q, 0.01, 0.0, 0.0)
    return measure(q).read()

@guppy
def main(form: int, bits: int, wanted: int) -> None:
    is_wrong = False
    if form == 0:  # One wrong entry of a table
        is_wrong = (word(bits) == wanted) & fault()
    elif form == 1:  # A rare path
        fault()
        if word(bits) == wanted:
            is_wrong = fault()
    elif form == 2:  # Outcomes that only a faulty shot has
        if fault():
            is_wrong = word(bits) == wanted
    elif form == 3:  # A late repetition of a loop
        count = 0
        while coin():
            count += 1
            if count == bits:
                exit("no luck", 1)
        is_wrong = fault() & (count == wanted)
    elif form == 4:  # A loop that may go on for ever
        count = 0
        while coin() ^ fault():
            count += 1
        output("count", count)
    elif form == 5:  # A qubit that is teleported many times
        q = qubit()
        for _ in range(bits):
            next = qubit()
            h(next)
            cx(next, q)
            if measure(q).read():
                x(next)
            q = next
        is_wrong = (measure(q).read() | fault()) & (wanted >= 0)
    elif form == 6:  # A rare panic
        if fault() & (word(bits) == wanted):
            panic("unlucky")
    elif form == 7:  # No Clifford program
        q = qubit()
        t(q)
        discard(q)
        is_wrong = (word(bits) == wanted) & fault()
    elif form == 8:  # No fault is needed.
        fault()
        is_wrong = word(bits) == wanted
    output("logical", is_wrong)
"""


@pytest.fixture(scope="module")
def rare(tmp_path_factory):
    return compiled(tmp_path_factory.mktemp("rare"), RARE)


def check(program, *arguments, **options):
    args = {str(index): value for index, value in enumerate(arguments)}
    return qec.check_faults(program, "logical", noise={}, shots=16, args=args, **options)


@pytest.mark.parametrize("form", [0, 1, 2, 6])
def test_a_fault_that_does_harm_for_one_word_in_a_trillion_is_found(rare, form):
    report = check(rare, form, 40, 77)
    (fault,) = report.harmful
    assert fault.shot is None and f"{77:040b}" in fault.outcomes and fault.outcomes in str(fault)
    assert fault.effect == ("it ends in a panic: unlucky" if form == 6 else "logical is true, not false")
    assert report.not_covered is None


def test_a_fault_in_a_late_repetition_is_found(rare):
    (fault,) = check(rare, 3, 30, 25).harmful
    assert fault.outcomes == "1" * 25 + "01"


@pytest.mark.parametrize(
    ("form", "bits"), [(0, 40), (1, 40), (2, 40), (3, 30), (4, 0), (5, 100), (6, 40), (7, 8)]
)
def test_a_program_without_the_flaw_passes(rare, form, bits):
    report = check(rare, form, bits, -1)
    assert report.harmful == [] and report.not_covered is None and "all outcomes are covered" in str(report)


def test_few_outcomes_of_any_gates_are_tried_in_turn(rare):
    assert len(check(rare, 7, 10, 77).harmful) == 1


def test_what_cannot_be_covered_does_not_pass(hugrun, rare):
    with pytest.raises(package.Error, match="NOT covered, because the gate T is not Clifford"):
        check(rare, 7, 40, 77)
    assert "not Clifford" in check(rare, 7, 40, 77, allow_incomplete=True).not_covered
    flags = [word for i, value in enumerate((7, 40, 77)) for word in ("--arg", f"{i}={value}")]
    done = hugrun("faults", rare, "--tag", "logical", "--shots", 16, "--noise", "p_2q=0", *flags, status=1)
    assert "NOT covered" in done.stdout


def test_harm_that_depends_on_the_shots_number_is_not_covered(tmp_path):
    source = (
        RARE[: RARE.index("def main")]
        + """def main() -> None:
    output("logical", fault() & (get_current_shot() == 77))
from guppylang.std.qsystem.utils import get_current_shot
"""
    )
    with pytest.raises(package.Error, match="NOT covered.*GetCurrentShot"):
        check(compiled(tmp_path, source))


def test_outputs_that_are_rarely_wrong_without_a_fault_are_refused(rare):
    with pytest.raises(ValueError, match=f"same in all fault-free shots.*{77:040b}"):
        check(rare, 8, 40, 77)


@pytest.mark.parametrize("seed", range(2))
def test_one_shot_and_the_trace_find_what_sampling_many_shots_does(tmp_path, seed):
    """Harm is an outcome of a random adaptive program that it never has without noise."""
    source = noisy_programs.program(seed, True).replace("main()", "main(possible: int)")
    ending = """
    word = int(a)
    for q in qs:
        word = 2 * word + int(measure(q).read())
    output("word", word)
    output("logical", (possible >> word) & 1 == 0)
"""
    program = compiled(tmp_path, source.replace(noisy_programs.ENDING, ending))
    words = set(package.run(program, shots=20_000, seed=1, args={"0": 0}).column("word").tolist())
    args = {"0": sum(1 << word for word in words)}
    many = qec.check_faults(program, "logical", args=args, shots=2000, repeats=2000)
    one = qec.check_faults(program, "logical", args=args, shots=1, repeats=1)
    assert many.harmful and all(fault.shot is not None for fault in many.harmful)

    def faults(report):
        return sorted((each.stack, each.qubits, each.paulis, each.is_before) for each in report.harmful)

    assert faults(one) == faults(many) and one.not_covered is None


def test_a_surface_code_with_its_decoder_is_covered():
    """Its raw measurements are random, and only its detectors are not."""
    program = example("surface", 3)
    noise = dict.fromkeys(["p_2q", "p_meas", "p_init"], 0.001)
    (config,) = qec.configure(program, noise=noise)
    options = {"noise": noise, "shots": 1, "repeats": 1}
    report = qec.check_faults(program, "logical", configs={"cudaq-qec": config}, **options)
    assert report.harmful == [] and report.not_covered is None


MODULE = """
from guppylang import guppy
from guppylang.std.builtins import output
from guppylang.std.quantum import h, measure, qubit
from guppylang_internals.decorator import gpu, gpu_module
from hugrun.noise import pauli_channel

@gpu_module("table", None)
class Table:
    @gpu
    def push(self, bit: int) -> None: ...
    @gpu
    def look_up(self, flag: int) -> int: ...

@guppy
def main() -> None:
    table = Table()
    for _ in range(10):
        a = qubit()
        h(a)
        table.push(int(measure(a).read()))
    q = qubit()
    pauli_channel(q, 0.01, 0.0, 0.0)
    output("logical", table.look_up(int(measure(q).read())))
    table.discard()
"""


def test_a_module_with_state_is_asked_about_every_outcome(tmp_path):
    def table_with(wrong):
        class Table:
            word = 0

            def push(self, bit):
                self.word = 2 * self.word + bit

            def look_up(self, flag):
                return -5 * (flag and self.word == wrong)

        return {"table": Table}

    program = compiled(tmp_path, MODULE)
    (fault,) = check(program, modules=table_with(77)).harmful
    assert (fault.outcomes, fault.effect) == (f"{77:010b}1", "logical is -5, not 0")
    assert check(program, modules=table_with(-1)).harmful == []


WIDE = """
from guppylang import guppy
from guppylang.std.builtins import array, output
from guppylang.std.quantum import *

@guppy
def main() -> None:
    data = array(qubit() for _ in range(22))
    for i in range(88):
        h(data[i % 22])
        t(data[i % 22])
        cx(data[i % 22], data[(i + 1) % 22])
    discard_array(data)
    output("logical", measure(qubit()).read())
"""


def test_a_wide_program_that_is_not_clifford_is_refused_before_any_trial(tmp_path):
    with pytest.raises(package.Error, match=r"NOT covered.*a vector of more than 20 qubits"):
        qec.check_faults(compiled(tmp_path, WIDE), "logical")


UNSAMPLED = """
from guppylang import guppy
from guppylang.std.builtins import output
from guppylang.std.qsystem.utils import get_current_shot
from guppylang.std.quantum import *
from hugrun.noise import pauli_channel

@guppy
def main() -> None:
    q = qubit()
    if get_current_shot() == 5000:
        pauli_channel(q, 0.1, 0.0, 0.0)
    output("logical", measure(q).read())
"""


def test_faults_that_no_sample_reaches_are_not_said_to_be_absent(tmp_path):
    with pytest.raises(package.Error, match="NOT covered"):
        qec.check_faults(compiled(tmp_path, UNSAMPLED), "logical", noise={})


STUCK = """
from guppylang import guppy
from guppylang.std.builtins import output
from guppylang.std.quantum import measure, qubit

@guppy
def main() -> None:
    flipped = measure(qubit()).read()
    while flipped:
        pass
    output("logical", False)
"""


def test_a_fault_that_leads_into_an_endless_loop_is_harmful(hugrun, tmp_path):
    done = hugrun("faults", compiled(tmp_path, STUCK), "--tag", "logical", "--noise", "p_meas=0.1", status=1)
    assert "does not seem to end" in done.stdout
