"""How the kernel's functions are compiled."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit

from bayeslaw.core.law import Array
from bayeslaw.hierarchical.fast.lanes import LANES

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_DIGEST = hashlib.sha256(_SOURCES).hexdigest()
_CACHE_LINE = 64  # bytes; a load of the lanes that straddles two lines costs double

# Inner functions allocate nothing, so they need no reference counts, which would cost more than their work.
_INNER: dict[str, Any] = {
    "error_model": "numpy",
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
inner: Any = njit(**_INNER)
inlined: Any = njit(forceinline=True, **_INNER)


def entry(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, and keep it on disk.

    numba notices edits only to the function's own file, so its name carries a digest of all of them.
    """
    function.__qualname__ += f"_{_DIGEST[:12]}"
    return njit(cache=True, nogil=True, error_model="numpy")(function)


def lanes_of(*shape: int) -> Array:
    """Zeros of shape (*shape, LANES), as the kernel loads them."""
    size = int(np.prod(shape)) * LANES
    spare = np.zeros(size + _CACHE_LINE // 4, dtype=np.float32)
    start = -spare.ctypes.data % _CACHE_LINE // 4
    return spare[start : start + size].reshape(*shape, LANES)
