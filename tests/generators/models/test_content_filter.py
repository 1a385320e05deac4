import pytest
from model_server import get_prompt
from PIL import Image

import kumihan
from kumihan.generators.figures.procedural import ProceduralPicture
from kumihan.generators.model_options import ModelOptions
from kumihan.generators.models.content_filter import Blocklist, ContentFilter

TEXT = "港には漁船が並んでいる。\n市場の朝は早い。"


@pytest.fixture(scope="module")
def pictures():
    """An image without text, and a copy with text pasted in."""
    plain = Image.fromarray(ProceduralPicture("farmland", 1.5, "colour", 3).draw(192, 128))
    signed = plain.copy()
    signed.paste(Image.fromarray(kumihan.render("営業中", font_size=24, margin=6).image), (40, 30))
    return plain, signed


@pytest.mark.parametrize(
    ("text", "blocked"),
    [("a CAT!", True), ("cats", True), ("黒いｃａｔだ", True), ("c\u200bat", True), ("ﾈｺ舌", True), ("big  dog", True),
     ("category", False), ("scat", False), ("a.c", False), ("", False)],
)  # fmt: skip
def test_blocklist_matching_is_normalised(text, blocked):
    assert Blocklist(["Cat", "ネコ", "big dog", "a+c"]).is_blocked(text) == blocked


def test_the_built_in_blocklist_does_not_match_inside_other_words():
    blocklist = ContentFilter(ModelOptions()).blocklist
    assert blocklist.is_blocked("a nude figure")
    assert not ContentFilter(ModelOptions(built_in_words=False)).blocklist.is_blocked("a nude figure")
    assert not blocklist.is_blocked("denuded hills near Scunthorpe、エセックスのヌードル、ピエロの絵")


def test_blocked_words_reach_no_page_and_no_image_model(server, prepare, jsonl, topics, tmp_path):
    (words := tmp_path / "words.txt").write_text("賭博\nboats\n", "cp932")
    server.answers["title"] = lambda _: "賭博の町"
    inputs = jsonl({"text": "賭博の話。"}, *({"text": f"ポルノ規制の議論{n}。\nポルノ規制の歴史。"} for n in range(4)))
    models = {
        "text_model": server.url,
        "image_model": server.url,
        "models": {"blocked_words": str(words), "attempts": 1},
    }
    result, rows = prepare(inputs, topics=topics("賭博"), **models)
    assert [row["id"] for row in rows] == ["1", "2", "3", "4"]  # the built-in words do not apply to input documents
    assert (
        not any("title" in row for row in rows)
        and server.get_requests("article") == server.get_requests("drawing") == []
    )
    assert result.tally.faults.keys() == {
        ("document", "with a blocked word"), ("title", "with a blocked word"), ("picture", "with a blocked word"),
        ("article", "topic with a blocked word"), ("drawing", "prompt with a blocked word"),
    }  # fmt: skip
    assert not any("賭博" in get_prompt(body) for body in server.requests)


def test_a_generated_image_with_text_is_regenerated(server, jsonl, tmp_path, pictures):
    plain, signed = pictures
    server.answers["drawing"] = lambda body: signed if len(server.requests) == 1 else plain
    inputs = jsonl(*({"text": f"{TEXT}{n}"} for n in range(4)))
    result = kumihan.prepare(inputs, tmp_path / "out.jsonl", image_model=server.url, models={"concurrency": 1})
    assert result.tally.faults == {("drawing", "with lettering"): 1} and not result.tally.replaced
    [saved_path] = tmp_path.glob("out.figures/*/*")
    assert Image.open(saved_path).getpixel((42, 32)) == pytest.approx(plain.getpixel((42, 32)), abs=20)


def test_supplied_pictures_are_rejected_only_on_request(server, prepare, jsonl, tmp_path, pictures):
    (directory := tmp_path / "photos").mkdir()
    for name, picture in zip(("plain.png", "signed.png"), pictures, strict=True):
        picture.save(directory / name)
    inputs = jsonl(*({"text": f"{TEXT}{n}"} for n in range(16)))
    _, rows = prepare(inputs, figures=directory, caption_model=server.url)
    assert {figure["source"] for row in rows for figure in row["figures"]} == {"plain.png", "signed.png"}
    pages = kumihan.Pages(
        inputs, figures=directory, noise="none", models={"reject_supplied_lettering": True}
    )  # no model
    assert {figure["source"] for page in pages for figure in page.meta["figures"]} == {"plain.png"}
