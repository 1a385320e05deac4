"""Replacement values are consistent, leak no original, and fill the user record."""

import datetime
import re

import pytest
from typed_invoice import TextInvoice

from kumihan.generators.datasets.batches import RejectedUnitError
from kumihan.generators.invoices.values.dates import parse_date
from kumihan.generators.invoices.writer import to_pattern
from kumihan.layouts.invoice.vocabulary import load_vocabulary, parse_products

LETTER = """
Quince Analytics Ltd                     Invoice No. QA-20417
4557 Mulberry St                         Date: 03/20/2023
Fremont CA 94538                         Due Date: 04/19/2023
Tel: 870-931-0505                        Terms: Net 30

Bill To:
Taylor Riddel

Description                Qty     Price    VAT     Amount
[FURN_7777] Office chair     2    $70.00    15%    $140.00
Beeswax                      2    $42.00    15%     $84.00
                                   Tax 15%          $33.60
                                   Total           $257.60
====
QUINCE ANALYTICS                         Invoice No. QA20417
Tel: 870-931-0505
"""
PRIVATE = ("quince", "20417", "mulberry", "fremont", "94538", "931-0505", "riddel", "beeswax", "257.60", "03/20/2023")


@pytest.mark.parametrize("seed", range(8))
def test_no_private_value_is_kept_or_regenerated(seed):
    invoice = TextInvoice(LETTER)
    output = [segment.text for segment in invoice.segments if not segment.field] + [
        new for _, new in invoice.sample_changes(seed)
    ]
    assert [word for word in PRIVATE if word in " ".join(output).lower()] == []
    assert len(output) == len(invoice.segments)


def test_a_recurring_value_gets_one_replacement_in_each_spelling():
    changes = TextInvoice(LETTER).sample_changes()
    new = dict(changes)
    assert len({text for old, text in changes if old == "870-931-0505"}) == 1
    assert new["QA20417"] == new["QA-20417"].replace("-", "")
    assert new["QUINCE ANALYTICS"] == re.sub(r",? Ltd\.?", "", new["Quince Analytics Ltd"]).upper()


@pytest.mark.parametrize("seed", range(8))
def test_dates_keep_the_days_between_them(seed):
    new = dict(TextInvoice(LETTER).sample_changes(seed))
    issued, due = (datetime.datetime.strptime(new[old], "%m/%d/%Y") for old in ("03/20/2023", "04/19/2023"))
    assert (due - issued).days == 30


@pytest.mark.parametrize("seed", range(8))
def test_japanese_month_ends_are_preserved(seed):
    new = dict(TextInvoice("請求日 令和6年1月15日\nお支払期限 2024/02/29").sample_changes(seed))
    issued, due = (parse_date(text).date for text in new.values())
    assert new["令和6年1月15日"].startswith("令和")
    assert (due + datetime.timedelta(1)).day == 1
    assert (due.month - issued.month) % 12 == 1


def test_a_value_that_does_not_fit_is_resampled_shorter():
    invoice = TextInvoice(LETTER)
    lengths = [
        [len(dict(invoice.sample_changes(seed, can_fit=can_fit))["Beeswax"]) for seed in range(8)]
        for can_fit in (lambda *_: True, lambda page, index, text: len(text) < 6)
    ]
    assert sum(lengths[1]) < sum(lengths[0])


def test_user_values_are_used():
    new = dict(TextInvoice(LETTER).sample_changes(user_values={"issuer": ["Zenith Works Ltd"]}))
    assert (new["Quince Analytics Ltd"], new["QUINCE ANALYTICS"]) == ("Zenith Works Ltd", "ZENITH WORKS")


def test_a_variant_that_leaks_an_original_is_rejected(monkeypatch):
    monkeypatch.setattr(
        "kumihan.generators.invoices.contents.ValueGenerator.replace_value", lambda *_: "c/o Taylor Riddel"
    )
    with pytest.raises(RejectedUnitError, match="repeated an original"):
        TextInvoice(LETTER).sample_variant()


