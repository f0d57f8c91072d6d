"""The commands that take a saved study: `report`, `best`, `leaderboard` and `compare`."""

from argparse import Namespace
from contextlib import nullcontext
from pathlib import Path

from bayeslaw.analysis import budgets, ranking, rivals, robustness
from bayeslaw.analysis import compare as comparing
from bayeslaw.analysis.result import Result, frame, results
from bayeslaw.api import load
from bayeslaw.cli import outputs
from bayeslaw.cli.arguments import given
from bayeslaw.core import wording
from bayeslaw.core.csvout import write_csv
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.report import layouts, terminal, terms
from bayeslaw.storage.study_file import file_of
from bayeslaw.study import Study

_LONGEST_HEADER = 1000  # bytes; ours have under 300
_COMPARED = ("distance", "of", "by", "level")
_ASKED = (*_COMPARED, "frames", "budget", "adjust", "floor")


def report(args: Namespace) -> None:
    out = args.out or (args.study if args.study.is_dir() else args.study.parent)
    path = out if out.suffix in (".html", ".htm") else out / "report.html"
    outputs.guard([path])
    # Beside its study, a report must not outlast a fit that replaces the study meanwhile.
    file = file_of(args.study)
    beside = file.exists() and path.parent.resolve() == file.parent.resolve()
    with outputs.locked(path.parent) if beside else nullcontext():
        load(file).report(path, args.distance, baseline=args.baseline)
    print(f"Wrote {path}")


def best(args: Namespace) -> int:
    study, options = _study(args), given(args, "within", "distance", "by", "level")
    rows = results(budgets.best, study, args.configs or None, **options)
    return _reply(study, terminal.best(study, rows, args.within, args.level), rows, args.csv)


def leaderboard(args: Namespace) -> int:
    study, options = _study(args), given(args, "frames", "budget", "baseline", "by", "level")
    rows = results(ranking.leaderboard, study, **options)
    table = layouts.standings(study, rows, args.baseline, args.level)
    return _reply(study, [terminal.verdict(rows, args.baseline), table], rows, args.csv)


def compare(args: Namespace) -> int:
    if args.b is None and (args.a or args.robustness):
        raise InputError("name two configurations, or for all pairs none, and no --robustness")
    if args.b is not None and args.simultaneous:
        raise InputError("--simultaneous is for all pairs; leave out A and B")
    if args.robustness and (args.frames or args.budget or args.adjust or args.floor):
        others = "--frames, --budget, --adjust or --floor"
        raise InputError(f"--robustness varies the plain comparison of α, so it takes no {others}")
    return _all_pairs(_study(args), args) if args.b is None else _two(_study(args), args)


def _study(args: Namespace) -> Study:
    """A study does not say which files it was read from, so `--csv` replaces only a table like its own."""
    outputs.guard([csv] if (csv := args.csv) else [])
    if csv and csv.exists():
        with csv.open("rb") as file:
            header = file.readline(_LONGEST_HEADER)
        if header and b",estimate,lower,upper," not in header:
            raise InputError(f"{csv}: is not a table that bayeslaw wrote, and would be lost; choose another")
    return load(args.study)


def _reply(study: Study, parts: list[terminal.Part], rows: list[Result], csv: Path | None) -> int:
    """Print the answer to a question, and write its table if that was asked for. Returns the exit status."""
    print(terminal.text(parts))
    if csv:
        write_csv(frame(study, rows), csv)
    names = {str(key) for row in rows for key in row.keys}
    return outputs.status(fit for name, fit in study.fits.items() if name in names)


def _trusted(rows: list[Result]) -> list[Result]:
    """Each pair's rows by its trusted method, which come first."""
    methods = {(row.keys, row.labels): row["method"] for row in reversed(rows)}
    return [row for row in rows if row["method"] == methods[row.keys, row.labels]]


def _two(study: Study, args: Namespace) -> int:
    """The saving comes first, as the usual claim of a paper. It needs no shared budgets, which α does."""
    sides, savings, rows, variants = (study, args.a, args.b), [], [], []
    if not (args.frames or args.budget) and args.of == "alpha":
        savings = results(rivals.saving, *sides, by=args.by, level=args.level)
    parts: list[terminal.Part] = [terminal.sentences(study, savings)]
    try:
        rows = results(comparing.compare, *sides, **given(args, *_ASKED, "rope"))
        parts.append(terminal.sentences(study, _trusted(rows)))
        if "of" in rows[0].columns:
            remarks = ["Quote the first method.", terms.alpha_is(study)]
            parts.append(layouts.contrasts(study, "By each method", rows, *remarks, level=args.level))
    except NotEstimableError as error:
        if not savings:
            raise
        parts.append(f"α was not compared: {error}.")
    if args.robustness and rows:
        variants = results(robustness.robustness, *sides, **given(args, *_COMPARED))
        parts.append(layouts.contrasts(study, "The gap under other analyses", variants, level=args.level))
    return _reply(study, parts, rows + savings + variants, args.csv)


def _all_pairs(study: Study, args: Namespace) -> int:
    options = given(args, *_ASKED, "rope", "simultaneous")
    if not (rows := results(comparing.pairs, study, method=None if args.csv else "trusted", **options)):
        raise InputError(f"{args.study} has one configuration, so there is nothing to compare")
    try:
        ranks = terminal.sentences(study, results(ranking.ranks, study, **given(args, *_ASKED)))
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
    table = layouts.contrasts(study, name, gaps, *remarks, level=args.level)
    return _reply(study, [table, ranks], rows, args.csv)
