"""A reader for each file format. Each yields raw rows, or a `RowError` in place of a bad one."""

import codecs
import re
from collections.abc import Callable, Iterator
from typing import Any

from ...text_files import MAX_LINE, UNDECODABLE, RowError, check_not_binary, read_lines
from .cells import check_encodable, parse_json
from .delimited import is_header, read_delimited
from .rows import find_columns
from .source import MAX_CHARACTERS, TOO_LONG, Source, describe_decode_error

MAX_JSON_ARRAY = 100_000_000  # characters; an array can only be read whole

# Also matches rows after a comment or a code fence: an error is better than typesetting JSON.
_JSON_ROWS = re.compile(r'\s*((#|//|```).*\s+)?(\[\s*)?\{\s*"')
# An array of objects, or one indented object. Any other first line is a JSON Lines row, possibly invalid.
_JSON_DOCUMENT = re.compile(r'\s*(\[\s*[\r\n{]|\[\s*\]\s*$|\{[ \t]*[\r\n]\s*["}])')
_END_OF_FILE = "\x1a"  # left by MS-DOS and by Windows's `copy`
_UNSUPPORTED_FORMATS = {
    ".xlsx .xlsm .xls .ods .numbers": "a workbook is not read; save the sheet as CSV",
    ".docx .doc .odt .rtf .pages .pdf .epub": "this kind of document is not read; save its text as .txt",
    ".zip .7z .rar .tar .tgz": "an archive is not opened; unpack it first",
    ".lz4 .br .snappy .lzma .z": "only gzip, Zstandard, xz and bzip2 are decompressed; unpack it first",
    ".arrow .feather .orc .avro": "this table format is not read; save it as Parquet or JSON Lines",
}


def explain_unsupported(suffix: str) -> str | None:
    return next((hint for suffixes, hint in _UNSUPPORTED_FORMATS.items() if suffix in suffixes.split()), None)


def read_rows(source: Source) -> Iterator[Any]:
    if hint := explain_unsupported(source.suffix):
        raise RowError(hint)
    return READERS.get(source.suffix, read_by_content)(source)


def read_by_content(source: Source) -> Iterator[Any]:
    """Detect the format from the content, for standard input and files with an unknown suffix."""
    if source.file.read(4) == b"PAR1":
        return read_parquet(source)
    return read_json(source) if _JSON_ROWS.match(source.read_head()) else read_text_or_table(source)


def read_text_or_table(source: Source) -> Iterator[Any]:
    """Detect the format of a .txt file: Excel saves tables as .txt, and Notepad appends .txt to any name."""
    head = source.read_head()
    if head.startswith("{") and _JSON_ROWS.match(head) and re.search(rf'"{re.escape(source.text_column)}" *:', head):
        return read_json(source)
    is_table = any(is_header(line, source.text_column) for line in head.splitlines()[:5])
    return read_delimited(source) if is_table else read_document(source)


def read_document(source: Source) -> Iterator[Any]:
    try:
        check_not_binary(source.read_head())
        text = source.open_text().read(MAX_CHARACTERS + 1)
        check_not_binary(text)
        if UNDECODABLE in text:
            source.position = len(text[: text.index(UNDECODABLE) + 1].splitlines())
            raise source.create_decode_error()
        yield {source.text_column: text.removesuffix(_END_OF_FILE)}
    except RowError as error:
        yield error


def read_json(source: Source) -> Iterator[Any]:
    """Read JSON Lines, an array of rows or one indented row, whichever JSON suffix the file has."""
    head = source.read_head()
    check_not_binary(head.replace("\0", "") if '{"' in head else head)  # a crash can leave NULs in one row
    return _read_json_document(source) if _JSON_DOCUMENT.match(head) else _read_json_lines(source)


def _read_json_document(source: Source) -> Iterator[Any]:
    text = source.open_text().read(MAX_JSON_ARRAY + 1)
    if len(text) > MAX_JSON_ARRAY:
        raise RowError(f"a JSON array may have {MAX_JSON_ARRAY:,} characters at most; save it as JSON Lines")
    rows = parse_json(text.removesuffix(_END_OF_FILE), allow_surrogates=True)
    source.unit = "row"
    for row in rows if isinstance(rows, list) else [rows]:
        source.position += 1
        row = _catch_row_error(check_encodable, row)
        is_undecodable = isinstance(row, RowError) and ascii(UNDECODABLE)[1:-1] in str(row)
        yield source.create_decode_error() if is_undecodable else row


def _read_json_lines(source: Source) -> Iterator[Any]:
    # UTF-8 is parsed straight from its bytes, and a row can be found again by its offset, so it needs no copy.
    ends_in_return = source.open_text().readline(MAX_CHARACTERS).endswith("\r")  # binary `readline` ignores CR
    in_place = codecs.lookup(source.encoding).name.startswith("utf-8") and not ends_in_return
    if in_place:
        source.file.seek(0)
        lines = read_lines(source.file)
    else:
        lines = (None if UNDECODABLE in line else line.encode() for line in read_lines(source.open_text()))
    offset = 0
    for source.position, line in enumerate(lines, 1):
        if line is None:
            yield source.create_decode_error()
        elif len(line) >= MAX_LINE:
            yield RowError(f"the line is {TOO_LONG}")
            in_place = False  # the skipped rest of the line is not counted in `offset`
        else:
            offset += len(line)
            line = line.removeprefix(codecs.BOM_UTF8)  # on any line, as files may be concatenated
            if line.startswith(b"{") or line.decode(errors="replace").strip().strip(_END_OF_FILE):
                source.json_line, source.offset = line, offset - len(line) if in_place else None
                yield _catch_row_error(parse_json, line)


def read_parquet(source: Source) -> Iterator[Any]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    source.unit = "row"
    try:
        table = pq.ParquetFile(source.file, buffer_size=1 << 20, pre_buffer=False)
        columns = find_columns(tuple(table.schema_arrow.names), source.text_column)  # others may hold whole images
        for batch in table.iter_batches(256, columns=list(columns.values()), use_threads=False):
            for row in _convert_batch(batch):
                source.position += 1
                yield row
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        source.position = 0
        raise RowError(f"not a readable Parquet file ({' '.join(str(error).split())})") from error


def _convert_batch(batch: Any) -> list[Any]:
    """Arrow does not validate strings when it reads them, so a batch with invalid UTF-8 is bisected."""
    try:
        return batch.to_pylist()
    except UnicodeDecodeError:
        if not (half := len(batch) // 2):
            return [RowError(describe_decode_error("utf-8"))]
        return _convert_batch(batch[:half]) + _convert_batch(batch[half:])


def _catch_row_error[T](parse: Callable[[T], Any], argument: T) -> Any:
    try:
        return parse(argument)
    except RowError as error:
        return error


READERS: dict[str, Callable[[Source], Iterator[Any]]] = {
    ".txt": read_text_or_table,
    ".text": read_document,
    ".md": read_document,
    ".markdown": read_document,
    ".jsonl": read_json,
    ".ndjson": read_json,
    ".json": read_json,
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".parquet": read_parquet,
}
TABLE_SUFFIXES = {suffix for suffix, reader in READERS.items() if reader not in (read_document, read_text_or_table)}
