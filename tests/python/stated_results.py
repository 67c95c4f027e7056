"""What the corpus's manifest says in words, as checks. Some rows write booleans as 0 and 1."""

import itertools
import json
import re

import numpy as np
import pytest
from runs import DATA, assert_distribution

BITS = False, True
CHECKS = []


def stated(pattern):
    """Registers a check for the rows that start this way. It gets `run`, then the pattern's groups."""
    return lambda check: CHECKS.append((re.compile(pattern), check))


def check(text, run):
    ((match, chosen),) = ((match, each) for pattern, each in CHECKS if (match := pattern.match(text)))
    chosen(run, *match.groups())


def assert_uniform(run, outcomes):
    outcomes = list(outcomes)
    shots = run(shots=400 * (len(outcomes) - 1) + 1)
    assert_distribution(map(json.dumps, shots), {json.dumps(shot): 1 / len(outcomes) for shot in outcomes})


def entries_in(text):
    """Each `tag = value`, where the value is JSON."""
    pairs = re.findall(r"(\w+) ?= ?(\[[^]]*]|true|false|-?\d+(?:\.\d+)?)", text)
    assert pairs
    return [(tag, json.loads(value)) for tag, value in pairs]


def returns(*values):
    return [("return", list(values))]


@stated(r"Reports nothing and ends|Tries distill|Measures 10 qubits|Upstream refuses.* \((?:power|opaque)")
def _(run):
    assert run(shots=50) == [[]] * 50


@stated(r"(?:Every shot reports|Reports)(?: the int)? (\w+ ?=(?!.*(?: or |panics)).*)")
def _(run, text):
    first, *others = run(shots=50)
    assert others == [first] * 49
    for (tag, value), (stated_tag, stated_value) in zip(first, entries_in(text), strict=True):
        assert tag == stated_tag
        np.testing.assert_allclose(
            np.array(value, float), np.array(stated_value, float), rtol=1e-15, strict=True
        )


@stated(r"Reports (.*) in that order, all false")
def _(run, tags):
    assert run(shots=50) == [[(tag, False) for tag in tags.split(", ")]] * 50


@stated(r"Reports (.*) in that order, independent fair bools")
def _(run, tags):
    tags = tags.split(", ")
    assert_uniform(
        run, (list(zip(tags, bits, strict=True)) for bits in itertools.product(BITS, repeat=len(tags)))
    )


@stated(r"Reports (\w+=\S+ or \w+=\S+) with probability 1/2 each")
def _(run, text):
    assert_uniform(run, ([entry] for entry in entries_in(text)))


@stated(r"Reports (\w+) then (\w+), equal bools, true with probability 1/2")
def _(run, first, second):
    assert_uniform(run, ([(first, bit), (second, bit)] for bit in BITS))


@stated(r"Reports (\w+) \(fair bool\), then (.*)")
def _(run, tag, rest):
    assert_uniform(run, ([(tag, bit), *entries_in(rest)] for bit in BITS))


@stated(r"Reports the int U \(0..3, equally likely\), then the bool input, true exactly when U is 0 or 3")
def _(run):
    assert_uniform(run, ([("U", u), ("input", u in (0, 3))] for u in range(4)))


@stated(r"Reports the int (\w+), equal to the zero-based shot index")
def _(run, tag):
    assert run(shots=300) == [[(tag, i)] for i in range(300)]


@stated(r"With probability 1/2 reports (\S+); otherwise .* exits with signal (\d+) and message '(.*)'")
def _(run, text, signal, message):
    assert_uniform(run, [entries_in(text), [(f"exit: {message}", int(signal))]])


@stated(r'Reports (.*), then panics with code (\d+) and the message "(.*)"')
def _(run, text, code, message):
    assert run(shots=3, status=1) == [[*entries_in(text), (f"panic: {message}", int(code))]]


@stated(r"With (\w+ = .*): reports (.*)")
def _(run, arguments, text):
    ((*outputs, (last, _)),) = run(
        *(f"--arg={name}={json.dumps(value)}" for name, value in entries_in(arguments))
    )
    assert (outputs, last) == (entries_in(text), "return")


@stated(r"Draws 40 bounded random ints .* one bool tagged '(\w+)'")
def _(run, tag):
    assert run() == [[(tag, True)]]


for words, outcomes in {
    "two equal bools, both false or both true with probability 1/2 each": [(bit, bit) for bit in BITS],
    "two independent fair bools": list(itertools.product(BITS, BITS)),
    "false and a fair bool": [(False, bit) for bit in BITS],
    "one bool, true with probability 1/2": [(bit,) for bit in BITS],
    "(false,true)": [(False, True)],
    "the int 1": [(1,)],
    "an array of 20 live qubits": [(["qubit"] * 20,)],
}.items():
    stated(f"Returns {re.escape(words)}[.;]")(
        lambda run, outcomes=outcomes: assert_uniform(run, (returns(*values) for values in outcomes))
    )


def assert_amplitudes(pairs, text):
    """Up to a global phase. The manifest gives four decimals, and of a large state only some amplitudes."""
    listed = re.findall(r"\|([01]+)> ([-+.\di]*[\di])", text)
    expected = np.array([complex(amplitude.replace("i", "j")) for _, amplitude in listed])
    found = (np.array(pairs) @ [1, 1j])[[int(bits, 2) for bits, _ in listed]]
    overlap = np.vdot(found, expected)
    assert len(pairs) == 2 ** len(listed[0][0])
    np.testing.assert_allclose(found * overlap / abs(overlap), expected, atol=2e-4, rtol=0)


@stated(r"Reports one state tagged '(\w+)'(.*)")
def _(run, tag, text):
    (((found, ((probability, pairs),)),),) = run()
    assert (found, probability) == (f"STATE:{tag}", pytest.approx(1))
    assert_amplitudes(pairs, text)


@stated(
    r"Reports three states .*'pure': (.*) 'mixed': \|10> and \|11>, each with probability 0.5. 'all': (.*)"
)
def _(run, pure, whole):
    (shot,) = run()
    assert [tag for tag, _ in shot] == ["STATE:pure", "STATE:mixed", "STATE:all"]
    for (_, ((_, pairs),)), text in (shot[0], pure), (shot[2], whole):
        assert_amplitudes(pairs, text)
    vectors = [(probability, np.array(pairs) @ [1, 1j]) for probability, pairs in shot[1][1]]
    density = sum(probability * np.outer(vector, vector.conj()) for probability, vector in vectors)
    np.testing.assert_allclose(density, np.diag([0, 0, 0.5, 0.5]), atol=1e-12)


@stated(r"Calls fn_returning_int\(42, 2.71828\)")
def _(run):
    a = int(42 * 2.71828)
    assert run(f"--module=dummy_gpu_module.so={DATA / 'gpu' / 'example.cu'}") == [[("a", a), ("b", a / 8)]]


@stated(r"Returns twice the external float symbol '(\w+)', which the file does not define")
def _(run, symbol):
    assert f"the external symbol {symbol} is not defined" in run.refusal()


@stated(r"With formats/counter.wasm as its module")
def _(run):
    assert run(shots=2) == [[("total", 42)]] * 2


@stated(r"Reports cs, 32 independent fair bools; 32 qubits are live at once")
def _(run):
    """A state vector of 32 qubits is 64 GiB, so this shows only that the program runs to its end."""
    shots = run("--simulator=coinflip", shots=200)
    assert {(tag, len(bits)) for shot in shots for tag, bits in shot} == {("cs", 32)}
