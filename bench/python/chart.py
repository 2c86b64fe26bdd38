"""Draws the README's chart from the table that `./dev bench` prints.

./dev bench > table.md && python bench/python/chart.py table.md docs/speed.svg

It needs Matplotlib.
"""

import re
import sys
from pathlib import Path

import matplotlib.pyplot as plt

# The benchmark's names for the cases, and the chart's.
CASES = {
    "whole": "1 GiB, whole",
    "stride 10": "1 GiB, every 10th",
    "stride 2": "1 GiB, every 2nd",
    "gzip whole": "gzip, whole",
    "gzip stride 10": "gzip, every 10th",
    "tiny chunks": "1 KiB chunks, every 10th",
    "time series": "gzip cube, a time series",
    "grid": "grid, every 3rd row and column",
    "points": "grid, a million points",
    "union": "20,000 hyperslabs, ORed",
    "small": "open, and read 100",
}


def ratios_in(table: str) -> dict[str, float]:
    rows = ([cell.strip() for cell in line.split("|")] for line in table.splitlines())
    found = {row[1]: float(row[4]) for row in rows if len(row) > 4 and row[1] in CASES}
    if missing := CASES.keys() - found.keys():
        sys.exit(f"the table lacks these cases: {', '.join(sorted(missing))}")
    return {label: found[case] for case, label in CASES.items()}


def draw(table: str, chart: Path) -> None:
    setting = re.search(r"on (\d+) cores, beside libhdf5 ([\d.]*\d)", table)
    if setting is None:
        sys.exit("that is not the output of ./dev bench")
    ratios = ratios_in(table)
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "h5slab", "font.size": 10})
    figure, axes = plt.subplots(figsize=(7.5, 3.6), layout="constrained")
    bars = axes.barh(list(ratios), [ratio - 1 for ratio in ratios.values()], left=1)
    axes.bar_label(
        bars, [f"{it:.0f}" if it >= 10 else f"{it:.1f}" for it in ratios.values()], padding=3
    )
    axes.set(xscale="log", xlim=(1, 2 * max(ratios.values())))
    axes.set_xlabel(f"Times as fast as libhdf5 {setting[2]}, on {setting[1]} cores")
    axes.xaxis.set_major_formatter("{x:.0f}")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(chart, metadata={"Date": None})


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    draw(Path(sys.argv[1]).read_text(), Path(sys.argv[2]))
