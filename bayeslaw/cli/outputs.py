"""Writing a command's files without harm to its input or to anyone's study."""

import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from bayeslaw.core import files
from bayeslaw.errors import InputError
from bayeslaw.fits.fit import Fit
from bayeslaw.storage import folder

NOT_CONVERGED = 3


def guard(targets: Iterable[Path], inputs: Iterable[str | Path | None] = ()) -> None:
    """Refuse, before any work, tables and pages that would replace an input or a study. None is skipped."""
    sources = [Path(source) for source in inputs if source is not None and Path(source).exists()]
    for target in targets:
        files.check_replaceable(target)
        if target.exists() and any(target.samefile(source) for source in sources):
            raise InputError(f"{target}: is an input, which this would replace; write somewhere else")


def locked(out: Path) -> AbstractContextManager[None]:
    """Be the only command that writes into the folder, waiting for any other."""
    waiting = f"bayeslaw: waiting for another command that is writing into {out}"
    return folder.locked(out, lambda: print(waiting, file=sys.stderr))


def status(fits: Iterable[Fit]) -> int:
    """The exit status of a command whose numbers come from these fits."""
    return NOT_CONVERGED if any(fit.failed for fit in fits) else 0
