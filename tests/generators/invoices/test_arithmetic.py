"""A source's formulas hold in its variants. The amounts are round, so that many are equal by coincidence."""

from decimal import ROUND_CEILING, ROUND_HALF_UP, Decimal

import pytest
from typed_invoice import TextInvoice

CENT = Decimal("0.01")


def sample_variants(text):
    invoice = TextInvoice(text)
    return [invoice.sample_amounts(seed) for seed in range(12)]


def round_to_cents(value):
    return value.quantize(CENT, ROUND_HALF_UP)


TWO_RATES = """
品名              数量      単価      金額
ボルト             100       213    21,300
お茶 {mark}         7     1,111     7,777
ナット              20       107     2,140
                          小計      31,217
              10%対象  23,440  消費税  2,344
               8%対象   7,777  消費税    {tax}
                          合計      {total}
"""


@pytest.mark.parametrize("mark", ["※   ", "     "])
def test_two_rates_whether_or_not_the_mark_was_read(mark):
    for new in sample_variants(TWO_RATES.format(mark=mark, tax=622, total="34,183")):
        assert new("21,300") == new("100") * new("213")
        assert (new("23,440"), new("7,777", 1)) == (new("21,300") + new("2,140"), new("7,777"))
        assert (new("2,344"), new("622")) == (new("23,440") // 10, new("7,777") * 8 // 100)
        assert new("34,183") == new("31,217") + new("2,344") + new("622") != 34183


def test_the_rounding_mode_applies_to_a_tax_that_was_exact():
    for new in sample_variants(TWO_RATES.format(mark="※   ", tax=623, total="34,184")):
        assert new("623") == (new("7,777") * 8 / 100).to_integral_value(ROUND_CEILING)
        assert new("2,344") == (new("23,440") / 10).to_integral_value(ROUND_CEILING)


def test_the_record_has_a_tax_for_each_rate():
    (record,) = TextInvoice(TWO_RATES.format(mark="※   ", tax=622, total="34,183")).sample_variant().records
    assert [tax.rate for tax in record.taxes] == [10, 8]
    assert sum(item.quantity * item.unit_price for item in record.items) == record.subtotal
    assert record.subtotal + sum(tax.amount for tax in record.taxes) == record.total


def test_a_receipt_with_included_tax_and_change_equal_to_a_price():
    for new in sample_variants("""
海鮮丼              ¥2,000
弁当                ¥1,500
生ビール
    @500 x 2        ¥1,000
合計                ¥4,500
(内消費税等           ¥409)
お預り              ¥5,000
返却                  ¥500
"""):
        assert new("¥4,500") == new("¥2,000") + new("¥1,500") + new("@500") * new("2")
        assert new("¥409") == new("¥4,500") * 10 // 110
        assert new("¥5,000") % 1000 == 0
        assert new("¥500") == new("¥5,000") - new("¥4,500") > 0


def test_a_receipt_with_a_discount_on_one_row_and_a_count():
    for new in sample_variants("""
食パン              ¥158
  値引 20%           -32
トマト              ¥294
  (3個 x @98)
小計                ¥420
外8%                 ¥33
買上点数              4点
合計                ¥453
"""):
        assert abs(new("-32") + new("¥158") / 5) < 1
        assert new("¥420") == new("¥158") + new("-32") + new("3") * new("@98")
        assert (new("4"), new("¥453")) == (new("3") + 1, new("¥420") + new("¥420") * 8 // 100)


def test_discount_shipping_and_a_part_payment():
    for new in sample_variants("""
Description        Hours     Rate       Amount
Design                10   100.00     1,000.00
Development           25    80.00     2,000.00
             Subtotal                 3,000.00
             Discount (10%)           (300.00)
             Shipping                    45.00
             Tax (8.875%)               239.63
             Total                    2,984.63
             Paid                     1,000.00
             Balance Due              1,984.63
"""):
        net = new("3,000.00") + new("(300.00)")
        assert new("(300.00)") == -round_to_cents(new("3,000.00") / 10)
        assert new("239.63") == round_to_cents(net * Decimal("0.08875"))
        assert new("2,984.63") == net + new("45.00") + new("239.63")
        assert new("1,984.63") == new("2,984.63") - new("1,000.00", 1)


def test_withheld_income_tax():
    for new in sample_variants("""
ご請求金額  ¥149,685-
品目          数量     単価      金額
ロゴ制作         3   50,000   150,000
                消費税(10%)    15,000
                源泉徴収税額  ▲15,315
                合計          149,685
"""):
        assert new("▲15,315") == -(new("150,000") * 1021 // 10000)
        assert new("¥149,685-") == new("149,685") == new("150,000") + new("15,000") + new("▲15,315")


def test_a_balance_that_is_carried_over():
    for new in sample_variants("""
前回請求額   入金額    繰越額   今回売上額   消費税   今回請求額
  110,000    80,000    30,000      50,000    5,000      85,000

品名          数量      単価      金額
ボルト         250       200    50,000
"""):
        assert new("30,000") == new("110,000") - new("80,000")
        assert new("85,000") == new("30,000") + new("50,000") + new("5,000")


def test_decimal_commas_and_a_discount_column():
    invoice = TextInvoice("""
Pos.  Menge  Beschreibung     Rabatt %      Preis     Betrag
1         2  Postfach               10       5,39       9,70
2     1.000  Porto                           1,10   1.100,00
                          Netto                     1.109,70
                          19 % MwSt.                  210,84
                          Gesamtbetrag              1.320,54
""")
    for seed in range(12):
        new = invoice.sample_amounts(seed)
        assert new("9,70") == round_to_cents(new("2") * new("5,39") * Decimal("0.9"))
        assert new("1.320,54") == new("1.109,70") + round_to_cents(new("1.109,70") * Decimal("0.19"))
        assert dict(invoice.sample_changes(seed))["1.320,54"][-3] == ","


def test_sums_run_across_pages():
    for new in sample_variants("""
Description       Qty    Unit Price     Amount
Hammer              2         12.50      25.00
Nails              10          0.75       7.50
                  Carried forward        32.50
====
Description       Qty    Unit Price     Amount
                  Brought forward        32.50
Saw                 1         41.00      41.00
                  Total                  73.50
"""):
        assert new("32.50") == new("32.50", 1) == new("25.00") + new("7.50")
        assert new("73.50") == new("32.50") + new("41.00", 1)


def test_tax_on_each_row():
    for new in sample_variants("""
Description    Qty     Price      Tax    Amount
Advice           2    $30.00    $6.00    $60.00
Printing        10     $1.00    $1.00    $10.00
                       Sales Tax          $7.00
                       Total             $77.00
"""):
        assert new("$1.00", 1) == round_to_cents(new("$10.00") / 10)
        assert new("$77.00") == new("$60.00") + new("$10.00") + new("$6.00") + new("$1.00", 1)


def test_a_sum_with_no_known_label():
    for new in sample_variants(
        "Cleaning        95.00\nFilling        145.00\nInsurer       -120.00\nPatient owes   120.00"
    ):
        assert new("120.00") == new("95.00") + new("145.00") + new("-120.00")


def test_a_misread_digit_does_not_break_the_sums():
    for new in sample_variants("""
品名      数量     単価      金額
設計         3   12,000    38,000
施工         2   35,000    70,000
                 小計     106,000
                 消費税    10,800
                 合計     116,600
"""):
        assert new("36,000") == new("3") * new("12,000")
        assert new("116,600") == (new("36,000") + new("70,000")) * Decimal("1.1") == new("106,000") + new("10,800")


def test_a_long_list_of_unrelated_amounts_is_all_replaced():
    amounts = [f"${index * 7919 % 9000 + 1000}.{index % 90 + 10}" for index in range(40)]
    changes = TextInvoice("\n".join(f"Zone  {amount}" for amount in amounts)).sample_changes()
    assert sum(old != new for old, new in changes if old in amounts) == 40


def test_a_missed_decimal_point_and_amounts_without_cents():
    for new in sample_variants(
        "Coffee     $2.25\nEggs       $9.75\nSubtotal     $12\nTax         $1.2\nTip         $163\nTotal     $14.83"
    ):
        assert new("$1.2") == round_to_cents(new("$12") / 10)
        assert new("$14.83") == new("$2.25") + new("$9.75") + new("$1.2") + new("$163")


def test_a_zero_amount_stays_zero():
    for new in sample_variants(
        "Item   Qty  Price  Amount\nCable    2  15.00   30.00\nSample   1   9.00    0.00\nTotal               30.00"
    ):
        assert (new("0.00"), new("30.00", 1)) == (0, new("2") * new("15.00"))


ROWS = """
品名          数量        単価       金額
設計             3  式  12,000     36,000
施工       {:>7}  式 {:>7}    {:>7}
塗装             4  式   1,500      6,000
                          小計    112,000
                        消費税     11,200
                          合計    123,200
"""


@pytest.mark.parametrize(
    "cells",
    [
        ("", "35,000", "70,000"),
        ("2", "", "70,000"),
        ("2", "35,000", ""),
        ("Z", "35,000", "70,000"),
        ("2", "3S,B00", "70,000"),
        ("2", "35,000", "10,000"),
    ],
)
def test_a_missed_or_garbled_cell_is_imputed_from_its_row(cells):
    text = ROWS.format(*cells)
    for new in sample_variants(text):
        assert new("70,000") == new("2") * new("35,000")
        assert new("112,000") == new("36,000") + new("70,000") + new("6,000")
    quads = {segment.text: segment.quad for segment in TextInvoice(text).segments}
    assert [quads[number][2] for number in ("2", "35,000", "70,000")] == [
        quads[number][2] for number in ("3", "12,000", "36,000")
    ]
    assert {quads[number][1] for number in ("2", "35,000", "70,000")} == {quads["施工"][1]}


def test_a_cell_that_the_sums_do_not_need_stays_blank():
    fields = [segment.field for segment in TextInvoice(ROWS.format("1", "", "70,000")).segments]
    assert fields.count("item_unit_price") == 2


def test_the_product_selects_one_of_two_numbers_under_a_heading():
    for new in sample_variants(ROWS.format("2", "35,000", "70,000").replace("35,000     70", "35,000  1  70")):
        assert new("70,000") == new("2") * new("35,000")


@pytest.mark.parametrize("user_values", [None, {"item_description": ["甲", "乙", "丙"]}])
@pytest.mark.parametrize(("mark", "legend"), [("★   ", ""), ("     ", "★は軽減税率対象です")])
def test_a_reduced_rate_mark_that_ocr_missed_is_restored(mark, legend, user_values):
    text = TWO_RATES.format(mark=mark, tax=622, total="34,183") + legend
    (record,) = TextInvoice(text).sample_variant(user_values=user_values).records
    assert [item.description.count("★") for item in record.items] == [0, 1, 0]


def test_an_ambiguous_tax_is_included_if_the_total_equals_the_item_sum():
    for new in sample_variants("パン      ¥120\n牛乳      ¥100\n合計      ¥220\n(消費税 8%  ¥17)"):
        assert new("¥17") == (new("¥220") * 8 / 108).to_integral_value(ROUND_CEILING)


@pytest.mark.parametrize(("base", "zero"), [("y5,750", "y0"), ("5,750", "O"), ("V5,750", "¥0")])
def test_a_handwritten_sum_is_identified_by_its_label(base, zero):
    text = f"合計      ¥5,750\n10%対象  {base}  消費税  ¥522\n 8%対象  {zero}      消費税  {zero}"
    sums = [(segment.field, segment.text.lstrip("¥")) for segment in TextInvoice(text).segments if segment.field]
    assert sums[1:] == [("taxable_amount", "5,750"), ("tax", "522"), ("taxable_amount", "0"), ("tax", "0")]


def test_a_yen_sign_misread_as_a_kanji_is_corrected():
    for new in sample_variants("定食\n  2点×半770      ¥1,540\n茶              ¥300\n合計            ¥1,840"):
        assert new("¥1,540") == new("2") * new("¥770")


def test_a_taxable_amount_with_a_misread_label_is_identified_by_its_tax():
    rows = "".join(
        f"{name}      ¥{price}\n" for name, price in zip("甲乙丙丁戊", (298, 590, 378, 402, 400), strict=True)
    )
    sums = "小計    ¥2,068\n10%象   ¥888\n8%対象  ¥1,180\n消費税 10%  ¥88\n消費税 8%   ¥94\n合計    ¥2,250"
    for new in sample_variants(rows + sums):
        assert new("¥88") == new("¥888") // 10


def test_a_yen_sign_misread_as_a_digit_is_corrected():
    for new in sample_variants("合計      ¥1,247\n10%対象  ¥1,008  消費税  ¥91\n 8%対象   3239   消費税  ¥17"):
        assert new("¥1,247") == new("¥1,008") + new("¥239")
        assert new("¥17") == new("¥239") * 8 // 108


def test_zeros_misread_as_letters_inside_a_line_are_corrected():
    segments = TextInvoice("合計      ¥1,100\n10%対象 ¥1,000（消費税¥100）\n8%対象 YO（消費税YO）").segments
    assert [(segment.field, segment.text) for segment in segments if segment.field][-2:] == [
        ("taxable_amount", "¥0"),
        ("tax", "¥0"),
    ]


def test_two_equal_taxes_keep_their_rates():
    rows = "税抜金額(10%)  16,240\n税抜金額(8%)   20,300\n消費税(10%)    1,624\n消費税(8%)     1,624"
    for new in sample_variants("領収金額  ¥39,788\n" + rows):
        assert abs(new("1,624") - new("16,240") / 10) < 1 and abs(new("1,624", 1) - new("20,300") * 8 / 100) < 1


def test_an_at_sign_misread_as_a_zero_is_corrected():
    for new in sample_variants("豆腐\n  082×2      ¥164\n茶           ¥300\n合計         ¥464"):
        assert new("¥164") == new("2") * new("@82")
