"""The stock phrases of office documents, and their numbering patterns. No name here is that of a real organisation."""

import re
from collections.abc import Callable
from datetime import date

from ..dates import format_era_year, format_short_era_year
from ..numbering import format_full_width, format_kanji

# In patterns, {n} is a number, {w} the same in full width if it has one digit, and {k} in kanji; see `format_number`.
NUMBERINGS = {
    "horizontal": (
        ("第{w}章　", "{w}　", "（{w}）", "{kana}　"),
        ("第{w}章　", "第{w}節　", "{w}　", "（{w}）"),
        ("第{w}　", "{w}　", "（{w}）", "{kana}　"),
        ("{w}　", "（{w}）", "{kana}　", "（{kana}）"),
        ("{w}．", "（{w}）", "{circled}　", "・　"),
        ("{roman}　", "{w}．", "（{w}）", "{circled}　"),
        ("{n}　", "{chapter}.{n}　", "({n}) ", "○　"),
    ),
    "vertical": (
        ("第{k}　", "{k}　", "{w}　", "{iroha}　"),
        ("{k}　", "{w}　", "（{k}）", "{iroha}　"),
        ("第{k}　", "{w}　", "（{k}）", "（{iroha}）"),
    ),
}
CAPTION_PATTERNS = {
    "horizontal": (
        ("図{w}　", "表{w}　"),
        ("図{chapter}-{n}　", "表{chapter}-{n}　"),
        ("図表{w}　", "図表{w}　"),
        ("【図表{chapter}-{n}】", "【図表{chapter}-{n}】"),
        ("第{w}図　", "第{w}表　"),
        ("図-{n}　", "表-{n}　"),
    ),
    "vertical": (("第{k}図　", "第{k}表　"), ("別図第{k}　", "別表第{k}　")),
}
NOTE_MARKS = {"horizontal": ("※{w}", "（注{w}）", "＊{w}"), "vertical": ("（注{k}）",)}
PAGE_NUMBER_PATTERNS = ("{n}", "- {n} -", "－{n}－", "― {n} ―")

DEPARTMENTS = (("総務", "総"), ("企画調整", "企調"), ("地域振興", "地振"), ("調査統計", "調統"), ("事業推進", "事推"))
ADDRESSEES = ("関係各位", "各部課長　殿", "各所属長　様", "関係団体の長　殿", "委員各位")
NOTICE_TITLES = ("{0}について（通知）", "{0}について（報告）", "{0}について", "{0}に関する調査の結果について")
NOTICE_LEAD = "標記のことについて、下記のとおり取りまとめましたので、お知らせします。"
FIRST_CHAPTERS = ("はじめに", "趣旨", "背景", "現状と課題", "経緯", "基本的な考え方")
DEFAULT_HEADINGS = ("概要", "現状", "経過", "主な内容", "補足", "その他")
GAZETTES = ("公報", "県報", "市公報")

# Quantities and their units.
QUANTITIES = (("件数", "件"), ("相談件数", "件"), ("事業費", "万円"), ("予算額", "千円"), ("回答者数", "人"))
FALLBACK_TERMS = ("北部地区", "中央地区", "南部地区", "東部地区", "西部地区", "沿岸部", "山間部", "市街地", "全域")
STEPS = ("{0}の把握", "{0}の調査", "{0}の検討", "{0}の調整", "{0}の評価")
TIMES = ("通年", "上半期", "下半期", "随時", "年２回", "毎月")
SOURCES = (
    "資料：{0}課調べ",
    "（出典）{0}課資料により作成",
    "（注）各年度末現在の値である。",
    "出所：{0}課「実態調査」",
)
LIST_HEADINGS = ("今後の取組", "主な論点", "留意事項", "当面の対応", "検討の方向性")
ACTIONS = (
    "{0}の現状を把握し、その結果を踏まえて、必要に応じ{1}の取扱いを見直すこと。",
    "{0}に関する情報を整理し、関係者に対して分かりやすく周知すること。",
    "{0}と{1}との関係については、引き続き調査を行い、年度内を目途に結果を取りまとめること。",
    "{0}に係る記録は、担当者を定めた上で適切に保存すること。",
    "{0}について意見を広く求めるとともに、{1}に及ぼす影響にも十分に配慮すること。",
    "{0}の点検を定期的に行うこと。",
    "{0}をめぐる課題を洗い出し、優先度の高いものから順次、対応の方針を定めること。",
)
NOTES = (
    "ここでいう「{0}」には、これに準ずるものを含む。",
    "{0}の詳細については、巻末の参考資料を参照されたい。",
    "本資料では、特に断りのない限り、{0}及び{1}を区別せずに扱う。なお、過去の資料とは範囲が一部異なるため、比較には注意を要する。",
    "{0}に関する記述は、前年度末の時点で得られた情報に基づく。",
    "{0}については速報であり、今後の精査により修正することがある。",
)

