"""Writes the reference page for the Python package, from the signatures and docstrings in its source.

`make generate` runs this. A test fails while the page is stale, or a public name has no docstring.
"""

import functools
import inspect
import re
from collections import Counter
from pathlib import Path

import griffe

import hugrun
from hugrun._options import ROWS

ROOT = Path(__file__).parents[1]
PACKAGE = griffe.load(
    "hugrun", search_paths=[ROOT / "python"], allow_inspection=False, docstring_parser="google"
)

OPENING = """\
# The Python package

<!-- `make generate` writes this page from the docstrings in python/hugrun/. -->

This page lists every public name. [Python](../python.md) shows how to use them, and
[Options](options.md) explains the keywords that several functions share."""


def target_of(member: griffe.Object | griffe.Alias) -> griffe.Object:
    return member.final_target if isinstance(member, griffe.Alias) else member


def public_names() -> dict[str, griffe.Object]:
    """Returns the modules, each followed by its functions and then its classes, each class by its methods."""
    found: dict[str, griffe.Object] = {}
    for module in [PACKAGE, *(each for name, each in sorted(PACKAGE.modules.items()) if name[0] != "_")]:
        found[module.path] = target_of(module)
        # `Builder` is not in `__all__`, since it needs Guppy.
        names = [*map(str, module.exports or ()), *["Builder"] * (module is PACKAGE)]
        for name in sorted(names, key=lambda name: (name[0].isupper(), name)):
            member = found[f"{module.path}.{name}"] = target_of(module[name])
            methods = {key: each for key, each in member.functions.items() if key[0] != "_"}
            found |= {f"{module.path}.{name}.{key}": target_of(each) for key, each in methods.items()}
    return found


PUBLIC = public_names()
SPELLINGS = Counter(name.lower() for name in PUBLIC)
OTHER_TYPES: dict[str, griffe.Object] = {}
"""The package's private classes and aliases that the signatures have mentioned so far."""


def heading_of(name: str) -> str:
    """Anchors ignore case, so a class whose name a function has too needs another word."""
    return f"`{name}`" + " class" * (PUBLIC[name].is_class and SPELLINGS[name.lower()] > 1)


def link_to(name: str, text: str) -> str:
    return f"[`{text}`](#{re.sub('[`.]', '', heading_of(name)).replace(' ', '-').lower()})"


def linked(text: str, owner: str) -> str:
    """Links each public name in the text, unless it names a parameter or an attribute of something."""
    member = PUBLIC.get(owner)
    parameters = member.parameters if isinstance(member, griffe.Function) else ()

    def link(match: re.Match[str]) -> str:
        scopes = [owner.rsplit(".", depth)[0] + "." for depth in range(owner.count(".") + 1)] + [""]
        known = [scope + match[1] for scope in scopes if scope + match[1] in PUBLIC]
        is_link = (
            known and known[0] != owner and match[1] not in parameters and not PUBLIC[known[0]].is_module
        )
        return link_to(known[0], match[1]) if is_link else match[0]

    return re.sub(r"(?<!'s )`([\w.]+)`", link, text)


def text_of(expression: griffe.Expr | str | None) -> str:
    """Writes an annotation or a default without the package's private modules and constants."""
    if not isinstance(expression, griffe.Expr):
        return str(expression)
    text = str(expression)
    for part in expression.iterate(flat=True):
        if isinstance(part, griffe.ExprName) and part.canonical_path.startswith("hugrun._"):
            named = target_of(PACKAGE[part.canonical_path.removeprefix("hugrun.")])
            if isinstance(named, griffe.Attribute) and part.name.isupper():
                text = text.replace(part.name, str(named.value))
            elif not named.is_module and named not in PUBLIC.values():
                OTHER_TYPES[part.name] = named
    return re.sub(r"\b_\w+\.|field\(default_factory=(\w+).*", lambda it: f"{it[1]}()" if it[1] else "", text)


