import json
import math
import re
from collections import Counter
from decimal import Decimal
from fractions import Fraction
from typing import get_args

import jsonschema
import msgspec
import numpy as np
import pytest
import zxingcpp
from layout_checks import find_page_errors
from stdnum.gb import vat
from stdnum.jp import cn

import kumihan
from kumihan.engine.geometry import Box
from kumihan.engine.rendered import render_page
from kumihan.fonts.font import SANS
from kumihan.generators.invoices.values.dates import parse_date
from kumihan.generators.invoices.values.numbers import parse_number
from kumihan.layouts.invoice import layout, style
from kumihan.layouts.invoice.fields import FieldName
from kumihan.layouts.invoice.layout import INVOICE
from kumihan.layouts.invoice.options import InvoiceOptions
from kumihan.layouts.invoice.vocabulary import load_table
from kumihan.layouts.job import Job


def generate_pages(count, dpi=100, **options):
    return list(kumihan.Pages(count=count, layout="invoice", noise="none", dpi=dpi, invoice=options))


@pytest.fixture(scope="module")
def pages():
    return generate_pages(70, english_odds=0.25)


def get_texts(page, name):
    return [field.text for field in page.fields if field.name == name]


def get_amounts(page, name):
    return [parse_number(text, decimal_comma=False).value for text in get_texts(page, name)]


def get_full_text(page, parent):
    return parent.text + "".join(get_full_text(page, block) for block in page.blocks if block.parent == parent.id)


def to_decimal(number):
    return Decimal(str(number))


def quad_to_box(quad):
    return Box(*quad[:2], *quad[4:6])


def test_every_kind_and_family_is_sampled_and_is_legible(pages):
    assert {page.meta["invoice"]["kind"] for page in pages} == set(InvoiceOptions().kinds)
    families = {family for group, table in load_table("designs").items() if group != "any" for family in table}
    assert {page.meta["style"]["design"]["family"] for page in pages} == families
    assert [issue for page in pages for issue in find_page_errors(page.image, msgspec.to_builtins(page.label))] == []
    assert [page.meta["missing"] for page in pages if page.meta["missing"]] == []


def test_every_choice_in_the_designs_is_valid():
    designs = load_table("designs")
    defaults = {key: choices[0] for key, choices in designs["any"].items()} | {"family": ""}
    tables = [designs["any"], *(table for group in designs.keys() - {"any"} for table in designs[group].values())]
    for key, choices in (pair for table in tables for pair in table.items() if pair[0] != "weight"):
        for choice in choices:
            assert getattr(msgspec.convert(defaults | {key: choice}, style.Design), key) == choice


def test_every_template_field_is_a_field_name():
    assert set(load_table("wording")["fields"]) == set(get_args(FieldName))


def test_a_barcode_encodes_the_digits_under_it():
    pages = generate_pages(8, dpi=203, kinds="till_receipt")
    pages = [page for page in pages if page.meta["style"]["design"]["barcode"]]
    assert pages
    for page in pages:
        assert [barcode.text for barcode in zxingcpp.read_barcodes(page.image)] == get_texts(page, "identifier")


def test_the_record_matches_the_fields(pages):
    for page in pages:
        record, items = page.record, page.record.items or []
        assert (set(get_texts(page, "issuer")), get_texts(page, "recipient")) == (
            {record.issuer},
            [*filter(None, [record.recipient])],
        )
        assert get_texts(page, "item_description") == [item.description for item in items]
        for name in ("quantity", "unit_price", "amount"):
            expected = [to_decimal(getattr(item, name)) for item in items if getattr(item, name) is not None]
            assert get_amounts(page, f"item_{name}") == expected
        assert set(get_amounts(page, "total")) == {to_decimal(record.total)}
        assert set(get_amounts(page, "subtotal")) == ({to_decimal(record.subtotal)} if record.subtotal else set())
        taxes = [to_decimal(tax.amount) for tax in record.taxes]
        assert set(taxes) <= set(get_amounts(page, "tax")) <= {*taxes, sum(taxes)}
        assert all(f"{tax.rate:g}%" in page.text for tax in record.taxes)


