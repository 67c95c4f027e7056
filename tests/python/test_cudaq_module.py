"""The built-in module `cudaq-qec`, and the Guppy class that calls it."""

import hashlib
import math
import shutil

import numpy as np
import pytest
from guppylang import guppy
from guppylang.std.builtins import array, comptime, output
from guppylang.std.platform import exit
from guppylang.std.qsystem.utils import get_current_shot
from guppylang_internals.decorator import gpu, gpu_module
from runs import DATA, assert_distribution, shots_of

import hugrun as package
from hugrun.cudaq import CudaQDecoder, pack, unpack
from hugrun.decoding import Decode, DecoderConfig, DecoderCounts

REPETITION = DATA / "gpu" / "repetition.hugr"
NOISE = {"p_1q": 0.002, "p_2q": 0.01, "p_meas": 0.01, "p_init": 0.002}


def echo(bits, length=None, id=0):
    """Observable i is flipped if the enqueued bit `bits[i]` is 1."""
    rows = [[index] for index in range(len(bits))]
    parities = [[bit] for bit in bits]
    parities[-1] += [length - 1] * 2 if length else []
    return DecoderConfig(
        "multi_error_lut", rows, rows, parities, len(bits), {"lut_error_depth": len(bits)}, id
    )


def run(program, *configs, **options):
    return package.run(program, configs={"cudaq-qec": list(configs)}, seed=1, **options)


def test_the_repetition_code_is_corrected(hugrun):
    shots = [dict(shot) for shot in shots_of(hugrun, REPETITION, shots=2000)]
    assert_distribution((shot["victim"] for shot in shots), dict.fromkeys(range(4), 0.25))
    assert all(shot["flip"] == (shot["victim"] == 0) and shot["logical"] == 0 for shot in shots)


def test_under_noise_it_fails_as_often_as_on_selene():
    rate = package.run(REPETITION, shots=1_000_000, seed=1, noise=NOISE).column("logical").mean()
    assert abs(rate - 2942 / 100_000) < 3 * math.sqrt(2942) / 100_000


def test_a_configuration_that_is_given_replaces_the_programs_own(hugrun, tmp_path):
    text = REPETITION.with_suffix(".yaml").read_text()
    (tmp_path / "other.yaml").write_text(text.replace("O_sparse: [0, 3, -1]", "O_sparse: [1, 4, -1]"))
    shots = shots_of(hugrun, REPETITION, "--config", f"cudaq-qec={tmp_path / 'other.yaml'}", shots=50)
    assert {(dict(shot)["victim"], dict(shot)["flip"]) for shot in shots} == {(0, 0), (1, 1), (2, 0), (3, 0)}


def test_a_missing_configuration_is_named(hugrun, tmp_path):
    shutil.copy(REPETITION, tmp_path)
    assert "repetition.yaml" in hugrun("run", tmp_path / REPETITION.name, status=1).stderr


def test_the_command_logs_chosen_shots(hugrun):
    victims = [dict(shot)["victim"] for shot in shots_of(hugrun, REPETITION, shots=40)]
    shot = victims.index(0, 1)
    told = hugrun("run", REPETITION, "--shots", 40, "--seed", 1, "--log-shot", shot).stderr
    assert [line for line in told.splitlines() if not line.startswith("note")] == [
        f"shot {shot}: reset_decoder(0)",
        f"shot {shot}: enqueue_syndromes(0, 2, 0b01, 0)",
        f"shot {shot}: enqueue_syndromes(0, 3, 0b001, 1)",
        "  detectors [0], faults [0], observables [0], converged",
        f"shot {shot}: get_corrections(0, 1, 1) = 0b1",
    ]
    assert "--log-shot takes" in hugrun("run", REPETITION, "--log-shot", "x", status=2).stderr


def id_of(name):
    return int.from_bytes(hashlib.md5(name.encode()).digest()[:4], "little")


