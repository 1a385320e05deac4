"""Send model requests with caching, validation, retries and statistics."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from ...file_io import hash_file
from ..figures.files import load_upright_image, open_picture
from ..model_options import ModelOptions
from .content_filter import ContentFilter
from .image_sizes import encode_jpeg
from .prompts import format_prompt
from .response_cache import compute_digest, derive_seed, get_or_create_entry
from .response_validation import Task, clean_response, find_rejection_reason, has_reasoning
from .roles import CaptionModel, ImageModel, Model, Question, Refused, Reply, TextModel
from .statistics import ModelStatistics

_CONTEXT_LENGTH = 1500  # characters of a text that a prompt includes
_CAPTION_IMAGE_SIDE = 1024  # pixels; sufficient for captioning
BLOCKED = "with a blocked word"
# Part of the cache key. Format 1 entries lack `reasoned` and `filtered`, so they must not be reused.
_REPLY_FORMAT = 2


class ModelClient:
    """The `generate_*` methods return None if every attempt fails; the caller then uses its offline fallback."""

    def __init__(self, options: ModelOptions) -> None:
        self.options, self.content_filter, self.statistics = options, ContentFilter(options), ModelStatistics()
        self.is_stopped = False  # once set, running threads send no more requests

    def generate_text(self, model: Model[TextModel], task: Task, language: str, seed: int, subject: str) -> str | None:
        subject = subject[:_CONTEXT_LENGTH]
        prompt = format_prompt(task.name, language, self.options.prompts, text=subject, topic=subject)
        send_request = partial(self.get_cached_reply, model)
        return self._generate_valid_text(model, task, language, prompt, seed, subject, send_request)

    def generate_caption(
        self, model: Model[CaptionModel], task: Task, language: str, seed: int, path: Path, paragraph: str
    ) -> str | None:
        """The built-in prompts omit `paragraph`, so that each image is captioned only once."""
        paragraph = paragraph[:_CONTEXT_LENGTH]
        prompt, sha256 = format_prompt(task.name, language, self.options.prompts, text=paragraph), hash_file(path)

        def send_request(question: Question) -> Reply:
            def describe_image(captioner: CaptionModel) -> Reply:
                return captioner.describe(load_upright_image(open_picture(path), _CAPTION_IMAGE_SIDE), question)

            return self._get_or_create_reply(model, (question, sha256), describe_image)

        return self._generate_valid_text(
            model, task, language, prompt, derive_seed(seed, sha256), paragraph, send_request
        )

    def generate_image(self, model: Model[ImageModel], prompt: str, aspect: float, seed: int) -> Path | None:
        def draw_jpeg(seed: int) -> bytes:
            return encode_jpeg(self.call_model(model, lambda backend: backend.draw(prompt, aspect, seed)))

        def run_attempt(seed: int) -> tuple[Path | None, str | None]:
            key = compute_digest(model.identity, prompt, aspect, seed)
            path = get_or_create_entry(key, ".jpg", partial(draw_jpeg, seed))
            return path, self.content_filter.check_picture(path, generated=True)

        if self.content_filter.blocklist.is_blocked(prompt):
            return self.statistics.record_skip("drawing", f"prompt {BLOCKED}")
        return self.retry_until_valid(model, "drawing", seed, run_attempt)

    def get_cached_reply(self, model: Model[TextModel], question: Question) -> Reply:
        return self._get_or_create_reply(model, question, lambda backend: backend.write(question))

    def call_model[T](self, model: Model[Any], send_request: Callable[[Any], T]) -> T:
        """Call `send` with the loaded model, bypassing the cache."""
        with model.acquire_backend() as loaded:
            if self.is_stopped:
                raise CancelledError
            self.statistics.record_call()
            return send_request(loaded)

    def request_with_reasoning_budget(self, question: Question, send_request: Callable[[Question], Reply]) -> Reply:
        """Repeat a truncated request with `reasoning_tokens` more, unless the model is known not to have reasoned.

        Where a server's chat template opens the reasoning block, truncated reasoning looks like a truncated answer.
        """
        reply = send_request(question)
        if not reply.cut or reply.filtered or reply.reasoned is False or not self.options.reasoning_tokens:
            return reply
        extended_question = question._replace(tokens=question.tokens + self.options.reasoning_tokens)
        if _has_reasoning_evidence(reply):
            return send_request(extended_question)
        try:
            extended_reply = send_request(extended_question)
        except Refused:  # the larger limit may exceed the model's context
            return reply
        # Without reasoning, the extra tokens went to the answer, which `question.tokens` still limits.
        exceeds_limit = not _has_reasoning_evidence(extended_reply) and len(extended_reply.text) > len(reply.text)
        return reply if exceeds_limit else extended_reply

    def _generate_valid_text(
        self, model: Model[Any], task: Task, language: str, prompt: str, seed: int, subject: str,
        send_request: Callable[[Question], Reply],
    ) -> str | None:  # fmt: skip
        def run_attempt(seed: int) -> tuple[str, str | None]:
            # The seed has no effect at temperature 0, so a constant seed makes every retry a cache hit.
            temperature = self.options.temperature
            question = Question(prompt, seed if temperature else 0, task.max_tokens, temperature)
            reply = self.request_with_reasoning_budget(question, send_request)
            text = clean_response(reply.text, task)
            reason = find_rejection_reason(reply, task, language, prompt, subject)
            return text, reason or (BLOCKED if self.content_filter.blocklist.is_blocked(text) else None)

        return self.retry_until_valid(model, task.name, seed, run_attempt)

    def retry_until_valid[T](
        self, model: Model[Any], task: str, seed: int, attempt: Callable[[int], tuple[T, str | None]]
    ) -> T | None:
        for index in range(self.options.attempts):
            try:
                answer, reason = attempt(derive_seed(seed, index))
            except Refused as error:
                self.statistics.record_refusal(model.name, task, str(error))
                break
            self.statistics.record_response(model.name)
            if not reason:
                self.statistics.record_outcome(task, used=True)
                return answer
            self.statistics.record_rejection(task, reason)
        return self.statistics.record_outcome(task, used=False)

    def _get_or_create_reply(self, model: Model[Any], key: object, send_request: Callable[[Any], Reply]) -> Reply:
        cache_key = compute_digest(model.identity, key, _REPLY_FORMAT)
        path = get_or_create_entry(
            cache_key, ".json", lambda: msgspec.json.encode(self.call_model(model, send_request))
        )
        return msgspec.json.decode(path.read_bytes(), type=Reply)


def _has_reasoning_evidence(reply: Reply) -> bool:
    """A truncated reply with no text has spent its tokens on reasoning that the server hides."""
    return bool(reply.reasoned) or has_reasoning(reply.text) or (reply.cut and not reply.text.strip())
