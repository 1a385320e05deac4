"""The progress bar of every command."""

import threading
from typing import Any

from tqdm import tqdm


class ProgressBar(tqdm):
    """Drawn only if `visible` and standard error is a terminal, so a log file gets no control codes."""

    monitor_interval = 0  # no thread, as workers may be forked

    def __init__(self, *arguments: Any, visible: bool, **options: Any) -> None:
        super().__init__(*arguments, disable=None if visible else True, mininterval=0.5, leave=False, **options)


# tqdm's own lock is a named semaphore, which a killed run leaks, and creating it fixes the start method.
ProgressBar.set_lock(threading.RLock())
