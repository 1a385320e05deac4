from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kumihan.generators.invoices.values.numbers import parse_number

# Text, its value, and 12345.678 and -12 in its format.
FORMATS = [
    ("¥1,000-", "1000", "¥12,346-", "-¥12-"),
    ("￥１，２００", "1200", "￥１２，３４６", "－￥１２"),
    ("13200円", "13200", "12346円", "-12円"),
    ("金 5,000円也", "5000", "金 12,346円也", "-金 12円也"),
    ("△500", "-500", "12,346", "△12"),
    ("(¥409)", "409", "(¥12,346)", "-(¥12)"),
    ("@500*", "500", "@12,346*", "-@12*"),
    ("$ 42.00", "42.00", "$ 12,345.68", "-$ 12.00"),
    ("(1,000.00)", "-1000", "12,345.68", "(12.00)"),
    ("100.00-", "-100", "12,345.68", "12.00-"),
    ("€ -9,32", "-9.32", "€ 12.345,68", "€ -12,00"),
    ("9,9000", "9.9", "12.345,6780", "-12,0000"),
    ("1.234,56 EUR", "1234.56", "12.345,68 EUR", "-12,00 EUR"),
    ("1 234,50", "1234.5", "12 345,68", "-12,00"),
    ("CHF 1'234.50", "1234.5", "CHF 12'345.68", "-CHF 12.00"),
    ("12,-", "12", "12.346,-", "-12,-"),
    ("1.5 人月", "1.5", "12,345.7 人月", "-12.0 人月"),
]


@pytest.mark.parametrize(("text", "value", "large", "negative"), FORMATS)
def test_a_number_is_parsed_and_its_format_is_reused(text, value, large, negative):
    number = parse_number(text)
    assert number.value == Decimal(value)
    assert [number.format_value(new) for new in (number.value, Decimal("12345.678"), -12)] == [text, large, negative]


@given(st.sampled_from(FORMATS), st.integers(0, 10**11))
def test_a_formatted_number_round_trips(case, units):
    number = parse_number(case[0])
    value = Decimal(units).scaleb(-number.decimals)
    assert parse_number(number.format_value(value)).value == value


def test_lakh_grouping_is_preserved():
    assert parse_number("₹1,23,456.00").format_value(12345678) == "₹1,23,45,678.00"


@pytest.mark.parametrize(
    ("text", "decimal_comma", "value"),
    [
        ("1.234", None, "1234"), ("1,234", None, "1234"), ("1.234", False, "1.234"), ("1,234", True, "1.234"),
        ("0.125", None, "0.125"), ("¥4.500", False, "4500"), ("1,234.567", None, "1234.567"),
        ("1.234,567", None, "1234.567"), ("¥1,234.567", None, "1234567"),
    ],
)  # fmt: skip
def test_three_digits_after_a_separator(text, decimal_comma, value):
    assert parse_number(text, decimal_comma).value == Decimal(value)


@pytest.mark.parametrize("text", ["", "円", "03-1234", "0012", "2024.01.02", "1,23,4", "12 Smith", "TEL 3", "9" * 40])
def test_other_text_is_not_a_number(text):
    assert parse_number(text) is None
