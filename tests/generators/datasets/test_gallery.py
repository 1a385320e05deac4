import io
import shutil

import numpy as np
import pytest
from PIL import Image
from stored_datasets import DOCUMENTS, copy_dataset, edit_rows
from toy_dataset import HEIGHT, WIDTH, make_row, write_dataset, write_rows

import kumihan
from kumihan.errors import KumihanError
from kumihan.generators.datasets.gallery import preview

MARKUP = ["a<b>c&amp;$title", "</script><h4>x</h4>", "<!--<script>", '"><img src=x>']
CHECKBOXES = {"Characters": "chars", "Lines": "lines", "Blocks": "blocks", "Reading order": "order"}


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    executable = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if executable is None:
        pytest.skip("no Chromium on PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture(scope="module")
def gallery(tmp_path_factory):
    """A gallery whose dataset is gone: it must stand alone."""
    directory = tmp_path_factory.mktemp("gallery")
    rows = [make_row(0, text="本文𠮷"), make_row(1, suffix="jpg"), make_row(2, suffix="webp")]
    rows += [make_row(index, id=text, text=text) for index, text in enumerate(MARKUP, len(rows))]
    dataset = write_dataset(directory / "R&amp;D $style", rows)
    path = preview(dataset, directory / "new" / "gallery.html")
    shutil.rmtree(dataset)
    return path


@pytest.fixture
def page(browser, gallery):
    """The open gallery. A script error or a request for anything else fails the test."""
    page = browser.new_page(offline=True)
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    page.on("request", lambda request: request.url.startswith(gallery.as_uri()) or errors.append(request.url))
    page.goto(gallery.as_uri())
    yield page
    page.close()
    assert errors == []


def open_page(page, index):
    page.locator("#grid a").nth(index).click()
    page.locator("#viewer").wait_for()
    return page.locator("#stage .sheet")


def wait_for_id(page, id):
    page.locator("#page-id").get_by_text(id, exact=True).wait_for()


@pytest.mark.parametrize("index", [0, 1, 2], ids=["png", "jpeg", "webp"])
def test_a_thumbnail_opens_at_full_size(page, index):
    sheet = open_page(page, index)
    pixels = np.asarray(Image.open(io.BytesIO(sheet.screenshot())).convert("L"))
    assert pixels.shape == pytest.approx((HEIGHT, WIDTH), abs=1)
    assert pixels[42:52, 42:52].max() < 40  # the first character
    assert pixels[10:30, 10:-10].min() > 215


def test_each_checkbox_shows_its_own_layer(page):
    sheet = open_page(page, 0)

    def list_visible_layers():
        return [layer for layer in CHECKBOXES.values() if sheet.locator(f".{layer}").is_visible()]

    assert list_visible_layers() == []
    for checkbox, layer in CHECKBOXES.items():
        page.get_by_label(checkbox).check()
        assert list_visible_layers() == [layer]
        page.get_by_label(checkbox).uncheck()


def test_quads_lie_on_the_ink_in_their_kinds_colour(page):
    sheet = open_page(page, 0)
    page.get_by_label("Characters").check()
    paths = sheet.locator(".chars path")
    bounds = "path => ['x', 'y', 'width', 'height'].map(side => path.getBBox()[side])"
    assert paths.nth(2).evaluate(bounds) == [40, 160, 54, 14]
    assert len(set(paths.evaluate_all("paths => paths.map(path => getComputedStyle(path).stroke)"))) == 3
    assert page.locator("#legend li").all_inner_texts() == ["title", "ruby", "paragraph"]


def test_reading_order_skips_ruby(page):
    sheet = open_page(page, 0)
    assert sheet.locator(".order text").all_text_contents() == ["1", "2"]
    arrow = sheet.locator(".order line")
    assert [float(arrow.get_attribute(end)) for end in ("y1", "y2")] == pytest.approx([40, 160], abs=20)


def test_hovering_shows_a_characters_label(page):
    sheet = open_page(page, 0)
    sheet.hover(position={"x": 87, "y": 167})
    assert page.locator("#tooltip b").inner_text() == "𠮷"
    assert page.locator("#tooltip span").inner_text().startswith("U+20BB7\nparagraph")
    sheet.hover(position={"x": 300, "y": 280})
    assert page.locator("#tooltip").is_hidden()


def test_keys_turn_pages_and_close(page):
    open_page(page, 0)
    for key, id in ("ArrowLeft", MARKUP[-1]), ("ArrowRight", "00000000-000"), ("ArrowRight", "00000001-000"):
        page.keyboard.press(key)
        wait_for_id(page, id)
    page.keyboard.press("Escape")
    page.locator("#grid").wait_for()
    assert page.locator("#viewer").is_hidden()


def test_users_text_stays_text(page):
    assert page.locator("h1").inner_text() == "R&amp;D $style"
    open_page(page, 2)
    for text in MARKUP:
        page.get_by_text("Next").click()
        wait_for_id(page, text)
        assert page.locator("#text").text_content() == f"題名\n\n{text}"
        assert page.locator("#meta > *").all_text_contents() == ["style.font", text]
        assert page.locator("h4, img, main b").count() == 0


def test_plots_show_the_statistics_as_text(page):
    def get_plot_rows(title):
        return page.locator("figure", has=page.get_by_text(title, exact=True)).locator(".name").all_text_contents()

    assert page.locator("#statistics summary").inner_text().startswith("Statistics of 7 pages, with ")
    page.locator("#statistics summary").click()
    assert set(MARKUP) < set(get_plot_rows("Fonts"))
    assert get_plot_rows("Blocks") == ["title", "ruby", "paragraph"]
    track, bar = (page.locator("figure", has_text="Blocks").locator(name).first for name in (".track", ".bar"))
    assert bar.bounding_box()["width"] == pytest.approx(track.bounding_box()["width"] / 3, abs=1)
    assert "𠮷1" in page.locator("#rarest > span").all_text_contents()
    assert page.locator("#issues").is_hidden()


def test_verify_shows_the_invalid_pages_with_their_issues(page, tmp_path):
    with edit_rows(dataset := copy_dataset(DOCUMENTS, tmp_path)) as rows:
        rows[2]["noise_type"] = "<h4>"
        rows[3]["file_name"] = "images/gone.png"
    kumihan.verify(dataset, gallery=tmp_path / "checked.html", workers=1)
    page.set_content((tmp_path / "checked.html").read_text("utf-8"))
    assert page.locator("#issues summary").inner_text() == "3 faults"
    assert page.locator("#plots").is_visible()
    assert page.locator("#grid a").count() == 1
    open_page(page, 0)
    assert page.locator("#page-issues").inner_text().endswith("noise_type '<h4>', and its meta says 'scan'")


def test_the_gallery_goes_beside_the_pages_and_spreads_over_them(tmp_path):
    path = preview(write_dataset(tmp_path, [make_row(index) for index in range(9)]), limit=3)
    assert path == tmp_path / "preview.html"
    document = path.read_text(encoding="utf-8")
    assert [index for index in range(9) if make_row(index).id in document] == [0, 3, 6]


def test_errors_are_one_clear_line(tmp_path):
    with pytest.raises(KumihanError, match="has no pages"):
        preview(write_rows(tmp_path / "empty", []))
    with pytest.raises(KumihanError, match=r"000\.tiff: a page must be PNG, JPEG or WebP"):
        preview(write_dataset(tmp_path / "tiff", [make_row(0, suffix="tiff")]))
    dataset = write_dataset(tmp_path / "set", [make_row(0)])
    with pytest.raises(KumihanError, match="at least 1"):
        preview(dataset, limit=0)
    with pytest.raises(KumihanError, match="images: cannot write the gallery"):
        preview(dataset, dataset / "images")
    assert not list(tmp_path.rglob("*.html"))
