"""Stages an export in a hidden directory inside its output, and moves it into place when it is complete."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ....errors import KumihanError
from ..storage import StoragePath, is_object_store, make_directory, move_file, remove_file, translate_storage_errors

_PARTIAL = ".partial"


def check_output_unused(output: StoragePath) -> None:
    names = [path.name for path in output.iterdir()] if output.is_dir() else [""] * output.exists()
    if _PARTIAL in names:
        raise KumihanError(f"{output}: another export is running here, or was killed; delete it or name another")
    if names:
        raise KumihanError(f"{output}: the output directory is already in use; name a new or empty one")


@contextmanager
def stage_output(output: StoragePath) -> Iterator[StoragePath]:
    with translate_storage_errors(output):
        check_output_unused(output)
        stage, existed = output / _PARTIAL, output.exists()
        make_directory(stage, exist_ok=False)  # of two local exports that start together, one fails here
        created = [stage]
        try:
            yield stage
            # Move directories first, so that no index file appears before the images that it references.
            for path in sorted(stage.iterdir(), key=lambda path: (not path.is_dir(), path.name)):
                created.append(output / path.name)  # before the move, which on an object store is two requests
                move_file(path, created[-1])
        except BaseException:
            with suppress(OSError), translate_storage_errors(output):  # the first error is the one to report
                for path in reversed(created):
                    _remove_tree(path)
                if not existed:
                    _remove_empty_directory(output)
            raise
        _remove_empty_directory(stage)


def _remove_tree(path: StoragePath) -> None:
    if not path.is_dir():
        with suppress(FileNotFoundError):
            remove_file(path)
    elif isinstance(path, Path):
        shutil.rmtree(path)
    else:
        for child in list(path.iterdir()):
            _remove_tree(child)
        _remove_empty_directory(path)


def _remove_empty_directory(path: StoragePath) -> None:
    if isinstance(path, Path):
        path.rmdir()
    elif not is_object_store(path) and path.is_dir():
        path.rmdir(recursive=False)
