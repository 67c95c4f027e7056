"""Draws docs/targets.svg from the table of targets in docs/performance.md."""

import re
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"
ROW = re.compile(r"^\| (T\d+) \| (.*?) \|.*\| ([\d,.]+)× \| ([\d,.]+)× \|$", re.MULTILINE)


def main() -> None:
    rows = ROW.findall((DOCS / "performance.md").read_text())[::-1]
    labels = [f"{target} {work.replace('`', '')}" for target, work, *_ in rows]
    margins = [float(ratio.replace(",", "")) / float(wanted.replace(",", "")) for *_, ratio, wanted in rows]
    figure = Figure(figsize=(7, 0.8 + 0.22 * len(rows)), layout="constrained")
    axes = figure.subplots()
    colours = ["tab:blue" if margin >= 1 else "tab:red" for margin in margins]
    axes.barh(labels, [margin - 1 for margin in margins], left=1, color=colours)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xscale="log", xlabel="Measured ratio over the wanted one")
    axes.set_xticks([1, 2, 5, 10, 20, 50], ["1", "2", "5", "10", "20", "50"])
    axes.minorticks_off()
    axes.margins(y=0.01)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "hugrun"}):
        figure.savefig(DOCS / "targets.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
