"""Opens a run's output: selects the shard's units, checks the manifest and creates the store."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, Protocol

from ...errors import KumihanError
from ..recipe import Recipe
from ..skips import SkipLog
from .card import format_dataset_card
from .directory_store import DirectoryStore
from .locks import OutputLock, is_lock_file
from .manifest import MANIFEST, Manifest, decode_manifest, describe_differences, encode_manifest
from .sample import Sample
from .skip_list import SkipList
from .storage import StoragePath, make_directory, open_atomically, resolve_storage_path
from .workers import exit_if_worker

CARD = "README.md"
MAX_PAGES = 10**9


class Store(Protocol):
    directory: Path | None  # where workers on this machine may write samples themselves

    def has_units(self) -> bool:
        """Whether any of this run's units is already stored."""
        ...

    def open(self, resume: bool) -> int:
        """Return the number of units left to generate."""
        ...

    def iter_windows(self) -> Iterator[list[int]]:
        """Yield those units in groups. The order within a group is free."""
        ...

    def add_units(self, units: Mapping[int, list[Sample]]) -> None: ...

    def flush(self) -> None:
        """Block until every added unit is stored."""

    def close(self) -> None: ...

    def discard_if_empty(self) -> bool: ...


class Output(NamedTuple):
    store: Store
    skip_list: SkipList
    unit_count: int  # in this run's shard
    remaining_count: int  # of those, the ones not yet stored


def check_output(recipe: Recipe) -> StoragePath:
    """Validate and return `recipe.output`. It is called before the input is read, which can be slow."""
    exit_if_worker()
    if (recipe.pages or 0) > MAX_PAGES:
        raise KumihanError(f"-n {recipe.pages:,} is over the limit of {MAX_PAGES:,} pages for one dataset")
    if recipe.output is None:
        raise KumihanError("no output directory: give -o DIR, or `output` in the recipe")
    root = resolve_storage_path(recipe.output)
    if recipe.format == "imagefolder" and not isinstance(root, Path):
        raise KumihanError("a URL takes --format parquet or webdataset; --format imagefolder must be local")
    if not root.exists():
        return root
    names = {path.name for path in root.iterdir() if not is_lock_file(path.name)} if root.is_dir() else {""}
    if names - {f".{MANIFEST}.partial"} and not (MANIFEST in names and (recipe.resume or recipe.shard)):
        raise _make_in_use_error(root, MANIFEST in names)
    return root


def _make_in_use_error(root: StoragePath, resumable: bool) -> KumihanError:
    hint = "name a new or empty one" + ", or continue with --resume" * resumable
    return KumihanError(f"{root}: the output directory is already in use; {hint}")


def get_shard_units(recipe: Recipe, unit_count: int) -> range:
    """A shard is a range of units or, in an archive format, of whole files."""
    index, count = recipe.parse_shard()
    step = 1 if recipe.format == "imagefolder" else recipe.units_per_file
    start, stop = (min(-(-unit_count // step) * shard // count * step, unit_count) for shard in (index, index + 1))
    return range(start, stop)


@contextmanager
def open_output(recipe: Recipe, manifest: Manifest, input_skips: SkipLog) -> Iterator[Output]:
    """A run that fails before it stores a page leaves the directory empty."""
    root, units = check_output(recipe), get_shard_units(recipe, manifest.units)
    lock = OutputLock(root, units)
    store = _create_store(root, units, lock, recipe)
    skip_list = SkipList(root, lock, units.start if recipe.shard else None)
    make_directory(root)
    with lock.lock_directory():
        lock.acquire()
        try:
            _check_or_write_manifest(root, manifest, recipe)
            if not recipe.resume and store.has_units():
                raise _make_in_use_error(root, resumable=True)
            remaining_count = store.open(recipe.resume)
            skip_list.open(input_skips)
        except BaseException:
            lock.release()
            raise
    try:
        yield Output(store, skip_list, len(units), remaining_count)
        store.flush()
    except BaseException:
        with suppress(OSError), lock.lock_directory():  # the first error is the one to report
            lock.release()
            store.close()
            if lock.is_sole_writer() and store.discard_if_empty():
                skip_list.discard()
                for name in (MANIFEST, CARD):
                    (root / name).unlink(missing_ok=True)
        raise
    with lock.lock_directory():
        lock.release()
        store.close()
        skip_list.close()


def _create_store(root: StoragePath, units: range, lock: OutputLock, recipe: Recipe) -> Store:
    if recipe.format == "imagefolder":
        return DirectoryStore(Path(str(root)), units, lock)
    from .archive_store import ArchiveStore
    from .archives.registry import get_archive, get_image_suffix

    archive = get_archive(recipe.format, get_image_suffix(recipe.image_format, recipe.noise))
    return ArchiveStore(root, units, archive, recipe.split or "train", recipe.units_per_file)


def _check_or_write_manifest(root: StoragePath, manifest: Manifest, recipe: Recipe) -> None:
    path = root / MANIFEST
    if not path.exists():
        _write_shared_file(path, encode_manifest(manifest))
    elif differences := describe_differences(decode_manifest(path.read_bytes(), path), manifest):
        raise KumihanError(f"{root}: this dataset was started by a different run: {differences}")
    if not (root / CARD).exists():
        card = format_dataset_card(manifest, recipe.format, [recipe.split or "train"])
        _write_shared_file(root / CARD, card.encode())


def _write_shared_file(path: StoragePath, data: bytes) -> None:
    if isinstance(path, Path):
        with open_atomically(path) as file:
            file.write(data)
    else:  # shards would share the partial file, and a small upload is atomic anyway
        path.write_bytes(data)