_SEQUENCES = {
    "kana": "アイウエオカキクケコサシスセソタチツテト",
    "iroha": "イロハニホヘトチリヌルヲワカヨタレソツネ",
    "circled": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "roman": "ⅠⅡⅢⅣⅤⅥⅦⅧⅨⅩ",
}
_VERTICAL_DIGITS = str.maketrans("0123456789,.%", "〇一二三四五六七八九、・％")
_FISCAL_YEAR: dict[str, Callable[[date], str]] = {
    "long": lambda day: format_era_year(day, _format_digits) + "度",
    "kanji": lambda day: format_era_year(day, format_kanji) + "度",
    "short": format_short_era_year,
    "western": lambda day: str(day.year),
}
# A whole run of kanji or katakana between two particles is nearly always a noun.
_TERM = re.compile(r"(?<![^、。「（\sのをがはにでとやもるたな])([一-鿿ァ-ヺ][一-鿿々ァ-ヺー]{1,6})(?=[のをがはやと」])")
_STOP_TERM = re.compile(
    "[〇一二三四五六七八九十百千数第前同当本各今昨毎以翌何]|.*[上下中内外後前間等的頃時際々目側度]$|場合|必要|自分|結果|彼|最[初近]|現在"
)
_COUNT = r"(?:[一二三四五六七八九十]{1,3}|\d{1,2}|[ア-ン])"
ITEM_MARKER = re.compile(f"[・○●◆■※①-⑳]　?|{_COUNT}[.．]?　|[（(]{_COUNT}[）)]　?")


def format_number(pattern: str, number: int, chapter: int = 1) -> str:
    wide = _format_digits(number)
    symbols = {name: symbols[number - 1] if number <= len(symbols) else wide for name, symbols in _SEQUENCES.items()}
    return pattern.format(n=number, w=wide, k=format_kanji(number), chapter=chapter, **symbols)


def convert_to_kanji(number: str) -> str:
    """Return 1,234.5 as vertical text writes it: 一、二三四・五."""
    return number.translate(_VERTICAL_DIGITS)


def format_date(day: date, vertical: bool = False) -> str:
    format_digits = format_kanji if vertical else _format_digits
    return f"{format_era_year(day, format_digits)}{format_digits(day.month)}月{format_digits(day.day)}日"


def format_fiscal_years(day: date, count: int, form: str) -> list[str]:
    """Return the years that end before `day`: "long" 令和５年度, "kanji" 令和五年度, "short" R5 or "western" 2023."""
    last = day.year - 1 - (day.month < 4)
    # A fiscal year in which the era changed is known by the new one.
    return [_FISCAL_YEAR[form](date(year, 12, 31)) for year in range(last - count + 1, last + 1)]


def extract_terms(text: str) -> list[str]:
    """Return the distinct short nouns of `text`, those of three or more characters first."""
    terms = dict.fromkeys(term for term in _TERM.findall(text) if not _STOP_TERM.match(term))
    return sorted(terms, key=lambda term: len(term) < 3)


def _format_digits(number: int) -> str:
    """Official style sets one digit in full width, and more in half."""
    return format_full_width(number) if number < 10 else str(number)
