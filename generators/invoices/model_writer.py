"""A `ValueWriter` that requests a variant's values from the text model, as one JSON object keyed by id."""

import json
from collections.abc import Mapping, Sequence
from itertools import chain, repeat

import regex

from ..models.client import BLOCKED, ModelClient
from ..models.languages import LANGUAGES
from ..models.loading import load_model
from ..models.prompts import format_prompt
from ..models.response_validation import ARTEFACTS, FILTERED, is_repetitive, strip_reasoning
from ..models.roles import Question, Refused, Reply
from ..recipe import Recipe
from .values.character_width import is_japanese
from .values.leak_detection import collect_fingerprints, extract_fingerprints
from .writer import Wanted

_TASK = "invoice"
_FIELD_DESCRIPTIONS = {
    "issuer": "the name of the company that sells",
    "recipient": "the name of the customer",
    "organisation": "the name of a company",
    "person": "a person's full name",
    "address": "one line of a postal address",
    "bank": "the name of a bank or its branch",
    "item_description": "the name of a product or service",
    "text": "a short note",
}
_LETTER = regex.compile(r"\p{L}")
_WORD = regex.compile(r"[^\W\d_]+")
_PROMPT_TEXTS = (*_FIELD_DESCRIPTIONS, *_FIELD_DESCRIPTIONS.values(), "an example invoice, at most characters, format")
_PROMPT_WORDS = set(_WORD.findall(" ".join(_PROMPT_TEXTS)))
_UNEXPECTED_CHAR = regex.compile(r"\A[^\p{L}\p{N}(（]|[^\p{L}\p{M}\p{N} \u3000.,&'’/#%()（）・、。－−-]")
_MIN_LENGTH_RATIO = 0.25  # of the original's length
_PATTERN = regex.compile(r"\A[Aa9漢あア\W]*\Z|(?i:aaa)|漢漢|アアア|あああ")


class ModelValueWriter:
    """Only an ONNX model counts as local, because even a server on localhost may forward requests."""

    def __init__(self, recipe: Recipe, send_originals: bool = False) -> None:
        self._model, self._client = load_model("text", recipe.text_model, recipe.models), ModelClient(recipe.models)
        self.name = self._model.name
        self.reads_originals = send_originals or not self._model.remote
        self.threads = recipe.models.concurrency if self._model.remote else 1

    def write(self, requests: Sequence[Wanted], language: str, seed: int) -> Mapping[str, str]:
        if not requests:
            return {}
        client, options = self._client, self._client.options
        is_private = self.reads_originals and any(request.original is not None for request in requests)
        # A small model copies the examples in its prompt, so retries list only the keys.
        descriptions = "\n".join(_describe_request(request, is_private) for request in requests)
        field_lists = chain([descriptions], repeat("\n".join(map(_get_key, requests))))
        language = language if language in LANGUAGES else "en"
        tokens, schema = sum(16 + 3 * request.most_characters for request in requests), _build_schema(requests)

        def send_request(question: Question) -> Reply:
            if not is_private:
                return client.get_cached_reply(self._model, question)
            try:
                return client.call_model(self._model, lambda writer: writer.write(question))
            except Refused:  # a server's message may quote the prompt
                raise Refused("the model rejected the request") from None

        def request_values(seed: int) -> tuple[dict[str, str], str | None]:
            prompt = format_prompt(_TASK, language, options.prompts, fields=next(field_lists))
            question = Question(prompt, seed, tokens, options.temperature, schema)
            response = client.request_with_reasoning_budget(question, send_request)
            if response.filtered:
                return {}, FILTERED
            if (parsed := _parse_object(response.text)) is None:
                return {}, "too long" if response.cut else "not JSON"
            values = _extract_values(parsed, requests)
            if any(map(client.content_filter.blocklist.is_blocked, values.values())):
                return {}, BLOCKED
            return values, None if values else "with no new value"

        return client.retry_until_valid(self._model, _TASK, seed, request_values) or {}

    def finish(self) -> list[str]:
        """Return lines for the summary. Raise if the model refused every request."""
        self._client.statistics.check_refusals()
        return self._client.statistics.format_summary()


def _get_key(request: Wanted) -> str:
    """Prefix the id with the field, because a small model answers numeric keys with numbers."""
    return f"{request.field}_{request.id}"


def _describe_request(request: Wanted, with_original: bool) -> str:
    original = request.original if with_original else None
    word, example = ("replacing", original) if original else ("format", request.pattern)
    kind, example = _FIELD_DESCRIPTIONS.get(request.field, request.field), json.dumps(example, ensure_ascii=False)
    return f"{_get_key(request)}: {kind}, at most {request.most_characters} characters, {word} {example}"


def _build_schema(requests: Sequence[Wanted]) -> dict[str, object]:
    """Allow one extra character, so that a string truncated by constrained decoding is rejected as too long."""
    fields = {
        _get_key(request): {"type": "string", "minLength": 1, "maxLength": request.most_characters + 1}
        for request in requests
    }
    return {"type": "object", "properties": fields, "required": [*fields], "additionalProperties": False}


def _parse_object(text: str) -> dict[str, object] | None:
    """Return the first JSON object in `text`. A server that ignores the schema may add a code fence or prose."""
    text = strip_reasoning(text)
    try:
        return json.JSONDecoder().raw_decode(text, text.index("{"))[0]
    except ValueError, RecursionError:
        return None


def _extract_values(parsed: dict[str, object], requests: Sequence[Wanted]) -> dict[str, str]:
    """Return the plausible values by id, without copies of originals. A duplicate text keeps its first id."""
    ids: dict[str, str] = {}
    originals = collect_fingerprints(tuple(request.original for request in requests if request.original))
    for request in requests:
        text = parsed.get(_get_key(request), parsed.get(request.id))
        if isinstance(text, str) and len(text) <= request.most_characters:
            text = ARTEFACTS.sub("", text).strip()
            if _is_plausible(text, request) and not extract_fingerprints(text) & originals:
                ids.setdefault(text, request.id)
    return {name: text for text, name in ids.items()}


def _is_plausible(text: str, request: Wanted) -> bool:
    """Return whether `text` has the original's script, has no unexpected symbols and does not echo the prompt."""
    pattern = request.pattern
    if len(text) < len(pattern) * _MIN_LENGTH_RATIO or is_repetitive(text) or _PATTERN.search(text):
        return False
    words = _WORD.findall(text.lower())
    if 2 * sum(word in _PROMPT_WORDS for word in words) > len(words):
        return False
    if any(bool(test(text)) != bool(test(pattern)) for test in (is_japanese, _LETTER.search)):
        return False
    return all(mark in pattern for mark in _UNEXPECTED_CHAR.findall(text))
