"""`kumihan score`, against manually computed values and against SacreBLEU itself."""

import json

import pytest
import sacrebleu
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import kumihan
from kumihan.cli.main import main
from kumihan.generators.scoring.texts import trim_repetition


def write_jsonl(path, rows, encoding="utf-8", line_end="\n"):
    path.write_bytes("".join(json.dumps(row, ensure_ascii=False) + line_end for row in rows).encode(encoding))
    return path


def test_cer_is_pooled_after_nfkc_and_a_missing_prediction_counts_as_empty():
    truth = {"a": "吾輩は 猫\nである", "b": "ＡＢ１", "c": "名前は"}
    result = kumihan.score(truth, {"a": "吾輩は犬である。", "b": "A B1", "z": "余"})
    assert result.raw.cer == pytest.approx(100 * (2 + 0 + 3) / 13)
    assert result.raw.mean_cer == pytest.approx(100 * (2 / 7 + 0 + 1) / 3)
    assert (result.count, result.missing, result.unknown) == (3, ["c"], ["z"])
    assert {(item.truth, item.prediction) for item in result.confusions} == {("猫", "犬"), ("", "。")}


@given(st.lists(st.tuples(st.text("あいう", min_size=4, max_size=30), st.text("あいう", max_size=30)), min_size=1))
def test_bleu_is_sacrebleus_on_characters(pairs):
    truths, predictions = map(list, zip(*pairs, strict=True))
    actual = kumihan.score(dict(enumerate(truths)), dict(enumerate(predictions))).raw.bleu
    assert actual == pytest.approx(sacrebleu.corpus_bleu(predictions, [truths], tokenize="char").score)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("猫である。" + "である。" * 30, "猫である。"),
        ("猫" + "あいうえ" * 5 + "あい", "猫あいうえ"),
        ("ー" * 500, "ー"),
        ("猫" + "ああい" * 9, "猫ああい"),
        ("しかし……", "しかし……"),
        ("1000000", "1000000"),
        ("山のあなたの空遠く" * 2, "山のあなたの空遠く" * 2),
        ("あ" * 50 + "で終わる", "あ" * 50 + "で終わる"),
        ("", ""),
    ],
)
def test_only_a_long_trailing_repetition_is_trimmed(text, expected):
    assert trim_repetition(text) == expected


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("cp932", "\r\n\r\n")])
def test_the_command_prints_both_scores_as_json(tmp_path, encoding, line_end):
    truth = write_jsonl(tmp_path / "truth.jsonl", [{"id": 1, "text": "吾輩は猫である。"}], encoding, line_end)
    predictions_path = write_jsonl(
        tmp_path / "pred.jsonl", [{"id": "1", "pred": "吾輩は猫" + "である。" * 5}], encoding, line_end
    )
    result = json.loads(CliRunner().invoke(main, ["score", str(truth), str(predictions_path), "--json"]).stdout)
    assert (result["raw"]["cer"], result["without_repetition"]["cer"]) == (200, 0)
    assert result["raw"]["bleu"] < 50 and result["without_repetition"]["bleu"] == pytest.approx(100)


@pytest.mark.parametrize("format", ["imagefolder", "parquet"])
def test_a_dataset_is_scored_by_attribute(tmp_path, format):
    settings = {"pages": 6, "noise": "none", "figures": "none"}
    kumihan.generate(output=tmp_path / "out", format=format, workers=1, **settings)
    vertical = [page for page in kumihan.Pages(**settings) if page.meta["style"]["direction"] == "vertical"]
    predictions_path = write_jsonl(tmp_path / "pred.jsonl", [{"id": page.id, "pred": page.text} for page in vertical])
    by = kumihan.score(tmp_path / "out", predictions_path).by
    assert {name: group.raw.cer for name, group in by["direction"].items()} == {"horizontal": 100, "vertical": 0}
    assert by["layout"]["article"].count == by["noise"]["none"].count == sum(g.count for g in by["columns"].values())
    printed = CliRunner().invoke(main, ["score", str(tmp_path / "out"), str(predictions_path)]).stdout
    assert "direction vertical" in printed and f"{6 - len(vertical)} missing predictions" in printed


def test_records_are_scored_by_field(tmp_path):
    record = {"issuer": "青空 商店", "items": [{"amount": 1200.0}, {"amount": 300}], "total": 1500, "subtotal": None}
    prediction = {"issuer": "青空商店", "items": [{"amount": "¥1,200"}, {"amount": 301}, {"amount": 7}], "subtotal": 5}
    truth = write_jsonl(tmp_path / "truth.jsonl", [{"id": name, "record": record} for name in "ab"])
    fields = kumihan.score(truth, {"a": f"```json\n{json.dumps(prediction)}\n```", "b": "{not json"}).fields
    assert (fields["items.amount"].precision, fields["items.amount"].recall) == pytest.approx((100 / 3, 25))
    assert (fields["all"].precision, fields["all"].recall, fields["all"].f1) == pytest.approx((40, 25, 400 / 13))
    assert (fields["issuer"].recall, fields["total"].f1, fields["subtotal"].precision) == (50, 0, 0)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ('{"id": "a", "pred": "x"}\n{"id": "a", "pred": "y"}', "twice"),
        ('{"id": "a", "text": "x"}', "line 1: a row needs `id` and `pred`"),
        ('{"id": "a", "pred": "x"}\n{"id": ', "line 2: not valid JSON"),
        ('{"id": "a", "pred": {"total": 1}}', "has no record"),
    ],
)
def test_invalid_predictions_are_rejected(tmp_path, lines, cause):
    (tmp_path / "pred.jsonl").write_text(lines)
    with pytest.raises(kumihan.KumihanError, match=cause):
        kumihan.score({"a": "x"}, tmp_path / "pred.jsonl")


@pytest.mark.parametrize(("name", "content"), [("a.csv", "id,answer\n1,猫"), ("a.jsonl", '{"id": 1, "answer": "猫"}')])
def test_a_missing_prediction_column_is_named_without_advice_on_another_command(tmp_path, name, content):
    (tmp_path / name).write_text(content, "utf-8")
    with pytest.raises(kumihan.KumihanError, match=r"a row needs `id` and `pred`$") as caught:
        kumihan.score({"1": "猫"}, tmp_path / name)
    assert "--text-column" not in str(caught.value)
