"""Each row of the table of options gives a flag, a keyword, a range check and a type."""

import inspect
import re

import pytest
from runs import DATA

import hugrun as package
from hugrun._options import OF_LOAD, OF_RUN

TELEPORT = DATA / "workloads" / "teleport.hugr"
NUMBERS = [row for row in OF_RUN.values() if row.type in ("whole", "real")]


def test_every_row_has_its_flag_and_its_keyword(hugrun):
    flags = re.findall(r"^  (--[\w-]+)", hugrun("run", "--help").stdout, re.MULTILINE)
    for function, rows in (package.load, OF_LOAD), (package.Program.run, OF_RUN):
        for row in rows.values():
            assert not row.usage or row.usage.split()[0] in flags
            assert row.keyword in inspect.signature(function).parameters and row.help in function.__doc__


@pytest.mark.parametrize("row", NUMBERS, ids=lambda row: row.keyword)
def test_both_front_ends_check_a_rows_range(hugrun, row):
    outside = [number for number in (-1, 2000, 40_000, 2**64) if not row.accepts(number)]
    assert -1 in outside
    for number in outside:
        assert row.range in hugrun("run", TELEPORT, f"{row.usage.split()[0]}={number}", status=2).stderr
        with pytest.raises(ValueError, match=re.escape(f"{row.keyword} must be {row.range}")):
            package.run(TELEPORT, **{row.keyword: number})


def test_the_ways_of_asking_for_a_default(hugrun):
    flags = "run", TELEPORT, "--shots=50", "--seed=1"
    assert hugrun(*flags, "--threads=0", "--group-size=0", "--timeout", "").stdout == hugrun(*flags).stdout
    nones = dict.fromkeys([*OF_LOAD, *OF_RUN]) | {"shots": 50, "seed": 1}
    assert list(package.run(TELEPORT, **nones)) == list(package.run(TELEPORT, shots=50, seed=1))
