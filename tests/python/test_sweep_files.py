"""A sweep's CSV file, as sinter, spreadsheets, editors and crashes leave it."""

import csv
import io
from collections import Counter

import pytest
import sinter
import stim

from hugrun import qec
from hugrun.decoding import program_from_stim

HEADER = "shots,errors,discards,seconds,decoder,strong_id,json_metadata,custom_counts"
ROWS = [
    HEADER.split(","),
    [
        "1000000",
        "1500",
        "2",
        "1234.5",
        "pymatching",
        "aaaa",
        '{"d":3,"p":0.01}',
        '{"obs_mistake_mask=E":1500}',
    ],
    ["8192", "0", "0", "0.25", "none", "bbbb", '{"name":"a;b, c"}', ""],
]
EXPECTED = [
    qec.Stats(
        {"d": 3, "p": 0.01},
        "pymatching",
        "aaaa",
        10**6,
        1500,
        2,
        1234.5,
        Counter({"obs_mistake_mask=E": 1500}),
    ),
    qec.Stats({"name": "a;b, c"}, "none", "bbbb", 8192, 0, 0, 0.25),
]


def saved(rows=ROWS, replacing=None, **dialect):
    text = io.StringIO()
    writer = csv.writer(text, **{"lineterminator": "\n", **dialect})
    writer.writerows([(replacing or {}).get(cell, cell) for cell in row] for row in rows)
    return text.getvalue()


@pytest.fixture(scope="module")
def task():
    program = program_from_stim(stim.Circuit("M(0.25) 0\nOBSERVABLE_INCLUDE(0) rec[-1]"), None)
    return qec.Task(program, metadata={"new": "x;y,z"}, observables="observables")


FORMS = {
    "clean": saved(),
    "Excel's CSV UTF-8": "\ufeff" + saved(lineterminator="\r\n"),
    "old Mac": saved(lineterminator="\r"),
    "no last newline": saved().rstrip(),
    "tabs": saved(delimiter="\t"),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "German": saved(
        replacing={"1234.5": "1.234,5", "0.25": "0,25", "1000000": "1.000.000", "8192": "8.192"},
        delimiter=";",
    ),
    "French": saved(replacing={"1234.5": "1\u202f234,5", "1000000": "1,00E+06"}, delimiter=";"),
    "sep line": "sep=;\n" + saved(delimiter=";"),
    "thousands": saved(replacing={"1000000": "1,000,000", "8192": "8,192", "1234.5": "1,234.50"}),
    "scientific": saved(replacing={"1000000": "1E+06", "1500": "1500.0", "0.25": ".25"}),
    "capitals": saved(replacing={name: name.upper() for name in ROWS[0]}),
    "spaced names": saved(replacing={name: name.title().replace("_", " ") for name in ROWS[0]}),
    "title and empty rows": saved([["Run of March", "", ""], [""] * 8, *ROWS, [""] * 8]),
    "comments": '# A note, with a " in it\n' + saved() + "# The end",
    "columns moved": saved([row[::-1] for row in ROWS]),
    "a column of notes": saved(
        [[*row, note] for row, note in zip(ROWS, ["notes", "two\nlines", ""], strict=True)]
    ),
    "numbered rows": saved([[name, *row] for name, row in zip(["run", "#1", "#2"], ROWS, strict=True)]),
    "a line put aside": saved() + "# " + saved(ROWS[1:2]),
    "empty columns": saved([[*row, "", ""] for row in ROWS]),
    "no trailing comma": saved().replace(",\n", "\n"),
    "two files joined": saved(ROWS[:2]) + "\ufeff" + saved([row[::-1] for row in ROWS[::2]], delimiter=";"),
}


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_a_file_as_people_save_it_is_read_and_can_grow(task, tmp_path, text):
    (file := tmp_path / "STATS.CSV").write_bytes(text.encode())
    assert qec.read_csv(file) == EXPECTED
    for shots in 100, 300:
        (added,) = qec.collect([task], max_shots=shots, csv=file, seed=1)
    *old, new = qec.read_csv(file)
    assert old == EXPECTED and file.read_bytes().startswith(text.encode())
    assert (new.metadata, new.shots, new.custom_counts) == (task.metadata, 300, added.custom_counts)


