"""What keeps a group of shots together, and the formats that its results stream in."""

import guppylang
import numpy as np
import pytest
from guppylang import guppy
from guppylang.std.angles import angle
from guppylang.std.builtins import array, comptime, exit, output, panic
from guppylang.std.qsystem.utils import get_current_shot
from guppylang.std.quantum import cx, h, measure, measure_array, qubit, rx, x, z
from runs import DATA, bits_of, imported, peak_kilobytes, shots_of

NOISE = "--noise", "p_1q=0.01,p_2q=0.02,p_meas=0.02,p_init=0.02"


@guppy
def coin() -> bool:
    q = qubit()
    h(q)
    return measure(q).read()


@guppy
def any_adjacent(bits: array[bool, 24]) -> bool:
    for i in range(23):  # noqa: SIM110
        if bits[i] and bits[i + 1] and i % 3 == 0:
            return True
    return False


@guppy
def idioms() -> None:
    qs = array(qubit() for _ in range(8))
    h(qs[0])
    for i in range(7):
        cx(qs[i], qs[i + 1])
    bits = array(coin() for _ in range(24))
    syndrome = 0
    for i in range(3):
        syndrome |= int(bits[i]) << i
    if bits[3] and (bits[4] or not bits[5]):
        output("sometimes", syndrome)
    x(qs[comptime([5, 3, 1, 7, 0, 2, 6, 4])[syndrome]])
    if any_adjacent(bits):
        z(qs[syndrome])
    rx(qs[1], angle(float(int(bits[6]))))
    tally = array(0 for _ in range(8))
    tally[syndrome] += 1
    if bits[7]:
        tally = array(2 for _ in range(8))
    if bits[8] and bits[9] and bits[10]:
        exit("early", 3)
    output("tally", tally)
    for outcome in measure_array(qs):
        output("q", outcome.read())


@guppy
def until_heads() -> None:
    tries = 1
    while not coin():
        tries += 1
    output("tries", tries)
    for _ in range(50):
        output("later", coin())


@guppy
def uneven() -> None:
    output("first", coin())
    if get_current_shot() == 700:
        output("extra", array(True, False))
    output("count", 3)


@guppy
def either() -> None:
    if coin():
        output("heads", array(True, coin()))
    else:
        output("tails", False)
        output("tails", coin())
    if get_current_shot() == 900:
        panic("late")


@pytest.fixture
def compiled(tmp_path):
    def compile(function):
        (tmp_path / "p.hugr").write_bytes(function.with_minimal_opt().compile(debug_mode=True).to_bytes())
        return tmp_path / "p.hugr"

    return compile


def divergence(hugrun, file, *flags):
    """For one group: the rows of the report, and the totals of its four columns."""
    command = "run", file, "--shots", 4096, "--group-size", 4096, "--seed", 1, "--divergence", *flags
    rows = [line.split(None, 4) for line in hugrun(*command).stderr.split("where\n")[1].splitlines()]
    return rows, np.array([row[:4] for row in rows], dtype=int).sum(axis=0)


@guppy
def short_circuit() -> None:
    wanted = comptime([True, False, False, True])
    for i in range(4):
        a, b = qubit(), qubit()
        h(a)
        cx(a, b)
        first = measure(a).read()
        output("all", array(first, measure(b).read() and (i == 1 or wanted[i])))


def test_a_branch_that_only_computes_with_uniform_values_keeps_the_shots_together(hugrun, compiled):
    file = compiled(short_circuit)
    done = hugrun("run", file, "--shots", 200, "--group-size", 200, "--divergence")
    assert "never took different branches" in done.stderr
    for shot in shots_of(hugrun, file, shots=200):
        assert [kept for _, (_, kept) in shot] == [first and i != 2 for i, (_, (first, _)) in enumerate(shot)]


def test_classical_logic_and_paulis_never_split_a_group(hugrun, compiled):
    file = compiled(idioms)
    rows, (parted, split, merged, kept_apart) = divergence(hugrun, file, *NOISE)
    assert 0 < parted < 100 and split == merged == kept_apart == 0
    assert any("any_adjacent, at " in row[4] and "test_groups.py:" in row[4] for row in rows)
    assert shots_of(hugrun, file, *NOISE, shots=500) == shots_of(
        hugrun, file, *NOISE, "--group-size", 1, shots=500
    )


def test_shots_that_leave_a_loop_at_different_times_merge_after_it(hugrun, compiled):
    _, (parted, split, merged, kept_apart) = divergence(hugrun, compiled(until_heads))
    assert 8 < parted == split == merged < 20 and kept_apart == 0


@pytest.mark.parametrize("name", ["lookup_memory", "repeated_memory"])
def test_other_codes_keep_their_value_and_their_group(hugrun, compiled, name):
    file = compiled(getattr(imported(DATA / "workloads" / "styles.py"), name))
    assert hugrun("run", file, "--shots", 1000).stdout == '1000  [["failed", false]]\n'
    _, (_, split, merged, kept_apart) = divergence(hugrun, file, *NOISE)
    assert split == merged < 100 and kept_apart == 0 and (split == 0) == (name == "lookup_memory")


