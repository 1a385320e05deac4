"""The pipeline, with a mock server."""

import json
import os
import shutil
from pathlib import Path

import pytest
from model_server import Failure, get_prompt, make_valid_response
from PIL import Image

import kumihan
from kumihan import KumihanError
from kumihan.generators.models.prepare import prepare_recipe
from kumihan.generators.models.roles import Reply
from kumihan.generators.recipes.loader import make_recipe
from kumihan.generators.sources.corpus import open_corpus

TEXT = "\n\n".join(f"{place}の港には漁船が並んでいる。市場の朝は早い。" for place in "北南東西上下内外")
WORDS = ("茶", "米", "塩", "紙", "絹", "漆")
FAST_OPTIONS = {"picture_side": 128, "reject_generated_lettering": False, "retries": 0}


def make_model_fields(server):
    return {
        "text_model": f"{server.url}#text-model",
        "image_model": f"{server.url}#image-model",
        "caption_model": f"{server.url}#caption-model",
    }


def collect_figures(rows):
    figures = [figure for row in rows for figure in row["figures"]]
    assert figures
    return figures


def read_labels(directory):
    return [json.loads(path.read_bytes()) for path in sorted(directory.glob("labels/*/*.json"))]


def test_pages_generated_from_topics_record_each_model(server, topics, tmp_path, contents):
    def generate_dataset(name):
        return kumihan.generate(
            None, tmp_path / name, topics=topics(*WORDS[:3]), **make_model_fields(server), models=FAST_OPTIONS,
            article={"title_odds": 1}, noise="none", workers=1,
        )  # fmt: skip

    assert "Articles: 3 used" in generate_dataset("first").notes
    labels = read_labels(tmp_path / "first")
    assert [label["meta"]["text_sources"] for label in labels] == [{word: "text-model"} for word in WORDS[:3]]
    assert all(
        label["meta"]["title_source"] == "text-model" and label["blocks"][0]["text"].endswith("の物語")
        for label in labels
    )
    credits = {
        (f["source"], f["prompt_source"], f["caption_source"])
        for f in collect_figures(label["meta"] for label in labels)
    }
    assert credits == {("image-model", "text-model", "caption-model")}
    assert all("の風景と人々の姿" in b["text"] for label in labels for b in label["blocks"] if b["kind"] == "caption")

    server.stop()
    assert generate_dataset("second").notes[0] == "Prepared 3 documents with 0 model calls"
    assert contents(tmp_path / "first") == contents(tmp_path / "second")
    assert not any(b"127.0.0.1" in data for data in contents(tmp_path / "first").values())


@pytest.mark.parametrize("layout", ["book", "newspaper", "magazine", "report"])
def test_every_layout_records_its_text_sources(server, topics, layout):
    pages = kumihan.Pages(
        count=1,
        topics=topics(*WORDS),
        **make_model_fields(server),
        models=FAST_OPTIONS,
        layout=layout,
        noise="none",
        dpi=100,
    )
    meta = pages[0].meta
    assert meta["text_sources"] == dict.fromkeys(meta["source_ids"], "text-model") != {}
    assert meta["title_source"] in ("text-model", None)


def test_a_fallback_is_counted_and_credited_to_no_model(server, prepare, jsonl):
    server.answers = {"title": lambda _: "A title", "picture": lambda _: "", "caption": lambda _: "猫の" * 9}
    server.answers["drawing"] = lambda body: Failure(400) if body["seed"] % 2 else make_valid_response(body)
    result, rows = prepare(
        jsonl(*({"text": TEXT + word} for word in WORDS)), **make_model_fields(server), models={"attempts": 2}
    )
    assert "Titles: 6 taken from the text (rejected: 12 in the wrong language)" in result.notes
    assert len({body["seed"] for body in server.get_requests("title")}) == 12

    pages = list(kumihan.Pages(result.path, noise="none", article={"title_odds": 1}))
    figures = collect_figures(page.meta for page in pages)
    assert {page.meta["title_source"] for page in pages} == {figure["caption_source"] for figure in figures} == {"text"}
    assert {(f["source"].partition(":")[0], f.get("prompt_source")) for f in figures} == {
        ("image-model", "text"),
        ("drawn", None),
    }
    assert sum(f["source"] == "image-model" for f in figures) == result.tally.used["drawing"]
    for page, row in zip(pages, rows, strict=True):
        assert all(figure["caption"] in row["text"] and figure["caption"] in page.text for figure in row["figures"])


