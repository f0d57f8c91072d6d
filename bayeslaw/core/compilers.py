"""A place for compiled code when neither the installation nor the home folder can be written."""

import atexit
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path


def settle_numba() -> None:
    """Call before any `cache=True`, which raises where numba finds no folder to write to."""
    import numba

    try:
        numba.njit(cache=True)(_probe)
    except RuntimeError:
        os.environ["NUMBA_CACHE_DIR"] = _temporary()
        numba.config.reload_config()


def settle_pytensor() -> None:
    """Call before PyMC is imported: its compiler writes into the home folder, unless the user has said."""
    home, flags = Path(os.path.expanduser("~")), os.environ.get("PYTENSOR_FLAGS", "")  # noqa: PTH111 (never raises)
    chosen = "compiledir" in flags or "PYTENSORRC" in os.environ or os.access(home / ".pytensorrc", os.R_OK)
    if not chosen and not any(os.access(place, os.W_OK) for place in (home, home / ".pytensor")):
        os.environ["PYTENSOR_FLAGS"] = f"base_compiledir={_temporary()},{flags}"


@cache
def _temporary() -> str:
    # Fresh and private: the code that is found there gets run, so a name that others can guess will not do.
    folder = tempfile.mkdtemp(prefix="bayeslaw-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def _probe() -> None: ...