def signature_of(name: str, member: griffe.Function | griffe.Class) -> str:
    kinds = griffe.ParameterKind
    parts: list[str] = []
    for each in (each for each in member.parameters if each.name not in ("self", "cls")):
        if each.kind is kinds.keyword_only and not any(part[0] == "*" for part in parts):
            parts.append("*")
        if each.kind is kinds.var_keyword:
            parts.append("**options" if "Unpack" in str(each.annotation) else f"**{each.name}")
        elif each.kind is kinds.var_positional:
            parts.append(f"*{each.name}: {text_of(each.annotation)}")
        else:
            default = f" = {text_of(each.default)}" if each.default else ""
            parts.append(f"{each.name}: {text_of(each.annotation)}{default}")
        if each.kind is kinds.positional_only:
            parts = [part for part in parts if part != "/"] + ["/"]
    returns = f" -> {text_of(member.returns)}" if isinstance(member, griffe.Function) else ""
    line = f"{name}({', '.join(parts)}){returns}"
    if len(line) > 90:
        line = f"{name}(\n" + "".join(f"    {part},\n" for part in parts) + f"){returns}"
    return f"```py\n{line}\n```"


def at_run_time(member: griffe.Object) -> object:
    return functools.reduce(getattr, member.path.split(".")[1:], hugrun)


def sections_of(member: griffe.Object) -> list[griffe.DocstringSection]:
    if member.docstring:
        return member.docstring.parse(warnings=False)
    # The extension module keeps its docstrings in C++, where a function's start with its signature.
    text = inspect.getdoc(at_run_time(member)) if member.module.name == "_core" else None
    if not text:
        raise LookupError(f"{member.path} has no docstring")
    return [griffe.DocstringSectionText(text.rpartition("\n\n")[2])]


def described(name: str, member: griffe.Object) -> list[str]:
    """Returns the blocks of Markdown for a function, a class or a module."""
    blocks: list[str] = []
    items: dict[str, str] = {}
    for section in sections_of(member):
        if isinstance(section, griffe.DocstringSectionText):
            blocks.append(linked(section.value, name))
        else:
            items |= {item.name: item.description for item in section.value}
    # A class whose docstring lists its parameters is one that users make.
    if isinstance(member, griffe.Function) or (isinstance(member, griffe.Class) and items):
        blocks.insert(0, signature_of(member.name, member))
    if isinstance(member, griffe.Class):
        bases = [
            str(base) for base in member.bases if re.fullmatch(r"\w*(Error|Interrupt|Estimate)", str(base))
        ]
        blocks += [linked(f"It is a subclass of `{base}`.", name) for base in bases]
        for key, each in member.attributes.items():
            if key[0] != "_" and key not in items:
                annotation = f": {text_of(each.annotation)}" if each.annotation else ""
                items[key + annotation] = sections_of(each)[0].value
    if isinstance(member, griffe.Function) and any("takes(" in str(each.value) for each in member.decorators):
        keywords = inspect.signature(at_run_time(member)).parameters  # type: ignore[arg-type]
        taken = (keyword for keyword in keywords if keyword in ROWS and keyword not in member.parameters)
        items["**options"] = ", ".join(f"[{keyword}](options.md#{keyword})" for keyword in taken) + "."
    lines = [f"- `{key}` – {' '.join(linked(text, name).split())}" for key, text in items.items()]
    return blocks + ["\n".join(lines)] * bool(lines)


def other_types() -> list[str]:
    """Describes the private types, and in turn those that they mention."""
    done: dict[str, list[str]] = {}
    while left := OTHER_TYPES.keys() - done.keys():
        name = min(left)
        member = OTHER_TYPES[name]
        if isinstance(member, griffe.Attribute):
            text = [linked(member.docstring.value, "hugrun")] if member.docstring else []
            done[name] = [". ".join([f"`{text_of(member.value)}`", *text])]
        elif isinstance(member, griffe.Class) and "Protocol" in map(str, member.bases):
            done[name] = [sections_of(member)[0].value]
        else:
            done[name] = described("hugrun", member)
    return [f"**{name}**: " + "\n\n".join(blocks) for name, blocks in sorted(done.items())]


def generated_files() -> dict[Path, str]:
    blocks = [OPENING]
    for name, member in PUBLIC.items():
        level = 2 if member.is_module else 4 if member.parent and member.parent.is_class else 3
        blocks += [f"{'#' * level} {heading_of(name)}", *described(name, member)]
    blocks += ["## Other types in the signatures", "These names cannot be imported.", *other_types()]
    return {ROOT / "docs/reference/python.md": "\n\n".join(blocks) + "\n"}


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.write_text(text)
