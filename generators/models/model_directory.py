"""Read the name, role and fingerprint of a model directory."""

import hashlib
from pathlib import Path
from typing import Any

import msgspec

from ...errors import KumihanError
from ...file_io import is_hidden
from .runtime import wrap_errors

CARD_NAME = "kumihan.json"  # records the source model of an exported directory
CARD_FORMAT = 1

_SAMPLE_COUNT, _SAMPLE_SIZE = 64, 4096  # chunks hashed per large file, and bytes per chunk


def read_json(path: Path) -> dict[str, Any]:
    with wrap_errors(path, "cannot be read"):
        return msgspec.json.decode(path.read_bytes(), type=dict[str, Any])


def detect_role(directory: Path) -> str:
    """Return "text", "image", "caption" or "classifier" for a directory of ONNX graphs or weights."""
    if (directory / "model_index.json").is_file():
        return "image"
    if (directory / "genai_config.json").is_file():
        return "caption" if "vision" in read_json(directory / "genai_config.json").get("model", {}) else "text"
    if not (directory / "config.json").is_file():
        raise KumihanError(f"{directory}: not a model directory: no config.json, genai_config.json or model_index.json")
    config = read_json(directory / "config.json")
    if any("ImageClassification" in name for name in config.get("architectures") or ()):
        return "classifier"
    return "caption" if "vision_config" in config else "text"


def get_model_name(reference: str, directory: Path) -> str:
    """Return the model name to store in labels, which is never a path."""
    if not Path(reference).expanduser().is_dir():
        return reference
    if (directory / CARD_NAME).is_file():
        card = read_json(directory / CARD_NAME)
        if card.get("format", 0) > CARD_FORMAT:
            raise KumihanError(f"{directory}: exported by a newer Kumihan; upgrade, or export it again")
        return str(card.get("model") or directory.resolve().name)
    return directory.resolve().name


def compute_fingerprint(directory: Path) -> str:
    """Hash samples of each file: training changes every weight, and reading whole files would take minutes."""
    sha256 = hashlib.sha256()
    for name in list_file_names(directory):
        size = (directory / name).stat().st_size
        sha256.update(ascii((name, size)).encode())
        with (directory / name).open("rb") as file:
            for offset in range(0, size, max(size // _SAMPLE_COUNT, _SAMPLE_SIZE)):
                file.seek(offset)
                sha256.update(file.read(_SAMPLE_SIZE))
    return sha256.hexdigest()


def has_graphs(directory: Path) -> bool:
    return any(any(directory.glob(pattern)) for pattern in ("*.onnx", "onnx/*.onnx", "unet/*.onnx"))


def list_file_names(directory: Path) -> list[str]:
    names = (path.relative_to(directory).as_posix() for path in directory.rglob("*") if path.is_file())
    return sorted(name for name in names if not is_hidden(name))
