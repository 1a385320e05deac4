"""Prints benchmark results as Markdown tables."""

import os
import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import psutil


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table whose first column is left-aligned and whose other columns are right-aligned."""
    for row in header, ["---", *["---:"] * (len(header) - 1)], *rows:
        print("|", " | ".join(map(str, row)), "|")
    print()


def describe_hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return (
        f"{model[1] if model else platform.processor()}, {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB; "
        f"{platform.system()} {platform.machine()}, Python {platform.python_version()}"
    )
