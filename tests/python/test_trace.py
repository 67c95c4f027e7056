"""`hugrun trace` and `hugrun.trace`: one shot's events, its faults, and its picture."""

import functools
import json
import linecache
from collections import Counter
from xml.etree import ElementTree

import pytest
import stim
from guppylang import guppy
from guppylang.std.angles import angle
from guppylang.std.builtins import array, control, dagger, exit, output, panic
from guppylang.std.quantum import cx, discard, h, measure, project_z, qubit, reset, rx, t, toffoli, x
from runs import DATA, shots_of

import hugrun as package
from hugrun import _options, noise

NOISE = {"p_1q": 0.01, "p_2q": 0.05, "p_meas": 0.05, "p_init": 0.03}
DAMPING = [[[1, 0], [0, 0.8]], [[0, 0.6], [0, 0]]]
HARDWARE = {
    **{"p2": 0.05, "p2_emission_ratio": 0.3, "p2_seepage_prob": 0.3, "p_meas_0": 0.05, "p_meas_1": 0.1},
    **{"p_crosstalk_meas": 0.02, "linear_dephasing_rate": 1.0},
    "channels": [{"before": "measure", "kraus": DAMPING}],
}
FLAG_MEMORY = DATA / "workloads" / "flag_memory.hugr"


@guppy
def parity(a: qubit, b: qubit) -> bool:
    helper = qubit()
    cx(a, helper)
    cx(b, helper)
    return measure(helper).read()


@guppy
def memory() -> None:
    data = array(qubit() for _ in range(3))
    for _ in range(6):
        left, right = parity(data[0], data[1]), parity(data[1], data[2])
        if left or right:
            x(data[1 if left and right else 0 if left else 2])
    a, b, c = data
    ones = int(measure(a).read()) + int(measure(b).read()) + int(measure(c).read())
    output("wrong", ones > 1)
    output("mixed", ones % 3 != 0)
    output("<&\"'\x01>", True)


@guppy
def adaptive() -> None:
    a, b = qubit(), qubit()
    tries = 0
    while True:
        tries += 1
        c = qubit()
        h(c)
        t(c)
        h(a)
        toffoli(a, c, b)
        with control(a), dagger:
            rx(c, angle(0.3))
        noise.depolarize1(c, 0.2)
        if measure(c).read():
            break
    output("tries", tries)
    if project_z(b).read():
        exit("early", 3)
    reset(b)
    discard(b)
    output("a", measure(a).read())


@guppy
def panics() -> None:
    q = qubit()
    x(q)
    output("before", 1.5)
    if measure(q).read():
        panic("it was one")


@guppy
def endless() -> None:
    q = qubit()
    while not project_z(q).read():
        pass
    discard(q)
    output("escaped", True)


@functools.cache
def with_lines(name):
    return package._source.envelope_of(globals()[name], with_lines=True).data


@functools.cache
def loaded(name):
    return package.load(with_lines(name))


def text_at(source):
    file, line = source.rsplit(":", 1)
    return linecache.getline(file, int(line)).strip()


def failing_shots(count):
    result = loaded("memory").run(shots=400, seed=5, noise=NOISE)
    found = [shot for shot, outputs in enumerate(result) if dict(outputs)["wrong"]]
    assert len(found) >= count
    return found[:count]


def outputs_of(shot):
    return [(tag, value) for tag, value in shot if not tag.startswith("exit: ")]


SIMULATORS = sorted(set(_options.ROWS["simulator"].names) - {"stabilizer"})


@pytest.mark.parametrize("simulator", SIMULATORS)
@pytest.mark.parametrize("errors", [{"noise": {**NOISE, "p_leak": 0.01}}, {"noise_model": HARDWARE}])
def test_a_trace_has_the_outputs_of_the_run_and_so_has_a_replay_of_its_faults(simulator, errors):
    options = {"seed": 3, "simulator": simulator, **errors}
    kinds = Counter()
    for index, shot in enumerate(loaded("adaptive").run(shots=30, shot_offset=10**12, **options), 10**12):
        found = package.trace(loaded("adaptive"), shot=index, **options)
        assert found.outputs == outputs_of(shot)
        assert package.trace(loaded("adaptive"), shot=index, faults=found.faults, **options)[:] == found[:]
        assert package.trace(loaded("adaptive"), shot=index, faults=[], **options).faults == []
        kinds.update(event.name if event.kind == "end" else event.kind for event in found)
    assert set(kinds) == {"allocate", "gate", "fault", "measure", "reset", "free", "output", "exit", "return"}


def test_the_lines_of_a_guppy_function_change_none_of_its_shots():
    expected = package.run(adaptive, shots=40, seed=1, noise=NOISE)
    assert list(loaded("adaptive").run(shots=40, seed=1, noise=NOISE)) == list(expected)
    assert package.trace(adaptive, seed=1, shot=39, noise=NOISE).outputs == outputs_of(expected[39])


