"""Lines are split into static labels and values, and each value is assigned a field."""

import pytest
from typed_invoice import TextInvoice

from kumihan.generators.invoices.extraction.vocabulary import is_form_text
from kumihan.generators.invoices.positions import Bounds, deskew_segments, group_rows
from kumihan.generators.invoices.source_page import TextSegment


def extract_line(line):
    return [
        (segment.text, segment.field)
        for segment in TextInvoice(f"請求書\n\n\n\n\nInvoice\n以上\n以上\n\n\n{line}").segments[4:]
    ]


@pytest.mark.parametrize(
    ("line", "label", "value", "field"),
    [
        ("TEL: 03-1234-5678", "TEL:", "03-1234-5678", "phone"),
        ("Fax.03(1234)5679", "Fax.", "03(1234)5679", "phone"),
        ("〒１００－０００５", "〒", "１００－０００５", "postal_code"),
        ("登録番号T1234567890123", "登録番号", "T1234567890123", "registration_number"),
        ("請求No.1", "請求No.", "1", "document_number"),
        ("お支払期限：令和６年１０月末日", "お支払期限：", "令和６年１０月末日", "due_date"),
        ("普通 1234567", "普通", "1234567", "account_number"),
        ("ロ座名義 カ)ヤマダ", "口座名義", "カ)ヤマダ", "account_holder"),
        ("代表取締役田中太郎", "代表取締役", "田中太郎", "person"),
        ("ご請求金額 ¥42, 820-", "ご請求金額", "¥42,820-", "total"),
        ("合計 Y1,2O0", "合計", "¥1,200", "total"),
        ("E-Mail:info@a-b.co.jp", "E-Mail:", "info@a-b.co.jp", "email"),
        ("Invoice INV/2023/03/0008", "Invoice", "INV/2023/03/0008", "document_number"),
        ("Invoice Date: 3rd March 2024", "Invoice Date:", "3rd March 2024", "issue_date"),
        ("IBAN DE89 3704 0044 0532 0130 00", "IBAN", "DE89 3704 0044 0532 0130 00", "account_number"),
        ("VAT GB123456789", "VAT", "GB123456789", "registration_number"),
        ("Checks payable to Pine Studio", "Checks payable to", "Pine Studio", "account_holder"),
    ],
)
def test_a_label_is_split_from_its_value(line, label, value, field):
    assert extract_line(line) == [(label, None), (value, field)]


@pytest.mark.parametrize(("read", "printed"), [("¥O", "¥0"), ("O円", "0円"), ("$o.00", "$0.00")])
def test_a_zero_that_was_read_as_a_letter_is_an_amount(read, printed):
    assert extract_line(f"消費税 {read}") == [("消費税", None), (printed, "tax")]


def test_a_department_of_form_words_is_replaced():
    assert extract_line("営業部") == [("営業部", "organisation")]


def test_suffixes_are_split_off():
    assert extract_line("株式会社北斗 御中") == [("株式会社北斗", "recipient"), ("御中", None)]
    assert extract_line("但し印刷代として") == [("但し", None), ("印刷代", "text"), ("として", None)]


def test_an_address_suffix_is_not_a_date_and_a_phone_suffix_is_not_a_postcode():
    assert extract_line("東京都千代田区丸の内1-12-24") == [("東京都千代田区丸の内1-12-24", "address")]
    assert extract_line("(555) 123-4567") == [("(555) 123-4567", "phone")]


def test_each_token_has_its_own_quad():
    label, value = TextInvoice("TEL: 03-1234-5678").segments
    assert (label.quad[0], label.quad[2], value.quad[0], value.quad[2]) == (0, 40, 50, 170)


@pytest.mark.parametrize(
    "text",
    [
        "下記の通り、ご請求申し上げます。",
        "合　計",
        "T O T A L",
        "P.O. Number:",
        "Thank you for your business!",
        "Rechnungsnummer",
    ],
)
def test_form_text_is_recognised(text):
    assert is_form_text(text)


@pytest.mark.parametrize(
    "text",
    [
        "担当の林までご連絡ください。",
        "はと",
        "いしい",
        "本間",
        "金子",
        "Please pay Acme",
        "PayPal",
        "Invoice 7",
        "○○様",
    ],
)
def test_one_unknown_word_is_enough_to_replace_a_text(text):
    assert not is_form_text(text, fuzzy=True)


def test_names_that_are_made_of_form_words_are_replaced():
    invoice = TextInvoice(
        "Total Service Company\n12 Mill Road\n\n\nBill To\nBill Page\n\n\nThanks from:  \n\n\nBill Page"
    )
    names = ("Total Service Company", "Bill Page")
    fields = [segment.field for segment in invoice.segments if segment.text in names]
    assert fields == ["issuer", "recipient", "recipient"]


def test_the_recipient_is_the_company_and_not_its_employee():
    fields = TextInvoice("""
株式会社アオイ                          南星産業株式会社
総務部 鈴木 一郎 様                     〒530-0001
                                        大阪市北区梅田2-4-9
                                        みなみ会館 3F
""").fields
    expected = {
        "株式会社アオイ": "recipient",
        "鈴木 一郎": "person",
        "南星産業株式会社": "issuer",
        "みなみ会館 3F": "address",
    }
    assert fields.items() >= expected.items()


def test_values_under_their_labels():
    fields = TextInvoice(
        "Invoice Date:     Due Date:      Bill To:\n03/20/2023        04/04/2023     Quince Labs"
    ).fields
    assert [fields[text] for text in ("03/20/2023", "04/04/2023", "Quince Labs")] == [
        "issue_date",
        "due_date",
        "recipient",
    ]


