"""Run a language model on ONNX Runtime GenAI, with the chat template and tokeniser of transformers."""

import json
from pathlib import Path
from typing import Any

import onnxruntime_genai  # pyright: ignore[reportMissingTypeStubs]
from transformers import AutoTokenizer

from ..model_options import ModelOptions
from .model_directory import read_json
from .response_validation import REASONING_DELIMITERS, has_reasoning
from .roles import Question, Refused, Reply
from .runtime import LOCAL_ONLY, resolve_provider, wrap_errors

genai: Any = onnxruntime_genai  # its names come from a compiled module, which has no stubs

TOP_K, TOP_P = 50, 0.95


class TextBackend:
    def __init__(self, directory: Path, options: ModelOptions) -> None:
        provider = resolve_provider(options.provider).removesuffix("ExecutionProvider")
        config = genai.Config(str(directory))
        config.clear_providers()
        if provider != "CPU":
            config.append_provider(provider.lower() if provider in ("CUDA", "Dml") else provider)
        if options.threads:
            decoder = {"session_options": {"intra_op_num_threads": options.threads}}
            config.overlay(json.dumps({"model": {"decoder": decoder}}))
        self._directory, self._model = directory, genai.Model(config)
        self._tokenizer: Any = AutoTokenizer.from_pretrained(directory, **LOCAL_ONLY)
        if not self._tokenizer.chat_template:
            raise ValueError("it has no chat template; choose an instruction-tuned model")
        self._context_length = read_json(directory / "genai_config.json")["model"]["context_length"]

    def write(self, question: Question) -> Reply:
        messages = [{"role": "user", "content": question.prompt}]
        text = self._tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, tokenize=False, enable_thinking=False
        )
        prompt = self._tokenizer.encode(text, add_special_tokens=False)
        if len(prompt) >= self._context_length:
            raise Refused(f"the prompt has {len(prompt):,} tokens, but the context length is {self._context_length:,}")
        max_length = min(len(prompt) + question.tokens, self._context_length)
        with wrap_errors(self._directory, "failed"):
            generator = genai.Generator(self._model, self._make_generator_params(question, max_length))
            generator.append_tokens(prompt)
            while not generator.is_done():
                generator.generate_next_token()
        tokens = generator.get_sequence(0).tolist()
        # Guidance forces JSON from the first token, even inside a reasoning block.
        opening = "" if question.schema else find_open_delimiter(text)
        return decode_reply(self._tokenizer, tokens[len(prompt) :], opening, cut=len(tokens) >= max_length)

    def _make_generator_params(self, question: Question, max_length: int) -> Any:
        params = genai.GeneratorParams(self._model)
        params.set_search_options(max_length=max_length, do_sample=question.temperature > 0, random_seed=question.seed)
        if question.temperature:
            params.set_search_options(temperature=question.temperature, top_k=TOP_K, top_p=TOP_P)
        if question.schema:
            # With flexible whitespace, a small model can spend all its tokens on it.
            schema = question.schema | {"x-guidance": {"whitespace_flexible": False}}
            params.set_guidance("json_schema", json.dumps(schema))
        return params


def find_open_delimiter(prompt: str) -> str:
    """The delimiter of the reasoning block that a chat template opens at the end of `prompt`, or an empty string."""
    ending = prompt.rstrip().removesuffix("<|message|>")
    return next(filter(ending.endswith, REASONING_DELIMITERS), "")


def decode_reply(tokenizer: Any, token_ids: list[int], opening: str, *, cut: bool) -> Reply:
    """Special tokens are skipped, except reasoning delimiters. `opening` is the delimiter that ended the prompt."""
    delimiters = " ".join([*REASONING_DELIMITERS, *REASONING_DELIMITERS.values()])
    added_tokens = tokenizer.added_tokens_decoder.items()
    skipped_ids = {token_id for token_id, token in added_tokens if token.special and token.content not in delimiters}
    text = tokenizer.decode([token_id for token_id in token_ids if token_id not in skipped_ids])
    if cut:
        text = opening + text
    return Reply(text, cut, has_reasoning(text))
