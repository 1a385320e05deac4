"""Locate a model's files on disk or on the Hugging Face Hub."""

import os
import re
from collections import Counter
from pathlib import Path

import msgspec

from ...errors import KumihanError
from .model_directory import list_file_names, read_json
from .response_cache import compute_digest, get_cache_path, is_valid_entry, write_entry
from .runtime import guard_model_imports, wrap_errors

_HUB_NAME = re.compile(r"(?P<repository>\w[\w.-]*/\w[\w.-]*)(?:/(?P<subfolder>\w[\w.-]*(?:/\w[\w.-]*)*))?")
_SMALL_FILES = ["*.json", "*.txt", "*.jinja", "*.model"]
# Download one precision of each graph; repositories contain up to ten.
_GRAPHS = ("model", "vision_encoder", "embed_tokens", "decoder_model_merged")
_SHARD_NAME = re.compile(r"(?P<stem>.+)-\d+-of-(?P<count>\d+)\.safetensors")
_PIPELINE_COMPONENTS = ("unet/", "vae", "text_encoder/")  # path prefixes; "vae" also matches "vae_decoder/"


def find_model_directory(name: str, role: str | None = None) -> Path:
    """A downloaded `name` resolves offline. If `role` is set, prefer ONNX graphs to weights."""
    if (directory := Path(os.path.expanduser(name))).is_dir():  # noqa: PTH111 - pathlib's raises for an unknown user
        return directory
    match = _HUB_NAME.fullmatch(name)
    # A mistyped path must not be sent to the Hub as a repository name.
    if not match or Path(name).exists() or Path(name).parent.is_dir():
        raise KumihanError(f"{name}: no such directory; expected a directory, a Hugging Face name or a URL")
    record_path = get_cache_path("hub") / compute_digest(name, role)
    record = is_valid_entry(record_path) and read_json(record_path)
    if record and all(Path(record["folder"], file_name).is_file() for file_name in record["files"]):
        return Path(record["folder"])
    repository, subfolder = match["repository"], match["subfolder"] or ""
    try:
        directory = _download_snapshot(repository, subfolder, role)
    except KumihanError:  # an offline machine may have a copy of the Hub cache
        directory = _find_in_hub_cache(repository, subfolder)
        if directory and _is_complete(directory, repository, subfolder, role):
            return directory
        raise
    record = {"folder": str(directory), "files": list_file_names(directory)}
    write_entry(record_path, msgspec.json.encode(record), replace=True)
    return directory


def _find_in_hub_cache(repository: str, subfolder: str) -> Path | None:
    with guard_model_imports():
        from huggingface_hub import try_to_load_from_cache

    names = (Path(subfolder, name).as_posix() for name in ("config.json", "genai_config.json", "model_index.json"))
    paths = (try_to_load_from_cache(repository, name) for name in names)
    return next((Path(path).parent for path in paths if isinstance(path, str)), None)


def _is_complete(directory: Path, repository: str, subfolder: str, role: str | None) -> bool:
    """A failed download leaves a partial snapshot. Weights can be converted, so they also suffice for a `role`."""
    with guard_model_imports():
        from huggingface_hub import get_cached_repo_tree
        from huggingface_hub.errors import CachedRepoTreeNotFoundError

    try:
        names = _strip_subfolder([file.path for file in get_cached_repo_tree(repository)], subfolder)
    except CachedRepoTreeNotFoundError:  # a cache that was filled file by file has no listing
        return _has_all_weights(select_files(list_file_names(directory), role))
    selections = (select_files(names, role), select_files(names, None))
    return any(_has_all_weights(files) and all((directory / name).is_file() for name in files) for files in selections)


def _has_all_weights(names: list[str]) -> bool:
    """Whether `names` has graphs or weights, with every shard, and for every component of a diffusion pipeline."""
    weights = [name for name in names if name.endswith((".safetensors", ".onnx"))]
    shard_counts = Counter(match.groups() for match in map(_SHARD_NAME.fullmatch, weights) if match)
    if any(count < int(expected) for (_, expected), count in shard_counts.items()):
        return False
    prefixes = _PIPELINE_COMPONENTS if "model_index.json" in names else ("",)
    return all(any(name.startswith(prefix) for name in weights) for prefix in prefixes)


def _strip_subfolder(names: list[str], subfolder: str) -> list[str]:
    prefix = f"{subfolder}/" * bool(subfolder)
    return [name.removeprefix(prefix) for name in names if name.startswith(prefix)]


def _download_snapshot(repository: str, subfolder: str, role: str | None) -> Path:
    with guard_model_imports():
        from huggingface_hub import list_repo_files, snapshot_download

    with wrap_errors(repository, "not a directory, and not available from the Hugging Face Hub"):
        names = select_files(_strip_subfolder(list_repo_files(repository), subfolder), role)
    with wrap_errors(repository, "the download from the Hugging Face Hub failed"):
        paths = [Path(subfolder, name).as_posix() for name in names]
        snapshot = Path(snapshot_download(repository, allow_patterns=paths))
        # If the Hub stops answering, `snapshot_download` may return a partial snapshot with no error.
        if missing := [path for path in paths if not (snapshot / path).is_file()]:
            raise FileNotFoundError(f"{missing[0]} was not downloaded")
    return snapshot / subfolder


def select_files(names: list[str], role: str | None) -> list[str]:
    """Return the `names` to download. Only safetensors weights are selected, since a pickle can execute code."""
    small = [name for name in names if any(Path(name).match(pattern) for pattern in _SMALL_FILES)]
    if role == "text" and "genai_config.json" in names:
        return [name for name in names if "/" not in name and not name.endswith((".safetensors", ".bin"))]
    if "model_index.json" in names:
        components = r"(?:unet|vae|vae_decoder|text_encoder|text_encoder_2)/"
        graphs = [name for name in names if re.fullmatch(components + r"(?:model\.onnx.*|weights\.pb)", name)]
        weights = [name for name in names if re.fullmatch(components + r"[^.]+\.safetensors", name)]
    else:
        graphs = [name for name in names if re.fullmatch(rf"(?:onnx/)?(?:{'|'.join(_GRAPHS)})\.onnx.*", name)]
        weights = [name for name in names if re.fullmatch(r"model[^/]*\.safetensors", name)]
    return small + (graphs if graphs and role not in (None, "text") else weights)
