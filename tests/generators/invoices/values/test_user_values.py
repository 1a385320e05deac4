import pytest

from kumihan import KumihanError
from kumihan.generators.invoices.values.user_values import read_user_values

VALUES = {"issuer": ("株式会社　甲", "Otsu, Inc."), "item_description": ("鉛筆",)}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp932", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        'issuer,item_description\n株式会社　甲,鉛筆\n"Otsu, Inc.",\n',
        "取引先の一覧\r\n\r\nIssuer;Item description;\r\n株式会社　甲;鉛筆;\r\n;;\r\nOtsu, Inc.;鉛筆;\r\n",
        "issuer\titem_description\n 株式会社　甲 \t鉛筆\nOtsu, Inc.\n",
        '{"issuer": ["株式会社　甲", "Otsu, Inc."], "item_description": "鉛筆"}',
    ],
)
def test_common_file_formats_and_encodings(text, encoding, tmp_path):
    (tmp_path / "values").write_bytes(text.encode(encoding))
    assert read_user_values(tmp_path / "values") == VALUES


def test_one_column_and_leading_zeros(tmp_path):
    (tmp_path / "values.csv").write_text("account_number\n0012345\n")
    assert read_user_values(tmp_path / "values.csv") == {"account_number": ("0012345",)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("issuer,adress\na,b\n", "did you mean `address`"),
        ("issuer,total\na,5\n", "`total` is computed"),
        ("issuer,address\na,b,c\n", "line 2: the header has 2 cells"),
        ("issuer,issuer\na,b\n", "issuer"),
        ("a,b\n", "no values"),
        ("issuer\n", "no values"),
        ('{"issuer": [{"name": "a"}]}', "a list of strings"),
        ('{"issuer": ["a"],\n"text": ["b"],\n}', r"trailing comma in object \(line 3\)"),
        ('{"issuer": "a\\u001b"}', "contains a control character"),
        ("text\n" + "a" * 201, "longer than 200"),
    ],
)
def test_an_invalid_file_is_rejected_with_its_cause(text, message, tmp_path):
    (tmp_path / "values.csv").write_text(text)
    with pytest.raises(KumihanError, match=message):
        read_user_values(tmp_path / "values.csv")


def test_text_is_normalised_and_a_dash_is_skipped(tmp_path):
    (tmp_path / "values.csv").write_text("issuer\nこた\u3099ま\xa0Ltd\n-\n", "utf-8")
    assert read_user_values(tmp_path / "values.csv") == {"issuer": ("こだま Ltd",)}
