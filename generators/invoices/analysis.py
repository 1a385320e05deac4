"""The expensive analysis of a source, which runs once and is shared by all its variants."""

import os
import pickle
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from isal import isal_zlib

from ...errors import KumihanError
from ...file_io import hash_file
from ...fonts.font import Font
from . import template
from .contents import Contents
from .extraction.pipeline import extract_fields
from .files import open_pages
from .json_text import read_json
from .page_reader import read_pages
from .pixels.erased_page import ErasedPage, erase_page
from .pixels.mark_detection import find_marks
from .source_page import SourcePage


class Source(NamedTuple):
    number: int  # 1-based, in input order
    path: Path  # an invoice, or a template
    record_path: Path | None = None
    template_path: Path | None = None  # where to save its template


class Analysis(NamedTuple):
    number: int
    digest: bytes  # of the invoice file; it seeds the variants, so it is never exposed unsalted
    inputs_digest: bytes  # of the template and the user record
    contents: Contents
    compressed_pages: bytes  # erased pages, deflated so that a large batch fits in memory
    residue: tuple[str, ...]

    def load_pages(self) -> list[ErasedPage]:
        return pickle.loads(isal_zlib.decompress(self.compressed_pages))


class Failure(NamedTuple):
    number: int
    cause: str


def analyse_source(fonts: Sequence[Font] | None, source: Source) -> Analysis | Failure | None:
    """Analyse `source`. If `fonts` is None, only save its template and return None."""
    try:
        record = read_json(source.record_path, "record") if source.record_path else None
        pages, digest = extract_pages(source)
        if fonts is None:
            return None
        contents, erased_pages = Contents(pages, record), [erase_page(page, fonts) for page in pages]
    except KumihanError as error:
        return Failure(source.number, str(error))
    except Exception as error:  # one source must not stop the batch; the message is omitted as it may quote the source
        frame = traceback.extract_tb(error.__traceback__)[-1]
        location = f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
        return Failure(source.number, f"Kumihan failed to analyse it ({location})")
    inputs_digest = b"".join(_hash_source(path) for path in (source.path, source.record_path) if path)
    residue = tuple(f"page {number}, {name}" for number, page in enumerate(erased_pages, 1) for name in page.residue)
    compressed = isal_zlib.compress(pickle.dumps(erased_pages), 1)
    return Analysis(source.number, digest, inputs_digest, contents, compressed, residue)


def extract_pages(source: Source) -> tuple[list[SourcePage], bytes]:
    """Return the pages of `source` with their fields assigned, and the digest of its invoice file."""
    invoice, saved = source.path, None
    if invoice.suffix.lower() == template.SUFFIX:
        saved = template.read_template(invoice)
        if not os.path.isfile(invoice := invoice.parent / saved.source):  # noqa: PTH113 (a Path raises on a long name)
            raise KumihanError("the template's `source` names no file")
    digest = _hash_source(invoice)
    if saved:
        if saved.sha256 != digest.hex():
            raise KumihanError("the invoice has changed since its template was saved")
        pages = template.load_pages(saved, open_pages(invoice))
    else:
        pages = extract_fields([find_marks(page) for page in read_pages(open_pages(invoice))])
    if source.template_path:
        template.save_template(source.template_path, invoice, digest.hex(), pages)
    return pages, digest


def _hash_source(path: Path) -> bytes:
    try:
        return bytes.fromhex(hash_file(path))
    except OSError as error:
        raise KumihanError(f"cannot be read ({error.strerror})") from None
