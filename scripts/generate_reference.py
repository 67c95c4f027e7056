"""Writes the reference pages for the command, the options and the ops, by asking the built package.

`make generate` runs this. A test fails while the pages are stale.
"""

import itertools
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from hugrun import _core
from hugrun._options import OF_LOAD, OF_RUN, Rows

FOLDER = Path(__file__).parents[1] / "docs" / "reference"

COMMAND_OPENING = """\
`hugrun COMMAND --help` prints the flags of one command, and `hugrun --version` prints the version. Results go
to standard output, and everything else to standard error. The exit status is 0 for success, 1 for a failure
and 2 for a mistake in the command line."""

OPTIONS_OPENING = """\
Each option is a keyword in [Python](python.md), and most are also a flag of [the command](command.md). Where
the keyword takes a list or a dict, repeat the flag, as in `--tag a --tag b`. In Python, giving None for a
keyword is the same as leaving it out."""

OPS_OPENING = """\
hugrun knows these extensions, so a program need not carry their definitions. For ops of your own, see
[Extending](../extending.md).

- A signature reads `(inputs) -> (outputs)`. A generic one starts with `for` and its parameters, which it then
  calls `$0`, `$1` and so on. `$0...` stands for all the types in the list `$0`.
- `int[n]` is an integer of 2^n bits. `option[T]` holds a `T` or nothing. `sum([A] or [B])` holds an `A`,
  with the tag 0, or a `B`, with the tag 1.
- A computed signature depends on the op's arguments, such as the length of an array.
- "Runs" says whether hugrun can execute it. A few uses are still refused, such as an angle with a free
  symbol, and `tket.wasm` needs the Python package. [`hugrun describe`](command.md#hugrun-describe) says
  whether a given program can run."""


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def escaped(cell: str) -> str:
        # Renderers disagree on how to write a bar in a table's code, so there it becomes a word.
        cell = re.sub("`.*?`", lambda code: code[0].replace(" | ", " or ").replace("|", "` or `"), cell)
        return cell.replace("|", r"\|")

    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(escaped, line))} |" for line in lines)


def prose(text: str) -> str:
    """Escapes the stars of plain text, which Markdown would take for emphasis."""
    return text.replace("*", r"\*")


def listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def page(title: str, source: str, *parts: str) -> str:
    origin = f"<!-- `make generate` writes this page from {source}. -->"
    return "\n\n".join([f"# {title}", origin, *parts]) + "\n"


class Flag(NamedTuple):
    name: str
    placeholder: str
    choices: list[str]
    help: str
    is_required: bool
    is_repeated: bool

    def usage(self) -> str:
        value = self.placeholder or self.name.lstrip("-").upper() * bool(self.choices)
        return f"{self.name.replace(',', ', ')} {value}".strip()

    def row(self) -> list[str]:
        meaning = [prose(self.help) + "."]
        if self.choices:
            meaning.append(f"The choices are {listed(self.choices)}.")
        if self.is_repeated:
            meaning.append("It may be repeated.")
        return [f"`{self.usage()}`", " ".join(meaning)]

    def option(self) -> _core.Option | None:
        """Returns the option that this flag stands for, unless the command gives it a meaning of its own."""
        rows = (*OF_RUN.values(), *OF_LOAD.values())
        same = (row for row in rows if row.usage.partition(" ")[0] == self.name)
        return next((row for row in same if row.help.startswith(self.help.partition(" (default")[0])), None)


def command_section(name: str, summary: str, flags: list[Flag]) -> str:
    needed = [flag for flag in flags if flag.is_required or flag.name[0] != "-"]
    words = (flag.usage().rpartition(", ")[2] + "..." * flag.is_repeated for flag in needed)
    usage = [word if flag.is_required else f"[{word}]" for flag, word in zip(needed, words, strict=True)]
    own = [flag.row() for flag in flags if not flag.option()]
    shared = [f"[`{flag.name}`](options.md#{row.keyword})" for flag in flags if (row := flag.option())]
    parts = [
        f"## hugrun {name}",
        f"{summary}.",
        f"```sh\nhugrun {name} {' '.join(usage)} [FLAGS]\n```",
        table(["Argument", "Meaning"], own),
    ]
    return "\n\n".join(parts + [f"It also takes these options: {', '.join(shared)}."] * bool(shared))


