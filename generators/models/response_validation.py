"""Clean up model responses and reject unusable ones."""

from typing import Literal, NamedTuple

import regex

from ...layouts.passages import Passage
from ..sources.markup import read_passages
from ..sources.paragraphs import split_paragraphs
from ..sources.record import join_passages
from .languages import is_in_language
from .roles import Reply


class Task(NamedTuple):
    """Widths are in half-width characters, so that the same limits apply to Japanese and English."""

    name: str
    extent: Literal["line", "paragraph", "all"]  # the part of the response to keep; models often append remarks
    min_width: int
    max_width: int
    max_tokens: int


def make_article_task(max_tokens: int) -> Task:
    return Task("article", "all", 200, 6 * max_tokens, max_tokens)


TITLE = Task("title", "line", 2, 80, 96)
PICTURE = Task("picture", "paragraph", 8, 600, 160)
CAPTION = Task("caption", "paragraph", 4, 140, 128)
LONG_CAPTION = Task("long_caption", "paragraph", 16, 400, 320)

MAX_RESPONSE_LENGTH = 100_000  # characters; the rest of a response is ignored

FILTERED = "stopped by the server's content filter"

# The delimiters that open and close a reasoning block.
REASONING_DELIMITERS = {
    **{f"<{tag}>": f"</{tag}>" for tag in ("think", "thinking", "reasoning", "thought", "seed:think", "mm:think")},
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis": "<|channel|>final<|message|>",
    "<|START_THINKING|>": "<|END_THINKING|>",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|inner_prefix|>": "<|inner_suffix|>",
    "<unused94>": "<unused95>",
}
# A chat template may open the block, in which case the response contains only the closing delimiter.
_REASONING = regex.compile(
    r"(?is)\A.*(?:{})|(?:{}).*".format(
        "|".join(map(regex.escape, REASONING_DELIMITERS.values())), "|".join(map(regex.escape, REASONING_DELIMITERS))
    )
)
ARTEFACTS = regex.compile(
    r"(?m)<\|[\w-]+\|?>|<\w+\|>|</?(?:s|answer|response)>|<end_of_\w+>|^ *```.*$|[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f]"
    r"|\p{Emoji_Presentation}\ufe0f?|\p{Extended_Pictographic}\ufe0f|\u200d"
)
_PREAMBLE = regex.compile(
    r"(?i)\A\s*(?:(?:sure|certainly|of course|okay)[!,.]\s*"
    r"|(?:はい、)?(?:承知(?:いた)?しました|かしこまりました|もちろんです)[。！、]\s*)?"
    r"(?:here(?:'s|’s| is| are) [^\n:]{0,120}(?::|\.\n)"
    r"|以下[はがに][^\n。]{0,60}(?:です|ます)[。：:]\s*\n|[^\n]{0,100}[:：] *\n)?"
)
_NUMBER = r"[\d一二三四五六七八九十]+(?:[-.．]\d+)?"
_PREFIX = regex.compile(
    rf"(?i)\A(?:[#>*・▲▼◀▶△▽]+\s*|-\s|\d[.)]\s+"
    rf"|[【\[［(（〈]\s*(?:(?:図|写真|画像|fig(?:ure)?\.?)\s*(?:{_NUMBER})?|タイトル|題名|キャプション)\s*[】\]］)）〉]\s*[:：]?"
    rf"|(?:(?:図|写真|画像|fig(?:ure)?\.?|photo|image)\s*{_NUMBER}|第{_NUMBER}図)(?:\s*[:：.．、–—-]|\s)"
    r"|(?:図|写真|画像|タイトル案?|題名|見出し|キャプション|説明文?|回答|プロンプト|title|caption|prompt|answer|figure|photo(?:graph)?)\s*[:：])\s*"
)
_QUOTE_PAIRS = ("「」", "『』", "“”", "‘’", "《》", "【】", '""', "''", "**", "``")
_REFUSAL = regex.compile(
    r"(?i)\A(?:I(?:'m|’m| am) (?:sorry|unable|not able)|I (?:can(?:not|'t|’t)|apologi[sz]e)|sorry,|as an AI"
    r"|(?:大変)?申し訳(?:ありません|ございません)|すみませんが|.{0,40}(?:お答え|お応え|お手伝い|回答|生成)(?:することは)?できません)"
)
_TITLE_LINE = regex.compile(r"(?i)(?:title|タイトル|題名)[:：].*|.{0,60}[^\p{Sentence_Terminal}」』）)\"”]")
_FINAL_PERIOD = regex.compile(r"(?<=\w\w\w|[」』\"”]|\p{ea=W})[。.]$")
_WIDE = regex.compile(r"[\p{ea=W}\p{ea=F}]")
# Matches a letter repeated eight times, a word four times, or a phrase three times.
_REPETITION = regex.compile(r"(?s)(\p{L})\1{7}|(?=\p{L})(.{2,9}?)(?:\W{0,2}\2){3}|(?=\p{L})(.{6,60}?)(?:\W{0,2}\3){2}")
_SHINGLE_LENGTH = 20  # characters
_MIN_UNIQUE_FRACTION = 0.75  # of a response's shingles