def test_the_flag_code_is_the_same_with_any_threads_groups_and_offsets(hugrun):
    file = DATA / "workloads" / "flag_memory.hugr"
    whole = shots_of(hugrun, file, *NOISE, "--threads", 1, shots=3000)
    assert len({str(shot) for shot in whole}) > 10
    for flags in ("--threads", 2), ("--group-size", 1), ("--group-size", 100, "--threads", 2):
        assert shots_of(hugrun, file, *NOISE, *flags, shots=3000) == whole
    assert shots_of(hugrun, file, *NOISE, "--shot-offset", 1234, shots=999) == whole[1234:2233]


def test_a_dense_circuit_samples_alike_together_one_by_one_and_in_single_precision(hugrun, tmp_path):
    dense = imported(DATA / "workloads" / "dense.py")
    (tmp_path / "p.hugr").write_bytes(dense.program(10, dense.qft(10)).compile().to_bytes())
    together = bits_of(hugrun, tmp_path / "p.hugr", 10, 400, *NOISE)
    assert len(np.unique(together, axis=0)) > 200
    for flags in ("--group-size", 1), ("--precision", "single"):
        assert (bits_of(hugrun, tmp_path / "p.hugr", 10, 400, *NOISE, *flags) == together).all()


@pytest.mark.parametrize("shots", [5, 1000])
def test_b8_holds_the_bits_that_jsonl_lists(hugrun, shots):
    file = DATA / "workloads" / "surface_d5.hugr"
    listed = [np.hstack([value for _, value in shot]) for shot in shots_of(hugrun, file, *NOISE, shots=shots)]
    assert (bits_of(hugrun, file, 145, shots, *NOISE) == listed).all()
    assert (
        bits_of(hugrun, file, 1, shots, *NOISE, "--tag", "observable")[:, 0] == np.array(listed)[:, -1]
    ).all()


def test_b8_takes_any_tags_of_one_length_and_stops_before_a_panic(hugrun, compiled):
    file = compiled(either)
    listed = [np.hstack([value for _, value in shot]) for shot in shots_of(hugrun, file, shots=900)]
    done = hugrun("run", file, "--format", "b8", "--shots", 1000, "--seed", 1, status=1, text=False)
    assert list(done.stdout) == [first + 2 * second for first, second in listed] and b"late" in done.stderr


def test_b8_refuses_by_tag_and_keeps_earlier_shots(hugrun, compiled):
    command = "run", compiled(uneven), "--format", "b8", "--shots", 1000
    assert "something else as count" in hugrun(*command, status=1).stderr
    done = hugrun(*command, "--tag", "first", "--tag", "extra", status=1)
    assert len(done.stdout) == 700 and "shot 700 has 3 bits" in done.stderr and "at extra" in done.stderr
    assert "its tags are: first, extra, count" in hugrun(*command, "--tag", "frist", status=1).stderr


@pytest.mark.parametrize("group_size", [1, 100])
def test_b8_refuses_a_shot_that_exits_with_as_many_bits_as_the_others(hugrun, compiled, group_size):
    @guppy
    def post_selected() -> None:
        if get_current_shot() == 40:
            output("flag", True)
            exit("rejected", 1)
        output("logical", False)

    flags = "--format", "b8", "--shots", 100, "--group-size", group_size
    done = hugrun("run", compiled(post_selected), *flags, status=1, text=False)
    assert done.stdout == bytes(40) and b"shot 40 exits with rejected" in done.stderr


@pytest.mark.unsanitized
def test_counts_keep_wide_shots_packed():
    """Each has 1,441 bits, and is 10 kB of text."""
    flags = "run", DATA / "workloads" / "surface_d11.hugr", *NOISE, "--threads", 1, "--group-size", 1024
    assert peak_kilobytes(*flags, "--shots", 5000) < peak_kilobytes(*flags, "--shots", 1024) + 4000


@pytest.fixture
def churning(tmp_path):
    @guppy
    def main(rounds: int) -> None:
        items = [get_current_shot()]
        for i in range(rounds):
            items.append(i + items[len(items) - 1] % 1000)
            if coin() if i < 5 else i % 1000 != 0:
                items.pop()
        output("items", array(len(items), items[0], items[len(items) - 1]))

    guppylang.enable_experimental_features()
    (tmp_path / "p.hugr").write_bytes(main.with_minimal_opt().compile_function().to_bytes())
    return tmp_path / "p.hugr"


@pytest.mark.unsanitized
@pytest.mark.parametrize(("shots", "rounds"), [(1, 50_000), (64, 1000)])
def test_the_dead_versions_of_a_list_take_no_memory(churning, shots, rounds):
    few, many = (
        peak_kilobytes("run", churning, "--arg", f"0={n}", "--shots", shots, "--group-size", shots)
        for n in (rounds, 10 * rounds)
    )
    assert many < few + 2000


def test_each_shot_of_a_group_keeps_its_own_list(hugrun, churning):
    together, singly = (
        shots_of(hugrun, churning, "--arg", "0=3000", "--group-size", size, shots=50) for size in (50, 1)
    )
    assert together == singly and len({str(shot) for shot in together}) == 50


@pytest.mark.parametrize("format", ["b8", "counts"])
@pytest.mark.unsanitized
def test_memory_does_not_grow_with_the_shots(format):
    def peak(shots):
        flags = "--format", format, "--tag", "observable", "--threads", 1, "--group-size", 32768
        return peak_kilobytes("run", DATA / "workloads" / "surface_d5.hugr", *NOISE, "--shots", shots, *flags)

    assert peak(5_000_000) < peak(500_000) + 1000