@pytest.mark.parametrize("suffix", ["", "_ui64"])
def test_functions_are_found_by_id(suffix):
    @gpu_module("cudaq-qec", None)
    class ById:
        @gpu(id_of("enqueue_syndromes" + suffix))
        def put(self, decoder: int, size: int, bits: int, tag: int) -> None: ...

        @gpu(id_of("get_corrections" + suffix))
        def get(self, decoder: int, size: int, reset: int) -> int: ...

        @gpu(id_of("reset_decoder" + suffix))
        def clear(self, decoder: int) -> None: ...

    @guppy
    def main() -> None:
        decoder = ById()
        decoder.put(0, 3, 0b001, 0)
        decoder.clear(0)
        decoder.put(0, 3, 0b110, 0)
        output("flips", decoder.get(0, 3, 0))
        decoder.discard()

    assert run(main, echo([0, 1, 2]))[0] == [("flips", 0b110)]


def test_functions_are_found_by_name():
    @gpu_module("cudaq-qec", None)
    class ByName:
        @gpu
        def enqueue_syndromes_ui64(self, decoder: int, size: int, bits: int, tag: int) -> None: ...

        @gpu
        def get_corrections(self, decoder: int, size: int, reset: int) -> int: ...

        @gpu
        def reset_decoder(self, decoder: float) -> None: ...

        @gpu
        def decode(self) -> None: ...

    @guppy
    def main() -> None:
        decoder = ByName()
        decoder.enqueue_syndromes_ui64(0, 2, 0b10, 0)
        output("flips", decoder.get_corrections(0, 2, 0))
        decoder.discard()

    @guppy
    def mistyped() -> None:
        decoder = ByName()
        decoder.reset_decoder(0.0)
        decoder.discard()

    @guppy
    def unknown() -> None:
        decoder = ByName()
        decoder.decode()
        decoder.discard()

    assert run(main, echo([0, 1]))[0] == [("flips", 0b10)]
    with pytest.raises(package.Error, match="calls reset_decoder of cudaq-qec as .*double.* but it is"):
        run(mistyped, echo([0]))
    with pytest.raises(package.Error, match="has no .*decode.*; it has enqueue_syndromes_ui64"):
        run(unknown, echo([0]))
    with pytest.raises(package.Error, match="names no configuration; supply one with --config"):
        package.run(main)


def test_the_class_is_upstreams_module():
    @guppy
    def main() -> None:
        decoder = CudaQDecoder()
        decoder.reset_decoder(0)
        decoder.enqueue(0, array(True))
        decoder.corrections(0, 1)
        decoder.discard()

    text = main.compile().to_str()
    assert "cudaq-qec" in text and "hugrun.noise" not in text
    for name in "enqueue_syndromes", "get_corrections", "reset_decoder":
        assert str(id_of(name + "_ui64")) in text


