"""Import model libraries with logging and telemetry off, and run ONNX graphs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import KumihanError, require_extra
from ..model_options import ModelOptions

# Keywords for `from_pretrained` that prevent downloads and the execution of a repository's code.
LOCAL_ONLY: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}


@contextmanager
def guard_model_imports(extra: str = "models") -> Iterator[None]:
    """Wrap every import of a model library: they read these environment variables once, on import."""
    os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")  # otherwise it warns that PyTorch is missing
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # workers may be forked afterwards
    with require_extra(extra):
        yield


@contextmanager
def wrap_errors(subject: object, failure: str) -> Iterator[None]:
    """Convert any library exception, such as for a corrupt or unsupported model, to a one-line `KumihanError`."""
    try:
        yield
    except KumihanError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:400] or type(error).__name__
        raise KumihanError(f"{subject}: {failure}: {cause}") from error


def resolve_provider(requested: str) -> str:
    """Return the provider's full name, or raise if it is unavailable: ONNX Runtime would only warn and use the CPU."""
    with guard_model_imports():
        import onnxruntime

    available = {name.removesuffix("ExecutionProvider").lower(): name for name in onnxruntime.get_available_providers()}
    available.pop("azure", None)  # it calls a hosted service, and runs no graph
    if (name := available.get(requested.lower().removesuffix("executionprovider"))) is None:
        raise KumihanError(
            f"this build of ONNX Runtime has no provider {requested!r}, only {', '.join(available)};"
            " CUDA needs onnxruntime-gpu and onnxruntime-genai-cuda in place of the CPU packages"
        )
    return name


def _parse_dtype(declared: str) -> np.dtype:
    name = declared.removeprefix("tensor(").removesuffix(")")
    return np.dtype("float32" if name == "float" else name)


class Graph:
    """An ONNX session that casts inputs to their declared types and ignores undeclared inputs."""

    def __init__(self, path: Path, options: ModelOptions) -> None:
        provider = resolve_provider(options.provider)
        import onnxruntime

        settings = onnxruntime.SessionOptions()
        settings.log_severity_level = 3
        settings.intra_op_num_threads = options.threads or 0
        settings.add_session_config_entry("session.intra_op.allow_spinning", "0")  # several sessions share the cores
        self._session: Any = onnxruntime.InferenceSession(str(path), settings, providers=[provider])
        if provider not in self._session.get_providers():
            raise KumihanError(f"{provider} did not start; check its driver and libraries")
        self.shapes: dict[str, list[Any]] = {node.name: node.shape for node in self._session.get_inputs()}
        self._types = {node.name: _parse_dtype(node.type) for node in self._session.get_inputs()}
        self._outputs = [node.name for node in self._session.get_outputs()]

    def run(self, **inputs: Any) -> dict[str, np.ndarray]:
        feed = {name: np.asarray(value, self._types[name]) for name, value in inputs.items() if name in self._types}
        return dict(zip(self._outputs, self._session.run(None, feed), strict=True))

    def run_first_output(self, **inputs: Any) -> np.ndarray:
        return self.run(**inputs)[self._outputs[0]]
