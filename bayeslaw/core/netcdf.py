"""Writing and opening netCDF files safely."""

import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import xarray as xr

from bayeslaw.core.files import atomic
from bayeslaw.errors import InputError


def write(path: str | Path, found: dict[str, xr.Dataset]) -> None:
    def whole() -> None:
        with atomic(path) as scratch:
            xr.DataTree.from_dict(found).to_netcdf(scratch, engine="h5netcdf")

    # Ctrl-C reaches only the main thread. Inside the writer it would leave half-made handles behind.
    with ThreadPoolExecutor(1) as aside:
        aside.submit(whole).result()


@contextmanager
def opened(path: str | Path, group: str | None = None) -> Iterator[xr.DataTree]:
    """Open a file of ours. Whatever goes wrong while reading it is an InputError."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*phony_dims")  # a foreign HDF5 file
            tree = xr.open_datatree(path, engine="h5netcdf", group=group)
        with tree:
            yield tree
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"{path}: no such file") from error
    except (OSError, KeyError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{path}: not a bayeslaw study, or a damaged one") from error
