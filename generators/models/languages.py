"""Identify languages by script, and with py3langid among languages that share a script."""

from functools import cache
from typing import Any

import regex

from ...errors import KumihanError

# The engine does not support right-to-left or joining scripts.
_LATIN = {
    "cs": "Czech", "da": "Danish", "de": "German", "en": "English", "es": "Spanish", "fi": "Finnish", "fr": "French",
    "hu": "Hungarian", "id": "Indonesian", "it": "Italian", "nl": "Dutch", "no": "Norwegian", "pl": "Polish",
    "pt": "Portuguese", "ro": "Romanian", "sv": "Swedish", "tr": "Turkish", "vi": "Vietnamese",
}  # fmt: skip
LANGUAGES = {code: (name, ("Latin",)) for code, name in _LATIN.items()} | {
    "ja": ("Japanese", ("Han", "Hiragana", "Katakana")),
    "zh": ("Chinese", ("Han",)),
    "ko": ("Korean", ("Hangul", "Han")),
    "ru": ("Russian", ("Cyrillic",)),
    "uk": ("Ukrainian", ("Cyrillic",)),
    "el": ("Greek", ("Greek",)),
}
VERTICAL_LANGUAGES = ("ja", "zh", "ko")

_UNIT = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]|[\p{L}--[\p{ea=W}\p{Lm}\p{ea=H}]]+", regex.V1)
_UNIVERSAL_SCRIPTS = regex.compile(r"[\p{Latin}\p{Greek}\p{Common}]")  # names, units and symbols
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
# Short Chinese text may use only kanji shared with Japanese, but its particles and punctuation identify it.
_CHINESE = regex.compile(r"(?<![目標射])的(?![中確])\p{Han}{2}|[了着]。|一[只個张]\p{Han}|，")
_MIN_NATIVE_FRACTION = 0.5
_MAX_LENGTH_WITHOUT_KANA = 14  # as in 国立西洋美術館本館設計図
_MIN_KANA_FRACTION = 0.1
_MIN_WORD_COUNT = 4  # shorter texts cannot be classified reliably
_MIN_RELATIVE_PROBABILITY = 0.05  # relative to the most probable language
_SAMPLE_LENGTH = 2000


def parse_language(language: str) -> str:
    """Return the code for a language code, tag or name, such as `ja`, `ja-JP` or `Japanese`."""
    word = regex.split("[-_]", language.strip().lower())[0]
    for code, (name, _) in LANGUAGES.items():
        if word in (code, name.lower()):
            return code
    raise KumihanError(f"--language: {language!r} is not one of {', '.join(sorted(LANGUAGES))}")


def detect_language(text: str, default: str) -> str:
    """Return `default`, unless `text` is clearly in another language."""
    text = text[:_SAMPLE_LENGTH]
    if is_in_language(text, default, text):
        return default
    return next((code for code, _ in _load_identifier().rank(text) if is_in_language(text, code, text)), default)


def is_in_language(text: str, code: str, context: str = "") -> bool:
    """Foreign letters are allowed if they also occur in `context`, such as the document that a title describes."""
    units, script = _UNIT.findall(text), _compile_script_pattern(code)
    native = [unit for unit in units if script.match(unit)]
    quoted = sum(not script.match(unit) and unit in context for unit in units) if context != text else 0
    if not native or len(native) < _MIN_NATIVE_FRACTION * (len(units) - quoted):
        return False
    foreign = [unit for unit in units if not (script.match(unit) or _UNIVERSAL_SCRIPTS.match(unit))]
    if code == "ja":
        foreign += [
            unit for unit in native if not (unit.encode("euc_jis_2004", "ignore") or unit.encode("cp932", "ignore"))
        ]
    if sum(unit not in context for unit in foreign) > len(units) // 100:
        return False
    kana = len(_KANA.findall(text))
    if code == "ja":
        if not kana and _CHINESE.search(text) and text not in context:
            return False
        return len(native) <= _MAX_LENGTH_WITHOUT_KANA or kana >= max(_MIN_KANA_FRACTION * (len(native) - 40), 1)
    if code == "zh":
        return kana <= len(units) // 100
    is_quotation = context and text != context and all(unit.lower() in context.lower() for unit in native)
    if len(native) < _MIN_WORD_COUNT or is_quotation:
        return True
    probabilities = dict(_load_identifier().rank(text[:_SAMPLE_LENGTH].lower()))
    return probabilities[code] >= _MIN_RELATIVE_PROBABILITY * max(probabilities.values())


@cache
def _compile_script_pattern(code: str) -> regex.Pattern[str]:
    return regex.compile("|".join(rf"\p{{{script}}}" for script in LANGUAGES[code][1]))


@cache
def _load_identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(list(LANGUAGES))
    return identifier
