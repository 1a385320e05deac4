import io
import json
import tarfile
import tracemalloc

import msgspec
import pytest
from PIL import Image
from stored_datasets import DOCUMENTS, FORMAT_1, INVOICES, read_labels, read_rows

import kumihan
from kumihan.generators.datasets.archives.registry import ARCHIVES, get_image_suffix
from kumihan.generators.datasets.card import format_dataset_card
from kumihan.generators.datasets.manifest import Digest, FontDigest, Manifest
from kumihan.generators.datasets.reading import open_dataset
from kumihan.generators.datasets.sample import Sample


def read_samples(directory):
    reader = open_dataset(directory)
    return [sample for span in reader.iter_spans() for sample in reader.read_samples(span)]


class Pipe(io.RawIOBase):
    """A stream without `seek` or `tell`."""

    def __init__(self, sink):
        self.write = sink

    def writable(self):
        return True


@pytest.mark.parametrize("format", ARCHIVES)
def test_archives_stream_the_same_bytes_and_round_trip_every_page(format):
    archive, pages = ARCHIVES[format], read_samples(DOCUMENTS)[:3]
    pages = [
        item._replace(row=msgspec.structs.replace(item.row, id=str(index))) for index, item in enumerate(pages * 40)
    ]
    file, piped = io.BytesIO(), io.BytesIO()
    archive.write_samples(pages, file)
    archive.write_samples(iter(pages), Pipe(piped.write))
    assert piped.getvalue() == file.getvalue()
    spans = list(archive.iter_spans(io.BytesIO(file.getvalue())))
    assert len(spans) > 1
    assert [item[1:] for span in spans for item in archive.read_samples(file, span)] == [item[1:] for item in pages]


@pytest.mark.parametrize("format", ARCHIVES)
def test_writing_holds_few_pages_at_a_time(format):
    page = read_samples(DOCUMENTS)[0]
    tracemalloc.start()
    ARCHIVES[format].write_samples((page._replace(image=bytes(1 << 20)) for _ in range(120)), Pipe(len))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60 << 20


@pytest.mark.parametrize("format", ARCHIVES)
def test_packing_and_unpacking_loses_nothing(format, export_cached, contents):
    packed = export_cached(DOCUMENTS, format, pages_per_file=3)
    suffix = ARCHIVES[format].suffix
    assert sorted(contents(packed)) == ["README.md", f"train-000000{suffix}", f"train-000001{suffix}"]
    unpacked, original = contents(export_cached(packed, "imagefolder")), contents(DOCUMENTS)
    del unpacked["README.md"], original["README.md"], original["manifest.json"]
    assert unpacked == original


def test_datasets_opens_what_generate_writes(load_dataset, tmp_path):
    kumihan.generate(output=tmp_path, pages=2, noise="none", figures="none", workers=1)
    for loaded in load_dataset("imagefolder", data_dir=str(tmp_path)), load_dataset(tmp_path):
        assert [(page["text"], page["image"].width) for page in loaded["train"]] == [
            (label["text"], label["width"]) for label in read_labels(tmp_path)
        ]


def test_datasets_opens_parquet_with_or_without_its_card(load_dataset, export_cached, source):
    directory = export_cached(source, "parquet")
    for loaded in load_dataset(directory), load_dataset("parquet", data_files=str(directory / "*.parquet")):
        for page, row, label in zip(loaded["train"], read_rows(source), read_labels(source), strict=True):
            assert page.pop("image").size == (label["width"], label["height"])
            assert json.loads(page.pop("label")) == label
            assert page == {name: value for name, value in row.items() if name not in ("file_name", "labels")}


@pytest.mark.parametrize("format", ["imagefolder", "parquet", "webdataset", "donut"])
def test_datasets_finds_the_splits(load_dataset, export_cached, format):
    loaded = load_dataset(export_cached(DOCUMENTS, format, split="2,1,1"))
    assert loaded.num_rows == {"train": 2, "validation": 1, "test": 1}


def test_datasets_parses_the_labels_of_a_webdataset_given_its_card(load_dataset, export_cached):
    for page, label in zip(
        load_dataset(export_cached(DOCUMENTS, "webdataset"))["train"], read_labels(DOCUMENTS), strict=True
    ):
        assert ((page["png"] or page["jpg"]).width, page["txt"]) == (label["width"], label["text"])
        assert page["json"]["blocks"] == label["blocks"]


@pytest.fixture(scope="module")
def mixed_shards(tmp_path_factory):
    """Documents and invoices, whose labels differ in keys and types. `datasets` infers its schema from five PNGs."""
    originals = read_samples(DOCUMENTS) + read_samples(INVOICES)
    assert {item.row.file_name[-3:] for item in originals} == {"png", "jpg"}
    first = next(item for item in originals if item.row.file_name.endswith("png"))
    directory, shards = tmp_path_factory.mktemp("shards"), [[first] * 5 + originals, originals]
    for archive in ARCHIVES.values():
        for shard_index, shard in enumerate(shards):
            renamed = (
                item._replace(row=msgspec.structs.replace(item.row, id=f"{shard_index}-{index}"))
                for index, item in enumerate(shard)
            )
            with (directory / f"{shard_index}{archive.suffix}").open("wb") as file:
                archive.write_samples(renamed, file)
    return directory, shards[0] + shards[1]


