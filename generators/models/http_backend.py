"""Models at an OpenAI-compatible URL. The `openai` client handles retries and back-off, including `Retry-After`."""

import base64
import io
import os
import re
from collections.abc import Callable, Collection
from math import log
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from PIL import Image

from ...errors import KumihanError
from ..model_options import ModelOptions
from .image_sizes import compute_image_size, encode_jpeg
from .response_cache import compute_digest, get_cache_path, write_entry
from .roles import Question, Refused, Reply
from .runtime import guard_model_imports

_DEFAULT_SIDE = 1024
_OPENAI_URL = "https://api.openai.com/"
_ALLOWED_HEADERS = ("accept", "content-type", "user-agent")
_REQUEST_ERROR_CODES = (400, 413, 422, 500)  # any other status would affect every request, and stops the run
# Parameters that some servers reject, each with its replacement, or None to omit it.
_OPTIONAL = {"max_tokens": "max_completion_tokens", "temperature": None, "seed": None, "response_format": None}
_PARAMETER_ALIASES = {"json_schema": "response_format"}
# An error about the value of `max_tokens`. A server that ignores the other name would then have no limit at all.
_OUT_OF_RANGE = re.compile(r"(?i)too (?:large|big|high|long)|exceed|range|context|less than|greater than|at most|<=")

_TRUNCATED_REASONS = ("length", "max_tokens", "model_length")
_FILTERED_REASONS = ("content_filter", "safety", "recitation", "prohibited_content", "refusal", "sensitive")
_FAILED_REASONS = ("error", "abort", "insufficient_system_resource")
_REASONING_FIELDS = ("reasoning", "reasoning_content", "reasoning_details", "thinking")