def strip_reasoning(text: str) -> str:
    return _REASONING.sub("", text[:MAX_RESPONSE_LENGTH]).strip()


def has_reasoning(text: str) -> bool:
    return bool(_REASONING.search(text[:MAX_RESPONSE_LENGTH]))


def clean_response(text: str, task: Task) -> str:
    text = _PREAMBLE.sub("", ARTEFACTS.sub("", strip_reasoning(text))).strip()
    if task.extent == "all":
        return _strip_quotes(text)
    lines = split_paragraphs(text.replace("**", ""), join_lines=task.extent == "paragraph")
    for line in lines:
        previous = None
        while line != previous:
            previous, line = line, _strip_quotes(_PREFIX.sub("", line.strip()))
        if line:
            line = regex.sub(r"[^\S\u3000]+", " ", line)
            return _strip_quotes(_FINAL_PERIOD.sub("", line)) if task is TITLE else line
    return ""


def parse_article(text: str) -> tuple[Passage, ...]:
    """Parse `text` as Markdown, which models emit unprompted. Drop leading headings: the title is a separate task."""
    passages = read_passages(text if "\n\n" in text else text.replace("\n", "\n\n"), "markdown")
    while len(passages) > 1 and (passages[0].role == "heading" or _is_title(passages[0])):
        passages = passages[1:]
    return passages


def _is_title(passage: Passage) -> bool:
    return passage.role == "paragraph" and bool(_TITLE_LINE.fullmatch(passage.text))


def find_rejection_reason(reply: Reply, task: Task, language: str, prompt: str, context: str) -> str | None:
    """Return the reason to show in the summary, or None if `reply` is valid. `context` is the prompt's source text."""
    if reply.filtered:
        return FILTERED
    text = clean_response(reply.text, task)
    text = join_passages(parse_article(text)) if task.extent == "all" else text
    width = len(text) + len(_WIDE.findall(text))
    if not regex.search(r"[\p{L}\p{N}]", text):
        return "empty"
    if is_repetitive(text[: task.max_width]):
        return "looping"
    # Truncation after the line that is kept is harmless.
    is_truncated = reply.cut and (task.extent != "line" or text in reply.text.rstrip().rpartition("\n")[2])
    if is_truncated or width > task.max_width:
        return "too long"
    if _REFUSAL.match(text):
        return "declined"
    if "\ufffd" in text:
        return "garbled"
    if _is_echo(text, prompt.replace(context, "\n")):
        return "echoing the prompt"
    if not is_in_language(text, language, context):
        return "in the wrong language"
    return "too short" if width < task.min_width else None


def is_repetitive(text: str) -> bool:
    shingles = [text[start : start + _SHINGLE_LENGTH] for start in range(len(text) - _SHINGLE_LENGTH + 1)]
    return len(set(shingles)) < _MIN_UNIQUE_FRACTION * len(shingles) or bool(_REPETITION.search(text))


def _is_echo(text: str, instructions: str) -> bool:
    sentences = (sentence.strip() for sentence in regex.split(r"[.。\n]", instructions))
    return any(len(sentence) >= 18 and sentence in text for sentence in sentences)


def _strip_quotes(text: str) -> str:
    """Strip one enclosing pair of quotes: 「猫」 becomes 猫, but 「猫」と「犬」 is unchanged."""
    for opening, closing in _QUOTE_PAIRS:
        inside = text[1:-1]
        if len(text) > 1 and (text[0], text[-1]) == (opening, closing):
            first_closed = inside.find(closing)
            if first_closed < 0 or 0 <= inside.find(opening) < first_closed or opening == "'":
                return inside.strip()
    return text
