import re
from pathlib import Path

import pytest

from kumihan.engine.text_spans import Emphasis, Ruby
from kumihan.generators.sources.aozora import read_aozora
from kumihan.generators.sources.corpus import open_corpus
from kumihan.generators.sources.markup import read_markup, read_passages

SHARED = Path(__file__).parents[4] / "shared" / "data" / "texts" / "aozora"

RULE = "-" * 55
LEGEND = f"{RULE}\n【テキスト中に現れる記号について】\n\n《》：ルビ\n（例）猫《ねこ》\n{RULE}\n"
COLOPHON = "\n\n\n底本：「猫の本」\n入力：某\n青空文庫作成ファイル：\n"
LICENSED_COLOPHON = (
    "\n［＃本文終わり］\n初出：「猫」\n入力：某\n※次の本を参考にしました。\n「犬の本」を見よ。\n2013年11月9日作成\n"
    "青空文庫収録ファイル：\n\nこの作品は、クリエイティブ・コモンズ「表示 2.1 日本」でライセンスされています。\n"
)
BODY = "\u3000猫《ねこ》が来た。\n"
FILE = f"猫の話\n作者名\n\n{LEGEND}\n{BODY}{COLOPHON}"


def parse_marks(text):
    """The one passage's text, and each mark as the words that it covers and what it says."""
    (passage,) = read_passages(text, "aozora")
    value = [mark.readings[0] if isinstance(mark, Ruby) else mark.kind for mark in passage.marks]
    return passage.text, *(f"{passage.text[m.start : m.stop]}={s}" for m, s in zip(passage.marks, value, strict=True))


INLINE = {
    "この市ヶ谷《いちがや》と転々《てんてん》": ("この市ヶ谷と転々", "市ヶ谷=いちがや", "転々=てんてん"),
    "霧の｜ロンドン塔《タワー》": ("霧のロンドン塔", "ロンドン塔=タワー"),
    "東《ひがし》西《にし》": ("東西", "東=ひがし", "西=にし"),
    "のビール《麦酒》とは、ああ《嗚呼》": ("のビールとは、ああ", "ビール=麦酒", "ああ=嗚呼"),
    "a l'eau《ロー》、五％《パーセント》": ("a l'eau、五％", "l'eau=ロー", "％=パーセント"),
    "《注》と、《注》｜《注》": ("《注》と、《注》《注》",),
    "甲｜乙｜丙《へい》丁｜": ("甲｜乙丙丁｜", "丙=へい"),
    "不［＃レ］可《べから》": ("不可", "可=べから"),
    "29［＃「29」は縦中横］《にく》": ("29", "29=tate-chu-yoko", "29=にく"),
    "猫《ねこ［＃「ねこ」は底本では「ね《こ》」］》": ("猫", "猫=ねこ"),
    "の※［＃「木＋靈」、第3水準1-86-29］子《れんじ》": ("の欞子", "欞子=れんじ"),
    "※［＃「魚＋花」、第4水準2-93-44］※［＃「土＋口」、U+20BB7、12-3］": ("𩸽𠮷",),
    "の※［＃「金＋某」、10-上-12］《すき》": ("の〓", "〓=すき"),
    "※［＃「※［＃「木＋靈」、第3水準1-86-29］」の「木」に代えて「口」、3-4］": ("〓",),
    "※［＃「第3水準1-86-29」のつくり、U+D800］※［＃某、1-99-99］": ("〓〓",),
    "※る［＃「※」は「てへん＋劣」、第3水準1-84-77、12-3］": ("挘る",),
    "※［＃「※」は太字］": ("※", "※=bold"),
    "本※［＃始め二重山括弧、1-1-52］猫※［＃終わり二重山括弧、1-1-53］": ("本《猫》",),
    "か※［＃半濁点付き平仮名か、1-4-87］［＃「※［＃半濁点付き平仮名か、1-4-87］」に傍点］": ("かか゚", "か゚=dots"),
    "いろ／＼、時々《とき／″＼》": ("いろ〳〵、時々", "時々=とき〴〵"),
    "〔Sito^t qu'on l'a donc, c,a〕〔以下空白〕〔sic〕": ("Sitôt qu'on l'a donc, ça〔以下空白〕〔sic〕",),
    "〔E'tude〕《エチュード》": ("Étude", "Étude=エチュード"),
    "猫と猫《ねこ》だ［＃「猫だ」に白丸傍点］": ("猫と猫だ", "猫=ねこ", "猫だ=dots"),
    "「猫」［＃「「猫」」の左に二重傍線］": ("「猫」", "「猫」=side-line"),
    "［＃太字］甲［＃傍点］乙［＃傍点終わり］［＃太字終わり］丙": ("甲乙丙", "甲乙=bold", "乙=dots"),
    "村（［＃割り注］東［＃改行］西［＃割り注終わり］）": ("村（東\u3000西）", "東\u3000西=warichu"),
    "［＃同行小見出し］猫［＃同行小見出し終わり］\u3000獣。": ("猫\u3000獣。", "猫=bold"),
    "甲［＃「［」は底本では「（」］乙［＃「［注」はママ］［丙］": ("甲乙［丙］",),
    "  \u3000猫《ねこ》 ": ("\u3000猫", "猫=ねこ"),
}


