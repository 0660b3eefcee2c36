"""Results as Markdown that also reads well in a terminal, and as a plot."""

from pathlib import Path

from matplotlib.figure import Figure

from comparison import Headline, Table, number

_OURS, _THEIRS = "#0b7285", "#adb5bd"


def markdown(table: Table) -> str:
    columns = list(zip(table.columns, *table.rows, strict=True))
    widths = [max(3, *map(len, column)) for column in columns]
    is_numeric = [all(cell.strip("*")[:1] in "0123456789" for cell in c[1:]) for c in columns]

    def line(cells: list[str]) -> str:
        padded = (
            cell.rjust(width) if right else cell.ljust(width)
            for cell, width, right in zip(cells, widths, is_numeric, strict=True)
        )
        return f"| {' | '.join(padded)} |"

    rule = ["-" * (w - 1) + (":" if r else "-") for w, r in zip(widths, is_numeric, strict=True)]
    lines = map(line, [table.columns, rule, *table.rows])
    return "\n".join([f"### {table.title}", "", table.note, "", *lines, ""])


def plot(headlines: list[Headline], path: Path) -> None:
    rows = (len(headlines) + 1) // 2
    figure = Figure(figsize=(12, 2.1 * rows), layout="constrained")
    for place, headline in enumerate(headlines, 1):
        axes = figure.add_subplot(rows, 2, place)
        names, values = list(headline.values), list(headline.values.values())
        colours = [_OURS if "fusenorm" in name else _THEIRS for name in names]
        bars = axes.barh(names, values, color=colours)
        axes.bar_label(bars, [f"{number(value)} {headline.unit}" for value in values], padding=4)
        axes.set_title(headline.title, loc="left", fontsize=10, fontweight="bold")
        axes.set(xlim=(0, 1.4 * max(values)), xticks=[])
        axes.invert_yaxis()
        axes.tick_params(length=0)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, dpi=110)
