"""Measures the time, memory, disk space and output of a run."""

import os
import subprocess
import sys
import sysconfig
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import Path

import psutil

from kumihan.generators.datasets.reading import Dataset

KUMIHAN = Path(sysconfig.get_path("scripts"), "kumihan")


@dataclass
class Cost:
    seconds: float
    peak_bytes: int  # resident in the largest process
    cpu_seconds: float


def measure_commands(commands: list[list], environment: dict[str, str]) -> Cost:
    """Run `commands` concurrently, each in its own empty working directory."""
    sizes = [0]
    finished = threading.Event()

    def watch_memory() -> None:
        # Poll often at first, for short runs, then less often to avoid slowing the measured processes.
        intervals = chain([0.04] * 25, repeat(0.25))
        while not finished.wait(next(intervals)):
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    sizes.append(process.memory_info().rss)

    threading.Thread(target=watch_memory, daemon=True).start()
    with tempfile.TemporaryDirectory() as temp_directory:
        start, initial_cpu = time.perf_counter(), _get_child_cpu_seconds()
        processes = [
            subprocess.Popen(
                command, cwd=tempfile.mkdtemp(dir=temp_directory), env=os.environ | environment, stdout=sys.stderr
            )
            for command in commands
        ]
        failed = [command for command, process in zip(commands, processes, strict=True) if process.wait()]
        seconds = time.perf_counter() - start
    finished.set()
    if failed:
        raise SystemExit(f"Failed: {' '.join(map(str, failed[0]))}")
    return Cost(seconds, max(sizes), _get_child_cpu_seconds() - initial_cpu)


def _get_child_cpu_seconds() -> float:
    return os.times().children_user + os.times().children_system


def count_characters(dataset: Path) -> int:
    return sum(len(row.text.replace("\n", "")) for row in Dataset(dataset))


def count_bytes(directory: Path) -> int:
    return sum(path.stat().st_size for path in directory.rglob("*") if path.is_file())
