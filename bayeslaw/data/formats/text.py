"""The text of a file."""

from pathlib import Path

from bayeslaw.errors import InputError


def read_text(path: Path) -> str:
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: is not UTF-8 text; save it as UTF-8 (CSV UTF-8)") from None
    if "\0" in text:
        raise InputError(f"{path}: is not UTF-8 text; save it as UTF-8 (CSV UTF-8)")
    if not text or text.isspace():
        raise InputError(f"{path}: is empty")
    return text
