"""A wide group counts its outcomes by splitting masks, and a narrow one shot by shot."""

from collections import Counter

import pytest
from runs import DATA

NOISE = "--noise", "p_2q=0.02,p_meas=0.02"


@pytest.mark.parametrize("name", ["teleport", "repeat_until_success", "flag_memory"])
def test_the_counts_are_those_of_the_shots(hugrun, name):
    run = "run", DATA / "workloads" / f"{name}.hugr", "--shots", 10_000, "--seed", 1, *NOISE
    shots = hugrun(*run, "--format", "jsonl", "--group-size", 500).stdout.splitlines()
    lines = (line.split(maxsplit=1) for line in hugrun(*run, "--group-size", 5000).stdout.splitlines())
    assert {shot: int(count) for count, shot in lines} == Counter(shots)
