"""Shared by training and prediction: model loading, and encoding a page as a conversation."""

import argparse
from typing import Any

from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

from kumihan.generators.datasets.exports.options import Options


def build_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", help="a Hugging Face name, or a directory")
    parser.add_argument("dataset", help="an image folder made by `kumihan generate`")
    parser.add_argument("-o", "--output", required=True)
    parser.add_argument("--whole-images", action="store_true", help="SmolVLM: one tile a page, for a trial on a CPU")
    return parser


def load_model(arguments: argparse.Namespace, dtype: str) -> tuple[Any, Any]:
    tiling = {"do_image_splitting": False} if arguments.whole_images else {}
    model = AutoModelForImageTextToText.from_pretrained(arguments.model, dtype=dtype)
    return model, AutoProcessor.from_pretrained(arguments.model, **tiling)


def encode_conversation(processor: Any, image: Image.Image, answer: str | None = None) -> Any:
    """Encode the prompt and `answer`, or the prompt alone for generation if `answer` is None."""
    turns = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": Options().prompt}]}]
    if answer is not None:
        turns.append({"role": "assistant", "content": [{"type": "text", "text": answer}]})
    text = processor.apply_chat_template(turns, add_generation_prompt=answer is None)
    return processor(text=[text], images=[[image.convert("RGB")]], add_special_tokens=False, return_tensors="pt")
