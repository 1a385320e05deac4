"""Resolve a URL, directory, Hugging Face name or custom object to a `Model`."""

from importlib import import_module
from pathlib import Path
from typing import Any

from filelock import FileLock

from ...errors import KumihanError
from ...file_io import is_url
from ..model_options import ModelOptions
from .hub import find_model_directory
from .model_directory import compute_fingerprint, detect_role, get_model_name, has_graphs
from .response_cache import get_cache_path
from .roles import Model
from .runtime import guard_model_imports, wrap_errors

_METHODS = {"text": "write", "image": "draw", "caption": "describe"}
_BACKENDS = {
    "text": (".text_backend", "TextBackend"),
    "image": (".diffusion", "DiffusionBackend"),
    "caption": (".captioner", "CaptionBackend"),
    "classifier": (".classifier", "Classifier"),
}
# The options that affect a role's responses, and are therefore part of the cache key.
_LOCAL_SETTINGS = {"image": ("picture_side", "steps", "guidance"), "classifier": ("blocked_labels",)}
_REMOTE_SETTINGS = {"image": ("picture_side", "picture_sizes", "image_request")}
_NAMES = {"text": "a text model", "image": "an image model", "caption": "a caption model", "classifier": "a classifier"}


def load_model(role: str, reference: Any, options: ModelOptions) -> Model[Any]:
    if not isinstance(reference, str):
        if not callable(getattr(reference, _METHODS[role], None)):
            raise KumihanError(f"{reference.name}: {_NAMES[role]} needs a method `{_METHODS[role]}`")
        return Model(_make_source_name(reference.name), reference.name, lambda: reference)
    if not is_url(reference):
        return load_local_model(role, reference, options)
    from .http_backend import HttpBackend

    server = HttpBackend(reference, role, options)
    settings = [getattr(options, name) for name in _REMOTE_SETTINGS.get(role, ("chat_request",))]
    return Model(_make_source_name(server.name), (server.base_url, server.model, settings), lambda: server, remote=True)


def load_local_model(role: str, reference: str, options: ModelOptions) -> Model[Any]:
    directory = find_model_directory(reference, role)
    if (actual_role := detect_role(directory)) != role:
        raise KumihanError(f"{reference}: this is {_NAMES[actual_role]}, not {_NAMES[role]}")
    fingerprint = compute_fingerprint(directory)

    def load_backend() -> Any:
        is_onnx = (directory / "genai_config.json").is_file() if role == "text" else has_graphs(directory)
        graphs = directory if is_onnx else _export_to_cache(reference, fingerprint, options)
        module_name, class_name = _BACKENDS[role]
        with guard_model_imports():
            backend = getattr(import_module(module_name, __package__), class_name)
        with wrap_errors(reference, "cannot be loaded"):
            return backend(graphs, options)

    settings = [getattr(options, name) for name in _LOCAL_SETTINGS.get(role, ())]
    return Model(_make_source_name(get_model_name(reference, directory)), (fingerprint, settings), load_backend)


def _export_to_cache(reference: str, fingerprint: str, options: ModelOptions) -> Path:
    """Convert PyTorch weights to ONNX once, and return their directory in the cache."""
    from .export import export_model

    target = get_cache_path("exported") / f"{fingerprint[:24]}-{options.provider.lower()}"
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        return target if target.is_dir() else export_model(reference, target, provider=options.provider)


def _make_source_name(name: str) -> str:
    """In labels, the sources "input" and "text" are reserved: they mean that no model was used."""
    return f"model:{name}" if name in ("input", "text") else name
