"""Writing files so that a failure or an interruption never harms an earlier version."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from bayeslaw.errors import InputError

_HDF5 = b"\x89HDF\r\n\x1a\n"  # how every study starts
_SCRATCH = f".{'[0-9a-f]' * 32}.part"
_waiting: ContextVar[dict[Path, Path] | None] = ContextVar("waiting", default=None)  # scratch: target


@contextmanager
def together() -> Iterator[dict[Path, Path]]:
    """Hold back what `atomic` writes in this block, so that either every file is replaced or none is."""
    if (waiting := _waiting.get()) is not None:
        yield waiting
        return
    waiting = {}
    token = _waiting.set(waiting)
    try:
        yield waiting
        try:
            _replace(waiting)
        except KeyboardInterrupt:
            _replace({scratch: target for scratch, target in waiting.items() if scratch.exists()})
            raise
    finally:
        _waiting.reset(token)
        for scratch in waiting:
            scratch.unlink(missing_ok=True)


@contextmanager
def atomic(path: str | Path, *, study: bool = False) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` if the block finishes. Only a study may replace a study."""
    with together() as waiting, writing(path):
        check_replaceable(path, study=study)
        target = Path(path).resolve()  # through a link, as `open` writes
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = target.with_name(f".{uuid.uuid4().hex}.part")
        try:
            # What will be a private file is private while it is written.
            scratch.touch(0o600 if target.exists() else 0o666)
            yield scratch
            if target.exists():
                shutil.copymode(target, scratch)
            waiting[scratch] = target
        except BaseException:
            scratch.unlink(missing_ok=True)
            raise


def check_replaceable(path: str | Path, *, study: bool = False) -> None:
    """Refuse a folder or a device as a file's place, and a study as the place of anything but a study."""
    with writing(path):
        if not Path(path).exists():
            return
        if not Path(path).is_file():
            raise InputError(f"{path}: cannot be written (it is not a regular file)")
        with Path(path).open("rb") as file:
            if not study and file.read(len(_HDF5)) == _HDF5:
                raise InputError(f"{path}: is a saved study, which this would replace; choose another name")


def write_text(path: str | Path, text: str) -> Path:
    """Write UTF-8 text atomically."""
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")
    return Path(path)


def clear_scratch(folder: Path) -> None:
    """Remove the partial files that a killed writer left."""
    for scratch in folder.glob(_SCRATCH):
        with suppress(OSError):  # another user's, in a shared folder
            scratch.unlink()


@contextmanager
def writing(path: str | Path) -> Iterator[None]:
    """Turn the system's errors into one line that names the file."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror or error})") from error


def _replace(waiting: dict[Path, Path]) -> None:
    for scratch, target in waiting.items():
        with writing(target):
            scratch.replace(target)
