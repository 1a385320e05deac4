"""Measure scaling: throughput and memory over a long run, a second worker, Ray, archives and a large corpus.

Every run makes clean article pages without figures. These are the fastest, so the run's overhead is most visible.
The longest run needs about 230 kB of disk per page.
"""

import argparse
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from cost import KUMIHAN, count_bytes, measure_commands
from report import describe_hardware, print_table
from speed import iter_documents

LARGE_CORPUS = 10**9  # bytes


def time_run(name: str, flags: list, pages: int, output: Path) -> list[str]:
    cost = measure_commands([[KUMIHAN, "generate", *flags, "-n", str(pages), "-o", output]], {})
    size = count_bytes(output)
    shutil.rmtree(output)
    values = (cost.seconds, pages / cost.seconds, cost.peak_bytes / 1e6, size / pages / 1e3)
    return [name, f"{pages:,}", *(f"{value:.0f}" for value in values)]


@contextmanager
def start_ray_cluster() -> Iterator[str]:
    """Start two nodes of one core each. Start-up is not timed, since a cluster normally exists before a job."""
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "node_ip_address": "127.0.0.1"}
    cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    try:
        cluster.add_node(**node)
        yield cluster.address
    finally:
        cluster.shutdown()


def time_first_page(texts: Path, flags: list, directory: Path) -> float:
    corpus, metadata, rows = directory / "large.jsonl", directory / "first/metadata.jsonl", texts.read_bytes()
    with corpus.open("wb") as file:
        while file.tell() < LARGE_CORPUS:
            file.write(rows)
    start = time.perf_counter()
    with subprocess.Popen([KUMIHAN, "generate", corpus, *flags, "-o", metadata.parent]) as process:
        while not (metadata.exists() and metadata.stat().st_size):
            if process.poll() is not None:
                raise SystemExit("The run on the large corpus failed")
            time.sleep(0.02)
        process.kill()
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path, help="a JSONL file with a `text` column")
    parser.add_argument("--fonts", type=Path, required=True, help="a directory of font files")
    parser.add_argument("--pages", type=int, default=10_000)
    parser.add_argument("--times", type=int, default=10, help="how much larger the long run is; 0 for none")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temp_directory:
        directory, pages = Path(temp_directory), arguments.pages
        texts, output = directory / "documents.jsonl", directory / "out"
        texts.write_bytes(msgspec.json.Encoder().encode_lines(iter_documents([arguments.texts])))
        style = ["--fonts", arguments.fonts.resolve(), "--noise", "none", "--figures", "none"]
        runs = [
            ("One worker", ["--workers", "1"], pages),
            ("Two workers", ["--workers", "2"], pages),
            ("Two workers, a long run", ["--workers", "2"], pages * arguments.times),
            ("Two workers, `--format webdataset`", ["--workers", "2", "--format", "webdataset"], pages),
            ("Two workers, `--format parquet`", ["--workers", "2", "--format", "parquet"], pages),
        ]
        rows = [time_run(name, [texts, *style, *flags], count, output) for name, flags, count in runs if count]
        with start_ray_cluster() as address:
            rows.append(time_run("Ray, two nodes of one core", [texts, *style, "--ray", address], pages, output))
        wait = time_first_page(arguments.texts, style, directory)
    print_table(["", "Pages", "Seconds", "Pages/s", "Peak MB, largest process", "kB/page"], rows)
    print(f"A corpus of {LARGE_CORPUS / 1e9:.0f} GB lists its first page after {wait:.1f} s.\n{describe_hardware()}.")


if __name__ == "__main__":
    main()
