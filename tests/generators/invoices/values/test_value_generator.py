import re
import unicodedata
from statistics import mean
from typing import get_args

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from stdnum import bic, ean, iban, luhn
from stdnum.eu import vat
from stdnum.jp import cn

from kumihan.generators.invoices.values.character_width import measure_width
from kumihan.generators.invoices.values.value_generator import ValueGenerator
from kumihan.layouts.invoice.fields import FieldName
from kumihan.layouts.invoice.vocabulary import load_vocabulary

JA = r"[ぁ-んァ-ヶー一-龥々]+"


def make_generators(language, count=20, **options):
    return [ValueGenerator(np.random.default_rng(seed), language, **options) for seed in range(count)]


@pytest.mark.parametrize(
    ("language", "field", "original", "pattern", "forbidden"),
    [
        ("ja", "issuer", "株式会社佐藤商事", f"株式会社{JA}", "佐藤|商事"),
        ("ja", "recipient", "鈴木工業（株）　御中", f"{JA}（株）　御中", "鈴木|工業"),
        ("ja", "recipient", "田中 一郎 様", f"{JA} {JA} 様", "田中|一郎"),
        ("ja", "issuer", "CONTOSO", "[A-Z ]+", "CONTOSO"),
        ("ja", "person", "ヤマダ　タロウ", "[ァ-ヶー]+　[ァ-ヶー]+", "ヤマダ|タロウ"),
        ("ja", "postal_code", "〒１００－０００１", "〒[０-９]{3}－[０-９]{4}", "１００－０００１"),
        ("ja", "address", "東京都港区芝公園4丁目2番8号", rf"{JA}[市区]{JA}\d(丁目\d+番\d+号|-\d+-\d+)", "東京|港区"),
        ("ja", "address", "芝パークビル 12階", r".*(ビル|タワー|プラザ|会館|ハイツ) ?\d.*", "パーク"),
        ("ja", "phone", "090-1234-5678", r"090-\d{4}-\d{4}", "1234|5678"),
        ("ja", "phone", "０３（５５６６）７７８８", "０[３４６]（[０-９]{4}）[０-９]{4}", "５５６６|７７８８"),
        ("ja", "bank", "みずほ銀行 新宿支店", f"{JA}(銀行|信用金庫) {JA}", "みずほ|新宿"),
        ("ja", "account_holder", "ｶ)ｻﾄｳｼﾖｳｼﾞ", r"ｶ\)[ｦ-ﾟ]+", "ｻﾄｳ"),
        ("ja", "item_description", "りんご 5kg ※", ".+ ※", "りんご"),
        ("ja", "time", "13時10分", "(1\\d|2[01])時[0-5]\\d分", "13時10"),
        ("ja", "date", "令和6年1月5日", r"令和\d+年\d+月\d+日", "6年1月5"),
        ("en", "issuer", "Acme Widgets, Inc.", r"[A-Za-z ]+, Inc\.", "Acme|Widgets"),
        ("en", "person", "Dr. Mary Smith", r"Dr\. \w+\.? \w+", "Mary|Smith"),
        ("en", "address", "4557 De Silva St", r"\d{4} [A-Za-z ]+", "4557|Silva"),
        ("en", "address", "Redmond, WA 98052", r"[A-Za-z ]+, [A-Z]{2} \d{5}", "Redmond|98052"),
        ("en", "address", "Building A", "Building [A-Z]", "A$"),
        ("en", "address", "United Kingdom", "UK|Great Britain", "United"),
        ("en", "phone", "+44 20 7946 0958", r"\+44 \d\d \d{4} \d{4}", "7946|0958"),
        ("en", "email", "j.doe@acme.co.uk", r"\w+\.\w+@(\w+\.)?example(\.com|\.net|\.org)?", "doe|acme"),
        ("en", "url", "https://www.acme.com/pay/77", r"https://www\.(\w+\.)?example(\.com|\.net|\.org)?", "acme"),
        ("en", "document_number", "INV/2023/03/0008", r"INV/20[12]\d/0\d/00\d\d", "2023|0008"),
        ("en", "identifier", "ACME-77", r"[A-Z]{4}-\d\d", "ACME|77"),
        ("en", "item_description", "BACON & EGGS", "[^a-z]+", "BACON|EGGS"),
        ("en", "amount", "$1,250.00", r"\$[\d,]+\.\d\d", "1,250.00"),
        ("nl", "address", "3012 CN Rotterdam", r"\d{4} [A-Z]{2} \D+", "3012|Rotterdam"),
        ("de", "address", "Lieferantenstraße 20", r"\D+ \d\d", "Lieferanten|20"),
    ],
)
def test_a_replacement_preserves_only_the_format(language, field, original, pattern, forbidden):
    values = [generator.replace_value(field, original) for generator in make_generators(language)]
    assert [value for value in values if not re.fullmatch(pattern, value) or re.search(forbidden, value)] == []
    assert len(set(values)) >= 10 or original == "United Kingdom"


