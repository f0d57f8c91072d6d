"""What single videos do to α, and what clustering by video does to each interval."""

import numpy as np
import pandas as pd

from bayeslaw.analysis.checks.verdict import LEVEL, SLOPES, named, reported
from bayeslaw.core import wording
from bayeslaw.core.check import Check
from bayeslaw.core.draws import most_trusted
from bayeslaw.core.law import quantity
from bayeslaw.core.notes import MOST_VIDEOS
from bayeslaw.fits.fit import Fit

_SHOWN = 10
_OUTLYING = 6.0  # times the other videos' root mean square shift
_MUCH_WIDER = 3.0
_TOO_NARROW = "the cell bootstrap's interval ignores videos and is too narrow"


def influence(fit: Fit) -> Check | None:
    """Warn when one video moves α by more than the standard error that all the others give it.

    Among few videos that is ordinary, so the video must also stand far out from the rest.
    """
    sample = fit.sample
    distances = [distance for name, distance in reported(fit) if name == "alpha"]
    if sample.unclustered or sample.pooled is None or not distances:
        return None
    moved = -sample.pooled.influence @ sample.to_law
    shifts = np.column_stack([quantity("alpha", distance)(moved) for distance in distances])
    sizes = np.abs(shifts) / np.sqrt((shifts**2).sum(axis=0) - shifts**2).clip(1e-9)
    top = np.argsort(-sizes.max(axis=1), kind="stable")[:_SHOWN]
    at = sizes[top].argmax(axis=1)
    answers = np.bincount(sample.video, sample.trials).astype(int)
    table = pd.DataFrame({"video": [sample.videos[v] for v in top], "answers": answers[top]})
    table = table.assign(
        distance=np.take(distances, at), shift=shifts[top, at], standard_errors=sizes[top, at]
    )
    worst = table.iloc[0]
    seen = (
        f"Leaving out video {worst['video']!r} moves {named('alpha', worst['distance'])} most, by "
        f"{wording.number(worst['shift'], 3)} ({worst['standard_errors']:.1f} standard errors)."
    )
    if worst["standard_errors"] <= max(1, _OUTLYING / np.sqrt(len(shifts) - 1)):
        return Check("influential videos", "pass", seen, table)
    advice = "Check its answers, and report the fit with and without it."
    caution = "one video moves α by more than a standard error"
    return Check("influential videos", "warn", f"{seen} {advice}", table, SLOPES, caution, (MOST_VIDEOS,))


def clustering(fit: Fit) -> Check | None:
    """Each interval's width against the cell bootstrap's. They are expected to differ."""
    if not len(fit.laws["wls-cell"].values):
        return None
    judged = reported(fit)
    wanted = judged + [(term, np.nan) for term in ("c", "beta", "delta") if term in fit.form.terms]
    methods = [method for method, draws in fit.laws.items() if len(draws.values)]
    rows = []
    for name, distance in wanted:
        bounds = {m: fit.laws[m].of(quantity(name, distance)).interval(LEVEL) for m in methods}
        widths = {method: float(upper - lower) for method, (lower, upper) in bounds.items()}
        rows += [(name, distance, m, w, w / max(widths["wls-cell"], 1e-9)) for m, w in widths.items()]
    table = pd.DataFrame(rows, columns=["quantity", "distance", "method", "width", "ratio"])
    if fit.sample.unclustered:
        detail = (
            "Only the cell bootstrap is available, and it treats answers about one video as independent. "
            "Give ids for at least five videos before relying on its intervals."
        )
        return Check("clustering", "warn", detail, table, ("wls-cell",), _TOO_NARROW)
    ratios = table["ratio"][table["method"] == most_trusted(fit.laws)].to_numpy()[: len(judged) or None]
    span = " to ".join(dict.fromkeys(f"{ratio:.1f}" for ratio in (ratios.min(), ratios.max())))
    of = " of α, a and e" if len(judged) > 1 else ""
    seen = f"Intervals{of} that respect videos are {span} times as wide as the cell bootstrap's."
    if not judged or ratios.max() <= _MUCH_WIDER:
        why = "Some difference is expected."
        if ratios.max() < 1 / _MUCH_WIDER:
            why = "That one counts the law's misses in a few cells as noise, so do not rely on its width."
        return Check("clustering", "pass", f"{seen} {why}", table)
    advice = f"The cell bootstrap is far too sure here: quote the {most_trusted(fit.laws)} intervals."
    return Check("clustering", "warn", f"{seen} {advice}", table, ("wls-cell",), _TOO_NARROW)
