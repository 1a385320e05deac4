"""Run a vision-language model as three ONNX graphs, in the layout of the Hub's `onnx/` directories.

Image features replace the embeddings of the placeholder tokens before decoding.
"""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL.Image import Image
from transformers import AutoProcessor

from ..model_options import ModelOptions
from .model_directory import read_json
from .response_validation import has_reasoning
from .roles import Question, Reply
from .runtime import LOCAL_ONLY, Graph, wrap_errors

_GRAPHS = ("vision_encoder", "embed_tokens", "decoder_model_merged")
_TOP_K = 50
_PAST, _PRESENT = "past_key_values", "present"


class CaptionBackend:
    def __init__(self, directory: Path, options: ModelOptions) -> None:
        self._directory = directory
        self._vision, self._embed, self._decoder = (Graph(directory / f"onnx/{name}.onnx", options) for name in _GRAPHS)
        self._processor: Any = AutoProcessor.from_pretrained(directory, **LOCAL_ONLY)
        if hasattr(self._processor.image_processor, "do_image_splitting"):
            self._processor.image_processor.do_image_splitting = False  # up to 17 tiles, needed only for small print
        config = read_json(directory / "config.json")
        self._image_token_id = config.get("image_token_id", config.get("image_token_index"))
        text = config["text_config"]
        self._head_size = text.get("head_dim") or text["hidden_size"] // text["num_attention_heads"]
        eos_token_ids = read_json(directory / "generation_config.json")["eos_token_id"]
        self._eos_token_ids = set(np.ravel(eos_token_ids).tolist())

    def describe(self, picture: Image, question: Question) -> Reply:
        messages = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": question.prompt}]}]
        with wrap_errors(self._directory, "failed"):
            text = self._processor.apply_chat_template(messages, add_generation_prompt=True)
            inputs = self._processor(text=text, images=[picture], return_tensors="np")
            embeddings = self._embed.run_first_output(input_ids=inputs["input_ids"])
            features = self._vision.run_first_output(**inputs).reshape(-1, embeddings.shape[-1])
            embeddings[inputs["input_ids"] == self._image_token_id] = features
            tokens = list(islice(self._generate_tokens(embeddings, question), question.tokens))
        text = self._processor.decode(tokens, skip_special_tokens=True)
        return Reply(text, len(tokens) == question.tokens, has_reasoning(text))

    def _generate_tokens(self, embeddings: np.ndarray, question: Question) -> Iterator[int]:
        rng, length = np.random.default_rng(question.seed), 0
        head_counts = {name: shape[1] for name, shape in self._decoder.shapes.items() if name.startswith(_PAST)}
        past = {name: np.zeros((1, head_count, 0, self._head_size)) for name, head_count in head_counts.items()}
        while True:
            positions = np.arange(length, length := length + embeddings.shape[1])[None]
            outputs = self._decoder.run(
                inputs_embeds=embeddings, attention_mask=np.ones((1, length)), position_ids=positions, **past
            )
            token = _sample_token(outputs["logits"][0, -1].astype(np.float64), question.temperature, rng)
            if token in self._eos_token_ids:
                return
            yield token
            past = {name: outputs[name.replace(_PAST, _PRESENT)] for name in past}
            embeddings = self._embed.run_first_output(input_ids=[[token]])


def _sample_token(logits: np.ndarray, temperature: float, rng: np.random.Generator) -> int:
    if not temperature:
        return int(logits.argmax())
    top_ids = np.sort(np.argpartition(logits, -_TOP_K)[-_TOP_K:])
    return int(top_ids[np.argmax(logits[top_ids] / temperature + rng.gumbel(size=_TOP_K))])
