"""Shared by the baseline generators (peers): the page description and the worker command line."""

import argparse
from pathlib import Path
from typing import Literal

import msgspec


class Style(msgspec.Struct):
    """The part of a label's `meta["style"]` that a peer needs."""

    font: str
    font_size: float
    line_height: float
    margin: float
    column_gap: float
    direction: Literal["vertical", "horizontal"]
    columns: int
    paper: tuple[int, int, int]
    ink: tuple[int, int, int]


class Job(msgspec.Struct):
    """A Kumihan page for a peer to reproduce."""

    number: int
    width: int
    height: int
    title: str | None
    paragraphs: list[str]
    style: Style
    font_path: str
    noise: str


def read_command_line() -> tuple[list[Job], Path]:
    """Return the worker's jobs, and the output directory for their images and JSON boxes."""
    parser = argparse.ArgumentParser(description="A worker that speed.py starts.")
    parser.add_argument("jobs", type=Path, help="a JSON list of jobs")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    return msgspec.json.decode(arguments.jobs.read_bytes(), type=list[Job]), arguments.output.resolve()
