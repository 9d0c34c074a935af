"""Draws races as an SVG bar chart: python bench/chart.py TITLE=RESULTS.json ... > chart.svg"""

import json
import sys
from html import escape
from pathlib import Path

from race import speed_up

LABEL_WIDTH, BAR_WIDTH, NOTE_WIDTH, LINE = 100, 400, 190, 22


def panel(title: str, path: Path, top: int) -> list[str]:
    """One line of SVG for each line of the chart. Each race has its own scale."""
    seconds = json.loads(path.read_text())["seconds"]
    ours = seconds["firesteel"]
    ratios = {name: speed_up(ours, theirs) for name, theirs in seconds.items()}
    longest = max(mean for mean, _, _ in ratios.values())
    heading = f"{escape(title)}: time relative to Firesteel, geometric mean"
    lines = [f'<text x="8" y="{top + 15}" font-weight="bold">{heading}</text>']
    for name, (mean, _, count) in sorted(ratios.items(), key=lambda pair: pair[1]):
        y, width = top + len(lines) * LINE, BAR_WIDTH * mean / longest
        colour = "#d9480f" if name == "firesteel" else "#868e96"
        note = f"{mean:.1f}x" + (f" ({count} of {len(ours)} queries)" if count < len(ours) else "")
        lines.append(
            f'<text x="8" y="{y + 13}">{escape(name)}</text>'
            f'<rect x="{LABEL_WIDTH}" y="{y}" width="{width:.0f}" height="16" fill="{colour}"/>'
            f'<text x="{LABEL_WIDTH + width + 6:.0f}" y="{y + 13}">{note}</text>'
        )
    return lines


def main() -> None:
    lines: list[str] = []
    for title, path in (argument.split("=", 1) for argument in sys.argv[1:]):
        lines += [*panel(title, Path(path), 8 + len(lines) * LINE), ""]
    size = f'width="{LABEL_WIDTH + BAR_WIDTH + NOTE_WIDTH}" height="{len(lines) * LINE}"'
    print(
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    print(f'<rect {size} fill="white"/>', *filter(None, lines), "</svg>", sep="\n")


if __name__ == "__main__":
    main()