def test_new_lines_look_like_the_old_ones(task, tmp_path):
    (file := tmp_path / "stats.csv").write_bytes(FORMS["German"].replace("\n", "\r\n").encode())
    qec.collect([task], max_shots=1, csv=file)
    last = file.read_bytes().splitlines(keepends=True)[-1]
    assert last.endswith(b"\r\n") and b"," in last.split(b";")[3]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (saved(replacing={"8192": "8.000"}, delimiter=";").encode(), ":3: shots .* thousands or decimals"),
        (saved(replacing={"8192": "8.192"}).encode(), ":3: shots must be a whole number"),
        (saved(replacing={"none": "é"}).encode("cp1252"), ":3: decoder is not UTF-8"),
        (saved(replacing={"8192": "#REF!"}).encode(), ":3: shots must be a whole number, not '#REF!'"),
        (saved().encode("utf-16"), ":1: the header must have the columns .* UTF-8"),
        (saved(replacing={"errors": "failures"}).encode(), ":1: the header must have the column errors"),
        (saved([*ROWS[1:], *ROWS]).encode(), ":1: the header must have the columns"),
        (saved(replacing={"": '{"a":0.5}'}).encode(), ":3: custom_counts must be"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_could_be_misread_is_refused(tmp_path, data, message):
    (tmp_path / "stats.csv").write_bytes(data)
    with pytest.raises(ValueError, match=f"stats.csv{message}"):
        qec.read_csv(tmp_path / "stats.csv")


@pytest.mark.parametrize(
    "last",
    [
        "Total",
        "run on the cluster in March",
        '5,17,0,1.0,pymatching,cccc,"{""d"":11}",',
        '100,17,0,n/a,pymatching,cccc,"{""d"":11}",',
        '100,17,0,1.0,pymatching,aaaa,"{""d"":11}",',
        '100,17,0,1.0,pymatching,cccc,"{""d"":11},',
        "100,17,0,1.0,pymatching,cccc,{d:11}",
        '100,17,0,1.0,pymatching,cccc,"{""d"":}"',
        '100,17,0,1.0,pymatching,cccc,"{""d"":11}",,a note',
        '100,17,1.0,pymatching,cccc,"{""d"":11}"',
        "100;17;0;1.0;pymatching;cccc;{};",
    ],
)
def test_a_whole_last_line_that_is_wrong_is_named_and_kept(task, tmp_path, last):
    (file := tmp_path / "stats.csv").write_text(saved() + last)
    with pytest.raises(ValueError, match="stats.csv:4: "):
        qec.collect([task], max_shots=10, csv=file)
    assert file.read_text() == saved() + last


def test_a_file_may_be_cut_at_any_byte(task, tmp_path):
    file, whole = tmp_path / "stats.csv", saved(ROWS[:2])
    end_of_metadata = whole.index('}",') + 2
    for size in range(len(whole)):
        file.write_text(whole[:size])
        assert [each.shots for each in qec.read_csv(file)] == [10**6] * (
            size in (end_of_metadata, end_of_metadata + 1, len(whole) - 1)
        ), whole[:size]
    for text in whole[:10], whole[: len(HEADER) - 3], whole[:-30], whole[:-30] + "\0" * 30:
        file.write_text(text)
        qec.collect([task], max_shots=10, csv=file)
        assert [each.shots for each in sinter.read_stats_from_csv_files(file)] == [10]


def test_sinters_long_fields_are_read(task, tmp_path):
    bins = Counter({f"gap={k}": 1 + k % 7 for k in range(12_000)})
    row = sinter.TaskStats("a1", "pymatching", {"d": 3}, shots=60_000, errors=700, custom_counts=bins)
    (file := tmp_path / "stats.csv").write_text("\n".join([sinter.CSV_HEADER, *[row.to_csv_line()] * 2]))
    limit = csv.field_size_limit()
    qec.collect([task], max_shots=10, csv=file)
    theirs, ours = qec.read_csv(file)
    assert (theirs.shots, theirs.failures, theirs.custom_counts, ours.shots) == (
        120_000,
        1400,
        bins + bins,
        10,
    )
    assert csv.field_size_limit() == limit < len(row.to_csv_line())
