"""A place for compiled code when neither the installation nor the home folder can be written."""

import atexit
import os
import shutil
import tempfile


def _probe() -> None: ...


def settle_numba() -> None:
    """Call before any `cache=True`, which raises where numba finds no folder to write to."""
    import numba

    try:
        numba.njit(cache=True)(_probe)
    except RuntimeError:
        # A fresh private folder: numba runs what it finds there, so a name that others can guess won't do.
        folder = tempfile.mkdtemp(prefix="bayeslaw-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        os.environ["NUMBA_CACHE_DIR"] = folder
        numba.config.reload_config()