@pytest.mark.parametrize("platform", ["helios", "sol"])
def test_stim_measures_what_the_trace_says_given_its_gates_and_faults(platform):
    program, faults = package.load(FLAG_MEMORY), Counter()
    for shot in range(10):
        simulator, flipped = stim.TableauSimulator(), False
        for event in package.trace(program, seed=2, shot=shot, noise=NOISE, platform=platform):
            if event.kind in ("allocate", "reset"):
                simulator.reset(*event.qubits)
            elif event.kind == "gate":
                simulator.do(stim.CircuitInstruction(event.name, event.qubits))
            elif event.kind == "measure":
                # This raises for an outcome that is impossible.
                simulator.postselect_z(event.qubits[0], desired_value=event.value != flipped)
                flipped = False
            elif event.kind == "fault":
                faults[event.cause.split()[0]] += 1
                flipped |= event.name == "flip"
                for letter, target in zip(event.name, event.qubits, strict=False):
                    simulator.do(stim.CircuitInstruction(letter if letter != "f" else "I", [target]))
    assert set(faults) == {"before", "after", "in"}


def test_each_event_has_its_source_line():
    found = package.trace(loaded("adaptive"), seed=3, shot=0, noise={"p_init": 1.0})
    lines = {(event.kind, event.name): text_at(event.source) for event in reversed(found) if event.source}
    assert lines["allocate", "QAlloc"] == lines["fault", "X"] == "a, b = qubit(), qubit()"
    assert lines["gate", "T"] == "t(c)"
    assert lines["gate", "Toffoli"] == "toffoli(a, c, b)"
    assert lines["measure", "MeasureFree"] == "if measure(c).read():"
    assert lines["output", "tries"] == 'output("tries", tries)'


@pytest.mark.parametrize("shot", range(4))
def test_shrinking_leaves_faults_of_which_none_can_be_dropped(shot):
    trace = functools.partial(
        package.trace, loaded("memory"), seed=5, shot=failing_shots(4)[shot], noise=NOISE
    )
    whole, shrunk = trace(), trace(shrink="wrong")
    assert dict(shrunk.outputs)["wrong"]
    assert shrunk.faults and set(shrunk.faults) <= set(whole.faults)
    assert f"with {len(shrunk.faults)} of its {len(whole.faults)} fault" in shrunk.notes[0]
    for dropped in shrunk.faults:
        assert not dict(trace(faults=[each for each in shrunk.faults if each != dropped]).outputs)["wrong"]


def test_shrinking_keeps_a_shot_from_being_discarded():
    result = loaded("memory").run(shots=400, seed=5, noise=NOISE)
    for shot in failing_shots(20):
        options = {"seed": 5, "shot": shot, "noise": NOISE, "shrink": "wrong", "discards": "mixed"}
        if dict(result[shot])["mixed"]:
            with pytest.raises(ValueError, match="because it is discarded"):
                package.trace(loaded("memory"), **options)
        else:
            assert package.trace(loaded("memory"), **options).outputs[:2] == [
                ("wrong", True),
                ("mixed", False),
            ]


def test_shrinking_gives_up_on_a_trial_that_never_ends():
    found = package.trace(loaded("endless"), seed=1, noise={"p_meas": 0.2}, shrink="escaped")
    assert [fault.name for fault in found.faults] == ["flip"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shrink": "wrong"}, "shot 0 does not fail"),
        ({"shrink": "<&\"'\x01>", "noise": NOISE}, "fails without any fault"),
        ({"shrink": "nope"}, "no output tagged nope; its tags are: wrong, mixed"),
        ({"faults": [(1, "X")], "noise": NOISE}, "none of the listed faults can strike"),
        ({"discards": "mixed"}, "only when its faults are shrunk"),
    ],
)
def test_bad_requests_name_their_cause(options, message):
    with pytest.raises(ValueError, match=message):
        package.trace(loaded("memory"), seed=1, **options)


def test_a_kraus_operator_is_a_fault_that_can_be_removed():
    model = {"channels": [{"before": "measure", "kraus": DAMPING}]}
    names = set()
    for shot in range(20):
        trace = functools.partial(package.trace, loaded("panics"), seed=1, shot=shot, noise_model=model)
        found = trace()
        names.add(tuple(fault.name for fault in found.faults))
        assert found[-1].name == ("return" if found.faults else "panic")
        assert trace(faults=[])[-1].name == "panic"
    assert names == {(), ("K1",)}


def test_a_panic_is_the_last_event():
    found = package.trace(loaded("panics"), seed=1)
    measured, end = found[-2:]
    assert (found.outputs, measured.value) == ([("before", 1.5)], True)
    assert (end.kind, end.name, end.value, end.message) == ("end", "panic", 1001, "it was one")
    assert text_at(end.source) == 'panic("it was one")'


def test_a_shot_that_is_stopped_keeps_its_events():
    with pytest.raises(package.Timeout) as raised:
        package.trace(loaded("endless"), seed=1, timeout=0.3)
    trace = raised.value.trace
    assert trace[1].name == "MeasureFree" and "events" not in vars(trace)
    assert trace[-1] == trace[len(trace) - 1] and trace[4:0:-2] == [trace[4], trace[2]]
    with pytest.raises(IndexError):
        trace[len(trace)]


