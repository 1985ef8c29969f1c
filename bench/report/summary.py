"""The report: a summary with plots, and a second page with every group."""

from collections.abc import Sequence
from statistics import geometric_mean
from string import ascii_uppercase

from .manual import TABLES
from .runs import Results
from .tables import machine_text, markdown, number

CPU_GROUPS = "cpu/"


def own_time(run: Results, group: str) -> float:
    return next(iter(run.groups[group].values()))["real_time"]


def conclusion(first: Results, other: Results, letter: str) -> str:
    ratios = [own_time(first, group) / own_time(other, group)
              for group in first.groups if group in other.groups]
    if not ratios:
        return f"{letter} and A have no workload in common."
    return (f"Over {len(ratios)} workloads, {letter} is {geometric_mean(ratios):.2f} times as fast "
            f"as A (from {min(ratios):.2f} to {max(ratios):.2f}).")


def headline(run: Results, letter: str) -> str:
    text = f"{letter} is {run.name}, with {len(run.groups)} workloads."
    lookups = {kind: own_time(run, group) for kind in ("register", "blocked", "static")
               if (group := f"{CPU_GROUPS}{kind}, integers, 500 KB") in run.groups}
    if lookups:
        ranked = sorted(lookups, key=lookups.__getitem__)
        times = ", ".join(f"{number(lookups[kind])} ns ({kind})" for kind in ranked)
        text += f" In 500 KB, a lookup of an integer takes {times}."
    against = [value for _, group, measure in TABLES["boost"].cells()
               if (value := measure(run.contenders(group)))]
    if against:
        text += (f" Bloomline is ahead of Boost.Bloom in {sum(value > 1 for value in against)} of "
                 f"{len(against)} comparisons, and {min(against):.2f} to {max(against):.2f} times "
                 "as fast.")
    if run.machine.get("noisy") or run.machine.get("depth") == "smoke":
        text += " This run was too noisy to trust."
    return text


def side_by_side(runs: Sequence[Results]) -> str:
    groups = [group for group in runs[0].groups
              if group.startswith(CPU_GROUPS) and all(group in run.groups for run in runs)]
    letters = ascii_uppercase[:len(runs)]
    header = ["nanoseconds", *letters, *(f"{name}, times as fast as A" for name in letters[1:])]
    rows = []
    for group in groups:
        times = [own_time(run, group) for run in runs]
        ratios = [times[0] / time for time in times[1:]]
        rows.append([group.removeprefix(CPU_GROUPS), *map(number, times + ratios)])
    return markdown(header, rows) if rows else ""


def summary_page(runs: Sequence[Results], plots: Sequence[str]) -> str:
    lettered = list(zip(runs, ascii_uppercase))
    lines = [headline(*pair) for pair in lettered]
    lines += [conclusion(runs[0], *pair) for pair in lettered[1:]]
    parts = ["# Bloomline benchmark\n", "## Summary\n", "".join(f"- {line}\n" for line in lines),
             side_by_side(runs), *(f"![]({plot})\n" for plot in plots)]
    for run, letter in lettered:
        parts += [f"## {letter}\n", machine_text(run)]
        parts += [table.text(run) for table in TABLES.values()]
        if run.machine["skipped"]:
            parts.append(f"Left out: {run.machine['skipped']}.\n")
    parts.append("Every contender of every workload is in [groups.md](groups.md).\n")
    return "\n".join(filter(None, parts))


def group_table(group: str, runs: Sequence[Results]) -> str:
    names = list(dict.fromkeys(name for run in runs for name in run.groups.get(group, {})))
    header = ["contender"]
    for letter in ascii_uppercase[:len(runs)]:
        header += [f"{letter}: nanoseconds", f"{letter}: {names[0]}, times as fast"]
    rows = [
        [name, *(number(run.groups.get(group, {}).get(name, {}).get(figure))
                 for run in runs for figure in ("real_time", "ratio"))]
        for name in names
    ]
    return f"\n## {group}\n\n" + markdown(header, rows)


def groups_page(runs: Sequence[Results]) -> str:
    groups = dict.fromkeys(group for run in runs for group in run.groups)
    return "# Every workload\n" + "".join(group_table(group, runs) for group in groups)
