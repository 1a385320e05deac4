"""Corrects common OCR errors, so that labels are recognised and static text is transcribed as printed."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from ...quads import measure_quad
from ..source_page import TextSegment
from .patterns import LEGEND

_VARIANT_KANJI = str.maketrans("樣單册拔个頷收價號據擔當處發證數內", "様単冊抜個領収価号拠担当処発証数内")
_CONFUSABLES = {
    r"[ロ囗□](?= ?座)": "口",
    r"(?<=[ァ-ヶ])[一—](?=[ァ-ヶ])": "ー",
    r"^[lI](?= ?(?:ea|pcs?|units?|[個式点本枚台件])$)": "1",
    r"^Y(?=[\dOo]$)|(?<!\w)[半羊](?=\d)|(?<=[×@＠])[Yy](?=\d)": "¥",
    r"(?:(?<=[一-鿿)）])|(?<=[一-鿿)）] ))[Yy](?=[0Oo](?![A-Za-z\d]))": "¥",
    r"^0(?=[1-9][\d,]* ?× ?\d)": "@",
    r"(?<=[¥￥$€£])[Oo](?!\w)|(?<!\w)[Oo](?=円)": "0",
    r"^[甲干テデ亍千T](?= ?\d{3}-\d{4}(?![\d-]))": "〒",
}
_MISREAD_NUMBER = re.compile(
    r"(?<!\w)(?=\S*\d\S*\d)[YyVv半羊]?[\dlI][\dOolI]{0,2}(,[\dOolI]{3})+(\.[\dOo]{2})?(?![\da-zA-Z])"
)
_TO_DIGITS = str.maketrans("OolIYyVv半羊", "0011¥¥¥¥¥¥")
_UNSPACED = re.compile(
    r"[(（] ?[月火水木金土日] ?[)）]|(?<![\d.,])\d{1,3}(?: ?[.,] ?\d{3})*(?: ?\. ?\d\d)?(?![\d.,])"
    r"|(?:https?: ?// ?|www\. ?|(?<=[a-z\d])@)(?:[a-z\d-]+\. ?)+(?=[a-z]{2,7}(?:/|$))"
)


def restore_legend_marks(segments: Sequence[TextSegment]) -> list[TextSegment]:
    """Restore the ※ of ※は軽減税率対象, which would be erased if OCR missed it, using the page's commonest mark."""
    marks = Counter(re.findall("[※*★☆＊]", "".join(segment.text for segment in segments)))
    mark = max(marks, key=lambda mark: marks[mark], default="※")
    return [_restore_legend_mark(segment, mark) for segment in segments]


def _restore_legend_mark(segment: TextSegment, mark: str) -> TextSegment:
    if not (match := LEGEND.match(segment.text)) or match[1]:
        return segment
    length, height = measure_quad(segment.quad)
    cuts = (-0.7 * height / length, *segment.cuts)
    return segment._replace(text=mark + segment.text, cuts=cuts).slice_text(0, len(segment.text) + 1)


def correct_segment(segment: TextSegment) -> TextSegment:
    text, cuts = segment.text.translate(_VARIANT_KANJI), list(segment.cuts)
    for pattern, char in _CONFUSABLES.items():
        text = re.sub(pattern, char, text)
    text = _MISREAD_NUMBER.sub(lambda match: match[0].translate(_TO_DIGITS), text)
    spaces = [index for match in _UNSPACED.finditer(text) for index in range(*match.span()) if text[index] == " "]
    for index in reversed(spaces):
        text, cuts = text[:index] + text[index + 1 :], cuts[:index] + cuts[index + 1 :]
    if re.match(r"\d{3}-\d{4}(?![\d-])", text):  # a missed 〒 makes the first digit too wide
        digit_width = median(stop - start for start, stop in pairwise(cuts[1:8]))
        if cuts[1] - cuts[0] > 2.2 * digit_width:
            text, cuts = "〒" + text, [cuts[0], cuts[1] - digit_width, *cuts[1:]]
    return segment._replace(text=text, cuts=tuple(cuts))