@pytest.mark.parametrize("text", INLINE)
def test_notation_inside_a_line(text):
    assert parse_marks(text) == INLINE[text]


def test_headings_in_every_notation():
    text = (
        "［＃２字下げ］上《じょう》［＃「上」は大見出し］\n［＃中見出し］一［＃中見出し終わり］\n"
        "［＃ここから小見出し］\n甲\n乙［＃ここで小見出し終わり］\n本文"
    )
    assert [(p.text, p.role, p.level, p.indent) for p in read_passages(text, "aozora")] == [
        ("上", "heading", 1, 2),
        ("一", "heading", 2, 0),
        ("甲", "heading", 3, 0),
        ("乙", "heading", 3, 0),
        ("本文", "paragraph", 0, 0),
    ]


def test_indents_and_alignment():
    lines = [
        "［＃ここから十二字下げ］\n一",
        "［＃ここから２字下げ、折り返して３字下げ］\n二",
        "［＃ここから改行天付き、折り返して１字下げ］\n三\n［＃ここで字下げ終わり］",
        "四［＃地付き］五",
        "［＃ここから地から２字上げ］\n六\n［＃ここで字上げ終わり］",
        "［＃改ページ］\n\n七\n八",
    ]
    passages = read_passages("\n".join(lines), "aozora")
    assert [(p.text, p.indent, p.first_indent, p.align, p.end_indent, p.new_page) for p in passages] == [
        ("一", 12, 0, None, 0, False),
        ("二", 3, -1, None, 0, False),
        ("三", 1, -1, None, 0, False),
        ("四", 0, 0, None, 0, False),
        ("五", 0, 0, "end", 0, False),
        ("六", 0, 0, "end", 2, False),
        ("七", 0, 0, None, 0, True),
        ("八", 0, 0, None, 0, False),
    ]


def test_only_a_block_emphasis_continues_past_its_line():
    text = "［＃傍点］一\n二\n［＃ここから太字］\n三\n四\n［＃ここで太字終わり］\n五"
    text += "\n［＃ここから２字下げ、太字］\n六\n［＃ここで字下げ終わり］\n七"
    dots, bold = (Emphasis(0, 1, "dots"),), (Emphasis(0, 1, "bold"),)
    assert [passage.marks for passage in read_passages(text, "aozora")] == [dots, (), bold, bold, (), bold, ()]


def test_other_notes_are_dropped_and_counted_by_kind():
    document = read_aozora(
        "甲［＃「甲」は底本では「申」］乙［＃「乙」はママ］［＃「乙」に「ママ」の注記］［＃レ］［＃「丁」に傍点］\n"
        "［＃ここから１０字詰め］\n丙※［＃「口＋某」、3-4］［＃「丙」は斜体］\n［＃ここから２０字詰め］"
    )
    assert [passage.text for passage in document.passages] == ["甲乙", "丙〓"]
    kinds = {"底本では": 1, "ママ": 2, "返り点": 1, "傍点": 1, "N字詰め": 2, "斜体": 1, "gaiji without a code": 1}
    assert document.dropped == kinds


@pytest.mark.parametrize(
    "text",
    [
        FILE,
        FILE.replace(LEGEND, ""),
        FILE.replace(COLOPHON, ""),
        FILE.replace("作者名\n\n", "作者名\n"),
        FILE.replace("作者名", "――副題――\nThe Cat\n作者名\n訳者名訳"),
        FILE.replace(COLOPHON, "［＃本文終わり］\n後書き" + COLOPHON),
        FILE.replace(LEGEND, f"［表記について］\n●ルビは「《ルビ》」の形式で処理した。\n{RULE}\n"),
        FILE.replace(COLOPHON, "\n底本：「猫の本」\n\u3000\u3000\u30001999（平成11）年発行\n"),
        FILE.replace(LEGEND, "").replace(COLOPHON, LICENSED_COLOPHON),
    ],
)
@pytest.mark.parametrize(("encoding", "end"), [("cp932", "\r\n"), ("utf-8-sig", "\n"), ("utf-16", "\r")])
def test_header_legend_and_colophon(tmp_path, text, encoding, end):
    (tmp_path / "a.txt").write_bytes(text.replace("\n", end).encode(encoding))
    (record,) = open_corpus([tmp_path / "a.txt"])
    assert (record.title, record.author, record.paragraphs) == ("猫の話", "作者名", ("\u3000猫が来た。",))
    assert record.passages[0].marks == (Ruby(1, 2, ("ねこ",)),)


def test_an_excerpt_has_no_header():
    assert [passage.text for passage in read_passages("春\n夏\n\n秋《あき》", "aozora")] == ["春", "夏", "秋"]


@pytest.mark.parametrize(
    "text",
    [
        "絵画《ひまわり》｜《星月夜》",
        "紹介\n底本：全集\n" + "絵画《睡蓮》を見た。" * 50,
        f"題\n{RULE}\n絵《睡蓮》\n{RULE}",
    ],
)
def test_prose_with_double_angle_brackets_is_left_alone(text):
    assert [passage.text for passage in read_passages(text, "auto")] == text.split("\n")


