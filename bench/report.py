"""Turns one or more benchmark files into Markdown tables and plots."""

import argparse
import json
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

FIGURES = ("fpr", "bits_per_key", "reads_per_million", "peak_mib")
DASHES = ("-", "--", ":", "-.")
SIZES = ("20KB", "500KB", "12MB", "500MB")

Row = dict[str, Any]
Points = list[tuple[float, float]]


@dataclass
class Run:
    name: str
    context: dict[str, Any]
    groups: dict[str, dict[str, Row]]

    def rows(self, pattern: str) -> list[tuple[re.Match[str], Row]]:
        """The rows whose group and contender, joined by a space, match."""
        return [
            (match, row)
            for group, rows in self.groups.items()
            for contender, row in rows.items()
            if (match := re.fullmatch(pattern, f"{group} {contender}"))
        ]


def read_run(path: Path) -> Run:
    try:
        document = json.loads(path.read_bytes())
        groups: dict[str, dict[str, Row]] = {}
        for row in document["benchmarks"]:
            group = row["name"].removesuffix("/" + row["label"])
            groups.setdefault(group, {})[row["label"]] = row | {"ratio": float(row["ratio"])}
        return Run(path.stem, document["context"], groups)
    except (OSError, ValueError) as error:
        sys.exit(f"{path}: {error}")
    except (KeyError, TypeError):
        sys.exit(f"{path}: not a file that bloomline-bench wrote")


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [[cell.replace("|", "\\|") for cell in row] for row in [header, *rows]]
    lines.insert(1, ["---"] * len(header))
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def describe_machine(run: Run) -> list[str]:
    caches = ", ".join(
        f"L{cache['level']} {cache['size'] // 1024} KiB"
        for cache in run.context["caches"]
        if cache["type"] != "Instruction"
    )
    facts = [str(run.context.get(key, "")) for key in ("cpu", "num_cpus", "compiler", "kernels")]
    return [run.name, *facts, caches, run.context.get("skipped", "")]


def group_table(group: str, runs: list[Run]) -> str:
    results = [run.groups.get(group, {}) for run in runs]
    first = {name: row for rows in reversed(results) for name, row in rows.items()}
    figures = [figure for figure in FIGURES if any(figure in row for row in first.values())]
    lines = [
        [name]
        + [
            f"{rows[name]['real_time']:.2f} ({rows[name]['ratio']:.2f}x)" if name in rows else ""
            for rows in results
        ]
        + [f"{row[figure]:.4g}" if figure in row else "" for figure in figures]
        for name, row in first.items()
    ]
    return f"\n## {group}\n\n" + table(["", *(run.name for run in runs), *figures], lines)


def write_tables(path: Path, runs: list[Run]) -> None:
    machines = table(
        ["run", "CPU", "cores", "compiler", "kernels", "caches", "skipped"],
        [describe_machine(run) for run in runs],
    )
    groups = dict.fromkeys(group for run in runs for group in run.groups)
    path.write_text(
        "# Bloomline benchmark\n\n"
        "Nanoseconds an item, and in brackets the time over that of the group's first row.\n\n"
        + machines
        + "".join(group_table(group, runs) for group in groups),
        encoding="utf-8",
    )


def against_size(run: Run) -> dict[str, Points]:
    contenders = {
        "Bloomline": "bloomline",
        "Bloomline, AVX2 forced": "avx2",
        "Boost.Bloom, best mode": "boost-(bulk|single)",
        "libbloom": "libbloom",
        "floor: one cache line a key": "floor",
    }
    lines: dict[str, Points] = {}
    for label, pattern in contenders.items():
        by_size = [run.rows(f"peers/lookup/u64/{size} {pattern}") for size in SIZES]
        best = [min((row for _, row in rows), key=itemgetter("real_time"))
                for rows in by_size if rows]
        lines[label] = [(row["bytes"], row["real_time"]) for row in best]
    return lines


def by_filter_size(pattern: str) -> Callable[[Run], dict[str, Points]]:
    return lambda run: {
        f"{size} filter": [
            (float(match[1]), row["real_time"]) for match, row in run.rows(pattern.format(size))
        ]
        for size in SIZES
    }


def against_rate(run: Run) -> dict[str, Points]:
    return {
        label: [(row["fpr"], row["bits_per_key"]) for _, row in run.rows(pattern) if row["fpr"]]
        for label, pattern in (
            ("Bloomline", r"space/\S+ bloomline"),
            ("Boost.Bloom, fast_multiblock32<8>", r"space/\S+ boost-bulk"),
        )
    }


@dataclass
class Plot:
    name: str
    title: str
    x_label: str
    lines: Callable[[Run], dict[str, Points]]
    y_label: str = "nanoseconds a key"


PLOTS = (
    Plot("size", "Lookups of absent u64 keys at 1%, one thread", "filter bytes", against_size),
    Plot("batch", "Lookups by batch size", "keys a call",
         by_filter_size(r"batch/lookup/u64/{} batch=(\d+)")),
    Plot("threads", "Lookups by threads", "threads",
         by_filter_size(r"threads/lookup/u64/{} threads=(\d+)")),
    Plot("space", "Space by error rate", "measured error rate", against_rate, "bits a key"),
)


def draw(plot: Plot, runs: list[Run], folder: Path) -> None:
    figure = Figure(figsize=(9, 4.5), layout="constrained")
    axes = figure.subplots()
    for index, run in enumerate(runs):
        for colour, (label, points) in enumerate(plot.lines(run).items()):
            if points:
                axes.plot(*zip(*sorted(points)), DASHES[index % len(DASHES)], marker="o",
                          color=f"C{colour}", label=f"{label} ({run.name})" if runs[1:] else label)
    if not axes.lines:
        return
    axes.set(title=plot.title, xlabel=plot.x_label, ylabel=plot.y_label)
    axes.set_xscale("log", base=2 if plot.name == "threads" else 10)
    if plot.name == "threads":
        axes.xaxis.set_major_formatter("{x:g}")
    axes.set_yscale("log", base=2)
    axes.yaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    figure.savefig(folder / f"{plot.name}.png", dpi=100, metadata={"Software": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="each names its run")
    parser.add_argument("--out", type=Path, required=True, help="the folder to write")
    arguments = parser.parse_args()
    runs = [read_run(path) for path in arguments.files]
    arguments.out.mkdir(parents=True, exist_ok=True)
    write_tables(arguments.out / "report.md", runs)
    for plot in PLOTS:
        draw(plot, runs, arguments.out)
    print(f"Wrote the tables and plots in {arguments.out}")


if __name__ == "__main__":
    main()