@pytest.mark.parametrize("length", [1, 63, 64, 65, 200])
def test_arrays_of_any_length_arrive_in_order(length):
    @guppy
    def main() -> None:
        decoder = CudaQDecoder()
        decoder.enqueue(0, array(i == get_current_shot() for i in range(comptime(length))))
        output("flips", decoder.corrections(0, 2))
        decoder.discard()

    result = run(main, echo([length // 3, length - 1]), shots=length, logged_shots=[0])
    assert result.column("flips").tolist() == [[i == length // 3, i == length - 1] for i in range(length)]
    sizes = [call.arguments[1] for call in result.decoder_log if call.function == "enqueue_syndromes"]
    assert sizes == [len(part) for part in np.split(np.ones(length), range(64, length, 64))]


def test_the_first_measurement_is_bit_0():
    @guppy
    def main() -> None:
        output("word", pack(array(True, False, True, True, False), 0))
        output("rest", pack(array(True, False, True, True, False), 1))
        output("bits", unpack(0b110, 4))

    assert package.run(main)[0] == [("word", 0b01101), ("rest", 0b0110), ("bits", [False, True, True, False])]


def test_corrections_add_up_by_decoder_and_by_context():
    @guppy
    def main() -> None:
        first, second = CudaQDecoder(), CudaQDecoder()
        first.enqueue_syndromes(0, 1, 1, 0)
        second.enqueue_syndromes(0, 2, 0b10, 0)
        first.enqueue_syndromes(1, 1, 1, 0)
        first.enqueue_syndromes(0, 1, 1, 0)
        output("kept", first.get_corrections(0, 2, 0))
        first.enqueue_syndromes(0, 2, 0b10, 0)
        output("summed", first.get_corrections(0, 2, 1))
        output("cleared", first.get_corrections(0, 2, 1))
        output("other decoder", first.get_corrections(1, 1, 0))
        output("other context", second.get_corrections(0, 2, 0))
        first.discard()
        second.discard()

    result = run(main, echo([0, 1]), echo([0], id=1), shots=100)
    expected = ("kept", 3), ("summed", 1), ("cleared", 0), ("other decoder", 1), ("other context", 2)
    assert result.counts() == {expected: 100}
    assert result.decoders == [DecoderCounts(0, 300, 0, 0, 0, 0), DecoderCounts(1, 100, 0, 0, 0, 0)]


@pytest.fixture(scope="module")
def scripted():
    """From shot 2 on, it enqueues twice and reads once, as its arguments say."""

    @guppy
    def main(id: int, first: int, second: int, bits: int, size: int, exits: bool) -> None:
        decoder = CudaQDecoder()
        if get_current_shot() >= 2:
            decoder.enqueue_syndromes(id, first, bits, 0)
            decoder.enqueue_syndromes(id, second, 0, 0)
            if exits:
                exit("done", 0)
            decoder.get_corrections(id, size, 1)
        decoder.discard()

    table = DecoderConfig("single_error_lut", [[0], [1]], [[0], [1]], [[0], [3]], 2)
    program = package.load(main, configs={"cudaq-qec": table})
    usual = {"id": 0, "first": 2, "second": 2, "bits": 0, "size": 2, "exits": False}
    return lambda **changes: program.run(shots=5, args=usual | changes, logged_shots=[3])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"id": 1}, "no decoder 1: the configuration has 1 decoder"),
        ({"id": -1}, "no decoder -1"),
        ({"first": 0}, "from 1 to 64, not 0"),
        ({"first": 65}, "from 1 to 64, not 65"),
        ({"second": 3}, "3 bits would overflow the buffer of decoder 0, which has 2 of the 4"),
        ({"size": 1}, "the size is 1, but decoder 0 has 2 observables"),
    ],
)
def test_a_wrong_call_panics_and_keeps_the_earlier_shots(scripted, changes, message):
    with pytest.raises(package.Panic, match=message) as caught:
        scripted(**changes)
    assert len(caught.value.result) == 2


@pytest.mark.parametrize(
    ("changes", "counts", "warning"),
    [
        ({}, (3, 0, 0, 0, 0), None),
        ({"second": 1}, (0, 0, 3, 3, 0), "left undecoded 3 times"),
        ({"bits": 0b100}, (3, 0, 0, 0, 3), "3 enqueues had bits set beyond the size"),
        ({"first": 4, "second": 4, "bits": 0b1001}, (6, 3, 0, 0, 0), "3 of 6 decodes did not converge"),
    ],
)
def test_what_is_doubtful_is_counted(scripted, caplog, changes, counts, warning):
    assert scripted(**changes).decoders == [DecoderCounts(0, *counts)]
    assert warning in caplog.text if warning else not caplog.text


def test_a_shot_that_exits_leaves_nothing_over(scripted, caplog):
    assert not any(counts.leftovers for counts in scripted(second=1, exits=True).decoders)
    assert not caplog.text


def test_the_log_has_what_each_decode_found(scripted):
    log = scripted(first=4, second=4, bits=0b1001).decoder_log
    assert {call.shot for call in log} == {3}
    assert [call.decode for call in log] == [Decode([0, 1], [], [], False), Decode([], [], [], True), None]


def test_guppys_emulator_decodes_and_warns_once(caplog):
    @guppy
    def main() -> None:
        decoder = CudaQDecoder()
        decoder.enqueue_syndromes(0, 1, 0b11, 0)
        output("flip", decoder.get_corrections(0, 1, 1))
        decoder.discard()

    builder = package.Builder(configs={"cudaq-qec": echo([0])})
    result = main.emulator(n_qubits=1, builder=builder).with_shots(300).run()
    assert [shot.entries for shot in result] == [[("flip", 1)]] * 300
    assert caplog.messages == [
        "hugrun: decoder 0: 300 enqueues had bits set beyond the size, which were ignored"
    ]
