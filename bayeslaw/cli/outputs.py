"""Writing a command's files without harm to its input or to anyone's study."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from bayeslaw.core import files
from bayeslaw.errors import InputError

if TYPE_CHECKING:
    from bayeslaw.fits.fit import Fit
    from bayeslaw.study import Study

NOT_CONVERGED = 3


def guard(targets: Iterable[str | Path | None], inputs: Iterable[str | Path | None] = ()) -> None:
    """Refuse, before any work, tables and pages that would replace an input or a study. None is skipped."""
    sources = [Path(source) for source in inputs if source is not None and Path(source).exists()]
    for target in (Path(target) for target in targets if target is not None):
        files.check_replaceable(target)
        if target.exists() and any(target.samefile(source) for source in sources):
            raise InputError(f"{target}: is an input, which this would replace; write somewhere else")


@contextmanager
def locked(out: Path) -> Iterator[None]:
    """Be the only command that writes into the folder, waiting for any other."""
    from bayeslaw.storage import folder

    def tell() -> None:
        print(f"bayeslaw: waiting for another command that is writing into {out}", file=sys.stderr)

    with folder.locked(out, tell):
        yield


def status(fits: Iterable[Fit]) -> int:
    """The exit status of a command whose numbers come from these fits."""
    return NOT_CONVERGED if any(fit.failed for fit in fits) else 0


def finish(
    study: Study,
    out: Path,
    distances: Sequence[float] | None,
    adjust: Sequence[str] | None = None,
    floor: float | str | None = None,
    baseline: str | None = None,
) -> int:
    """Print a study, and write all of its files or none into a locked folder. Returns the exit status."""
    from bayeslaw.core.csvout import write_csv
    from bayeslaw.report.terminal import checked, summary, text
    from bayeslaw.storage.folder import ESTIMATES, REPORT, STUDY, keep_earlier

    estimates = study.summary(distances, adjust=adjust, floor=floor)
    print(text(summary(study, distances, adjust, floor, baseline)), flush=True)
    if not study.settings.hierarchical:
        print(f"\nWrote {write_csv(estimates, out / ESTIMATES)}")
        if (out / STUDY).exists():
            print(f"{STUDY} and {REPORT} there are from an earlier fit.")
        return 0
    with files.together():
        kept = keep_earlier(out, study)
        written = [
            write_csv(estimates, out / ESTIMATES),
            study.report(out / REPORT, distances, baseline=baseline),
            study.save(out / STUDY),
        ]
    print(checked(study))
    print(f"Wrote {', '.join(map(str, written))}")
    if kept:
        print(kept)
    return status(study.fits.values())
