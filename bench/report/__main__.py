"""Turns benchmark files into tables and plots, for a report or for the manual."""

import argparse
import re
import sys
from pathlib import Path

from . import publish, runs
from .manual import TABLES
from .plots import PLOTS, draw, draw_for_readme
from .summary import groups_page, summary_page
from .tables import machine_text

ROOT = Path(__file__).resolve().parents[2]
PUBLISHED = ROOT / "bench" / "results" / "published.json"
PAGE = ROOT / "docs" / "performance.md"


def report(files: list[Path], folder: Path) -> None:
    results = [runs.read(path) for path in files]
    folder.mkdir(parents=True, exist_ok=True)
    plots = [f"{plot.name}.png" for plot in PLOTS
             if draw(plot, results, folder / f"{plot.name}.png")]
    (folder / "report.md").write_text(summary_page(results, plots), encoding="utf-8")
    (folder / "groups.md").write_text(groups_page(results), encoding="utf-8")
    print(f"Wrote {folder / 'report.md'}")


def generated_page(results: runs.Results) -> str:
    """The page, with the text between each pair of markers made anew."""

    def fill(marker: re.Match[str]) -> str:
        name = marker[1]
        text = machine_text(results) if name == "machine" else TABLES[name].text(results)
        return f"<!-- table {name} -->\n{text}<!-- end -->"

    page = PAGE.read_text(encoding="utf-8")
    return re.sub(r"<!-- table (\S+) -->.*?<!-- end -->", fill, page, flags=re.DOTALL)


def rewrite_manual(files: list[Path]) -> None:
    if files:
        runs.write(runs.read(*files), PUBLISHED)
    results = runs.read(PUBLISHED)
    PAGE.write_text(generated_page(results), encoding="utf-8")
    draw_for_readme(results, ROOT / "docs" / "lookups.png")
    gaps = (f"'{row.label}' ({group})" for table in TABLES.values()
            for row, group, measure in table.cells() if measure(results.contenders(group)) is None)
    for gap in dict.fromkeys(gaps):
        print(f"The results lack a figure for {gap}", file=sys.stderr)
    print(f"Wrote the tables of {PAGE}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="report", description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--out", type=Path, help="compare the files, each a machine, in a folder")
    action.add_argument("--publish", type=Path, metavar="BUILD",
                        help="run what the manual shows with this build, and then do --tables")
    action.add_argument("--tables", action="store_true",
                        help="publish the files, if any, and rewrite the manual's tables")
    action.add_argument("--check", action="store_true",
                        help="fail if the manual's tables are not those of the published results")
    parser.add_argument("--seconds", default="2", help="with --publish: of timing in each group")
    parser.add_argument("--filter", default="", metavar="REGEX",
                        help="with --publish: run only these groups for now")
    options = parser.parse_args()
    if options.out:
        report(options.files, options.out)
    elif options.publish:
        build = options.publish.resolve()
        rewrite_manual(publish.measure(ROOT, build, options.seconds, options.filter))
    elif options.tables:
        rewrite_manual(options.files)
    elif generated_page(runs.read(PUBLISHED)) != PAGE.read_text(encoding="utf-8"):
        sys.exit(f"{PAGE} is out of date: run ./dev publish --tables-only")


main()