def test_an_invalid_response_is_retried(server, prepare, jsonl):
    answers = iter(["", "港町の朝"])
    server.answers["title"] = lambda _: next(answers)
    result, [row] = prepare(jsonl({"text": TEXT}), text_model=server.url)
    assert (row["title"], row["kumihan"]["title_source"]) == ("港町の朝", "mock-model")
    assert result.notes[1:] == ["Titles: 1 used (rejected: 1 empty)"]


def test_a_reasoning_model_gets_a_larger_token_limit(server, prepare, jsonl):
    cut = {"choices": [{"message": {"content": None, "reasoning_content": "港か"}, "finish_reason": "length"}]}
    server.answers["title"] = lambda body: "港町の朝" if body["max_tokens"] > 1000 else cut
    assert prepare(jsonl({"text": TEXT}), text_model=server.url)[1][0]["title"] == "港町の朝"


def test_a_failed_article_is_replaced_by_the_next_topic(server, prepare, topics):
    server.answers["article"] = lambda body: "短い。" if "米" in get_prompt(body) else make_valid_response(body)
    result, rows = prepare(topics=topics(*WORDS), text_model=server.url, count=3)
    assert [row["id"] for row in rows] == ["茶", "塩", "紙"]
    assert "Articles: 3 used, 1 skipped (rejected: 3 too short)" in result.notes
    assert len(server.get_requests("article")) == 6


def test_a_model_that_can_write_no_article_stops_the_run_early(server, prepare, topics):
    server.answers["article"] = lambda _: "Tea is a drink."
    with pytest.raises(KumihanError, match=r"no document was prepared. Articles: \d+ skipped .* in the wrong language"):
        prepare(topics=topics(*map(str, range(1000))), text_model=server.url, models={"attempts": 1, "concurrency": 1})
    assert len(server.requests) < 30


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp932", "utf-16"])
def test_topics_are_read_from_csv_in_common_encodings(server, prepare, tmp_path, encoding):
    (tmp_path / "topics.csv").write_bytes('# 食べ物\r\n お茶\u3000\r\n\r\n"お米",,\r\nお茶,12\r\n'.encode(encoding))
    _, rows = prepare(topics=tmp_path / "topics.csv", text_model=server.url)
    assert [row["id"] for row in rows] == ["お茶", "お米", "お茶 (2)"]
    assert rows[0]["text"] != rows[2]["text"]


def test_ten_pages_prepare_ten_records(server, jsonl):
    rows = jsonl(*({"text": f"{number}番目の港の話。"} for number in range(500)))
    assert len(kumihan.Pages(rows, count=10, text_model=server.url)) == len(server.requests) == 10


def test_stale_prepared_documents_are_evicted_and_responses_are_kept(server, jsonl, cache_directory):
    rows = jsonl(*({"text": f"{number}番目の港の話。"} for number in range(3)))
    for count in (1, 2):
        prepare_recipe(make_recipe(inputs=rows, pages=count, text_model=server.url))
    for path in cache_directory.rglob("*"):
        os.utime(path, (0, 0))
    recipe, _ = prepare_recipe(make_recipe(inputs=rows, pages=2, text_model=server.url))
    assert list(cache_directory.glob("models/prepared/*/*")) == [Path(recipe.inputs[0])]
    assert len(server.requests) == 2


def test_one_page_of_a_long_text_prepares_images_for_one_page(server, jsonl):
    long_text = jsonl({"text": "\n".join(f"{number}日目の朝、港には漁船が並んでいた。" * 20 for number in range(400))})
    recipe, _ = prepare_recipe(make_recipe(inputs=long_text, pages=1, image_model=server.url, models=FAST_OPTIONS))
    with open_corpus(recipe.inputs) as corpus:
        assert 3000 < corpus.length(0) < 4100
    assert len(server.requests) <= 5


def test_an_excerpt_stays_in_the_split_of_its_source_text(server, jsonl):
    long_texts = jsonl(*({"text": f"{name}の港には漁船が並んでいた。" * 30} for name in "北南東西上下内外"))
    settings = {
        "content": {"page_characters": 100},
        "splits": {"train": 1, "validation": 0, "test": 1},
        "split": "test",
    }
    with open_corpus([long_texts], in_split=make_recipe(**settings).is_in_split) as corpus:
        ids = [record.id for record in corpus]
    recipe, _ = prepare_recipe(
        make_recipe(inputs=long_texts, pages=len(ids), image_model=server.url, models=FAST_OPTIONS, **settings)
    )
    with open_corpus(recipe.inputs, in_split=recipe.is_in_split) as corpus:
        assert [record.id for record in corpus] == ids and corpus.length(0) <= 100


