"""Aozora Bunko's escapes for characters outside Shift_JIS: gaiji notes, accents and the long repeat mark."""

import re
import unicodedata
from collections import Counter

GETA = "〓"

# The text between ［＃ and ］. Notes nest, and may quote unbalanced brackets.
_FLAT = r"[^［］\n]++"
_PAIR = rf"［(?:{_FLAT}|［(?:{_FLAT}|［(?:{_FLAT})?］)*+］)*+］"
# The repetition limit keeps matching linear on a line of unclosed notes.
NOTE_BODY = rf"(?:(?:「[［］]」|[^「［］\n]++|「|{_PAIR}){{0,100}}+|(?:{_FLAT}|［(?!＃))*+)"
NOTE = re.compile(rf"［＃({NOTE_BODY})］")

# A gaiji may decode to a notation character. A Unicode noncharacter replaces it until parsing is complete.
_SIGNS = "《》｜［］＃〔〕／＼"
_PLACEHOLDERS = "".join(chr(0xFDD0 + index) for index in range(len(_SIGNS)))
_ESCAPE = str.maketrans(_SIGNS, _PLACEHOLDERS)
_PLACEHOLDER = re.compile(f"[{_PLACEHOLDERS}]")

# Older files put the note after the whole word, and quote the ※.
_GAIJI = re.compile(
    rf"※(?:(?!［＃「※」[はに](?!「|.{{0,40}}水準))|([^※［\n]{{1,20}})(?=［＃(?:「※」は「|[^※］\n]{{0,60}}水準)))［＃({NOTE_BODY})］"
)
_QUOTE = re.compile("「[^「」]*」")
_JIS_CODE = re.compile(r"(?:第[1-4]水準|非漢字|面区点番号)? ?([12])-([0-9]{1,2})-([0-9]{1,2})")
_UNICODE = re.compile(r"(?:U\+|UCS-|unicode ?)([0-9A-F]{4,6})", re.IGNORECASE)

_ACCENTED = {  # sign: its combining mark, and the letters that take it
    "`": ("\u0300", "aeiou"),
    "'": ("\u0301", "aeiouy"),
    "^": ("\u0302", "aeioucghjs"),
    "~": ("\u0303", "aeioun"),
    "_": ("\u0304", "aeiou"),
    ":": ("\u0308", "aeiouy"),
    "&": ("\u030a", "au"),
    ",": ("\u0327", "c"),
}
_ACCENTS = {
    letter + sign: unicodedata.normalize("NFC", letter + mark)
    for sign, (mark, letters) in _ACCENTED.items()
    for letter in letters + letters.upper()
} | {"ae&": "æ", "AE&": "Æ", "oe&": "œ", "OE&": "Œ", "s&": "ß", "!@": "¡", "?@": "¿"}
_ACCENTS |= {"o/": "ø", "O/": "Ø", "l/": "ł", "L/": "Ł"}
# In qu'on and in "donc, il" the signs are punctuation.
_ACCENT = re.compile(rf"(?!(?<=[qQ])[uU]'|[cC],\s)(?:{'|'.join(map(re.escape, _ACCENTS))})")
_LATIN_BRACKETS = re.compile(r"〔(?![ぁ-ヿ一-鿿])([^〔〕\n]+)〕")


def resolve_characters(text: str, dropped: Counter[str]) -> str:
    """Decode the character escapes in `text`. Call `restore_signs` on the result after removing the notes."""

    def replace_gaiji(match: re.Match[str]) -> str:
        character = _decode_gaiji_note(match[2])
        if character is None:
            dropped["gaiji without a code"] += 1
        return escape_signs(character or GETA) + (match[1] or "")

    text = _LATIN_BRACKETS.sub(_decode_accents, _GAIJI.sub(replace_gaiji, text))
    return text.replace("／＼", "〳〵").replace("／″＼", "〴〵")


def escape_signs(text: str) -> str:
    return text.translate(_ESCAPE)


def restore_signs(text: str) -> str:
    return _PLACEHOLDER.sub(lambda match: _SIGNS[_PLACEHOLDERS.index(match[0])], text)


def _decode_gaiji_note(note: str) -> str | None:
    """Return the character that `note` encodes. Codes in its quoted description identify components, so are ignored."""
    for field in unicodedata.normalize("NFKC", _QUOTE.sub("、", NOTE.sub("", note))).split("、"):
        try:
            if code := _JIS_CODE.fullmatch(field.strip()):
                plane, row, cell = map(int, code.groups())
                return (b"\x8f" * (plane - 1) + bytes([0xA0 + row, 0xA0 + cell])).decode("euc_jis_2004")
            if code := _UNICODE.fullmatch(field.strip()):
                character = chr(int(code[1], 16))
                if unicodedata.category(character) not in ("Cc", "Cs", "Co", "Zl", "Zp"):
                    return character
        except ValueError:
            continue  # a page and line reference that resembles a code, or an unassigned code
    return None


def _decode_accents(brackets: re.Match[str]) -> str:
    """Decode the accents inside 〔〕. If there are none, the brackets are literal."""
    text, count = _ACCENT.subn(lambda match: _ACCENTS[match[0]], brackets[1])
    return text if count else brackets[0]
