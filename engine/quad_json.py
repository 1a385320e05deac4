"""Fast JSON encoding of character quads, which make up most of a label's bytes."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import msgspec
import numpy as np

_MAX_TABLE_SIZE = 1 << 17
# A token is eight bytes: a number, NUL padding, and a comma last. The padding is deleted from the whole page at once.
_TOKEN = np.dtype("<u8")
_COMMA_TO_BRACKET = (ord(",") ^ ord("]")) << 56
_NEXT_QUAD, _END_OF_LINE = int.from_bytes(b",[", "little"), ord("\n")


def encode_line_quads(quads: np.ndarray, line_bounds: Sequence[int]) -> list[msgspec.Raw]:
    """Return the JSON of each line's rows of `quads`, using a lookup table for whole pixels and tenths."""
    scale = 1 if quads.dtype.kind == "i" else 10
    codes = np.rint(quads * scale).astype(np.intp) if scale > 1 else quads
    is_tabulated = quads.size and codes.min() >= 0 and codes.max() < _MAX_TABLE_SIZE
    has_empty_line = len(set(line_bounds)) < len(line_bounds)
    if not is_tabulated or has_empty_line or (scale > 1 and not np.array_equal(codes / scale, quads)):
        return [msgspec.Raw(msgspec.json.encode(quads[start:stop].tolist())) for start, stop in pairwise(line_bounds)]

    tokens = np.empty((len(quads), 9), _TOKEN)
    tokens[:, :8] = _build_token_table(1 << int(codes.max()).bit_length(), scale)[codes]
    tokens[:, 7] ^= _COMMA_TO_BRACKET
    tokens[:, 8] = _NEXT_QUAD
    tokens[np.subtract(line_bounds[1:], 1), 8] = _END_OF_LINE
    return [msgspec.Raw(b"[[%b]" % line) for line in tokens.tobytes().translate(None, b"\0").splitlines()]


@cache
def _build_token_table(size: int, scale: int) -> np.ndarray:
    numbers = np.arange(size) if scale == 1 else np.arange(size) / scale
    texts = msgspec.json.encode(numbers.tolist())[1:-1].split(b",")
    return np.array(texts, "S8").view(_TOKEN) | ord(",") << 56
