"""`hugrun convert`, against upstream's readers and writers."""

import json
import os
import re
import threading
from pathlib import Path

import hugr.cli
import pytest
from hugr import ops, tys, val
from hugr.build.function import Module
from hugr.envelope import EnvelopeConfig, EnvelopeFormat
from hugr.package import Package
from hugr.std.collections.array import ArrayVal
from hugr.std.collections.borrow_array import BorrowArrayVal
from hugr.std.collections.list import ListVal
from hugr.std.collections.static_array import StaticArrayVal
from hugr.std.float import FloatVal
from hugr.std.int import IntVal, int_t
from hugr.std.prelude import StringVal

DATA = Path(__file__).parents[1] / "data" / "formats"
GUPPY = ["feedback.hugr", "contexts.hugr", "debug_lines.hugr"]
SAMPLES = ["nodes.txt", "constants.txt", "legacy.txt", *GUPPY]
UPSTREAM_NAMES = {1: "model", 2: "model-exts", 40: "model-text", 41: "model-text-exts", 63: "json"}


@pytest.fixture(scope="module")
def convert(hugrun):
    def run(envelope, *flags):
        return hugrun("convert", "-", "-o", "-", *flags, input=envelope, text=False).stdout

    return run


@pytest.fixture(scope="module")
def definitions(tmp_path_factory):
    """By sample, files with the definitions that it carries, as upstream reads them."""
    paths = {}
    for name in SAMPLES:
        folder = tmp_path_factory.mktemp("definitions")
        text = hugr.cli.convert((DATA / name).read_bytes(), format="model-text-exts")[10:].decode()
        for index, extension in enumerate(json.JSONDecoder().raw_decode(text)[0]):
            (folder / f"{index}.json").write_text(json.dumps(extension))
        paths[name] = [str(path) for path in folder.iterdir()]
    return paths


def upstream_view(envelope, extensions=None):
    """The graphs as upstream prints them, after a pass through the model has renumbered their nodes."""
    for form in ("model", "model-text"):
        envelope = hugr.cli.convert(envelope, format=form, extensions=extensions)
    return envelope.decode()


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("form", [1, 2, 40, 41])
@pytest.mark.parametrize("zstd", [False, True])
def test_upstream_validates_what_hugrun_writes_and_sees_the_same_graph(
    convert, definitions, name, form, zstd
):
    original = (DATA / name).read_bytes()
    written = convert(original, "--to", form, "--zstd" if zstd else "--no-zstd")
    assert written[:10] == b"HUGRiHJv" + bytes([form, 0x40 + zstd])
    hugr.cli.validate(written, extensions=definitions[name] if form in (1, 40) else None)
    assert upstream_view(written, definitions[name]) == upstream_view(original, definitions[name])


@pytest.mark.parametrize("name", GUPPY)
@pytest.mark.parametrize("form", ["binary", "text"])
def test_upstreams_python_reader_sees_the_same_graph(convert, name, form):
    original = (DATA / name).read_bytes()

    def view(envelope):
        text = Package.from_bytes(envelope).to_str(EnvelopeConfig(EnvelopeFormat.S_EXPRESSION))
        # Guppy gives the prelude's version on all its types but this one. hugrun keeps it by extension.
        return re.sub(r"prelude\.qubit@[\d.]+", "prelude.qubit", text).split()

    assert view(convert(original, "--to", form)) == view(original)


@pytest.mark.parametrize("name", ["feedback.hugr", "contexts.hugr"])
def test_definitions_that_a_bare_format_dropped_come_back_from_the_built_in_ones(convert, name):
    bare = convert((DATA / name).read_bytes(), "--to", 1)
    with pytest.raises(Exception, match="tket"):
        hugr.cli.validate(bare)
    hugr.cli.validate(convert(bare, "--to", 2))


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("form", UPSTREAM_NAMES)
def test_hugrun_reads_what_upstreams_rust_writer_writes(hugrun, convert, definitions, name, form):
    original = (DATA / name).read_bytes()
    flags = [f"--extension={path}" for path in definitions[name]]
    for level in (None, 3):
        written = hugr.cli.convert(
            original, format=UPSTREAM_NAMES[form], compress=level is not None, compression_level=level
        )
        hugrun("validate", "-", *flags, input=written, text=False)
    # Not `written`: upstream cannot read its own text for a float such as 1e100.
    expected = upstream_view(original, definitions[name])
    assert upstream_view(convert(written, *flags), definitions[name]) == expected


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", GUPPY)
@pytest.mark.parametrize("form", EnvelopeFormat)
def test_hugrun_agrees_with_upstream_on_what_its_python_writer_writes(
    hugrun, convert, definitions, name, form
):
    package = Package.from_bytes((DATA / name).read_bytes())
    for level in (None, 3):
        written = package.to_bytes(EnvelopeConfig(form, level))
        try:
            hugr.cli.validate(written, extensions=definitions[name])
        except Exception:
            # Python's JSON writer misplaces the exit block of a CFG that it read from the model.
            assert form == EnvelopeFormat.JSON
            hugrun("validate", "-", input=written, text=False, status=1)
            return
        hugrun("validate", "-", input=written, text=False)
    assert upstream_view(convert(written), definitions[name]) == upstream_view(written, definitions[name])


