"""Time each feature through each interface, at a typical size and at ten times that size.

Every run is a new process, timed by the wall clock including start-up, so growth below 10 reflects start-up and growth
above 10 is a defect. Only `render` is timed warm, as the mean of many calls. Commands use all cores; Python calls, one.
By default, pages are articles of TEXTS in FONTS with procedural pictures and no noise, the cache is warm, and a dataset
has the default noise. The furigana case needs the `furigana` extra.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, get_args

from cost import KUMIHAN, Cost, count_bytes, count_characters, measure_commands
from materials import FONTS, PHOTOGRAPHS, Inputs
from report import describe_hardware, print_table

from kumihan.generators.datasets.exports.options import Format

SCALE_FACTOR = 10
RENDERED_CHARACTERS = 30_000  # total over the calls that are averaged


class Trial(NamedTuple):
    """One run of a case."""

    inputs: Inputs
    size: int
    settings: dict[str, Any]
    cache: Path
    output: Path  # does not exist yet


class Result(NamedTuple):
    cost: Cost
    characters: int | None


def run_command(trial: Trial, *arguments: object, characters: Callable[[], int | None]) -> Result:
    flags = []
    for name, value in trial.settings.items():
        flag = f"--{name.replace('_', '-')}"
        flags += [value] if name == "inputs" else [flag] if value is True else [flag, value]
    cost = measure_commands([list(map(str, [KUMIHAN, *arguments, *flags]))], {"KUMIHAN_CACHE": str(trial.cache)})
    return Result(cost, characters())


def run_python(trial: Trial, name: str, **keywords: Any) -> Result:
    request_file = trial.output.with_suffix(".json")
    request_file.write_text(json.dumps([name, trial.settings | keywords]), "utf-8")
    program = [sys.executable, Path(__file__).resolve().with_name("calls.py"), request_file]
    cost = measure_commands([program], {"KUMIHAN_CACHE": str(trial.cache)})
    response = json.loads(request_file.read_bytes())
    return Result(replace(cost, **response.get("times", {})), response["characters"])


def run_generator(trial: Trial, *arguments: object) -> Result:
    return run_command(trial, *arguments, "-o", trial.output, characters=partial(count_characters, trial.output))


def time_render_call(trial: Trial) -> Result:
    texts = trial.inputs.get_paragraphs(trial.size, max(RENDERED_CHARACTERS // trial.size, 1))
    return run_python(trial, "render", texts=texts)


def time_render_command(trial: Trial) -> Result:
    source = trial.output.with_suffix(".txt")
    source.write_text(trial.inputs.get_paragraphs(trial.size, 1)[0], "utf-8")
    return run_command(trial, "render", source, "-o", trial.output.with_suffix(".png"), characters=lambda: trial.size)


def time_export(trial: Trial) -> Result:
    dataset = trial.inputs.get_dataset(trial.size, "invoice" if trial.settings["format"] == "funsd" else "article")
    return run_command(trial, "export", dataset, "-o", trial.output, characters=partial(count_characters, dataset))


def time_verify(trial: Trial) -> Result:
    dataset = trial.inputs.get_dataset(trial.size)
    return run_command(trial, "verify", dataset, characters=partial(count_characters, dataset))


def time_preview(dataset_format: str, trial: Trial) -> Result:
    dataset = trial.inputs.build_large_dataset(trial.size, dataset_format)
    return run_command(trial, "preview", dataset, "-o", trial.output.with_suffix(".html"), characters=lambda: None)


Interfaces = dict[str, Callable[[Trial], Result]]
COMMAND = "command"
RENDER: Interfaces = {"`render`": time_render_call, COMMAND: time_render_command}
GENERATE: Interfaces = {COMMAND: lambda trial: run_generator(trial, "generate", "-n", trial.size)}
PAGES: Interfaces = {"`Pages`": lambda trial: run_python(trial, "pages", count=trial.size)}
CROPS: Interfaces = {"`Pages.crops`": lambda trial: run_python(trial, "crops", count=trial.size)}
FULL_TEXT: Interfaces = {
    COMMAND: lambda trial: run_generator(trial, "generate", trial.inputs.write_long_novel(trial.size))
}
COPIES: Interfaces = {COMMAND: lambda trial: run_generator(trial, "invoice", trial.inputs.invoice, "-n", trial.size)}


@dataclass(frozen=True)
class Case:
    name: str
    interfaces: Interfaces
    size: int
    unit: str = "pages"
    settings: dict[str, Any] = field(default_factory=dict)  # "{.name}" is replaced by that attribute of `Inputs`
    cold: bool = False


def make_page_case(name: str, size: int = 30, interfaces: Interfaces = GENERATE | PAGES, **settings: Any) -> Case:
    defaults = {"inputs": "{.texts}", "fonts": "{.fonts}", "noise": "none"}
    return Case(name, interfaces, size, settings=defaults | settings)


BOOK = {"layout": "book", "noise": "none", "figures": "none", "markup": "aozora"}
CASES = [
    Case("One line", RENDER, 30, "characters"),
    Case("One page", RENDER, 1200, "characters", {"direction": "vertical", "columns": 2}),
    Case("First run: the defaults, from a cold cache", GENERATE | PAGES, 10, cold=True),
    make_page_case("A4 at 300 dpi", 10, layout="report", dpi=300),
    make_page_case("A4 at 300 dpi, noise `mix`", 10, layout="report", dpi=300, noise="mix"),
    Case("A novel, whole", FULL_TEXT, 1, "copy", BOOK),
    Case("A novel, at seeded places", GENERATE | PAGES, 30, settings=BOOK | {"inputs": "{.novel}"}),
    make_page_case(f"{PHOTOGRAPHS} photographs of 24 megapixels", 20, figures="{.photographs}"),
    make_page_case(f"{FONTS} fonts", fonts="{.many_fonts}"),
    make_page_case("Furigana", furigana=True),
    make_page_case("Line crops", interfaces=CROPS),
    *(make_page_case(f"Layout `{name}`", layout=name) for name in ("article", "book", "report", "invoice")),
    *(make_page_case(f"Layout `{name}`", 10, layout=name) for name in ("newspaper", "magazine")),
    *(make_page_case(f"Noise `{name}`", noise=name) for name in ("scan", "augraphy", "mix")),
    make_page_case("Noise `camera`", 20, noise="camera"),
    make_page_case("Noise: all the optional effects", 20, recipe="{.effects}"),
    Case("Copies of an invoice", COPIES, 10),
    *(
        Case(f"Export `{name}`", {COMMAND: time_export}, 20 if name == "funsd" else 100, settings={"format": name})
        for name in get_args(Format)
    ),
    Case("`verify`", {COMMAND: time_verify}, 100),
    *(
        Case(f"`preview` of `{name}`", {COMMAND: partial(time_preview, name)}, 10_000)
        for name in ("imagefolder", "parquet", "webdataset")
    ),
]
HEADER = [
    "", "Way", "Usual size", "Seconds", "Seconds at 10×", "CPU seconds at 10×", "Growth",
    "Characters/s at 10×", "Peak MB", "Peak MB at 10×", "MB written at 10×",
]  # fmt: skip


def measure_case(case: Case, interface: str, inputs: Inputs, temp_directory: Path) -> list[str]:
    settings = {key: value.format(inputs) if isinstance(value, str) else value for key, value in case.settings.items()}

    def run_trial(size: int) -> tuple[Result, int]:
        with tempfile.TemporaryDirectory(dir=temp_directory) as directory:
            cache, output = Path(directory, "cache") if case.cold else inputs.cache, Path(directory, "output")
            return case.interfaces[interface](Trial(inputs, size, settings, cache, output)), count_bytes(output)

    try:
        ((usual, _), _), ((large, characters), written) = run_trial(case.size), run_trial(case.size * SCALE_FACTOR)
    except SystemExit as failure:  # continue with the other cases
        print(failure, file=sys.stderr)
        return [case.name, interface, "failed"]
    times = usual.seconds, large.seconds, large.cpu_seconds
    row = [
        case.name,
        interface,
        f"{case.size:,} {case.unit}",
        *(f"{seconds:.2g}" if seconds < 1 else f"{seconds:.1f}" for seconds in times),
        f"{large.seconds / usual.seconds:.1f}",
        f"{characters / large.seconds:,.0f}" if characters else "",
        *(f"{cost.peak_bytes / 1e6:.0f}" for cost in (usual, large)),
        f"{written / 1e6:.0f}" if written else "",
    ]
    print(*row, sep=" | ", file=sys.stderr)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path, help="a JSONL file with a `text` column")
    parser.add_argument("--fonts", type=Path, required=True, help="a directory of font files")
    parser.add_argument("--novel", type=Path, required=True, help="an Aozora Bunko file")
    parser.add_argument("--only", action="append", metavar="NAME", help="the cases with this in their names")
    arguments = parser.parse_args()
    cases = [case for case in CASES if any(part.lower() in case.name.lower() for part in arguments.only or [""])]
    if not cases:
        parser.error(f"no such case; choose from: {'; '.join(case.name for case in CASES)}")
    with tempfile.TemporaryDirectory() as directory:
        inputs = Inputs(arguments.texts, arguments.fonts, arguments.novel, Path(directory))
        rows = [measure_case(case, name, inputs, Path(directory)) for case in cases for name in case.interfaces]
    print_table(HEADER, rows)
    print(f"{describe_hardware()}.")


if __name__ == "__main__":
    main()