def test_a_table_keeps_its_row_numbers_units_and_rates():
    segments = TextInvoice("""
No  日付  品名            数量  単位    単価   税率     金額
1   4/1   2024年4月分 保守   2  式     5,400    10%   10,800
2
""").segments
    assert [(segment.text, segment.field) for segment in segments[8:]] == [
        ("1", None), ("4/1", "date"), ("2024年4月分 保守", "item_description"), ("2", "item_quantity"), ("式", None),
        ("5,400", "item_unit_price"), ("10%", None), ("10,800", "item_amount"), ("2", None),
    ]  # fmt: skip


def test_a_column_of_tax_is_money_unless_it_is_headed_as_a_rate():
    rows = "\nCable          2      100.00      10.00     200.00"
    assert TextInvoice("Item         Qty       Price        Tax     Amount" + rows).fields["10.00"] == "amount"
    assert TextInvoice("Item         Qty       Price      Tax %     Amount" + rows).fields["10.00"] is None


def test_rows_are_found_on_a_skewed_page():
    def make_skewed_segment(x, y):
        corners = [(x, y), (x + 200, y), (x + 200, y + 20), (x, y + 20)]
        return TextSegment("a", tuple(v for a, b in corners for v in (a - 0.07 * b, b + 0.07 * a)), (0, 1))

    assert group_rows(deskew_segments([make_skewed_segment(x, y) for y in (0, 30, 60) for x in (0, 900)])) == [
        [0, 1],
        [2, 3],
        [4, 5],
    ]


def test_large_adjacent_text_does_not_separate_a_value_from_its_label():
    heading, name, label, value = (
        Bounds(0, 0, 60, 20),
        Bounds(400, 4, 700, 40),
        Bounds(0, 23, 100, 43),
        Bounds(200, 22, 300, 42),
    )
    assert group_rows([heading, name, label, value])[-1][:2] == [2, 3]


def test_a_quantity_with_a_unit_that_is_not_known():
    fields = TextInvoice("品名       数量     単価      金額\n割り箸    12膳      110     1,320").fields
    assert (fields["12"], fields["膳"]) == ("item_quantity", None)


def test_a_short_name_that_is_also_a_form_word_is_replaced():
    assert extract_line("金 様") == [("金", "recipient"), ("様", None)]
    assert extract_line("Cashier: Bill") == [("Cashier:", None), ("Bill", "person")]
    assert extract_line("品名・仕様") == [("品名・仕様", None)]


def test_rows_are_found_on_a_curled_page_whose_quads_underestimate_the_skew():
    def make_segment(x, row):
        y = 30 * row + 0.03 * x + 5e-5 * (x - 500) ** 2
        return TextSegment("a", (x, y, x + 80, y + 1.2, x + 80, y + 21.2, x, y + 20), (0, 1))

    rows = group_rows(deskew_segments([make_segment(x, row) for row in range(8) for x in (0, 500, 750, 1000)]))
    assert rows == [list(range(start, start + 4)) for start in range(0, 32, 4)]


def test_a_date_without_a_year_is_not_the_description():
    fields = TextInvoice(
        "Date     Details     Qty    Price    Total\nMar 24   Hosting       2    54.00   108.00"
    ).fields
    assert (fields["Mar 24"], fields["Hosting"]) == ("date", "item_description")


def test_deskewing_a_narrow_receipt_does_not_merge_adjacent_rows():
    def make_segment(x, row):
        y = 30 * row + 0.02 * x
        return TextSegment("a", (x, y, x + 80, y + 1.6, x + 80, y + 29.6, x, y + 28), (0, 1))

    names, amounts = (
        [make_segment(0, row) for row in range(0, 24, 2)],
        [make_segment(300, row) for row in range(1, 24, 2)],
    )
    assert group_rows(deskew_segments([*names, *amounts, make_segment(0, 24), make_segment(300, 24)]))[-1] == [24, 25]


def test_the_end_of_a_name_is_not_the_start_of_a_label():
    assert extract_line("白樺銀行 国分支店 普通 1234567")[:2] == [("白樺銀行 国分支店", "bank"), ("普通", None)]


def test_a_department_is_split_from_a_person_with_a_rare_name():
    assert [text for text, _ in extract_line("資材調達部 五十嵐 美穂 様")] == ["資材調達部", "五十嵐 美穂", "様"]


@pytest.mark.parametrize("name", ["Accounts Payable", "Sales Department"])
def test_an_english_department_of_form_words_is_replaced(name):
    assert extract_line(name) == [(name, "organisation")]


def test_the_first_of_january_is_not_a_page_number():
    invoice = TextInvoice("日付   品名    数量    単価     金額\n1/1    設計       2   1,500    3,000\n\n\n1/1")
    assert [segment.field for segment in invoice.segments if segment.text == "1/1"] == ["date", None]


def test_a_url_that_was_read_with_spaces_is_one_value():
    assert extract_line("https://www. konan. co.jp") == [("https://www.konan.co.jp", "url")]


def test_a_legend_mark_that_ocr_missed_is_restored():
    legend = TextInvoice("お茶★\n\n  は軽減税率対象です").segments[-1]
    assert (legend.text, legend.field, legend.quad[0] < 10) == ("★は軽減税率対象です", None, True)


def test_a_day_in_may_is_a_date_though_may_is_a_form_word():
    assert extract_line("Due date  May 7") == [("Due date", None), ("May 7", "due_date")]
