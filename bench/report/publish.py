"""Runs the groups that the manual shows. Each is kept as it ends, so that a run can resume."""

import hashlib
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

from .manual import TABLES

PYTHON_GROUPS = "python/"


def groups_shown() -> list[str]:
    cells = (cell for table in TABLES.values() for cell in table.cells())
    return list(dict.fromkeys(group for _, group, _ in cells))


def setting_key(root: Path, build: Path, seconds: str) -> str:
    """It differs with the programs that are timed, the machine and the depth."""
    earlier = Path(os.environ["BLOOMLINE_BENCH_EARLIER"])
    files = [build / "bloomline-bench", build / "bloomline", build / "libbloomline.so",
             *build.glob("bench/*.so"), *build.glob("bench/bench_libparquet"),
             *build.glob("python/bloomline/**/*.so"), *build.glob("python/bloomline/**/*.py"),
             *root.glob("bench/python/*.py"), *earlier.glob("libbloomline*.so")]
    digest = hashlib.sha256(seconds.encode())
    for path in sorted(files):
        digest.update(path.read_bytes())
    probe = build / "machine.json"
    subprocess.run([build / "bloomline-bench", "--filter", "^$", "--out", probe], check=True,
                   stderr=subprocess.DEVNULL)
    context = json.loads(probe.read_bytes())["context"]
    digest.update(repr([context[key] for key in ("cpu", "core", "default_kernel")]).encode())
    return digest.hexdigest()[:12]


def command_for(group: str, root: Path, build: Path, seconds: str) -> list[str | Path]:
    only = "^" + re.sub(r"[][\\.*+?^$(){}|]", r"\\\g<0>", group) + "$"
    if not group.startswith(PYTHON_GROUPS):
        return [build / "bloomline-bench", "--seconds", seconds, "--filter", only]
    return ["env", f"PYTHONPATH={build}/python", f"{os.environ['BLOOMLINE_CONDA']}/bin/python",
            "-B", root / "bench/python/columns.py", "--library", build / "libbloomline.so",
            "--filter", only]


def measure(root: Path, build: Path, seconds: str, only: str) -> list[Path]:
    """Returns a file for each group, or exits if one is still to be run."""
    folder = root / "build" / "runs" / setting_key(root, build, seconds)
    folder.mkdir(parents=True, exist_ok=True)
    files = {group: folder / (re.sub(r"[^\w=.-]+", "_", group) + ".json")
             for group in groups_shown()}
    to_run = [group for group, path in files.items()
              if not path.exists() and re.search(only, group)]
    print(f"Running {len(to_run)} of {len(files)} groups into {folder}", flush=True)
    started, partial = time.monotonic(), folder / "partial"
    for index, group in enumerate(to_run):
        print(f"[{index + 1}/{len(to_run)}, {time.monotonic() - started:.0f} s] ", end="",
              flush=True)
        command = [*command_for(group, root, build, seconds), "--out", partial]
        if subprocess.run(command).returncode == 0:
            partial.rename(files[group])
    missing = [group for group, path in files.items() if not path.exists()]
    if missing:
        sys.exit(f"Nothing is published, as {len(missing)} groups have no result yet, such as "
                 f"{missing[0]}. Run the command again to go on.")
    return list(files.values())