def test_sums_are_consistent_and_tax_is_rounded_once_for_each_rate(pages):
    roundings = {"down": math.floor, "up": math.ceil, "nearest": lambda tax: math.floor(tax + Fraction(1, 2))}
    counts = Counter()
    for page in pages:
        record, metadata = page.record, page.meta["invoice"]
        included, minor = metadata["tax_included"], 1 if metadata["language"] == "ja" else 100
        items = record.items or []
        assert all(
            to_decimal(item.quantity) * to_decimal(item.unit_price) == to_decimal(item.amount)
            for item in items
            if item.quantity
        )
        item_total = sum(to_decimal(item.amount) for item in items)
        bases = get_amounts(page, "taxable_amount") or [item_total]
        assert sum(bases) == (item_total or sum(bases)) == to_decimal(record.subtotal or sum(bases))
        for base, tax in zip(bases, record.taxes, strict=True):
            fraction = Fraction(tax.rate) / (100 + Fraction(tax.rate) * included)
            assert roundings[metadata["rounding"]](Fraction(base) * minor * fraction) == to_decimal(tax.amount) * minor
        assert to_decimal(record.total) == sum(bases) + (
            0 if included else sum(to_decimal(tax.amount) for tax in record.taxes)
        )
        counts[included, len(bases)] += 1
    assert set(counts) == {(False, 1), (False, 2), (True, 1), (True, 2)}


def test_the_marked_items_are_those_at_eight_percent(pages):
    checked = 0
    for page in pages:
        if page.record.items and page.meta["invoice"]["language"] == "ja":
            cells = [block.text for block in page.blocks if block.kind == "cell"]
            marked = [
                item
                for item in page.record.items
                if {item.description + m for m in "※*★"} & {re.sub(" (?=.$)", "", c) for c in cells}
            ]
            assert bool(marked) == ("軽減税率" in page.text)
            if marked and all(item.amount > 0 for item in page.record.items):
                assert sum(item.amount for item in marked) == get_amounts(page, "taxable_amount")[-1]
                checked += 1
    assert checked > 5


def test_numbers_and_dates_are_valid(pages):
    for page in pages:
        language, numbers = page.meta["invoice"]["language"], get_texts(page, "registration_number")
        if language != "en":
            (number,) = numbers
            assert cn.is_valid(number.removeprefix("T")) if language == "ja" else vat.is_valid(number)
        issued, *due = (
            parse_date(text, language == "en-GB").date
            for text in get_texts(page, "issue_date") + get_texts(page, "due_date")
        )
        assert all(issued < day for day in due)
        assert all(
            re.search(r"\.example(\.com|\.net|\.org)?$", text)
            for text in get_texts(page, "email") + get_texts(page, "url")
        )


def test_a_field_is_exactly_the_characters_under_its_quad(pages):
    for page in pages:
        boxes, chars = page.char_quads[:, (0, 1, 4, 5)], np.array(page.chars)
        inked = ~np.char.isspace(chars)
        for field in page.fields:
            box = quad_to_box(field.quad)
            inside = inked & (boxes[:, :2] >= box[:2]).all(axis=1) & (boxes[:, 2:] <= box[2:]).all(axis=1)
            assert "".join(chars[inside]) == "".join(field.text.split())
            assert (*boxes[inside, :2].min(axis=0), *boxes[inside, 2:].max(axis=0)) == box


def test_cells_cover_their_table_and_contain_their_text(pages):
    for page in pages:
        for table in (block for block in page.blocks if block.kind == "table"):
            cells = [block for block in page.blocks if block.parent == table.id]
            rows, columns = cells[-1].row + 1, cells[-1].column + 1
            assert [(cell.row, cell.column) for cell in cells] == [
                divmod(index, columns) for index in range(rows * columns)
            ]
            assert re.findall("<t[dh]>(.*?)</t", table.html) == [get_full_text(page, cell) for cell in cells]
            for cell in (cell for cell in cells if cell.lines):
                (line,) = cell.lines
                assert (
                    quad_to_box(cell.quad).left - 1 <= line.quad[0] < line.quad[2] <= quad_to_box(cell.quad).right + 1
                )


