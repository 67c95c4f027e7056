"""Rewrites the tables of docs/performance.md from the saved rows, and draws docs/targets.svg from the tables.

A table whose benchmark has no saved rows is left as it is.
"""

import re
import sys
from pathlib import Path

import matplotlib
import rows
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator
from timing import IS_REHEARSAL

TABLE = re.compile(r"(?<=<!-- rows of )(\w+) -->\n(.*?)(?=<!-- end of rows -->)", re.DOTALL)


def table(cells: list[dict[str, str]]) -> str:
    """Columns that are empty in every row are left out."""
    columns = [column for column in cells[0] if any(row[column] for row in cells)]
    lines = [columns, ["---"] * len(columns), *([row[column] for column in columns] for row in cells)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def rewritten(found: re.Match[str]) -> str:
    saved = rows.load(found[1])
    if not saved.rows:
        print(f"{found[1]} has no saved rows, so its table stays as it was")
        return found[0]
    where = ", ".join([saved.machine, *(f"{name} {version}" for name, version in saved.versions.items())])
    return f"{found[1]} -->\n\n{table([row.cells() for row in saved.rows])}\n*{where}.*\n\n"


def margins(page: str) -> dict[str, float]:
    """Returns each measured ratio over the wanted one."""
    found = {}
    for _, text in TABLE.findall(page):
        header, _, *lines = (line[2:-2].split(" | ") for line in text.splitlines() if line.startswith("|"))
        for row in (dict(zip(header, line, strict=True)) for line in lines):
            if row.get("Ratio") and row.get("Wanted"):
                ratio, wanted = (
                    float(row[column].strip("×").replace(",", "")) for column in ("Ratio", "Wanted")
                )
                found[f"{row['Work']} ({row['Peer']})".replace("`", "")] = ratio / wanted
    return found


def draw(margins: dict[str, float], path: Path) -> None:
    figure = Figure(figsize=(11, 0.8 + 0.2 * len(margins)), layout="constrained")
    axes = figure.subplots()
    colours = ["tab:blue" if margin >= 1 else "tab:red" for margin in margins.values()]
    axes.barh(list(margins), [margin - 1 for margin in margins.values()], left=1, color=colours)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xscale="log", xlabel="Measured ratio over the wanted one", ylim=(len(margins), -1))
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    axes.tick_params(axis="y", labelsize=9)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "hugrun"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def main(docs: Path) -> None:
    page = TABLE.sub(rewritten, (docs / "performance.md").read_text())
    # A rehearsal's figures mean nothing, so its page goes beside its rows.
    folder = rows.FOLDER if IS_REHEARSAL else docs
    draw(margins(page), folder / "targets.svg")
    (folder / "performance.md").write_text(page)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