def test_a_writer_receives_patterns_and_its_leaking_values_are_dropped():
    invoice = TextInvoice(LETTER)
    replacer = invoice.contents.replacer
    assert not any(word in str(replacer.list_requests(with_originals=False)).lower() for word in PRIVATE)
    ids = {item.original: item.id for item in replacer.list_requests(with_originals=True)}
    response = {ids["Beeswax"]: "Candles", ids["Taylor Riddel"]: "Sam Riddel", ids["4557 Mulberry St"]: "x" * 99}
    new = dict(invoice.sample_changes(model_values=replacer.filter_values(response)))
    assert new["Beeswax"] == "Candles"
    assert "Riddel" not in new["Taylor Riddel"]
    assert "xxx" not in new["4557 Mulberry St"]
    assert to_pattern("Ab 12 山のビル") == "Aa 99 漢あアア"


def test_the_users_record_is_filled_with_what_the_page_shows():
    lines = [
        {"code": "FURN_7777", "name": "Office chair", "qty": 2, "price_unit": 70.0, "tax_percent": 15},
        {"name": "Beeswax", "qty": 2, "price_unit": "42.00", "paid": False},
    ]
    record = {"issuer": "Quince Analytics Ltd", "city": "Fremont", "zip": 94538, "state": "CA", "date": "2023-03-20"}
    record |= {"amount": 257.6, "lines": lines, "iban": "GB00SECRET", "Taylor Riddel": "no such words"}
    invoice = TextInvoice(LETTER, [record])
    variant, new = invoice.sample_variant(), dict(invoice.sample_changes())
    (filled,), (page, _) = variant.user_record, variant.records
    assert (filled["issuer"], filled["amount"]) == (new["Quince Analytics Ltd"], page.total)
    assert f"{filled['city']} {filled['state']} {filled['zip']:0>5}" == new["Fremont CA 94538"]
    assert datetime.date.fromisoformat(filled["date"]).strftime("%m/%d/%Y") == new["03/20/2023"]
    chair, wax = filled["lines"]
    assert f"[{chair['code']}] {chair['name']}" == page.items[0].description
    assert (chair["qty"], chair["price_unit"], chair["tax_percent"]) == (
        page.items[0].quantity,
        page.items[0].unit_price,
        15,
    )
    assert (wax["qty"], wax["price_unit"], wax["paid"]) == (
        page.items[1].quantity,
        f"{page.items[1].unit_price:.2f}",
        False,
    )
    assert (filled["iban"], filled[new["Taylor Riddel"]]) == (None, None)
    assert invoice.contents.not_found == ["0.iban", "0.*"]


def test_no_new_value_holds_a_word_of_a_private_one_or_a_part_of_that_word():
    names = {word.lower() for stem in load_vocabulary(False).stems for word in stem.split()}
    similar_names = [name for name in names if "stone" in name or "water" in name]
    assert similar_names  # otherwise the test is vacuous
    invoice = TextInvoice(LETTER.replace("Quince Analytics", "Stone Water").replace("Riddel", "Meridiansen"))
    new = " ".join(text for seed in range(60) for _, text in invoice.sample_changes(seed)).lower()
    assert re.findall("stone|water|meridian", new) == []


def test_a_value_of_common_words_alone_does_not_stop_every_variant():
    assert TextInvoice("請求書\n\nhttps://www.\n\n合計  ¥500").sample_variant().records[0].total != 500


def test_postcodes_side_by_side_agree_with_their_own_cities():
    invoice = TextInvoice("〒123-4567          〒765-4321\n鳥取県境港市1-2     島根県出雲市3-4")
    districts = [line.split() for line in load_vocabulary(True).districts]
    for seed in range(10):
        first, second, *lines = (
            text for _, text in invoice.sample_changes(seed, can_fit=lambda _, index, text: len(text) < 17)
        )
        for postcode, line in zip((first, second), lines, strict=True):
            assert any(postcode[:3] == zone and city in line for _, city, zone, _ in districts)


def test_products_match_their_unit_and_a_subject_is_not_a_product():
    invoice = TextInvoice(
        "山田商事 御中\n件名: 五月分の作業\n品名      数量     単価     金額\n調査        1 式   5,000    5,000"
    )
    trades = load_vocabulary(True).trades
    lump_sums = tuple(
        re.split("[ {]", product.description)[0]
        for item in trades
        for product in parse_products(item)
        if product.unit == "式"
    )
    for new in (dict(invoice.sample_changes(seed)) for seed in range(10)):
        assert new["調査"].startswith(lump_sums)
        assert re.search("(代|費|費用|式|業務|工事|分|料|金)$", new["五月分の作業"])