def test_empty_rows_are_labelled_only_where_they_are_visible(pages):
    for page in pages:
        design_keys = page.meta["style"]["design"]
        if re.search(r"^\t+$", page.text, re.MULTILINE):
            assert design_keys["striped"] or design_keys["ruling"] in ("grid", "rows")


def test_a_seal_contains_the_issuers_name_in_red():
    for page in generate_pages(6, kinds="invoice", english_odds=0, seal_odds=1, logo_odds=0, colour_odds=0):
        seal = next(block for block in page.blocks if block.kind == "figure")
        columns = [block for block in page.blocks if block.parent == seal.id]
        assert "".join(column.text for column in columns).removesuffix("之印") == page.record.issuer
        assert [column.quad[0] for column in columns] == sorted((column.quad[0] for column in columns), reverse=True)
        left, top, right, bottom = quad_to_box(columns[0].quad)
        red, green, _ = page.image[top:bottom, left:right].min(axis=(0, 1))
        assert red > 180 > green


def test_a_seal_can_be_stamped_over_the_name():
    for page in generate_pages(4, kinds="invoice", english_odds=0, seal_odds=1, seal_overlap_odds=1, logo_odds=0):
        seal = quad_to_box(next(block.quad for block in page.blocks if block.kind == "figure"))
        name = quad_to_box(next(field.quad for field in page.fields if field.name == "issuer"))
        assert seal.left < name.right and seal.top < name.bottom


def test_seals_logos_and_barcodes_have_roles(pages):
    assert {block.role for page in pages for block in page.blocks if block.kind == "figure"} == {
        "stamp",
        "logo",
        "barcode",
    }


def test_a_handwritten_receipt_form_is_filled_in_with_a_blue_pen(monkeypatch):
    monkeypatch.setattr(layout, "classify_font", lambda font: "hand")
    colours = set()
    for page in generate_pages(12, kinds="receipt", english_odds=0, colour_odds=1):
        if page.meta["style"]["design"]["family"] == "slip":
            left, top, right, bottom = quad_to_box(next(field.quad for field in page.fields if field.name == "total"))
            red, _, blue = page.image[top:bottom, left:right].min(axis=(0, 1)).tolist()
            colours.add("blue" if blue - red > 50 else "black")
    assert colours == {"blue", "black"}


def test_an_overfull_page_is_reduced_to_fit(monkeypatch):
    overrides = {
        "paper": "A4 landscape",
        "approvals": True,
        "bank_in_head": True,
        "account": True,
        "breakdown": "totals",
    }
    sample_design = style._sample_design
    monkeypatch.setattr(
        style, "_sample_design", lambda *arguments: msgspec.structs.replace(sample_design(*arguments), **overrides)
    )
    options = InvoiceOptions(kinds=("invoice",), english_odds=0, items=(40, 40), points=(11, 11), logo_odds=1)
    for seed in range(4):
        job = Job(iter(()), np.random.default_rng(seed), SANS, 0, (SANS,), None, options, None, None, 100)
        page = render_page(next(INVOICE.pages(job)))
        assert (page.width, page.height) == (1169, 827)
        assert find_page_errors(page.image, msgspec.to_builtins(page.label)) == []
        assert sum(item.amount for item in page.record.items) == sum(get_amounts(page, "taxable_amount"))


def test_a_dataset_needs_no_input_and_has_no_source_ids(tmp_path, checkout):
    kumihan.generate(output=tmp_path, layout="invoice", pages=3, noise="scan", dpi=100, workers=1)
    rows = [json.loads(line) for line in (tmp_path / "metadata.jsonl").read_text("utf-8").splitlines()]
    assert [row["source_ids"] for row in rows] == [[], [], []]
    label = json.loads((tmp_path / rows[0]["labels"]).read_bytes())
    jsonschema.validate(label, json.loads((checkout / "engine" / "label.schema.json").read_bytes()))
    assert all(field["text"] in label["text"] for field in label["fields"])
    assert label["record"]["total"] > 0


@pytest.mark.parametrize("setting", [{"coverage": "jis1"}, {"split": "test"}, {"direction": "vertical"}])
def test_an_unsupported_setting_is_rejected(setting):
    with pytest.raises(kumihan.KumihanError, match=f"takes no `{next(iter(setting))}"):
        kumihan.Pages(layout="invoice", **setting)
