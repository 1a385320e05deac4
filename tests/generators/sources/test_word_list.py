import pytest

from kumihan import KumihanError
from kumihan.generators.sources.delimited import read_words

EQUIVALENT_FILES = {
    "typed.txt": "# 題\n茶道\n\n 猫, 犬 \n",
    "pasted.txt": "```\n茶道\n猫, 犬\n```",
    "excel.txt": "Topic\tnote\n茶道\t文化\n猫, 犬\t\n",
    "bare.csv": '茶道,"文化\n伝統"\n,\n"猫, 犬",動物\n',
    "one-column.csv": 'topics\n茶道\n"猫, 犬"\n',
    "semicolons.csv": "sep=;\n茶道;文化\n猫, 犬;動物\n",
    "tabs.csv": "茶道\t文化\n猫, 犬\t動物\n",
    "titled.CSV": '題の一覧,\n,\nnote,topic\n文化,茶道\n動物,"猫, 犬"\n備考\n',
}


@pytest.mark.parametrize("name", EQUIVALENT_FILES)
def test_every_file_format_gives_the_same_words(tmp_path, name):
    (tmp_path / name).write_text(EQUIVALENT_FILES[name], "cp932", newline="\r\n")
    assert read_words(str(tmp_path / name), "topic") == ["茶道", "猫, 犬"]


def test_an_unclosed_quote_is_an_error(tmp_path):
    (tmp_path / "a.csv").write_text('"茶道\n猫\n', "utf-8")
    with pytest.raises(KumihanError, match=r"a\.csv: a quote is not closed"):
        read_words(str(tmp_path / "a.csv"), "topic")