@pytest.mark.parametrize(
    ("original", "is_valid"),
    [
        ("T1234567890123", lambda code: cn.is_valid(code[1:])),
        ("Ｔ１-２３４５-６７８９-０１２３", lambda code: cn.is_valid(unicodedata.normalize("NFKC", code)[1:])),
        ("DE89 3704 0044 0532 0130 00", iban.is_valid),
        ("BE71096123456769", iban.is_valid),
        ("GB82WEST12345698765431", iban.is_valid),  # misread
        ("DE123456789", vat.is_valid),
        ("NL004495445B01", vat.is_valid),
        ("FR40303265045", vat.is_valid),
        ("4901234567894", ean.is_valid),
        ("4111 1111 1111 1111", lambda code: luhn.is_valid(code.replace(" ", ""))),
        ("DEUTDEFF", bic.is_valid),
    ],
)
def test_check_digits_are_valid(original, is_valid):
    for generator in make_generators("en", 6):
        new = generator.replace_value("identifier", original)
        assert is_valid(new)
        assert (new != original, re.sub(r"\w", "x", new)) == (True, re.sub(r"\w", "x", original))


def test_the_values_of_one_variant_are_consistent():
    districts = [district.split() for district in load_vocabulary(True).districts]
    for generator in make_generators("ja"):
        issuer = generator.replace_value("issuer", "有限会社ねこかわ製菓工房")
        assert generator.replace_value("issuer", "有限会社ねこかわ製菓工房") == issuer
        assert generator.replace_value("account_holder", "ユ)ネコカワセイカコウボウ").startswith("ユ)")
        assert generator.replace_value("issuer", "Nekokawa Seika").lower() in generator.replace_value(
            "url", "www.nekokawa-seika.co.jp"
        )
        for postcode, line in (
            ("123-4567", "鳥取県境港市上道町3000番地の12"),
            ("765-4321", "島根県出雲市今市町70番地の345"),
        ):
            zone, address = (
                generator.replace_value("postal_code", postcode)[:3],
                generator.replace_value("address", line),
            )
            assert any(zone == start and city in address for _, city, start, _ in districts)


def test_different_originals_get_different_values():
    for generator in make_generators("ja", 5):
        assert (
            len({generator.replace_value("item_description", f"サンプル商品{letter}") for letter in "ABCDEFGHIJKLMNOP"})
            == 16
        )


def test_no_value_repeats_another_original():
    others = ["佐藤 健", "鈴木商店", "高橋", "田中ビル", "伊藤", "渡辺", "山本", "中村", "小林", "加藤"]

    def count_collisions(**options):
        names = [generator.replace_value("person", "根古 猫音") for generator in make_generators("ja", 60, **options)]
        return sum(name[:2] in "".join(others) for name in names)

    assert count_collisions() > 0
    assert count_collisions(originals=others) == 0


@pytest.mark.parametrize(
    ("field", "original"),
    [
        ("issuer", "ねこかわ踊り株式会社"),
        ("address", "鳥取県境港市上道町3丁目10番2号 水木荘201"),
        ("item_description", "Leather slim cover for a tablet"),
        ("text", "変なところにねこがいるので気をつけてください。"),
    ],
)
def test_values_are_about_as_wide_and_later_attempts_narrower(field, original):
    first, third = (
        mean(measure_width(generator.replace_value(field, original, attempt)) for generator in make_generators("ja"))
        for attempt in (0, 2)
    )
    assert 0.75 < first / measure_width(original) < 1.1
    assert third < 0.85 * first


def test_user_values_are_used_unless_equal_to_the_original():
    user_values = {"issuer": ("甲商店", "乙商店", "丙商店")}
    assert {
        generator.replace_value("issuer", "丙商店") for generator in make_generators("ja", user_values=user_values)
    } == {"甲商店", "乙商店"}
    assert make_generators("ja", user_values={"issuer": ("丙商店",)})[0].replace_value("issuer", "丙商店") != "丙商店"


FRAGMENTS = [
    *"様区〒-1T@., 　(※éß²Ж한😀山\n",
    "株式会社",
    "銀行",
    "支店",
    "御中",
    "東京都",
    "ビル",
    "2024",
    "ｶﾞ",
    "St",
    "Inc.",
    "DE",
]


@settings(max_examples=200)
@given(
    st.sampled_from(["ja", "en", "de", "it"]),
    st.sampled_from(get_args(FieldName)),
    st.lists(st.sampled_from(FRAGMENTS), max_size=8).map("".join) | st.text(max_size=12),
    st.integers(0, 4),
)
@example("ja", "address", "〒", 0)
def test_any_text_is_replaced_deterministically(language, field, original, attempt):
    new, again = (
        ValueGenerator(np.random.default_rng(1), language).replace_value(field, original, attempt) for _ in range(2)
    )
    assert new == again
    assert (new != original and bool(new.strip())) == any(map(str.isalnum, original))


@pytest.mark.parametrize("language", ["ja", "en"])
@pytest.mark.parametrize("order", [1, -1])
def test_each_address_keeps_its_script(language, order):
    for generator in make_generators(language, 5):
        lines = ["Redmond WA, 98052", "神宮前1-2-3", "12 Main St", "東京都渋谷区神宮前1-2-3"][::order]
        assert [generator.replace_value("address", line).isascii() for line in lines] == [
            line.isascii() for line in lines
        ]


def test_the_commonest_branch_name_is_not_reused():
    assert not any(
        "本店営業部" in generator.replace_value("bank", "北斗銀行 本店営業部")
        for generator in make_generators("ja", 30)
    )
