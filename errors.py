"""Exception classes, and helpers for their messages."""

import os
import shlex
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from .name_matching import find_closest_name


class KumihanError(ValueError):
    """An error that the user can correct. The message is one line that names the file or setting, and the cause."""


class FatalError(KumihanError):
    """An error in the environment, not in one unit's input. It stops a run instead of skipping the unit."""


class NoRoomError(KumihanError):
    """The paper is too small for the layout's columns and font size."""


def escape_controls(text: str) -> str:
    """Escape control characters, so that untrusted input cannot send them to the terminal."""
    return "".join(char if char >= " " and not "\x7f" <= char <= "\x9f" else ascii(char)[1:-1] for char in text)


def format_suggestion(name: str, known_names: Iterable[str]) -> str:
    """Return a "did you mean" suffix for an error message, or "" if none of `known_names` is close to `name`."""
    return f"; did you mean `{match}`?" if (match := find_closest_name(name, known_names)) else ""


def format_install_command(arguments: str) -> str:
    """Return a shell command that installs into this interpreter's environment. uv's environments have no pip."""
    from importlib.metadata import distribution

    python = shlex.quote(sys.executable)
    if (distribution("kumihan").read_text("INSTALLER") or "").strip() == "uv":
        return f"{shlex.quote(os.environ.get('UV', 'uv'))} pip install {arguments} --python {python}"
    return f"{python} -m pip install {arguments}"


@contextmanager
def require_extra(extra: str) -> Iterator[None]:
    """Convert a failed import to a `FatalError` that says how to install `extra`."""
    try:
        yield
    except ModuleNotFoundError as error:
        advice = "in Kumihan's directory, run: " + format_install_command(f'".[{extra}]"')
        raise FatalError(f"this needs {error.name or 'a library'} from the `{extra}` extra; {advice}") from error
