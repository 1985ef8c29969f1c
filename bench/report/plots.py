"""Plots of one or more machines' results."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure

from .manual import BOOST, OURS, SIZES
from .runs import Results
from .tables import figure

Lines = dict[str, list[tuple[float, float]]]


def points(run: Results, pattern: str, across: str = "bytes",
           up: str = "real_time") -> list[tuple[float, float]]:
    """Of the rows whose group and contender, joined by a slash, match. A number that the pattern
    captures takes the place of the figure `across`."""
    return [
        (float(match[1]) if match.groups() else row[across], row[up])
        for group, rows in run.groups.items()
        for label, row in rows.items()
        if (match := re.fullmatch(pattern, f"{group}/{label}"))
    ]


def by_kind(run: Results) -> Lines:
    return {kind: points(run, f"cpu/{kind}, integers, .*/{OURS}")
            for kind in ("register", "blocked", "static")}


def by_kernel(run: Results) -> Lines:
    default = run.machine.get("default_kernel")
    return {
        kernel: points(run, f"cpu/blocked, integers, .*/{OURS if kernel == default else kernel}")
        for kernel in run.machine.get("kernels", "").split()
    }


def by_peer(run: Results) -> Lines:
    contenders = {"Bloomline": OURS, "Boost.Bloom in bulk": "boost-bulk",
                  "Boost.Bloom, key by key": "boost-single", "one cache line a key": "floor"}
    return {label: points(run, rf"peers/lookup/u64/\w+/{name}")
            for label, name in contenders.items()}


def by_filter_size(pattern: str) -> Callable[[Results], Lines]:
    return lambda run: {f"{size} filter": points(run, pattern.format(size)) for size in SIZES}


def by_rate(run: Results) -> Lines:
    contenders = {"Bloomline": OURS, "Boost.Bloom, 32-bit lanes": "boost-tuned32",
                  "Boost.Bloom, 64-bit lanes": "boost-tuned64"}
    return {
        label: [point for point in points(run, f"space/.*/{name}", "fpr", "bits_per_key")
                if point[0]]
        for label, name in contenders.items()
    }


@dataclass
class Plot:
    name: str
    title: str
    x_label: str
    lines: Callable[[Results], Lines]
    y_label: str = "nanoseconds a key (less is better)"


PLOTS = (
    Plot("kinds", "Lookups of integers, by kind", "filter bytes", by_kind),
    Plot("kernels", "Lookups in a blocked filter, by kernel", "filter bytes", by_kernel),
    Plot("peers", "Lookups in a blocked filter, beside Boost.Bloom", "filter bytes", by_peer),
    Plot("batch", "Lookups by batch size", "keys a call",
         by_filter_size(r"batch/lookup/u64/{}/batch=(\d+)")),
    Plot("threads", "Lookups by threads", "threads",
         by_filter_size(r"threads/lookup/u64/{}/threads=(\d+)")),
    Plot("space", "Space by error rate", "measured error rate", by_rate, "bits a key"),
)


def draw(plot: Plot, runs: list[Results], path: Path) -> bool:
    """One panel a machine, all on one scale. Returns whether there was anything to draw."""
    lines = [{label: line for label, line in plot.lines(run).items() if line} for run in runs]
    labels = list(dict.fromkeys(label for panel in lines for label in panel))
    if not labels:
        return False
    picture = Figure(figsize=(4 + 3.5 * len(runs), 4.5), layout="constrained")
    panels = picture.subplots(1, len(runs), sharey=True, squeeze=False)[0]
    legend = {}
    for axes, run, panel in zip(panels, runs, lines):
        for label, line in panel.items():
            legend[label], = axes.plot(*zip(*sorted(line)), marker="o",
                                       color=f"C{labels.index(label)}")
        axes.set_xlabel(plot.x_label)
        axes.set_title(run.name.replace(" (", "\n("), fontsize="medium")
        axes.set_xscale("log", base=2 if plot.name == "threads" else 10)
        if plot.name == "threads":
            axes.xaxis.set_major_formatter("{x:g}")
        axes.set_yscale("log", base=2)
        axes.yaxis.set_major_formatter("{x:g}")
        axes.grid(alpha=0.3)
    picture.suptitle(plot.title)
    panels[0].set_ylabel(plot.y_label)
    panels[-1].legend(legend.values(), legend.keys(), frameon=False, loc="upper left",
                      bbox_to_anchor=(1, 1))
    picture.savefig(path, dpi=100, metadata={"Software": None})
    return True


# For each sort of key, its group, and the contenders that stand for the bars below.
README_KEYS = {
    "64-bit integers": ("register/lookup/u64/500KB", (OURS, "blocked", BOOST)),
    "Flow tuples (13 bytes)": ("peers/lookup/tuple13/500KB", ("register", OURS, BOOST)),
    "URLs": ("peers/lookup/url/500KB", ("register", OURS, BOOST)),
}
README_BARS = {"Bloomline, register kind": "#0b4f8a", "Bloomline, blocked kind": "#4a97d6",
               "Boost.Bloom": "#a8a8a8"}


def draw_for_readme(run: Results, path: Path) -> None:
    """The bars follow the rounds' own ratios, as the manual's tables do."""
    picture = Figure(figsize=(8, 4.2), layout="constrained")
    axes = picture.subplots()
    ticks: dict[float, str] = {}
    place = 0.0
    for keys, (group, contenders) in README_KEYS.items():
        rows = run.contenders(group)
        axes.text(0, place, keys, fontweight="bold", fontsize=12, va="center")
        for (label, colour), contender in zip(README_BARS.items(), contenders):
            if ratio := figure(contender, "ratio")(rows):
                place += 1
                millions = 1000 / (rows[OURS]["real_time"] * ratio)
                axes.barh(place, millions, color=colour, height=0.82)
                axes.text(millions, place, f" {millions:,.0f}", va="center")
                ticks[place] = label
        place += 1.4
    axes.set_yticks(list(ticks), ticks.values())
    axes.set_ylim(place - 0.8, -0.6)
    axes.margins(x=0.08)
    axes.set_xticks([])
    axes.tick_params(length=0)
    axes.set_frame_on(False)
    picture.suptitle("Million lookups a second on one core (more is better)", fontsize=14)
    picture.supxlabel("Large batches, filters of about 500 KB, 1% false positives\n"
                      f"{run.name}, {run.machine['default_kernel']} kernel",
                      fontsize=9, color="#555555")
    picture.savefig(path, dpi=100, metadata={"Software": None})
