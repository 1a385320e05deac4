from itertools import islice

import pytest
from toy_dataset import HEIGHT, WIDTH, make_row, write_dataset, write_rows

from kumihan.errors import KumihanError
from kumihan.generators.datasets.reading import Dataset


def get_units(rows):
    return [int(item.id[:8]) for item in rows]


def test_rows_lead_to_their_labels_and_images(tmp_path):
    rows = [make_row(0), make_row(1, text="行\u2028区切り\n", suffix="jpg")]
    dataset = Dataset(write_dataset(tmp_path, rows))
    assert list(dataset) == rows
    assert dataset.read_label(rows[1]).blocks[2].text == "行\u2028区切り\n"
    assert dataset.image(rows[1]).size == (WIDTH, HEIGHT)


def test_a_directory_that_is_no_dataset_is_named(tmp_path):
    with pytest.raises(KumihanError, match="absent: no such directory"):
        Dataset(tmp_path / "absent")
    with pytest.raises(KumihanError, match=r"has no metadata\.jsonl"):
        Dataset(tmp_path)


@pytest.mark.parametrize("broken", [b'{"file_name": "a', b'{"file_name": "a"}', b"[]", b'{"file_name": "\xff"}'])
def test_a_broken_row_is_reported_by_line_and_only_when_reached(tmp_path, broken):
    dataset = Dataset(write_rows(tmp_path, [make_row(0), make_row(1)]))
    dataset.metadata.write_bytes(dataset.metadata.read_bytes() + b"\r\n" + broken)
    assert get_units(islice(dataset, 2)) == [0, 1]
    with pytest.raises(KumihanError, match=r"metadata\.jsonl, line 4: not a valid row"):
        list(dataset)


def test_missing_and_corrupt_files_are_named(tmp_path):
    page = make_row(0)
    dataset = Dataset(write_dataset(tmp_path, [page]))
    for name, read, cause in (
        (page.labels, dataset.read_label, "valid label"),
        (page.file_name, dataset.image, "image"),
    ):
        path = tmp_path / name
        path.write_bytes(path.read_bytes()[:100])
        with pytest.raises(KumihanError, match=f"{path.name}: not a .*{cause}"):
            read(page)
        path.unlink()
        with pytest.raises(KumihanError, match=f"{path.name}: No such file"):
            read(page)


def test_paths_cannot_leave_the_directory(tmp_path):
    outside = tmp_path / "outside.json"
    outside.touch()
    dataset = Dataset(write_rows(tmp_path / "set", []))
    (dataset.directory / "link.json").symlink_to(outside)
    for name in "../outside.json", "labels/../../outside.json", str(outside), "link.json", "a\0b":
        with pytest.raises(KumihanError, match="not a path inside the dataset directory"):
            dataset.resolve_path(name)


def test_a_link_to_the_whole_directory_is_fine(tmp_path):
    (tmp_path / "link").symlink_to(write_dataset(tmp_path / "set", [make_row(0)]))
    assert Dataset(tmp_path / "link").read_label(make_row(0)).width == WIDTH


@pytest.mark.parametrize(
    ("total", "expected"), [(0, []), (3, [0, 1, 2]), (4, [0, 1, 2, 3]), (10, [0, 2, 5, 7]), (1000, [0, 250, 500, 750])]
)
def test_sampling_is_even(tmp_path, total, expected):
    assert get_units(Dataset(write_rows(tmp_path, map(make_row, range(total)))).sample_rows(4)) == expected


def test_sampling_skips_what_lies_between_its_rows(tmp_path):
    dataset = Dataset(write_rows(tmp_path, map(make_row, range(1000))))
    dataset.metadata.write_bytes(dataset.metadata.read_bytes().replace(b'"id":"000006', b"BROKEN BYTES"))
    assert get_units(dataset.sample_rows(4)) == [0, 250, 500, 750]


def test_sampling_repeats_no_row_when_one_is_very_long(tmp_path):
    rows = [make_row(index, text="長" * (100_000 if index == 100 else 1)) for index in range(200)]
    assert get_units(Dataset(write_rows(tmp_path, rows)).sample_rows(4)) == [0, 101, 102, 103]
