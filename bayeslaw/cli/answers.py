"""What the commands that take a saved study do. It is imported only when one of them runs."""

from argparse import Namespace
from contextlib import nullcontext
from pathlib import Path

from bayeslaw.analysis import budgets, compare, ranking, rivals, robustness
from bayeslaw.analysis.result import Result, frame, results
from bayeslaw.api import load
from bayeslaw.cli import outputs
from bayeslaw.core import wording
from bayeslaw.core.csvout import write_csv
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.report import layouts, terminal, terms
from bayeslaw.storage.study_file import file_of
from bayeslaw.study import Study

Reply = tuple[list[terminal.Part], list[Result]]  # what to print, and the rows for --csv

_LONGEST_HEADER = 1000  # bytes; ours have under 300
_COMPARED = ("distance", "of", "by", "level")
_ASKED = (*_COMPARED, "frames", "budget", "adjust", "floor")


def report(args: Namespace) -> int:
    out = args.out or (args.study if args.study.is_dir() else args.study.parent)
    path = out if out.suffix in (".html", ".htm") else out / "report.html"
    outputs.guard([path])
    # Beside its study, a report must not outlast a fit that replaces the study meanwhile.
    file = file_of(args.study)
    beside = file.exists() and path.parent.resolve() == file.parent.resolve()
    with outputs.locked(path.parent) if beside else nullcontext():
        load(file).report(path, args.distance, baseline=args.baseline)
    print(f"Wrote {path}")
    return 0


def answer(args: Namespace) -> int:
    """Print the answer to a question, and write its table if that was asked for. Returns the exit status."""
    _guard_table(args.csv)
    study = load(args.study)
    parts, rows = {"best": _best, "leaderboard": _leaderboard, "compare": _compare}[args.command](study, args)
    print(terminal.text(parts))
    if args.csv:
        write_csv(frame(study, rows), args.csv)
    names = {str(key) for row in rows for key in row.keys}
    return outputs.status(fit for name, fit in study.fits.items() if name in names)


def _guard_table(csv: str | None) -> None:
    """A study does not say which files it was read from, so `--csv` replaces only a table like its own."""
    outputs.guard([csv])
    if csv and Path(csv).is_file():
        with Path(csv).open("rb") as file:
            header = file.readline(_LONGEST_HEADER)
        if header and b",estimate,lower,upper," not in header:
            raise InputError(
                f"{csv}: is not a table that bayeslaw wrote, and would be lost; choose another name"
            )


def _options(args: Namespace, *names: str) -> dict:
    return {name: getattr(args, name) for name in names}


def _best(study: Study, args: Namespace) -> Reply:
    options = _options(args, "within", "distance", "by", "level")
    rows = results(budgets.best, study, args.configs or None, **options)
    return terminal.best(study, rows, args.within, args.level), rows


def _leaderboard(study: Study, args: Namespace) -> Reply:
    options = _options(args, "frames", "budget", "baseline", "by", "level")
    rows = results(ranking.leaderboard, study, **options)
    table = layouts.standings(study, rows, args.baseline, args.level)
    return [terminal.verdict(rows, args.baseline), table], rows


def _compare(study: Study, args: Namespace) -> Reply:
    if args.b is None and (args.a or args.robustness):
        raise InputError("name two configurations, or for all pairs none, and no --robustness")
    if args.b is not None and args.simultaneous:
        raise InputError("--simultaneous is for all pairs; leave out A and B")
    if args.robustness and (args.frames or args.budget or args.adjust or args.floor):
        others = "--frames, --budget, --adjust or --floor"
        raise InputError(f"--robustness varies the plain comparison of α, so it takes no {others}")
    return _all_pairs(study, args) if args.b is None else _two(study, args)


def _trusted(rows: list[Result]) -> list[Result]:
    """Each pair's rows by its trusted method, which come first."""
    methods = {(row.keys, row.labels): row["method"] for row in reversed(rows)}
    return [row for row in rows if row["method"] == methods[row.keys, row.labels]]


def _two(study: Study, args: Namespace) -> Reply:
    """The saving comes first, as the usual claim of a paper. It needs no shared budgets, which α does."""
    sides, savings, rows, variants = (study, args.a, args.b), [], [], []
    if not (args.frames or args.budget) and args.of == "alpha":
        savings = results(rivals.saving, *sides, by=args.by, level=args.level)
    parts: list[terminal.Part] = [terminal.sentences(study, savings)]
    try:
        rows = results(compare.compare, *sides, **_options(args, *_ASKED, "rope"))
        parts.append(terminal.sentences(study, _trusted(rows)))
        if "of" in rows[0].columns:
            remarks = ["Quote the first method.", terms.alpha_is(study)]
            parts.append(layouts.contrasts(study, "By each method", rows, *remarks, level=args.level))
    except NotEstimableError as error:
        if not savings:
            raise
        parts.append(f"α was not compared: {error}.")
    if args.robustness and rows:
        variants = results(robustness.robustness, *sides, **_options(args, *_COMPARED))
        parts.append(layouts.contrasts(study, "The gap under other analyses", variants, level=args.level))
    return parts, rows + savings + variants


def _all_pairs(study: Study, args: Namespace) -> Reply:
    options = _options(args, *_ASKED, "rope", "simultaneous")
    if not (rows := results(compare.pairs, study, method=None if args.csv else "trusted", **options)):
        raise InputError(f"{args.study} has one configuration, so there is nothing to compare")
    try:
        ranks = terminal.sentences(study, results(ranking.ranks, study, **_options(args, *_ASKED)))
    except NotEstimableError as error:
        ranks = f"No ranks: {error}."
    gaps = _trusted([row for row in rows if row["quantity"] != "ratio"])
    name, remarks = f"The gap in points of {study.measure}", []
    if "of" in gaps[0].columns:
        one_alpha = args.of == "alpha" and len(args.distance or ()) < 2
        heading, where = terms.alpha_heading(gaps) if one_alpha else (wording.symbol(args.of), "")
        name = f"The gap in {heading}, on the rows that each pair shares"
        remarks = [terms.alpha_is(study), where]
    if args.simultaneous:
        remarks.append("The intervals hold jointly. Each probability is for its own pair alone.")
    return [layouts.contrasts(study, name, gaps, *remarks, level=args.level), ranks], rows
