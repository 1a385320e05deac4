"""Convert a Hugging Face model to ONNX. This is the only feature that needs PyTorch."""

import os
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Literal, get_args

import msgspec

from ...errors import KumihanError
from ...file_io import StrPath
from .hub import find_model_directory
from .model_directory import CARD_FORMAT, CARD_NAME, detect_role, get_model_name
from .runtime import guard_model_imports, wrap_errors

Precision = Literal["fp32", "fp16", "bf16", "int4"]


def export_model(name: StrPath, output: StrPath, *, precision: Precision = "fp32", provider: str = "cpu") -> Path:
    """Convert a language model, a vision-language model, Stable Diffusion or an image classifier to ONNX.

    `output` must be a new or empty directory.
    `precision` and `provider` apply to a language model, and to the language part of a vision-language model.
    """
    name, output = os.fspath(name), Path(output)
    if precision not in get_args(Precision):
        raise KumihanError(f"precision must be one of {', '.join(get_args(Precision))}, not {precision!r}")
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise KumihanError(f"{output}: it exists already; choose a new or empty directory")
    with guard_model_imports("export"):
        import_module("torch")  # fail before downloading gigabytes
    source = find_model_directory(name)
    role = detect_role(source)
    if not any(source.rglob("*.safetensors")):
        raise KumihanError(f"{name}: there are no safetensors weights to convert")
    if precision not in {"text": get_args(Precision), "caption": ("fp32", "fp16", "int4")}.get(role, ("fp32",)):
        raise KumihanError(f"{name}: a model of this kind cannot be exported in {precision}")
    with guard_model_imports("export"):
        from .onnx_conversion import CONVERTERS, ExportTarget

    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{output.name}.", dir=output.parent) as scratch:
        target = ExportTarget(Path(scratch, "model").absolute(), Path(scratch).absolute(), precision, provider.lower())
        target.directory.mkdir()
        with wrap_errors(name, "cannot be converted"):
            CONVERTERS[role](source.absolute(), target)
        card = {"format": CARD_FORMAT, "model": get_model_name(name, source), "role": role, "precision": precision}
        (target.directory / CARD_NAME).write_bytes(msgspec.json.encode(card))
        output.mkdir(exist_ok=True)
        output.rmdir()
        target.directory.rename(output)
    return output
