"""What figures, tables, the report and the terminal call things."""

from collections.abc import Sequence

import numpy as np

from bayeslaw.core import wording
from bayeslaw.core.grouping import items
from bayeslaw.core.key import BENCHMARK, Key
from bayeslaw.core.memo import remembered
from bayeslaw.core.notes import Note, grouped
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted

LEVEL = 0.95


def alpha_name(at: float) -> str:
    return "α" if np.isnan(at) else f"α({wording.amount(at, 4)} s)"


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
        sums = (
            rows[["correct", "trials"]].groupby(items(rows) if rows["video"].iloc[0] else rows["video"]).sum()
        )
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


def symbols(study: Fitted) -> str:
    """What the letters in the study's laws stand for."""
    forms = [fit.form for fit in study.fits.values()]
    present = {term for form in forms for term in form.terms}
    said = ["P is the mean score" if study.graded else "P is the chance of a correct answer"]
    if "a" in present:
        said.append("B the budget")
    if any("beta" in form.terms and not form.distance_is_length for form in forms):
        said.append("D the seconds from the evidence to the question")
    if "delta" in present:
        said.append("T the video's length in seconds")
    return f"{wording.listing(said)}." + (" Logarithms are to base 10." if len(present) > 1 else "")


def on_benchmarks(study: Fitted) -> str:
    """Such as " on MLVU"; "" where the results name none."""
    table = study.results.table
    names = sorted(filter(None, table[BENCHMARK].dropna().unique())) if BENCHMARK in table else []
    return f" on {wording.some(names, 4)}" if names else ""


def findings(study: Fitted) -> list[list[tuple[Note, str]]]:
    """What reading and the design had to say, by kind: each thing once, with whom it concerns."""
    kinds: dict[tuple[str, str], list[tuple[Note, str]]] = {}
    for note, names in grouped(study.findings):
        everyone = len(names) > 1 and set(names) in ({*study}, {*study.results.configs})
        kinds.setdefault((note.level, note.kind), []).append(
            (note, "" if everyone else wording.some(names, 3))
        )
    return list(kinds.values())
