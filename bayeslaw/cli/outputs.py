"""Writing a study's files, and opening them again."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bayeslaw.study import Study

NOT_CONVERGED = 3


@contextmanager
def opened(path: Path) -> Iterator[Study]:
    """A saved study. Refits that are made meanwhile are saved with it, where it can be written."""
    from bayeslaw.storage.study_file import file_of, load

    study, file = load(path), file_of(path)
    known = len(study.fitter.done)
    yield study
    if len(study.fitter.done) > known and os.access(file, os.W_OK) and os.access(file.parent, os.W_OK):
        study.save(file)


def finish(study: Study, out: Path, distances: Sequence[float] | None) -> int:
    """Print a fitted study and write its files. Returns the exit status."""
    from bayeslaw.reading.csvout import write_csv
    from bayeslaw.report.display import text

    print(text(study, distances), flush=True)
    written = [write_csv(study.summary(distances), out / "estimates.csv")]
    if study.settings.hierarchical:
        try:
            written.append(study.report(out / "report.html", distances))
        finally:  # last, so that it holds the report's refits, but whatever becomes of the report
            written.append(study.save(out / "study.nc"))
        _print_checks(study)
    print(f"\nWrote {', '.join(map(str, written))}")
    if not study.settings.hierarchical and (out / "study.nc").exists():
        print("study.nc and report.html there are from an earlier fit.")
    failed = any(fit.convergence and fit.convergence.failure for fit in study.fits.values())
    return NOT_CONVERGED if failed else 0


def _print_checks(study: Study) -> None:
    checks = study.check()
    raised = checks[checks["status"] != "pass"]
    print(
        f"\n{len(checks) - len(raised)} of {len(checks)} checks pass."
        + " See the report for:" * bool(len(raised))
    )
    for config, rows in raised.groupby("config", sort=False):
        print(f"  {config}: " + "; ".join(rows["check"] + " (" + rows["status"] + ")"))
