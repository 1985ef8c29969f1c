"""Markdown tables with one number a cell."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from .runs import Group, Results

# From a group's contenders to a number, or None if one of them is missing.
Measure = Callable[[Group], float | None]
# A group's name, and what to take from it.
Cell = tuple[str, Measure] | None


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [[cell.replace("|", "\\|") for cell in row] for row in [header, *rows]]
    lines.insert(1, ["---"] + ["--:"] * (len(header) - 1))
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def number(value: float | None) -> str:
    if value is None:
        return ""
    if value >= 99.95 or value == 0:
        return f"{float(f'{value:.3g}'):,.0f}"
    return f"{value:.1f}" if value >= 3 else f"{value:.2f}" if value >= 0.1 else f"{value:.2g}"


def figure(pattern: str, name: str = "real_time") -> Measure:
    """The least among the contenders that match."""
    return lambda rows: min(
        (row[name] for label, row in rows.items() if re.fullmatch(pattern, label)), default=None
    )


def quotient(above: Measure, below: Measure) -> Measure:
    def measure(rows: Group) -> float | None:
        top, bottom = above(rows), below(rows)
        return top / bottom if top is not None and bottom else None

    return measure


def speed(ours: str, theirs: str) -> Measure:
    """How many times as fast one contender is as the fastest of those that match `theirs`."""
    return quotient(figure(theirs, "ratio"), figure(ours, "ratio"))


def millions_a_second(contender: str) -> Measure:
    return quotient(lambda _: 1000, figure(contender))


@dataclass
class Row:
    label: str
    cells: Sequence[Cell] = ()  # none makes a heading


@dataclass
class Table:
    header: Sequence[str]
    rows: Sequence[Row]

    def cells(self) -> Iterator[tuple[Row, str, Measure]]:
        return ((row, *cell) for row in self.rows for cell in row.cells if cell)

    def text(self, results: Results) -> str:
        """Without the rows and headings that the results have nothing for."""
        lines: list[list[str]] = []
        heading: list[list[str]] = []
        for row in self.rows:
            cells = [number(cell[1](results.contenders(cell[0]))) if cell else ""
                     for cell in row.cells]
            cells += [""] * (len(self.header) - 1 - len(cells))
            if not row.cells:
                heading = [[f"*{row.label}*", *cells]]
            elif any(cells):
                lines += [*heading, [row.label, *cells]]
                heading = []
        return markdown(self.header, lines) if lines else ""


def machine_text(results: Results) -> str:
    facts = {"cores": "num_cpus", "caches": "cache_sizes", "kernel": "default_kernel",
             "compiler": "compiler", "peers": "peers"}
    known = [f"- {label.capitalize()}: {results.machine[key]}\n"
             for label, key in facts.items() if results.machine.get(key)]
    return f"- CPU: {results.name}\n" + "".join(known)
