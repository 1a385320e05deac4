"""Time `kumihan generate` against baseline generators (peers) on identical pages.

Kumihan runs first. The peers then reproduce its pages from its labels: the same text, font file, size, direction,
columns, page size and kind of noise. Each generator has two worker processes, writes an image and character boxes for
every page, and is timed by the wall clock from the start of its processes to their end.

Kumihan's run takes seconds, and the speed of a shared machine drifts, so it runs twice before the browser and once
after it. The table has the median.

If the browser needs more lines than Kumihan, its page grows to fit them. The table gives the megapixels of each.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import fmean

import msgspec
from browser import find_chromium
from cost import KUMIHAN, Cost, count_characters, measure_commands
from peer import Job, Style
from PIL import Image
from report import describe_hardware, print_table

from kumihan.generators.datasets.reading import Dataset

WORKERS = 2
MAX_PILLOW_PAGES = 1000  # enough for a reference point, since its start-up is short
DOCUMENT_LENGTH = 1150  # characters, on average
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"], "1")


class Record(msgspec.Struct):
    text: str
    title: str | None = None


@dataclass
class Result:
    name: str
    cost: Cost
    images: list[Path]
    characters: int

    @property
    def pages_per_second(self) -> float:
        return len(self.images) / self.cost.seconds


def iter_documents(paths: list[Path]) -> Iterator[Record]:
    """Yield consecutive records, joined so that their running mean length stays near `DOCUMENT_LENGTH`."""
    records = [record for path in paths for record in msgspec.json.Decoder(Record).decode_lines(path.read_bytes())]
    parts: list[Record] = []
    remaining = DOCUMENT_LENGTH
    for record in records:
        if parts and len(record.text) / 2 > remaining:
            yield join_records(parts)
            parts, remaining = [], remaining + DOCUMENT_LENGTH
        parts.append(record)
        remaining -= len(record.text)
    yield join_records(parts)


def join_records(parts: list[Record]) -> Record:
    return Record("\n\n".join(part.text for part in parts), parts[0].title)


def run_kumihan(name: str, flags: list, output: Path, warm_cache: bool) -> Result:
    command = [KUMIHAN, "generate", *flags, "-o", output]
    cost = measure_commands([command], {} if warm_cache else {"KUMIHAN_CACHE": f"{output}-cache"})
    dataset = Dataset(output)
    rows = list(dataset)
    return Result(name, cost, [dataset.resolve_path(row.file_name) for row in rows], count_characters(output))


def iter_peer_jobs(clean: Dataset, final: Dataset, fonts: Path) -> Iterator[Job]:
    """Yield a job for each page of `clean`, with the kind of noise that it has in `final`."""
    font_paths = {path.name: str(path) for path in fonts.rglob("*")}
    for index, (row, final_row) in enumerate(zip(clean, final, strict=True)):
        label = clean.read_label(row)
        style = msgspec.convert(label.meta["style"], Style)
        paragraphs = label.text.split("\n\n")
        title = paragraphs.pop(0) if label.blocks[0].kind == "title" else None
        yield Job(
            index, label.width, label.height, title, paragraphs, style, font_paths[style.font], final_row.noise_type
        )


def run_peer(name: str, script: str, jobs: list[Job], output: Path) -> Result:
    print(f"{name}: {len(jobs)} pages", file=sys.stderr)
    output.mkdir()
    commands = []
    for worker in range(WORKERS):
        jobs_file = output.with_name(f"{output.name}-jobs-{worker}.json")
        jobs_file.write_bytes(msgspec.json.encode(jobs[worker::WORKERS]))
        commands.append([sys.executable, Path(__file__).resolve().with_name(script), jobs_file, output])
    cost = measure_commands(commands, ONE_THREAD)
    characters = sum(len(text) for job in jobs for text in [job.title or "", *job.paragraphs])
    return Result(name, cost, [path for path in output.iterdir() if path.suffix != ".json"], characters)


def run_comparison(arguments: argparse.Namespace, directory: Path) -> tuple[list[Result], list[Result]]:
    """Return Kumihan's results and the peers'. The browser is the first peer."""
    texts, fonts = directory / "documents.jsonl", arguments.fonts.resolve()
    texts.write_bytes(msgspec.json.Encoder().encode_lines(iter_documents(arguments.texts)))
    common = [texts, "-n", str(arguments.pages), "--workers", str(WORKERS), "--layout", "article", "--fonts", fonts]

    def time_kumihan(noise: str, figures: str, suffix: str = "") -> Result:
        flags = ["--noise", noise, "--figures", figures]
        output = directory / f"kumihan-{noise}-{figures}{suffix}"
        return run_kumihan(f"Kumihan, `{' '.join(flags)}`", common + flags, output, arguments.warm_cache)

    noise = arguments.noise
    if noise != "none":
        time_kumihan("none", "none")  # the peers need the clean pages
    first, drawn = time_kumihan(noise, "none"), time_kumihan(noise, "drawn")
    clean, final = Dataset(directory / "kumihan-none-none"), Dataset(directory / f"kumihan-{noise}-none")
    jobs = list(islice(iter_peer_jobs(clean, final, fonts), arguments.peer_pages))
    name = "Tuned browser" + ", then plain noise" * (noise != "none")
    before = time_kumihan(noise, "none", "-before")
    peers = [run_peer(name, "browser.py", jobs, directory / "browser")]
    runs = sorted([first, before, time_kumihan(noise, "none", "-after")], key=lambda run: run.pages_per_second)
    print("Kumihan's three runs, in pages/s:", ", ".join(f"{run.pages_per_second:.1f}" for run in runs))
    if noise == "none":
        peers.append(run_peer("Pillow loop", "pillow_loop.py", jobs[:MAX_PILLOW_PAGES], directory / "pillow"))
    return [runs[1], drawn], peers


def count_megapixels(path: Path) -> float:
    with Image.open(path) as image:
        return image.width * image.height / 1e6


def format_result(result: Result, browser: Result) -> dict[str, str]:
    pages = len(result.images)
    return {
        "": result.name,
        "Pages": f"{pages:,}",
        "Seconds": f"{result.cost.seconds:.1f}",
        "Pages/s": f"{result.pages_per_second:.1f}",
        "× browser": f"{result.pages_per_second / browser.pages_per_second:.2f}",
        "Characters/s": f"{result.characters / result.cost.seconds:,.0f}",
        "Characters/page": f"{result.characters / pages:,.0f}",
        "Megapixels": f"{fmean(map(count_megapixels, result.images)):.2f}",
        "kB/image": f"{fmean(path.stat().st_size for path in result.images) / 1e3:.0f}",
        "Peak MB, largest process": f"{result.cost.peak_bytes / 1e6:.0f}",
    }


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path, nargs="+", help="JSONL files with a `text` column")
    parser.add_argument("--fonts", type=Path, required=True, help="a directory of font files")
    parser.add_argument("--pages", type=int, default=6000)
    parser.add_argument("--peer-pages", type=int, help="give the peers fewer pages; their start-up then weighs more")
    parser.add_argument("--noise", choices=["none", "mix"], default="none")
    parser.add_argument("--warm-cache", action="store_true", help="use your cache directory, not an empty one per run")
    parser.add_argument("--keep", type=Path, help="a new directory in which to leave everyone's pages")
    arguments = parser.parse_args()
    if arguments.keep and arguments.keep.exists():
        parser.error(f"{arguments.keep} exists already")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    chromium = Path(find_chromium())
    version = subprocess.run([chromium, "--version"], capture_output=True, text=True, check=True).stdout.strip()
    with tempfile.TemporaryDirectory() as temp_directory:
        directory = Path(arguments.keep or temp_directory).resolve()
        directory.mkdir(parents=True, exist_ok=True)
        ours, peers = run_comparison(arguments, directory)
        rows = [format_result(result, browser=peers[0]) for result in ours + peers]
    print_table(list(rows[0]), [list(row.values()) for row in rows])
    print(f"{WORKERS} workers each, start-up included; Kumihan's cache {'warm' if arguments.warm_cache else 'empty'}.")
    print(f"{describe_hardware()}; `{chromium.name}`, {version}.")


if __name__ == "__main__":
    main()