def test_calls_show_their_arguments_and_results(hugrun):
    file, flags = DATA / "gpu" / "contexts.hugr", ["--module", f"tally.so={DATA / 'gpu' / 'tally.cu'}"]
    done = hugrun("trace", file, "--seed", 1, "--shot", 2, "--format", "jsonl", *flags)
    events = [json.loads(line) for line in done.stdout.splitlines()]
    outputs = [(event["name"], event["value"]) for event in events if event["kind"] == "output"]
    assert outputs == outputs_of(shots_of(hugrun, file, *flags, shots=3)[2])
    scaled = next(event for event in events if event["name"] == "tally.so:scaled")
    assert [type(value) for value in scaled["arguments"]] == [float, int]
    assert scaled["value"][0] in [value for _, value in outputs]


def test_a_decoder_is_in_the_loop():
    options = {"seed": 1, "noise": {"p_2q": 0.1}}
    program = package.load(DATA / "gpu" / "repetition.hugr")
    for shot, outputs in enumerate(program.run(shots=20, **options)):
        found = package.trace(program, shot=shot, **options)
        (read,) = (event for event in found if event.name == "cudaq-qec:get_corrections")
        assert found.outputs == list(outputs) and read.value == [dict(outputs)["flip"]]


def test_python_modules_and_ops_see_each_call_once():
    import test_side_effects as calls

    program = package.load(
        calls.main.with_minimal_opt(), modules={"sums.cu": calls.Adder}, plugins=[calls.plugin]
    )
    args = dict.fromkeys(["last", "failing", "stuck_module", "stuck_op"], -1)
    calls.seen.clear()
    found = package.trace(program, seed=1, shot=7, args=args)
    assert calls.seen == {("add", 7): 3, ("tick", 7): 2}
    assert Counter((each.name, *each.arguments, *each.value) for each in found if each.kind == "call") == {
        **{("sums.cu:add", 7, -1, -1, 7): 2, ("sums.cu:add", 7, -1, -1, 14): 1},
        **{("ledger.tick", -1, 1): 1, ("ledger.tick", -1, 2): 1},
    }

    calls.seen.clear()
    counts = package.count(program, shots=600, seed=1, args=args)
    assert set(calls.seen.values()) == {2, 3} and len(calls.seen) == 1200
    assert counts.functions == {"sums.cu:add": package.Usage(3, 3, 3), "ledger.tick": package.Usage(2, 2, 2)}


def test_the_command_replays_the_lines_that_it_wrote(hugrun, tmp_path):
    file, listed, picture = tmp_path / "memory.hugr", tmp_path / "faults.jsonl", tmp_path / "shot.svg"
    file.write_bytes(with_lines("memory"))
    shot = failing_shots(1)[0]
    command = [
        "trace",
        file,
        "--seed",
        5,
        "--shot",
        shot,
        "--noise",
        ",".join(f"{k}={v}" for k, v in NOISE.items()),
    ]
    shrunk = hugrun(*command, "--shrink", "wrong", "--format", "jsonl", "-o", picture).stdout
    expected = package.trace(file, seed=5, shot=shot, noise=NOISE, shrink="wrong")
    assert picture.read_text() == expected._repr_svg_()

    listed.write_bytes(b"\xef\xbb\xbf" + shrunk.replace("\n", "\r\n\r\n").encode())
    assert hugrun(*command, "--faults", listed).stdout == f"{expected}\n"
    assert package.trace(file, seed=5, shot=shot, noise=NOISE, faults=listed)[:] == expected[:]
    listed.write_text('\n{"kind": "fault", "name": "X", "site": "no"}')
    assert "faults.jsonl, line 2" in hugrun(*command, "--faults", listed, status=1).stderr
    assert "must end in .svg" in hugrun(*command, "-o", tmp_path / "shot.png", status=2).stderr


def drawn(trace):
    root = ElementTree.fromstring(trace.svg())
    texts = [element.text for element in root.iterfind(".//{*}text")]
    tooltips = [element.text for element in root.iterfind(".//{*}title")]
    return int(root.get("width")), int(root.get("height")), texts, tooltips


def test_a_small_shot_is_drawn_whole_with_its_text_escaped():
    found = package.trace(loaded("memory"), seed=5, shot=failing_shots(1)[0], noise=NOISE)
    _, _, texts, tooltips = drawn(found)
    assert Counter(tip.split()[0] for tip in tooltips) == Counter(event.kind for event in found)
    assert "<&\"'\\x01>" in texts
    assert any(
        text.startswith(f"1. {found.faults[0].name} on q") and "test_trace.py:" in text for text in texts
    )


def test_a_shot_of_thousands_of_gates_gets_a_close_up_of_each_fault():
    found = package.trace(DATA / "workloads" / "surface_d11.hugr", seed=1, noise={"p_2q": 0.002})
    width, height, texts, _ = drawn(found)
    assert len(found) > 5000 and 3 < len(found.faults) <= 24
    assert width < 1200 and height < 5000
    for number, fault in enumerate(found.faults, 1):
        assert any(text.startswith(f"{number}. {fault.name} on q{fault.qubits[0]} ") for text in texts)
