"""The contents of a text file."""

import codecs
from pathlib import Path

import numpy as np
import pyarrow as pa

from bayeslaw.errors import InputError

_FIX = "is not UTF-8 text; save it as UTF-8 (CSV UTF-8)"
_STRETCH = 1 << 18  # bytes that stay in the processor's cache


def read_utf8(path: Path) -> np.ndarray:
    """The file's bytes without a byte-order mark, known to be UTF-8, for Arrow to parse as they are."""
    with path.open("rb") as file:
        buffer = pa.allocate_buffer(path.stat().st_size)  # Arrow's pool is quicker than fresh memory
        data = np.frombuffer(buffer, np.uint8, file.readinto(buffer))
    data = data[3:] if data[:3].tobytes() == codecs.BOM_UTF8 else data
    highest = data.max(initial=0)
    try:
        if highest > 127:
            decode(data)
    except UnicodeDecodeError as error:
        raise InputError(f"{path}, line {occurrences(data[: error.start], '\n') + 1}: {_FIX}") from None
    if highest <= ord(" "):
        raise InputError(f"{path}: is empty")
    if data.min() == 0:
        raise InputError(f"{path}: {_FIX}")
    return data


def decode(data: np.ndarray, errors: str = "strict") -> str:
    return str(data.data, "utf-8", errors)


def occurrences(data: np.ndarray, character: str) -> int:
    starts = range(0, len(data), _STRETCH)
    return sum(int(np.count_nonzero(data[at : at + _STRETCH] == ord(character))) for at in starts)
