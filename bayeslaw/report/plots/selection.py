"""A question's results as a table to draw, with each one's panel, name and look."""

from collections.abc import Callable
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from bayeslaw.analysis.result import Result, results
from bayeslaw.core import arguments
from bayeslaw.core.draws import CLUSTERED, METHOD_NAMES, MODEL_METHODS
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report import terms
from bayeslaw.report.plots import labels

TOGETHER = 6  # more curves than this hide each other's bands


def ask(question: Callable[..., Any], study: Fitted, *given: Any, **options: Any) -> pd.DataFrame:
    """A question's results for `drawable`, without the means over benchmarks."""
    return drawable(study, [row for row in results(question, study, *given, **options) if not row.is_mean])


def drawable(study: Fitted, answers: list[Result]) -> pd.DataFrame:
    """Each result's columns, its `key`, and how it is drawn.

    `panel` names its benchmark or subgroup. `row` is its name there, `other` that of the one it is compared
    with, and `name` its whole name. `look` depends on the study alone, so that all its figures match.
    """
    looks = {name: k for k, name in enumerate(dict.fromkeys(key.name for key in study.keys.values()))}
    rows = []
    for result in answers:
        key, other, method = result.key, result.keys[-1], result["method"]
        fit, rival = (study.fits.get(str(side)) for side in (key, other))
        sampled, said = method in MODEL_METHODS, dict(result.labels)
        curve = "answers taken as independent" if terms.independent(result) else "clustered by video"
        drawn = {
            "name": labels.name(fit if sampled else None, str(key)),
            "row": labels.name(fit if sampled else None, str(key.without(*said))),
            "other": labels.name(rival if sampled else None, str(other.without(*said))),
            "panel": ", ".join(said.values()),
            "look": looks.get(key.name, 0),
            "interval": curve if method == CLUSTERED else METHOD_NAMES[method],
            "note": "; ".join(note.message for note in result.remarks),
        }
        about = {"key": key, "config": str(key), "labels": said, "is_mean": result.is_mean}
        rows.append({**result.columns, **about, **drawn})
    return pd.DataFrame(rows)


def merged(study: Fitted, table: pd.DataFrame) -> pd.DataFrame:
    """All in one panel, where each has its whole name and its own look."""
    return table.assign(panel="", row=table["name"], look=table["config"].map(study.configs.index))


def arranged(study: Fitted, table: pd.DataFrame, ax: object, most: float = TOGETHER) -> pd.DataFrame:
    """On a single axes they share it. Otherwise, past `most` in one panel, each gets its own."""
    if isinstance(ax, Axes):
        return merged(study, table)
    if table.groupby("panel")["config"].nunique().max() > most:
        return table.assign(panel=table["name"], row="")
    return table.sort_values("panel", kind="stable")


def one(distance: float | None) -> float | None:
    return None if distance is None else arguments.one(distance, "distance")