def test_an_interrupted_run_resumes_from_the_cache(server, prepare, topics, tmp_path):
    server.answers["title"] = lambda body: Failure(503) if "塩" in get_prompt(body) else make_valid_response(body)
    with pytest.raises(KumihanError, match="HTTP 503"):
        prepare(topics=topics(*WORDS), text_model=server.url)
    assert not [*tmp_path.glob("*prepared*")]
    server.answers = {}
    assert len(prepare(topics=topics(*WORDS), text_model=server.url)[1]) == len(server.get_requests("article")) == 6


def test_the_cache_key_depends_on_model_prompt_and_seed_but_not_row_index(server, prepare, jsonl):
    def count_calls(*texts, model="a", **fields):
        return prepare(jsonl(*({"text": text} for text in texts)), text_model=f"{server.url}#{model}", **fields)[
            0
        ].tally.calls

    assert count_calls("猫の話。", "犬の話。") == 2
    assert count_calls("鳥の話。", "犬の話。", "猫の話。", layout="book", models={"timeout": 9}) == 1
    changes = [
        {"model": "b"},
        {"seed": 1},
        {"models": {"prompts": {"title": "題：{text}"}}},
        {"models": {"temperature": 1}},
    ]
    assert [count_calls("猫の話。", **change) for change in changes] == [1] * 4
    assert get_prompt(server.requests[-2]) == "題：猫の話。"


def test_output_is_independent_of_concurrency(server, prepare, topics, monkeypatch, tmp_path):
    outputs = []
    for threads in (1, 8):
        monkeypatch.setenv("KUMIHAN_CACHE", str(tmp_path / f"cache-{threads}"))
        result, _ = prepare(topics=topics(*WORDS[:3]), **make_model_fields(server), models={"concurrency": threads})
        outputs.append(result.path.read_text("utf-8").replace(result.path.stem, ""))
    assert outputs[0] == outputs[1]


def test_figure_counts_and_aspects_match_synth_jdoc(prepare, jsonl):
    class CustomModel:
        name = "custom"

        def draw(self, prompt, aspect, seed):
            return Image.new("RGB", (round(21 * aspect), 21), seed)

        def describe(self, picture, question):
            return Reply("港の朝である。船が並んでいる。" if "2文" in question.prompt else "港の朝")

    result, rows = prepare(
        jsonl(*({"text": f"{TEXT}{n}"} for n in range(100))), image_model=CustomModel(), caption_model=CustomModel()
    )
    figures = collect_figures(rows)
    assert {len(row["figures"]) for row in rows} == {0, 1, 2, 3, 4}
    assert all(len({figure["paragraph"] for figure in row["figures"]}) == len(row["figures"]) for row in rows)
    widths = {Image.open(result.path.parent / figure["path"]).width for figure in figures}
    assert (min(widths), max(widths)) == (9, 49)
    assert 0.05 < sum("。" in figure["caption"] for figure in figures) / len(figures) < 0.16


def test_each_image_of_a_directory_is_captioned_once(server, prepare, jsonl, tmp_path):
    (tmp_path / "photos" / "sea").mkdir(parents=True)
    Image.new("RGBA", (60, 40), "blue").save(tmp_path / "photos" / "sea" / "wave.png")
    rows = jsonl(*({"text": TEXT + word} for word in WORDS))
    result, rows = prepare(
        rows, **make_model_fields(server), figures=tmp_path / "photos", content={"long_caption_odds": 0}
    )
    assert {(figure["source"], figure["caption_source"]) for figure in collect_figures(rows)} == {
        ("sea/wave.png", "caption-model")
    }
    assert (len(server.get_requests("caption")), server.get_requests("drawing")) == (1, [])
    assert "The image model was not used, because of --figures" in result.notes


def test_row_fields_are_preserved_and_the_output_is_relocatable(server, prepare, jsonl, tmp_path):
    Image.new("RGB", (60, 40), "blue").save(tmp_path / "supplied.png")
    figures = [
        {"path": "supplied.png", "caption": "青い海", "source": "not ours"},
        {"path": "supplied.png", "after_paragraph": 5},
    ]
    row = {"id": "a", "title": "港", "passage": TEXT, "is_vertical": True, "num_columns": 2, "figures": figures}
    result, _ = prepare(jsonl(row), **make_model_fields(server), text_column="passage")
    (tmp_path / "supplied.png").unlink()
    (moved := tmp_path / "moved").mkdir()
    for path in (result.path, result.path.with_suffix(".figures")):
        shutil.move(path, moved)
    meta = kumihan.Pages(moved / result.path.name, noise="none", text_column="passage", article={"title_odds": 1})[
        0
    ].meta
    assert meta["figures"] == [
        {"source": "supplied.png", "caption_source": name} for name in ("input", "caption-model")
    ]
    assert (meta["title_source"], meta["source_ids"], "text_sources" in meta) == ("input", ["a"], False)
    assert (meta["style"]["direction"], meta["style"]["columns"], len(server.requests)) == ("vertical", 2, 1)


