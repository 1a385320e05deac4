"""Format the prompt templates."""

import re
import tomllib
from functools import cache
from pathlib import Path

from ..model_options import Prompts
from .languages import LANGUAGES


def format_prompt(task: str, language: str, overrides: Prompts, **values: str) -> str:
    """Substitute `values` in a single pass. Unknown placeholders, and braces inside values, are left unchanged."""
    built_in = _load_built_in_prompts()[task]
    template = getattr(overrides, task) or built_in.get(language, built_in["default"])
    values["language"], _ = LANGUAGES[language]
    return re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], match[0]), template)


@cache
def _load_built_in_prompts() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("prompts.toml").read_text("utf-8"))
