"""Measures bloomline.dask.build on local clusters: its time, and each process's peak memory.

Clusters of each size take turns, and every build must give the same file.
"""

import argparse
import contextlib
import hashlib
import logging
import re
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dask.dataframe as dd
import pandas as pd
import pyarrow as pa
from distributed import Client, LocalCluster
from harness import random_ids, require, short

import bloomline
import bloomline.dask


def partition(first: int, count: int) -> Any:
    return pd.Series(random_ids(first, count))


def column_of(keys: int, rows: int) -> Any:
    starts = range(0, keys, rows)
    counts = [min(rows, keys - start) for start in starts]
    return dd.from_map(partition, list(starts), counts, meta=partition(0, 0))


@contextlib.contextmanager
def cluster_of(workers: int) -> Iterator[Any]:
    with LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.ERROR,
    ) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


def resident_megabytes(field: str) -> float:
    found = re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else float("nan")


def restart_peak() -> float:
    Path("/proc/self/clear_refs").write_text("5")
    return resident_megabytes("VmRSS")


def measure(client: Any, column: Any, path: Path, keys: int, kind: Any) -> tuple[float, ...]:
    """Seconds; the workers' megabytes before and at their peak; the caller's growth."""
    idle, caller = max(client.run(restart_peak).values()), restart_peak()
    start = time.perf_counter()
    with client.as_current():
        bloomline.dask.build(column, path, keys, 0.01, kind)
    seconds = time.perf_counter() - start
    peak = max(client.run(resident_megabytes, "VmHWM").values())
    return seconds, idle, peak, resident_megabytes("VmHWM") - caller


def digest_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def in_one_process(path: Path, keys: int, rows: int, kind: Any) -> float:
    start = time.perf_counter()
    parts = (random_ids(first, min(rows, keys - first)) for first in range(0, keys, rows))
    if kind == "static":
        made = bloomline.Filter.static(pa.chunked_array(list(parts)), 0.01)
    else:
        made = bloomline.Filter(keys, 0.01, kind=kind)
        for part in parts:
            made.add(part)
    made.save(path)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keys", type=float, default=20e6)
    parser.add_argument("--rows", type=float, default=2.5e6, help="in a partition")
    parser.add_argument("--kinds", nargs="+", default=["blocked", "register", "static"])
    parser.add_argument("--workers", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    keys, rows = int(options.keys), int(options.rows)
    with contextlib.ExitStack() as stack:
        path = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "keys.bloom"
        clients = {count: stack.enter_context(cluster_of(count)) for count in options.workers}
        for client in clients.values():  # so that every worker has imported everything
            measure(client, column_of(8000, 1000), path, 8000, "static")
        for kind in options.kinds:
            alone, expected = in_one_process(path, keys, rows, kind), digest_of(path)
            size = path.stat().st_size / 1e6
            print(f"{short(keys)} keys, {kind}, {size:.0f} MB: {alone:.2f} s with no Dask")
            runs: dict[int, list[tuple[float, ...]]] = {count: [] for count in clients}
            for _ in range(options.rounds):
                for count, client in clients.items():
                    path.unlink()
                    runs[count].append(measure(client, column_of(keys, rows), path, keys, kind))
                    require(digest_of(path) == expected, "it is the file of one process")
            for count, results in runs.items():
                seconds, idle, peak, caller = zip(*results)
                gains = [first[0] / own for first, own in zip(runs[options.workers[0]], seconds)]
                print(
                    f"  {count} workers: {statistics.median(seconds):6.2f} s, "
                    f"{statistics.median(gains):.2f}x; a worker's peak {max(peak):.0f} MB, "
                    f"{min(idle):.0f} idle; the caller grew by {max(caller):.0f} MB",
                    flush=True,
                )


if __name__ == "__main__":
    main()