class HttpBackend:
    """Implements all three roles. `url` is the API base URL, followed by `#NAME` if the server has several models."""

    def __init__(self, url: str, role: str, options: ModelOptions) -> None:
        with guard_model_imports():
            import openai

        self.base_url, model = _parse_url(url)
        self._role, self._options = role, options
        self._key = _find_api_key(role, self.base_url)
        self._client = openai.OpenAI(
            base_url=self.base_url, api_key=self._key or "none", timeout=options.timeout, max_retries=options.retries
        )
        if not self.base_url.startswith(_OPENAI_URL):
            # The client reads OpenAI account headers from the environment; other servers must not receive them.
            names = self._client.default_headers
            headers: Any = {name: openai.omit for name in names if name.lower() not in _ALLOWED_HEADERS}
            headers["Authorization"] = f"Bearer {self._client.api_key}"
            self._client = self._client.with_options(default_headers=headers)
        self._unsupported: set[str] = set()
        self.model = model or self._discover_model()

    @property
    def name(self) -> str:
        """The name for labels. Some servers identify a model by its path, which labels must not contain."""
        path = PurePosixPath(self.model.replace("\\", "/"))
        return path.name if len(path.parts) > 2 or path.suffix == ".gguf" or self.model[0] in "/." else self.model

    def write(self, question: Question) -> Reply:
        return self._complete_chat(question.prompt, question)

    def describe(self, picture: Image.Image, question: Question) -> Reply:
        image = {"url": "data:image/jpeg;base64," + base64.b64encode(encode_jpeg(picture)).decode()}
        content = [{"type": "image_url", "image_url": image}, {"type": "text", "text": question.prompt}]
        return self._complete_chat(content, question)

    def draw(self, prompt: str, aspect: float, seed: int) -> Image.Image:
        side = self._options.picture_side or _DEFAULT_SIDE
        sizes = self._options.picture_sizes or [compute_image_size(aspect, side, 64)]
        width, height = min(sizes, key=lambda size: abs(log(size[0] / size[1] / aspect)))
        body = {"prompt": prompt, "size": f"{width}x{height}", "response_format": "b64_json", "seed": seed}
        response = self._post_json("/images/generations", body | self._options.image_request)
        try:
            # Never follow an image URL: the user authorised only this server.
            data = base64.b64decode(response["data"][0]["b64_json"])
            picture = Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "WEBP"))
            picture.load()
        except LookupError, TypeError, ValueError, OSError, Image.DecompressionBombError:
            raise Refused("the response has no image in `b64_json`") from None
        return picture

    def _complete_chat(self, content: Any, question: Question) -> Reply:
        body = {"messages": [{"role": "user", "content": content}], "seed": question.seed}
        body |= {"max_tokens": question.tokens, "temperature": question.temperature}
        if question.schema:
            json_schema = {"name": "answer", "schema": question.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": json_schema}
        response = self._post_json("/chat/completions", body | self._options.chat_request)
        try:
            reply = _parse_completion(response)
        except LookupError, TypeError, AttributeError:
            raise Refused("the response is not a chat completion") from None
        text = self._redact_key(reply.text).encode("utf-8", "surrogatepass").decode("utf-8", "replace")
        return reply._replace(text=text)

    def _post_json(self, path: str, body: dict[str, Any], suspected: frozenset[str] = frozenset()) -> Any:
        """An error may only be quoting the request, so `suspected` parameters are recorded once omitting them works."""
        import openai

        omitted = suspected | self._unsupported
        payload = {_OPTIONAL[name] if name in omitted else name: value for name, value in body.items()}
        payload.pop(None, None)
        try:
            response = self._send_request(self._client.post, path, body={"model": self.model} | payload)
        except openai.APIStatusError as error:
            if name := _find_rejected_parameter(error, [name for name in _OPTIONAL if name in payload]):
                return self._post_json(path, body, suspected | {name})
            raise Refused(self._format_error(error)) from None
        self._unsupported.update(suspected)
        return response

    def _send_request(self, method: Callable[..., Any], path: str, **options: Any) -> Any:
        """Exceptions are raised without a cause, because the cause contains the request and therefore the API key."""
        import openai

        try:
            return method(path, cast_to=object, **options)
        except openai.APIStatusError as error:
            if error.status_code in _REQUEST_ERROR_CODES:
                raise
            hints = {
                401: f"; set KUMIHAN_API_KEY or KUMIHAN_{self._role.upper()}_API_KEY",
                404: "; give the API's base and the model's name, as in http://localhost:8000/v1#NAME",
            }
            cause = self._format_error(error) + hints.get(error.status_code, "")
        except openai.APITimeoutError:
            cause = f"no response in {self._options.timeout:g} s; raise `timeout` or lower `concurrency` under [models]"
        except openai.APIConnectionError as error:
            cause = f"cannot connect ({self._redact_key(str(error.__cause__))})"
        except ValueError:
            raise Refused("the response is not JSON") from None
        raise KumihanError(f"{self.base_url}: {cause}")

    def _discover_model(self) -> str:
        """Return the server's only model. The name is cached, so that a fully cached run works without the server."""
        import openai

        cache_path = get_cache_path("servers") / compute_digest(self.base_url)
        cached_name = cache_path.read_text("utf-8") if cache_path.is_file() else ""
        client = self._client.with_options(max_retries=0) if cached_name else self._client
        try:
            names = [str(model["id"]) for model in self._send_request(client.get, "/models")["data"]]
        except KumihanError:
            if not cached_name:
                raise
            return cached_name
        except openai.APIStatusError, Refused, LookupError, TypeError:
            names = []
        if len(names) != 1 or not names[0]:
            listed = ", ".join(names[:10]) + ", …" * (len(names) > 10) or "none"
            raise KumihanError(f"{self.base_url}: specify a model as {self.base_url}#NAME; the server lists {listed}")
        if names[0] != cached_name:
            write_entry(cache_path, names[0].encode(), replace=True)
        return names[0]

    def _format_error(self, error: Any) -> str:
        message = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        return f"HTTP {error.status_code}: {' '.join(self._redact_key(str(message or '')).split())[:300]}"

    def _redact_key(self, text: str) -> str:
        """Keys under 8 characters, such as vLLM's conventional EMPTY, are placeholders and are not redacted."""
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text


def _parse_completion(completion: Any) -> Reply:
    choice = completion["choices"][0]
    finish_reason = str(choice.get("finish_reason")).lower()
    if finish_reason.startswith(_FILTERED_REASONS):
        return Reply("", filtered=True)
    if finish_reason in _FAILED_REASONS:
        raise Refused(f"the server stopped with finish_reason {finish_reason!r}")
    content = choice["message"].get("content") or ""
    parts = [{"text": content}] if isinstance(content, str) else content
    answer_parts = [part for part in parts if part.get("type") not in _REASONING_FIELDS]
    reasoned = len(answer_parts) < len(parts) or any(map(choice["message"].get, _REASONING_FIELDS))
    # A server may hide the reasoning or leave it in the text, so the absence of these signs proves nothing.
    return Reply(
        "".join(part.get("text", "") for part in answer_parts),
        cut=finish_reason in _TRUNCATED_REASONS,
        reasoned=reasoned or _has_reasoning_tokens(completion.get("usage")) or None,
    )


def _has_reasoning_tokens(usage: Any) -> bool:
    match usage:
        case {"completion_tokens_details": {"reasoning_tokens": int(count)}} if count:
            return True
        case {"prompt_tokens": int(prompt), "completion_tokens": int(completion), "total_tokens": int(total)}:
            return total > prompt + completion
    return False


def _find_rejected_parameter(error: Any, candidates: Collection[str]) -> str | None:
    """The first of `candidates` that the error names: in `error.param`, or else anywhere in the response body."""
    text = re.sub(r"\\+[nrt]", " ", error.response.text)  # JSON escapes would join the next word
    names = (_PARAMETER_ALIASES.get(word, word) for word in re.findall(r"\w+", f"{error.param} {text}", re.ASCII))
    name = next((name for name in names if name in candidates), None)
    return None if name == "max_tokens" and _OUT_OF_RANGE.search(text) else name


def _parse_url(url: str) -> tuple[str, str]:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        raise KumihanError("malformed model URL; expected the form http://localhost:8000/v1#NAME") from None
    if "@" in parts.netloc or parts.query:  # the message omits the URL, which may contain a key
        raise KumihanError("a model URL must not contain a password or query; put the key in KUMIHAN_API_KEY")
    if not valid:
        raise KumihanError(f"{url}: expected a model URL of the form http://localhost:8000/v1#NAME")
    path = parts.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/images/generations") or "/v1"
    return f"{parts.scheme}://{parts.netloc}{path}", unquote(parts.fragment)


def _find_api_key(role: str, base_url: str) -> str:
    """OPENAI_API_KEY is often set globally, so it is sent only to OpenAI."""
    names = [f"KUMIHAN_{role.upper()}_API_KEY", "KUMIHAN_API_KEY"]
    names += ["OPENAI_API_KEY"] * base_url.startswith(_OPENAI_URL)
    for name in names:
        if key := os.environ.get(name, "").strip():
            if not (key.isascii() and key.isprintable()):
                raise KumihanError(f"{name} contains non-ASCII or control characters")
            return key
    return ""
