"""Request and response types, and the protocols of the three model roles."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from threading import Lock
from typing import Any, NamedTuple, Protocol

from PIL.Image import Image


class Question(NamedTuple):
    prompt: str
    seed: int
    tokens: int  # maximum response length
    temperature: float  # 0 for greedy decoding
    schema: dict[str, Any] | None = None  # the JSON schema that the response must match


class Reply(NamedTuple):
    text: str
    cut: bool = False  # truncated by the token limit
    reasoned: bool | None = None  # whether tokens were spent on reasoning; None if that is unknown
    filtered: bool = False  # a server's content filter stopped it


class Refused(Exception):
    """The model rejected this request, but may accept others."""


class TextModel(Protocol):
    def write(self, question: Question) -> Reply: ...


class CaptionModel(Protocol):
    def describe(self, picture: Image, question: Question) -> Reply: ...


class ImageModel(Protocol):
    def draw(self, prompt: str, aspect: float, seed: int) -> Image:
        """Return an image whose width / height is approximately `aspect`."""
        ...


class Model[Role]:
    """A lazily loaded model, so that a fully cached run loads none."""

    def __init__(self, name: str, identity: object, load: Callable[[], Role], *, remote: bool = False) -> None:
        self.name = name  # stored in labels, so it contains no path, host or key
        self.identity = identity  # part of the cache key; covers everything that affects responses
        self.remote = remote
        self._load, self._loaded = load, None
        self._lock = Lock()

    @contextmanager
    def acquire_backend(self) -> Iterator[Role]:
        """Yield the loaded model. Calls to a local model are serialised, because it uses all cores."""
        with self._lock:
            if self._loaded is None:
                self._loaded = self._load()
        with nullcontext() if self.remote else self._lock:
            yield self._loaded