@pytest.mark.parametrize("streaming", [False, True])
@pytest.mark.parametrize(
    ("format", "columns"), [("webdataset", ("jpg", "txt", "json")), ("parquet", ("image", "text", "label"))]
)
def test_datasets_loads_mixed_pages_from_the_files_alone(load_dataset, mixed_shards, format, columns, streaming):
    directory, expected = mixed_shards
    pages = load_dataset(format, data_files=str(directory / f"*{ARCHIVES[format].suffix}"), streaming=streaming)
    for page, sample in zip(pages["train"], expected, strict=True):
        image, text, label = (page[column] for column in columns)
        assert image.tobytes() == Image.open(io.BytesIO(sample.image)).tobytes()
        assert (text, label.encode()) == (sample.row.text, sample.label)


def test_datasets_loads_the_shards_of_a_run_of_mixed_layouts(load_dataset, tmp_path):
    kumihan.generate(output=tmp_path, pages=7, layout="mix", format="webdataset", dpi=100, figures="none", workers=1)
    expected = read_samples(tmp_path)
    assert {item.row.file_name[-3:] for item in expected} == {"png", "jpg"}
    pages = load_dataset("webdataset", data_files=str(tmp_path / "*.tar"))["train"]
    assert [(page["jpg"].width, page["json"].encode()) for page in pages] == [
        (json.loads(item.label)["width"], item.label) for item in expected
    ]


def test_webdataset_opens_it(export_cached, source):
    webdataset = pytest.importorskip("webdataset")
    shard = str(export_cached(source, "webdataset") / "train-000000.tar")
    pages = webdataset.WebDataset([shard], shardshuffle=False).decode("pil").to_tuple("png;jpg", "txt", "json")
    assert [(image.width, text, json.loads(label)) for image, text, label in pages] == [
        (label["width"], label["text"], label) for label in read_labels(source)
    ]


@pytest.mark.parametrize("has_manifest", [True, False])
@pytest.mark.parametrize(("name", "expected"), [("documents", "jpg"), ("parquet", "png"), ("webdataset", "png")])
def test_an_export_gives_all_images_one_suffix_and_keeps_their_bytes(export_cached, name, expected, has_manifest):
    source = FORMAT_1 / name if has_manifest else export_cached(FORMAT_1 / name, "parquet")
    with tarfile.open(export_cached(source, "webdataset") / "train-000000.tar") as tar:
        images = [tar.extractfile(member).read() for member in tar if member.name.endswith(expected)]
    assert images == [item.image for item in read_samples(FORMAT_1 / name)]


@pytest.mark.parametrize(
    ("image_format", "noise", "expected"),
    [(None, "mix", ".jpg"), (None, "none", ".png"), ("png", "mix", ".png"), ("webp", "none", ".webp")],
)
def test_a_run_of_one_image_format_has_that_suffix(image_format, noise, expected):
    assert get_image_suffix(image_format, noise) == expected


@pytest.mark.parametrize("format", ARCHIVES)
def test_released_archives_are_scored(format):
    predictions = {item.row.id: item.row.text for item in read_samples(FORMAT_1 / format)}
    assert len(predictions) == 2
    assert kumihan.score(FORMAT_1 / format, predictions) == kumihan.score(FORMAT_1 / "parquet", predictions)


def test_a_card_lists_recipe_and_licences_as_text_and_names_no_input():
    fonts = [FontDigest("a.ttf", "0", "Odd|<img src=x>", "free\n[here](x)")]
    manifest = Manifest(
        {"layout": "```\n# x"}, [Digest("acme-2024.pdf", "5ec2e7")], fonts, format=1, version="1", seed=7, units=1
    )
    card = format_dataset_card(manifest, "parquet", ["train"])
    assert r"| Odd\|\<img src=x\> | free \[here\](x) | a.ttf |" in card
    assert json.loads(card.split("\n```json\n")[1].split("\n```\n")[0]) == manifest.recipe
    assert "seed was 7" in card
    assert "acme" not in card
    assert "5ec2e7" not in card


@pytest.mark.parametrize("format", ARCHIVES)
@pytest.mark.parametrize("count", [1, 5, 48, 200, 500])
def test_a_sample_has_the_requested_size_and_spans_the_dataset(tmp_path, format, count):
    page, archive = read_samples(DOCUMENTS)[0], ARCHIVES[format]
    label = b'{"id": "%d", "meta": {}}'
    with (tmp_path / archive.get_file_name("train", 0)).open("wb") as file:
        archive.write_samples(
            (Sample(msgspec.structs.replace(page.row, id=str(index)), b"", label % index) for index in range(400)), file
        )
    indices = [int(sample.row.id) for sample in open_dataset(tmp_path).sample_pages(count)]
    assert indices == sorted(set(indices)) and len(indices) == min(count, 400)
    assert count < 48 or indices[-1] >= 300
