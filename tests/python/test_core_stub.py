"""`_core.pyi` agrees with the extension module.

The stub is written by hand, because nanobind knows neither the parameters' names nor what the lists hold.
"""

import ast
import re

from conftest import ROOT

from hugrun import _core


def declared(body):
    nodes = (node for node in body if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AnnAssign))
    return {node.target.id if isinstance(node, ast.AnnAssign) else node.name: node for node in nodes}


def public(names):
    return {name for name in names if not name.startswith("_")}


STUB = declared(ast.parse((ROOT / "python" / "hugrun" / "_core.pyi").read_text()).body)
CLASSES = {name: node for name, node in STUB.items() if isinstance(node, ast.ClassDef) and not node.bases}


def test_the_stub_names_what_the_module_has():
    # Python code only holds an Opaque and gives it back, and the package sets `is_serial` on a Program.
    assert set(STUB) == public(vars(_core)) - {"Opaque"}
    for name, node in CLASSES.items():
        assert public(declared(node.body)) - {"is_serial"} == public(vars(getattr(_core, name))), name


def functions():
    """Yields the name and the declaration of each function and attribute, and nanobind's own function."""
    for name, node in STUB.items():
        if isinstance(node, ast.FunctionDef):
            yield name, node, getattr(_core, name)
    for owner, node in CLASSES.items():
        for name, member in declared(node.body).items():
            if bound := vars(getattr(_core, owner)).get(name):
                yield f"{owner}.{name}", member, getattr(bound, "fget", bound)


def outer_type(annotation):
    """Returns `list` for `list[int]`, and `Job` for `hugrun._core.Job`."""
    return re.match(r"(?:\w+\.)*(\w+)", ast.unparse(annotation))[1]


def shape(function):
    """Returns all that decides which calls a function accepts, apart from the types."""
    given = function.args
    keywords = [each.arg for each in given.args + given.kwonlyargs if each.arg != "self"]
    return len(given.posonlyargs + given.args), keywords, bool(given.vararg), len(given.defaults)


def signatures_of(function):
    for signature, *_ in function.__nb_signature__:
        # nanobind leaves out a property's name, and writes defaults and arrays in a notation of its own.
        text = re.sub(r"\\=?\d+|ndarray\[.*?\]", "...", signature[signature.index("(") :])
        yield ast.parse(f"def f{text}: ...").body[0]


def test_each_declaration_fits_nanobinds_signature():
    wrong = []
    for name, node, function in functions():
        is_function = isinstance(node, ast.FunctionDef)
        returned = outer_type(node.returns if is_function else node.annotation)
        for real in signatures_of(function):
            fits = returned == "Any" or outer_type(real.returns) in ("object", returned)
            if not fits or (is_function and shape(node) != shape(real)):
                wrong.append(f"{name}: {ast.unparse(real)}")
    assert wrong == []
