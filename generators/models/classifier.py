"""An image classifier on ONNX Runtime, for the content filter."""

from pathlib import Path
from typing import Any

from PIL.Image import Image
from scipy.special import expit, softmax
from transformers import AutoProcessor

from ..model_options import ModelOptions
from .model_directory import read_json
from .runtime import LOCAL_ONLY, Graph


class Classifier:
    def __init__(self, directory: Path, options: ModelOptions) -> None:
        config, blocked = read_json(directory / "config.json"), {label.casefold() for label in options.blocked_labels}
        labels = config.get("id2label", {})
        self._blocked_indices = [int(index) for index, label in labels.items() if label.casefold() in blocked]
        if not self._blocked_indices:  # no image would ever be blocked
            raise ValueError(f"none of `blocked_labels` is among its labels ({', '.join(list(labels.values())[:12])})")
        self._is_multi_label = config.get("problem_type") == "multi_label_classification" or len(labels) == 1
        self._processor: Any = AutoProcessor.from_pretrained(directory, **LOCAL_ONLY)
        path = directory / "onnx/model.onnx"
        self._graph = Graph(path if path.is_file() else directory / "model.onnx", options)

    def predict_blocked_probability(self, image: Image) -> float:
        logits = self._graph.run_first_output(**self._processor(images=[image], return_tensors="np"))[0].astype(float)
        indices = self._blocked_indices
        return float(expit(logits)[indices].max() if self._is_multi_label else softmax(logits)[indices].sum())
