"""hugrun's verdict on mutated graphs equals upstream's, but for the documented differences.

HUGRUN_MUTANTS sets the number of mutants; `-s` shows the tally.
"""

import os
import re
import subprocess
from collections import Counter
from dataclasses import replace

import pytest
from conftest import BIN, ROOT
from mutations.differences import LAXER, STRICTER, explain, unexplained
from mutations.seeds import make_seeds
from mutations.trial import judge, mutant, write_all

MUTANTS = int(os.environ.get("HUGRUN_MUTANTS", 500))
EXPLAINED = re.compile(rb"error\[|panic|timed out")


@pytest.fixture(scope="module")
def seeds():
    return make_seeds()


@pytest.fixture(scope="module")
def trials(seeds, tmp_path_factory):
    mutants = (mutant(seeds, number) for number in range(MUTANTS))
    return judge(BIN / "hugrun", write_all(tmp_path_factory.mktemp("mutants"), mutants))


def test_every_seed_is_valid_in_both_forms(seeds, tmp_path):
    envelopes = [(f"{seed.name}-json", b"HUGRiHJv?@" + seed.legacy) for seed in seeds]
    envelopes += [(f"{seed.name}-model", b"HUGRiHJv\x02@" + seed.model + seed.definitions) for seed in seeds]
    for trial in judge(BIN / "hugrun", write_all(tmp_path, envelopes)):
        assert (trial.upstream, trial.diagnostics) == ("valid", []), trial.path


def test_verdicts_equal_upstreams(trials):
    tally = Counter(f"upstream {t.upstream}, hugrun {'invalid' if t.errors else 'valid'}" for t in trials)
    tally += Counter(f"difference: {name}" for t in trials if not t.agrees for name in explain(t))
    print("", *(f"{count:6} {what}" for what, count in sorted(tally.items())), sep="\n")
    assert [(t.path.name, t.upstream_message, t.errors[:1]) for t in unexplained(trials)] == []


def test_mutants_are_varied_and_many_stay_valid(trials):
    assert 0.15 < sum(trial.upstream == "valid" for trial in trials) / len(trials) < 0.5
    assert len({error["code"] for trial in trials for error in trial.errors}) >= 22


def test_a_valid_mutant_never_crashes_the_runtime(trials):
    flags = "--shots=70", "--seed=1", "--timeout=0.2", "--format=jsonl"
    statuses = Counter()
    for trial in trials:
        if not trial.errors:
            done = subprocess.run(
                [BIN / "hugrun", "run", trial.path, *flags], capture_output=True, timeout=60
            )
            # What fails inside the runtime has no code of a diagnostic.
            assert done.returncode == 0 or (done.returncode == 1 and EXPLAINED.search(done.stderr)), (
                trial.path
            )
            statuses[done.returncode] += 1
    assert statuses[0] > len(trials) / 20


def test_each_fault_at_a_node_has_a_hint(trials):
    placed = [error for trial in trials for error in trial.errors if error["node"] is not None]
    assert placed and [error for error in placed if not error["hint"]] == []


@pytest.mark.parametrize(
    "code",
    [
        "cycle",
        "type-mismatch",
        "signature-mismatch",
        "linear-value-dropped",
        "wrong-children",
        "not-dominated",
    ],
)
def test_the_comparison_catches_a_validator_that_skips_a_rule(trials, code):
    assert unexplained(
        [replace(t, diagnostics=[d for d in t.diagnostics if d["code"] != code]) for t in trials]
    )


def test_the_comparison_catches_a_validator_that_is_too_strict(trials):
    assert unexplained(
        [replace(t, diagnostics=[{**d, "severity": "error"} for d in t.diagnostics]) for t in trials]
    )


def test_every_allowed_difference_is_documented():
    page = (ROOT / "docs" / "compatibility.md").read_text()
    assert [name for name in STRICTER | LAXER if f"| {name} |" not in page] == []
