"""Writing and opening netCDF files safely.

HDF5 reads damaged numbers without complaint, so a file ends with a checksum of all that comes before it.
Readers of netCDF ignore such trailing bytes.
"""

import io
import os
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import h5netcdf
import h5py
import xarray as xr

from bayeslaw.core.files import atomic
from bayeslaw.core.parallel import Threads
from bayeslaw.errors import InputError

_MARK = b"bayeslaw crc32 "
_SEAL_BYTES = len(_MARK) + 4
_SEALED = "checksum"  # an attribute that tells a file that has lost its seal from one that never had it
_BLOCK = 2**20  # small enough to stay in the processor's cache


def write(path: str | Path, groups: dict[str, xr.Dataset]) -> None:
    """Write datasets, by the path of their group, as one file. The time goes with the number of variables."""
    # In memory, since HDF5 crashes after a write that fails. On another thread, since Ctrl-C reaches only
    # the main one, and inside the writer it would leave half-made handles behind.
    with Threads(1) as aside:
        content = aside.submit(_encoded, groups).result()
    with content, atomic(path, study=True) as scratch, scratch.open("wb") as file:
        file.write(content)
        file.write(_seal(zlib.crc32(content)))


@contextmanager
def opened(path: str | Path) -> Iterator[xr.DataTree]:
    """Open a file of ours. Whatever goes wrong while reading it is an InputError."""
    try:
        with Path(path).open("rb") as file:
            if _damaged(file):
                raise InputError(f"{path}: is damaged (it does not match its checksum); fit it again")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*phony_dims")  # a foreign HDF5 file
            tree = xr.open_datatree(path, engine="h5netcdf")
        with tree:
            yield tree
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"{path}: no such file") from error
    except PermissionError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from error
    except (OSError, KeyError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{path}: not a bayeslaw study, or a damaged one") from error


def _encoded(groups: dict[str, xr.Dataset]) -> memoryview:
    # Not `to_netcdf`: beside a Dask client it takes its lock from the cluster, which then fails at random.
    content = io.BytesIO()
    with h5netcdf.File(content, "w") as file:
        for group, dataset in groups.items():
            dataset.dump_to_store(xr.backends.H5NetCDFStore(file, group.strip("/") or None, "a"))
        file.attrs[_SEALED] = "the file's last 4 bytes are the CRC-32 of the netCDF before them"
    return content.getbuffer()


def _seal(checksum: int) -> bytes:
    return _MARK + checksum.to_bytes(4)


def _damaged(file: BinaryIO) -> bool:
    size = file.seek(-_SEAL_BYTES, os.SEEK_END)
    seal = file.read()
    if not seal.startswith(_MARK):
        with h5py.File(file) as unsealed:
            return _SEALED in unsealed.attrs
    file.seek(0)
    checksum = 0
    for start in range(0, size, _BLOCK):
        checksum = zlib.crc32(file.read(min(_BLOCK, size - start)), checksum)
    return seal != _seal(checksum)
