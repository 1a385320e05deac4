"""The content filter: word blocklists and image checks."""

import tomllib
import unicodedata
from pathlib import Path

import regex
from PIL.Image import Image

from ...file_io import hash_file
from ..figures.files import load_upright_image, open_picture
from ..model_options import ModelOptions
from ..sources.delimited import read_words
from .loading import load_local_model
from .response_cache import compute_digest, get_or_create_entry
from .text_detection import DETECTOR_VERSION, has_text

_MAX_IMAGE_SIDE = 1600  # pixels; no page shows a larger image


class Blocklist:
    def __init__(self, words: list[str]) -> None:
        normalised = {_normalise_text(word) for word in words} - {""}
        latin = {word for word in normalised if regex.fullmatch(r"[\p{Latin}\d '’-]+", word)}
        # \b would miss a Latin word in the middle of Japanese.
        pattern = r"(?<![\p{Latin}\d])\L<latin>(?:e?s)?(?![\p{Latin}\d])|\L<other>"
        self._pattern = regex.compile(pattern, latin=latin or {"\0"}, other=normalised - latin or {"\0"})
        self._is_empty = not normalised

    def is_blocked(self, text: str) -> bool:
        return not self._is_empty and bool(self._pattern.search(_normalise_text(text)))


class ContentFilter:
    """`blocked_words` also applies to input documents. The built-in words apply only to prompts and responses."""

    def __init__(self, options: ModelOptions) -> None:
        custom = read_words(options.blocked_words, "word") if options.blocked_words else []
        built_in = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))["words"]
        self.custom_blocklist = Blocklist(custom)
        self.blocklist = Blocklist(custom + built_in * options.built_in_words)
        self._options = options
        self._classifier = load_local_model("classifier", options.classifier, options) if options.classifier else None

    @property
    def checks_supplied_pictures(self) -> bool:
        return bool(self._classifier) or self._options.reject_supplied_lettering

    def check_picture(self, path: Path, *, generated: bool) -> str | None:
        options = self._options
        rejects_text = options.reject_generated_lettering if generated else options.reject_supplied_lettering
        if not rejects_text and not self._classifier:
            return None
        sha256 = hash_file(path)

        def load_image() -> Image:
            return load_upright_image(open_picture(path), _MAX_IMAGE_SIDE)

        if model := self._classifier:

            def classify_image() -> bytes:
                with model.acquire_backend() as classifier:
                    return repr(classifier.predict_blocked_probability(load_image())).encode()

            entry = get_or_create_entry(compute_digest(model.identity, sha256), ".txt", classify_image)
            if float(entry.read_bytes()) >= options.blocked_odds:
                return "blocked by the classifier"
        if rejects_text:
            key = compute_digest("lettering", DETECTOR_VERSION, sha256)
            if int(get_or_create_entry(key, ".txt", lambda: b"%d" % has_text(load_image())).read_bytes()):
                return "with lettering"
        return None


def _normalise_text(text: str) -> str:
    """Normalise width, case, whitespace and invisible characters, so that they cannot hide a word."""
    text = regex.sub(r"\p{Default_Ignorable_Code_Point}", "", unicodedata.normalize("NFKC", text).casefold())
    return " ".join(text.split())
