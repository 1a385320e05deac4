"""Import and configure the image libraries without lasting changes to the process's global state."""

import importlib
import os
import random
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import ModuleType

import numpy as np

from ...errors import FatalError, format_install_command

_GLOBAL_RANDOM_LOCK = threading.RLock()
_THREADS_VARIABLE = "OPENCV_FOR_THREADS_NUM"


@contextmanager
def limit_opencv_threads() -> Iterator[None]:
    """Limit OpenCV to one thread in workers started inside this context, without importing it.

    A worker cannot do this itself: a fork inherits the thread pool without its threads, and would deadlock on it.
    """
    with ExitStack() as stack:
        if _THREADS_VARIABLE not in os.environ:
            os.environ[_THREADS_VARIABLE] = "1"
            stack.callback(os.environ.pop, _THREADS_VARIABLE)
        if cv2 := sys.modules.get("cv2"):
            stack.callback(cv2.setNumThreads, cv2.getNumThreads())
            cv2.setNumThreads(1)
        yield


def require_opencv() -> None:
    """Raise if cv2 fails to import. Augraphy's dependency replaces headless OpenCV with a build that needs libGL."""
    try:
        importlib.import_module("cv2")
    except ImportError as error:
        cause = str(error).strip().partition("\n")[0]
        command = format_install_command("--force-reinstall --no-deps opencv-python-headless")
        raise FatalError(f"this needs OpenCV, which did not load ({cause}); run: {command}") from error


def load_albumentations() -> ModuleType:
    """Import Albumentations with its online update check disabled."""
    os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
    return importlib.import_module("albumentations")


@contextmanager
def seed_global_generators(seed: int) -> Iterator[None]:
    """Seed the global generators of `random` and NumPy for code that accepts no other, and restore them on exit."""
    with _GLOBAL_RANDOM_LOCK:
        python_state, numpy_state = random.getstate(), np.random.get_state(legacy=False)
        random.seed(seed)
        np.random.seed(seed)
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)