def command_page() -> str:
    commands = [
        (name, text, [Flag(*each) for each in flags]) for name, text, flags in _core.describe_commands()
    ]
    common = [flag for flag in commands[0][2] if all(flag in flags for _, _, flags in commands)]
    return page(
        "The command",
        "the flags in cli/",
        COMMAND_OPENING,
        table(
            ["Command", "What it does"], ([f"[`{n}`](#hugrun-{n})", f"{text}."] for n, text, _ in commands)
        ),
        *(command_section(n, text, [f for f in flags if f not in common]) for n, text, flags in commands),
        "## Flags of every command",
        table(["Flag", "Meaning"], (flag.row() for flag in common)),
    )


def options_table(rows: Rows) -> str:
    def cells(row: _core.Option) -> list[str]:
        meaning = [prose(row.help)]
        if row.names:
            meaning.append(f"The {'choices' if row.type == 'choice' else 'names'} are {listed(row.names)}.")
        if row.range and not (row.accepts(0) and row.accepts(2**64 - 1)):
            meaning.append(f"It is {row.range}.")
        if row.default_text is not None:
            meaning.append(f"The default is `{row.default_text}`.")
        flag = row.usage and f"`{row.usage}{' NAME' * (row.type == 'choice')}`"
        return [f'<a id="{row.keyword}"></a>`{row.keyword}`', flag, " ".join(meaning)]

    return table(["Keyword", "Flag", "Meaning"], map(cells, rows.values()))


def options_page() -> str:
    return page(
        "Options",
        "the table in runtime/program/options.cpp",
        OPTIONS_OPENING,
        "## Running a program",
        "`hugrun run`, `Program.run` and `hugrun.run` take all of these.",
        options_table(OF_RUN),
        "## Loading a program",
        "`hugrun run`, `hugrun.load`, `hugrun.run` and `hugrun.Builder` take all of these.",
        options_table(OF_LOAD),
    )


Member = tuple[str, str, str, bool]
"""The name, the signature or parameters, and the description of an op or a type, and whether it runs."""


def members_table(header: Sequence[str], by_version: dict[str, list[Member]]) -> list[str]:
    """Gives a member one row for each signature that it has had, and says which versions have it."""

    def cells(member: Member) -> list[str]:
        name, signature, description, runs = member
        versions = [version for version, members in by_version.items() if member in members]
        only = f" Only in {' and '.join(versions)}." * (len(versions) < len(by_version))
        signature = "" if signature == "()" else f"`{signature}`" if signature else "Computed"
        return [f"`{name}`", signature, description + only, "Yes" if runs else "No"]

    members = sorted(dict.fromkeys(itertools.chain(*by_version.values())), key=lambda each: each[0].lower())
    return [table([*header, "Description", "Runs"], map(cells, members))] if members else []


def ops_page() -> str:
    def order(extension: tuple[str, str, list[Member], list[Member]]) -> tuple[str, list[int]]:
        return extension[0].lower(), [int(part) for part in extension[1].split(".")]

    sections = []
    for name, group in itertools.groupby(sorted(_core.describe_extensions(), key=order), lambda e: e[0]):
        versions = {version: (types, ops) for _, version, types, ops in group}
        sections += [
            f"## {name}",
            f"Version{'s' * (len(versions) > 1)} {', '.join(versions)}.",
            *members_table(["Type", "Parameters"], {each: both[0] for each, both in versions.items()}),
            *members_table(["Op", "Signature"], {each: both[1] for each, both in versions.items()}),
        ]
    return page("Ops and types", "schemas/extensions/ and the runtime's table of ops", OPS_OPENING, *sections)


def generated_files() -> dict[Path, str]:
    pages = {"command.md": command_page(), "options.md": options_page(), "ops.md": ops_page()}
    return {FOLDER / name: text for name, text in pages.items()}


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.write_text(text)
