from functools import cache
from itertools import count

import pytest
from stored_datasets import DOCUMENTS, INVOICES, write_pages

import kumihan

SPECIAL_TEXT = "a<b>c&amp; \"x\"  ]]>\t'y'　葛\U000e0100城 か\u3099𠮷 \\n"


@pytest.fixture(scope="session")
def sources(tmp_path_factory):
    pages = {"a.b/../c": kumihan.render(SPECIAL_TEXT), '日本 "語"': kumihan.render(SPECIAL_TEXT, direction="vertical")}
    return {
        "documents": DOCUMENTS,
        "invoices": INVOICES,
        "special_characters": write_pages(tmp_path_factory.mktemp("special_characters"), pages),
    }


@pytest.fixture(params=["documents", "invoices", "special_characters"])
def source(request, sources):
    return sources[request.param]


@pytest.fixture(scope="session")
def export_cached(tmp_path_factory):
    """`export_cached(source, format)` returns the directory of an export, which runs only once."""
    root, indices = tmp_path_factory.mktemp("exports"), count()

    @cache
    def export_once(source, format, **options):
        directory = root / str(next(indices))
        kumihan.export(source, directory, format, workers=1, **options)
        return directory

    return export_once