def read_texts(text, markup="auto"):
    return [passage.text for passage in read_passages(text, markup)]


@pytest.mark.parametrize(
    "text",
    [
        "読書メモ\n底本：岩波文庫\nここから感想を書く。",
        "読書メモ\n底本：岩波文庫\n" + "青空文庫でも読める。" * 240,
        "読書メモ\n九月\n\n面白い。\n底本：岩波文庫",
        "校訂の記録\n底本：岩波文庫\n入力：私\n校正：友人",
        f"奥付はこう書く。{COLOPHON}以上が例である。",
        f"凡例はこう書く。\n{LEGEND}以上が例である。",
        f"題\n{RULE}\n記号について\n《》：ルビに使う\n{RULE}\n本文",
        f"題\n{RULE}\n表記について\n作品名は《》で囲む。\n{RULE}\n本文",
        "手順\n［＃本文終わり］\nと書けば本文が終わる。",
        "絵画《ひまわり》を見た［＃1］。ホーム｜美術《西洋》",
        "今日は晴れ［＃日記］［＃ママ］\n［＃拡散希望］\n※［＃注意］",
        "改頁は［＃改ページ］と書く。\n［＃傍点］は傍点を始める。",
        "猫［＃「猫」は家族です］と犬［＃「鳥」に傍点］",
    ],
)
def test_auto_keeps_all_the_text_of_prose(text):
    assert read_markup(text, "auto") is None
    assert read_texts(text) == [line for line in text.split("\n") if line]


@pytest.mark.parametrize(
    "line",
    [
        "ホーム｜絵画《ひまわり》",
        "［＃1］と※［＃注意］",
        "〔see: 注〕(^o^)／＼",
        "底本：岩波文庫",
        "［＃改ページ］と書く",
    ],
)
def test_one_note_leaves_the_other_signs_as_text(line):
    assert read_texts(f"題\n\n猫［＃「猫」に傍点］\n{line}") == ["題", "猫", line]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("［＃２字下げ］猫《ねこ》［＃「猫」に傍点］と絵画《睡蓮》［＃1］", "猫と絵画《睡蓮》［＃1］"),
        ("［＃太字］甲｜乙、｜ロンドン塔《タワー》［＃太字終わり］を不［＃レ］可", "甲｜乙、ロンドン塔を不可"),
        ("※［＃「木＋靈」、第3水準1-86-29］" + "猫《ねこ》" * 5 + "いろ／＼", "欞猫猫猫猫猫いろ〳〵"),
    ],
)
def test_auto_parses_only_the_evident_notation_of_an_excerpt(text, expected):
    assert read_texts(text) == [expected]


def test_a_colophon_alone_does_not_make_ruby_of_brackets():
    document = read_markup(f"題\n作者名\n\n絵画《睡蓮》［＃1］{COLOPHON}", "auto")
    assert (document.title, document.author, document.dropped) == ("題", "作者名", {"colophon": 1})
    assert [passage.text for passage in document.passages] == ["絵画《睡蓮》［＃1］"]


@pytest.mark.parametrize("markup", ["auto", "aozora"])
def test_prose_around_a_colophon_is_kept(markup):
    text = FILE.replace(BODY, "本文\n底本：岩波文庫\n続きである。\n") + "\n感想を書く。"
    assert read_texts(text, markup) == ["本文", "底本：岩波文庫", "続きである。", "感想を書く。"]


@pytest.mark.parametrize("markup", ["auto", "aozora"])
def test_dropped_sections_are_counted_by_kind(tmp_path, markup):
    text = FILE.replace("猫の話\n作者名", "猫《ねこ》の話［＃「話」はママ］\n副題\n作者名\n訳者名訳")
    (tmp_path / "a.txt").write_text(text, encoding="utf-8")
    expected = {"legend": 1, "colophon": 1, "subtitle or translator line": 2, "ruby in the header": 1, "ママ": 1}
    assert open_corpus([tmp_path / "a.txt"], markup=markup).dropped_notes == expected


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs ../shared")
def test_real_files_keep_every_reading_and_no_notation():
    for path in sorted(SHARED.glob("*.txt")):
        raw = path.read_text("cp932")
        body = re.sub("［＃.*?］", "", raw.split(RULE)[2].split("\n底本：")[0])
        (record,) = open_corpus([path])
        readings = [m.readings[0] for passage in record.passages for m in passage.marks if isinstance(m, Ruby)]
        assert readings == re.findall("《(.*?)》", body.replace("／＼", "〳〵").replace("／″＼", "〴〵"))
        assert [record.title, record.author] == raw.split("\n")[:2]
        without_legend = read_markup(raw.split(RULE)[0] + "本文\n" + raw[raw.index("\n底本：") :], "auto")
        assert (without_legend.title, without_legend.dropped) == (record.title, {"colophon": 1})
        assert not re.search("[《》｜＃※]|／″?＼|底本|青空文庫|-----", "".join(record.paragraphs))
