"""What figures, tables, the report and the terminal call things."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from bayeslaw.analysis.curve import INDEPENDENT
from bayeslaw.analysis.result import Result
from bayeslaw.core import wording
from bayeslaw.core.grouping import codes, items
from bayeslaw.core.key import BENCHMARK, Key
from bayeslaw.core.memo import remembered
from bayeslaw.core.notes import Note, grouped
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted

LEVEL = 0.95
PAPER = "How Well Can Your Video Model Remember?"
_ALIKE = 3  # of more notes of one kind, one stands for all


def alpha_name(at: float) -> str:
    return "α" if np.isnan(at) else f"α({wording.amount(at, 4)} s)"


def alpha_heading(rows: Sequence[Result]) -> tuple[str, str]:
    """What to call a column of α, and a remark on where it is taken if that differs between rows."""
    places = {row.labels[:1]: row["distance"] for row in rows if not np.isnan(row["distance"])}
    if len(set(places.values())) < 2:
        return alpha_name(next(iter(places.values()), np.nan)), ""
    each = [f"{labels[0][1]}{wording.at_distance(at)}" for labels, at in places.items()]
    return "α", f"α is at each benchmark's median distance: {wording.listing(each)}."


def keys(row: Result) -> tuple[Key, ...]:
    """Whom a result is about, with any subgroup that the question was asked in."""
    return tuple(Key(key.name, tuple(dict(key.labels + row.labels).items())) for key in row.keys)


def varies(column: str, rows: Sequence[Result]) -> bool:
    """Whether the same thing about the same configurations is given for several values of this column."""
    seen = {(keys(row), row.columns.get("quantity"), str(row[column])) for row in rows}
    return len(seen) > len({(whom, quantity) for whom, quantity, _ in seen})


def budget_of(rows: Sequence[Result]) -> str:
    """The budget that most of them are at, in words."""
    [((budget, unit), _)] = Counter((row["budget"], row["unit"]) for row in rows).most_common(1)
    return "n/a" if np.isnan(budget) else wording.budgets([budget], unit)


def extent(values: Iterable[float], written: Callable[[float], str] = "{:,.0f}".format) -> str:
    """The least and the greatest, such as "300" or "250 to 1,000"."""
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(map(written, (ordered[0], ordered[-1]))))


def independent(row: Result) -> bool:
    """Whether a curve's interval could not be clustered by video."""
    return any(INDEPENDENT in note.message for note in row.cautions)


def spent(fits: Sequence[Fit] | Fitted) -> str:
    """What the budget counts, as in "ten times the frames"."""
    every = fits.fits.values() if isinstance(fits, Fitted) else fits
    nouns = {wording.noun(fit.form.unit) for fit in every}
    return nouns.pop() if len(nouns) == 1 else "budget"


def axis(study: Fitted) -> str:
    """What D stands for."""
    return "video length" if all(fit.form.distance_is_length for fit in study.fits.values()) else "distance"


def strategies(study: Fitted) -> dict[str, list[Fit]]:
    """The fits of each model that was run with several sampling strategies."""
    groups: dict[str, list[Fit]] = {}
    for name, fit in study.fits.items():
        groups.setdefault(str(Key(fit.answers["model"].iloc[0], study.keys[name].labels)), []).append(fit)
    return {model: members for model, members in groups.items() if len(members) > 1}


@remembered
def blind(study: Fitted) -> dict[str, float]:
    """The accuracy of each run that saw no video. Questions weigh equally, as they do on the curve."""
    scores = {}
    for name, rows in study.results.blind.groupby("config", sort=False):
        item = items(rows) if rows["video"].iloc[0] else rows["video"]
        sums = rows[["correct", "trials"]].groupby(item).sum()
        scores[str(name)] = float((sums["correct"] / sums["trials"]).mean())
    return scores


def outcome(study: Fitted) -> str:
    """What the law gives the log-odds of."""
    return "the score" if study.graded else "a correct answer"


def alpha_is(study: Fitted) -> str:
    said = f"α is the gain in the log-odds of {outcome(study)} from ten times the {spent(study)}"
    if np.isnan(study.distance):
        return f"{said}."
    if axis(study) == "distance":
        return f"{said}, when the evidence lies the stated time back."
    return f"{said}, for a video of the stated length."


def laws(study: Fitted, fits: Sequence[Fit]) -> str:
    """The laws of these fits, and what their letters stand for."""
    forms, whose = [fit.form for fit in fits], dict[str, list[str]]()
    for fit in fits:
        whose.setdefault(fit.form.describe(), []).append(fit.config)
    each = [law + (f" for {wording.some(names)}" if len(whose) > 1 else "") for law, names in whose.items()]
    present = {term for form in forms for term in form.terms}
    said = ["P is the mean score" if study.graded else "P is the chance of a correct answer"]
    if "a" in present:
        said.append("B the budget")
    if any("beta" in form.terms and not form.distance_is_length for form in forms):
        said.append("D the seconds from the evidence to the question")
    if "delta" in present:
        said.append("T the video's length in seconds")
    base = " Logarithms are to base 10." if len(present) > 1 else ""
    return f"{'; '.join(each)}, where {wording.listing(said)}.{base}"


def on_benchmarks(study: Fitted) -> str:
    """Such as " on MLVU"; "" where the results name none."""
    table = study.results.table
    names = sorted(filter(None, table[BENCHMARK].dropna().unique())) if BENCHMARK in table else []
    return f" on {wording.some(names, 4)}" if names else ""


def contents(study: Fitted) -> str:
    """Such as "4 configurations on MLVU: 32,550 answers to 2,170 questions on 1,122 videos"."""
    table, models = study.results.table, {key.name for key in study.keys.values()}
    said = f"{wording.count(len(models), 'configuration')}{on_benchmarks(study)}"
    said += f"{f', by {study.by}' if study.by else ''}: {wording.count(table['trials'].sum(), 'answer')}"
    if (named := table[table["video"] != ""]).empty:
        return said
    videos = codes(named, BENCHMARK, "video") if BENCHMARK in named else named["video"]
    return f"{said} to {wording.questions(named.assign(video=videos))}"


def findings(study: Fitted) -> list[tuple[list[tuple[Note, str]], list[tuple[Note, str]]]]:
    """What the audit noticed, each thing once with whom it concerns. By kind: what to show, and more."""
    kinds: dict[tuple[str, str], list[tuple[Note, str]]] = {}
    for note, names in grouped(study.findings):
        whom = "All configurations" if not names or len(names) == len(study) > 1 else wording.some(names, 3)
        kinds.setdefault((note.level, note.kind), []).append((note, whom))
    return [(alike, []) if len(alike) <= _ALIKE else (alike[:1], alike[1:]) for alike in kinds.values()]
