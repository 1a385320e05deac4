"""Worker processes on this machine.

Each has its own pipe, so its death shows as an end of file. The standard pools share one pipe, and block forever
on a worker that is killed halfway through sending a result.
"""

import gc
import io
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import traceback
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.machinery import PathFinder
from itertools import islice
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from ...errors import KumihanError

_TASKS_PER_WORKER = 2  # in flight
_WORKER_NAME = "kumihan-worker"
_MISSING_GUARD_STATUS = 87


def count_cores() -> int:
    return os.process_cpu_count() or 1


def exit_if_worker() -> None:
    """Call at the start of a run. In a worker, that call comes from importing a script that has no main guard."""
    if multiprocessing.current_process().name == _WORKER_NAME:
        os._exit(_MISSING_GUARD_STATUS)


def map_in_workers[T, R](function: Callable[[T], R], tasks: Iterator[T], count: int) -> Generator[R]:
    """Yield results in completion order. `function` is sent to each worker once; a task must be small."""
    return map_queues(function, [tasks] * max(count, 1))


def map_queues[T, R](function: Callable[[T], R], queues: Sequence[Iterator[T]]) -> Generator[R]:
    """Like `map_in_workers`, with one worker for each queue of tasks."""
    if len(queues) == 1:
        yield from map(function, queues[0])
        return
    workers: dict[Any, BaseProcess] = {}
    tasks: dict[Any, Iterator[T]] = {}
    pending: Counter[Any] = Counter()

    def send_task(pipe: Any) -> None:
        for task in islice(tasks[pipe], 1):
            pending[pipe] += 1
            with suppress(ConnectionError):  # the next read reports the cause
                pipe.send(task)

    try:
        _start_workers(function, len(queues), workers)
        tasks.update(zip(workers, queues, strict=True))
        for pipe in [*workers] * _TASKS_PER_WORKER:
            send_task(pipe)
        while busy := [*+pending]:
            for pipe in wait(busy):
                result = _receive_result(pipe, workers[pipe])
                pending[pipe] -= 1
                send_task(pipe)
                yield result
    finally:
        for process in workers.values():
            process.kill()
        for pipe, process in workers.items():
            process.join()
            pipe.close()


def _start_workers(function: Callable[..., Any], count: int, workers: dict[Any, BaseProcess]) -> None:
    """Add each process to `workers`, by its pipe, as soon as it has started."""
    payload, needs_main, use_fork = None, False, _prefers_fork()
    if not use_fork:
        payload, module_names = _pickle_function(function)
        needs_main = payload is None or not all(map(_is_importable, module_names))
        # Only a fork can run a lambda, or a layout from a notebook or from a script with no main guard.
        use_fork = needs_main and sys.platform == "linux"
    if payload is None and not use_fork:
        raise KumihanError("a custom layout or noise cannot be pickled; define it in a module, or give workers=1")
    context: Any = multiprocessing.get_context("fork" if use_fork else "spawn")
    with _hide_main_module(is_hidden=not (needs_main or use_fork)):
        for _ in range(count):
            parent_pipe, child_pipe = context.Pipe()
            arguments = (function if use_fork else None, child_pipe)
            process = context.Process(target=_run_worker, args=arguments, name=_WORKER_NAME, daemon=True)
            process.start()
            workers[parent_pipe] = process
            child_pipe.close()
    for pipe in () if use_fork else workers:  # after all have started, since a large write waits for its reader
        with suppress(ConnectionError):  # the next read reports the cause
            pipe.send_bytes(payload)


def _prefers_fork() -> bool:
    """The alternative is spawn. Forkserver leaves a socket in the temporary directory, and has a stale environment."""
    start_method = multiprocessing.get_start_method(allow_none=True)
    if start_method or sys.platform != "linux":
        return start_method == "fork"
    return len(list(Path("/proc/self/task").glob("*"))) == 1  # a fork needs no imports, and is safe with one thread


def _pickle_function(function: Callable[..., Any]) -> tuple[bytes | None, set[str]]:
    """Return the pickle, or None if pickling fails, and the top-level modules that loading it would import."""
    file, module_names = io.BytesIO(), set()

    class Pickler(pickle.Pickler):
        def reducer_override(self, obj: Any) -> Any:
            if isinstance(obj, type | FunctionType):
                module_names.add(str(obj.__module__).partition(".")[0])
            return NotImplemented

    try:
        Pickler(file).dump(function)
    except pickle.PicklingError, AttributeError, TypeError:
        return None, module_names
    return file.getvalue(), module_names


def _is_importable(name: str) -> bool:
    """Whether a new process would find this top-level module."""
    is_standard = name == "kumihan" or name in sys.stdlib_module_names
    return is_standard or (name != "__main__" and bool(PathFinder.find_spec(name)))


@contextmanager
def _hide_main_module(is_hidden: bool) -> Iterator[None]:
    """A spawned process runs `__main__` again, which fails for standard input and for a script with no main guard."""
    main, start_method = sys.modules["__main__"], multiprocessing.get_start_method(allow_none=True)
    sys.modules["__main__"] = ModuleType("__main__") if is_hidden else main
    try:
        yield
    finally:
        sys.modules["__main__"] = main
        multiprocessing.set_start_method(start_method, force=True)  # spawning fixes the default as a side effect


def _receive_result(pipe: Any, process: BaseProcess) -> Any:
    try:
        result = pipe.recv()
    except EOFError, OSError:
        process.join()
        raise KumihanError(f"a worker process {_describe_exit(process.exitcode or 0)}") from None
    if isinstance(result, Exception):
        raise result
    return result


def _describe_exit(code: int) -> str:
    if code == _MISSING_GUARD_STATUS:
        return 'ran this script again; put its calls to Kumihan under `if __name__ == "__main__":`'
    if code >= 0:
        return f"exited with status {code}"
    hint = ", as happens when memory runs out (try fewer --workers)" * (code == -9)
    return f"was killed by signal {-code} ({signal.strsignal(-code)}){hint}"


def _run_worker(inherited_function: Callable[..., Any] | None, pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C, and stops its workers
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        function = inherited_function or pipe.recv()
        tune_memory()
        while True:
            pipe.send(_run_task(function, pipe.recv()))


def _run_task[T, R](function: Callable[[T], R], task: T) -> R | Exception:
    try:
        return function(task)
    except Exception as error:
        return make_portable(error)


def make_portable(error: Exception) -> Exception:
    """Return a picklable copy of `error`, with its traceback as a note if it is unexpected."""
    try:
        copy = pickle.loads(pickle.dumps(error))
    except Exception:
        copy = RuntimeError(f"{type(error).__name__}: {error}")
    if not isinstance(error, KumihanError | OSError):
        copy.add_note(f"In a worker:\n{''.join(traceback.format_exception(error))}")
    return copy


def _exit_with_parent() -> None:
    """An orphan would keep writing while the run is resumed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def tune_memory() -> None:
    # A label is thousands of short-lived lists, and at the default threshold they trigger a collection every page.
    gc.freeze()
    gc.set_threshold(50_000)
    # After freeing a block this large, glibc keeps smaller ones for reuse, so image buffers cause no page faults.
    bytes(31 << 20)