def built_in_python():
    """Two modules with every constant that the library has a class for, and a generic call."""
    module = Module()
    variable = tys.Variable(0, tys.TypeBound.Linear)
    identity = module.define_function("id", [variable], type_params=[tys.TypeTypeParam(tys.TypeBound.Linear)])
    identity.set_outputs(*identity.inputs())
    main = module.define_main([])
    numbers = [IntVal(-1, 5), IntVal(7, 5)]
    values = [
        *(FloatVal(x) for x in (0.1, -0.0, 2.5e300)),
        StringVal('"é"\n'),
        val.Tuple(val.TRUE, val.Some(numbers[0]), val.None_(tys.Bool)),
        *(kind(numbers, int_t(5)) for kind in (ArrayVal, BorrowArrayVal, ListVal)),
        StaticArrayVal(numbers, int_t(5), "table"),
    ]
    flag = main.load(val.FALSE)
    call = main.call(
        identity, flag, instantiation=tys.FunctionType.endo([tys.Bool]), type_args=[tys.Bool.type_arg()]
    )
    main.add_state_order(call, main.add(ops.Noop()(flag), metadata={"note": [1, {"a": None}]}))
    main.set_outputs(*map(main.load, values))
    return Package([module.hugr, Module().hugr])


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("form", EnvelopeFormat)
def test_each_format_of_the_python_builder_converts_to_one_valid_graph(hugrun, convert, form):
    package = built_in_python()
    written = package.to_bytes(EnvelopeConfig(form))
    hugrun("validate", "-", input=written, text=False)
    # Upstream's Rust reader refuses the borrow array as Python writes it, but not as hugrun does.
    hugr.cli.validate(convert(written))
    assert upstream_view(convert(written)) == upstream_view(convert(package.to_bytes()))
    for literal in ("4294967295", "2.5e300", "-0.0", "table", "BArrayValue"):
        assert literal in upstream_view(convert(written))


@pytest.mark.parametrize(("file", "header"), [("a.hugr", b"\x02A"), ("a.txt", b")@"), ("a.edn", b")@")])
def test_the_output_name_chooses_the_format(hugrun, tmp_path, file, header):
    hugrun("convert", DATA / "nodes.txt", "-o", tmp_path / file)
    assert (tmp_path / file).read_bytes()[8:10] == header


def test_a_file_can_be_converted_in_place_and_a_failure_leaves_it(hugrun, tmp_path):
    file = tmp_path / "a.hugr"
    file.write_bytes((DATA / "feedback.hugr").read_bytes())
    hugrun("convert", file, "-o", file, "--to", "text")
    text = file.read_bytes()
    assert b"(define-func public __main__.feedback" in text
    assert "limit of 5 nodes" in hugrun("convert", file, "-o", file, "--max-nodes", 5, status=1).stderr
    assert file.read_bytes() == text
    assert list(tmp_path.iterdir()) == [file]


def test_a_pipe_is_written_to_and_not_replaced(hugrun, tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    received = []
    reader = threading.Thread(target=lambda: received.append(pipe.read_bytes()), daemon=True)
    reader.start()
    hugrun("convert", DATA / "nodes.txt", "-o", pipe)
    assert pipe.is_fifo()
    reader.join()
    hugr.cli.validate(received[0])


def test_dropped_definitions_are_named(hugrun):
    assert "games 1.2.0" in hugrun("convert", DATA / "legacy.txt", "-o", "-", "--to", 40).stderr
    assert hugrun("convert", DATA / "legacy.txt", "-o", "-", "--to", 41).stderr == ""


@pytest.mark.parametrize(
    "flags", [[], ["-o", "-", "--to", "63"], ["-o", "out.json"], ["-o", "-", "--zstd", "--no-zstd"]]
)
def test_wrong_usage(hugrun, tmp_path, flags):
    hugrun("convert", DATA / "nodes.txt", *flags, status=2, cwd=tmp_path)
    assert not list(tmp_path.iterdir())
