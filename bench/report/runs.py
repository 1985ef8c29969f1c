"""Result files, as `bloomline bench -o` and the harnesses write them."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Google Benchmark's own members of a row.
NOT_FIGURES = {
    "name", "label", "run_name", "run_type", "family_index", "per_family_instance_index",
    "repetitions", "repetition_index", "threads", "iterations", "cpu_time", "time_unit",
}
MACHINE = (
    "cpu", "core", "num_cpus", "cache_sizes", "compiler", "bloomline", "kernels", "default_kernel",
    "depth", "noisy",
)
# What each part of a run adds to, with the text between its items.
LISTS = {"peers": ", ", "skipped": ". "}

# A contender's figures, such as "real_time" and "ratio", and a group's contenders.
Figures = dict[str, float]
Group = dict[str, Figures]


@dataclass
class Results:
    machine: dict[str, Any]
    groups: dict[str, Group]

    @property
    def name(self) -> str:
        if "cpu" not in self.machine:
            return "an unnamed CPU"
        return f"{self.machine['cpu']} ({self.machine.get('core', 'unknown core')})"

    def contenders(self, group: str) -> Group:
        """The default kernel is timed once, as "bloomline", and answers to its own name too."""
        rows = self.groups.get(group, {})
        kernel = self.machine.get("default_kernel", "")
        return ({kernel: rows["bloomline"]} if "bloomline" in rows else {}) | rows


def add_file(results: Results, document: dict[str, Any]) -> None:
    context, machine = document["context"], results.machine
    for key in MACHINE:
        if key in context:
            machine.setdefault(key, context[key])
    for key, between in LISTS.items():
        items = machine.get(key, "").split(between) + context.get(key, "").split(between)
        machine[key] = between.join(dict.fromkeys(filter(None, items)))
    for row in document["benchmarks"]:
        group = results.groups.setdefault(row["name"].removesuffix("/" + row["label"]), {})
        group[row["label"]] = {
            name: float(f"{row[name]:.4g}") for name in sorted(row.keys() - NOT_FIGURES)
        }


def read(*paths: Path) -> Results:
    """The files are the parts of one run."""
    results = Results({}, {})
    for path in paths:
        try:
            add_file(results, json.loads(path.read_bytes()))
        except (OSError, ValueError) as error:
            sys.exit(f"{path}: {error}")
        except (AttributeError, KeyError, TypeError):
            sys.exit(f"{path}: not a file that the benchmark wrote")
    return results


def write(results: Results, path: Path) -> None:
    """A contender takes one line, so that diffs read well."""
    rows = ",\n".join(
        json.dumps({"name": f"{group}/{label}", "label": label, "time_unit": "ns"} | figures)
        for group, contenders in results.groups.items()
        for label, figures in contenders.items()
    )
    path.parent.mkdir(exist_ok=True)
    path.write_text(f'{{"context": {json.dumps(results.machine)},\n"benchmarks": [\n{rows}\n]}}\n',
                    encoding="utf-8")