def test_markup_is_parsed_once_and_preserved(server, prepare, tmp_path, jsonl):
    (tmp_path / "a.md").write_text(
        "前書き。\n\n## 章\n\n<ruby>港<rt>みなと</rt></ruby>は**広い**。\n\n|甲|乙|\n|-|-|\n|1|2|", "utf-8"
    )
    inputs = [tmp_path / "a.md"]
    with open_corpus(inputs) as before, open_corpus([prepare(inputs, text_model=server.url)[0].path]) as after:
        assert after[0].passages == before[0].passages

    text = "猫《ねこ》［＃「猫」に傍点］は**鳴く**。"
    result, [row] = prepare(jsonl({"text": text}), text_model=server.url, markup="plain")
    with open_corpus([result.path]) as auto, open_corpus([result.path], markup="markdown") as markdown:
        assert auto[0].paragraphs == markdown[0].paragraphs == (text,)

    with pytest.raises(KumihanError, match="line 1: prepared in format 2, by a later Kumihan"):
        open_corpus([jsonl(row | {"kumihan": {"format": 2}})])


def test_an_edited_text_overrides_its_stored_markup(server, prepare, jsonl):
    _, [row] = prepare(jsonl({"text": "港は**広い**。"}), text_model=server.url, markup="markdown")
    with open_corpus([jsonl(row | {"text": "港は狭い。"})]) as corpus:
        assert corpus[0].paragraphs == ("港は狭い。",)


def test_a_title_is_in_its_documents_language(server, prepare, jsonl):
    server.answers["title"] = lambda body: "Tea and Its Long History" if "in English" in get_prompt(body) else "茶の話"
    _, rows = prepare(
        jsonl({"text": "Tea has been drunk for thousands of years."}, {"text": TEXT}), text_model=server.url
    )
    assert [row["title"] for row in rows] == ["Tea and Its Long History", "茶の話"]


def test_splits_share_no_article(server, prepare, topics):
    settings = {"topics": topics(*WORDS), "text_model": server.url, "splits": {"train": 1, "validation": 0, "test": 1}}
    train, test = ([row["id"] for row in prepare(split=split, **settings)[1]] for split in ("train", "test"))
    assert sorted(train + test) == sorted(WORDS)


def test_a_recipe_without_models_is_unchanged(cache_directory):
    recipe = make_recipe(pages=3)
    assert prepare_recipe(recipe) == (recipe, None) and not cache_directory.exists()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({}, "nothing to prepare"),
        ({"topics": "topics.txt"}, "--topics needs a --text-model"),
        ({"text_model": "./nowhere"}, "no such directory"),
        ({"text_model": "~no-such-user"}, "no such directory"),
        ({"text_model": "directory/typo"}, "no such directory"),
        ({"text_model": "directory"}, "not a model directory"),
        ({"caption_model": "language"}, "this is a text model, not a caption model"),
        ({"text_model": "language", "topics": "empty.txt"}, "there are no topics"),
        ({"text_model": "language", "language": "xx"}, "'xx' is not one of"),
        ({"text_model": "language", "models": {"prompts": {"title": "題名を。"}}}, "the title prompt needs {text}"),
    ],
)
def test_invalid_settings_raise_a_one_line_error(prepare, tmp_path, monkeypatch, fields, message):
    monkeypatch.chdir(tmp_path)
    for name in ("directory", "language"):
        Path(name).mkdir()
    Path("language/config.json").write_text("{}")
    Path("empty.txt").write_text("\n# none\n")
    with pytest.raises(KumihanError) as error:
        prepare(**fields)
    assert message in str(error.value) and "\n" not in str(error.value)


def test_no_file_is_overwritten(server, jsonl):
    path = jsonl({"text": TEXT})
    with pytest.raises(KumihanError, match="exists already"):
        kumihan.prepare(path, path, text_model=server.url)
    assert json.loads(path.read_bytes()) == {"text": TEXT}
