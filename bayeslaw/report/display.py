"""A study at a glance, in a terminal or a notebook."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayeslaw.core import wording
from bayeslaw.core.draws import METHOD_NAMES
from bayeslaw.reading.raw import printable

if TYPE_CHECKING:
    from bayeslaw.fits.fit import Fit
    from bayeslaw.study import Study

_LEGEND = (
    "α is what ten times the frames buy, in log-odds. 95% intervals. * lies outside the observed distances."
)


def text(study: Study, distances: Sequence[float] | None = None) -> str:
    blocks = ["\n".join([_title(study), *(f"- {note}" for note in _findings(study, ""))])]
    for fit, table, notes in _blocks(study, distances):
        lines = [f"{fit.config}: {_rows(fit)}", f"  {fit.form.describe()}"]
        lines += ["  " + line for line in table.to_string().splitlines()] if len(table) else []
        blocks.append("\n".join(lines + [f"  - {note}" for note in notes]))
    return printable("\n\n".join([*blocks, _LEGEND]))


def html(study: Study) -> str:
    parts = [f"<p><b>{escape(_title(study))}</b></p>", *map(_aside, _findings(study, ""))]
    for fit, table, notes in _blocks(study, None):
        parts.append(f"<p><b>{escape(fit.config)}</b>: {_rows(fit)}<br>{fit.form.describe()}</p>")
        parts += [table.to_html()] * bool(len(table)) + list(map(_aside, notes))
    # These classes keep a notebook from typesetting the dollars in a user's text.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}<p><small>{_LEGEND}</small></p></div>'


def _aside(note: str) -> str:
    return f"<p><small>{escape(note)}</small></p>"


def _findings(study: Study, config: str) -> list[str]:
    """Those about one configuration; for "", those about all of them or about one before it was split."""
    return [
        "warning: " * (found.level == "warn") + f"{found.config}: " * (found.config != config) + found.message
        for found in study.findings
        if (found.config if found.config in study.fits else "") == config
    ]


def _title(study: Study) -> str:
    kind = "Simulated study" if study.results.simulated else "Study"
    return f"{kind} of {len(study)} configuration{'s' * (len(study) > 1)} (seed {study.settings.seed})"


def _rows(fit: Fit) -> str:
    sample = fit.sample
    budgets = wording.budgets(sample.rows["budget"], fit.form.unit)
    return f"{wording.questions(sample.rows)} at {budgets}; accuracy {sample.accuracy:.1%}"


def _blocks(study: Study, distances: Sequence[float] | None) -> list[tuple[Fit, pd.DataFrame, list[str]]]:
    """Each configuration's α, a and e with a column per method, and its notes."""
    blocks = []
    for config, rows in study.summary(distances).groupby("config", sort=False):
        fit = study[str(config)]
        shown = ["alpha", "a", "e"] if "e" in fit.form.terms else ["alpha"]
        rows = pd.concat([rows[rows["quantity"] == name] for name in shown]).dropna(subset="estimate")
        cells: dict[str, dict[str, str]] = {}
        for row in rows.itertuples():
            cells.setdefault(METHOD_NAMES[str(row.method)], {})[_label(row, fit)] = with_interval(row)
        said = _findings(study, fit.config)
        for method, draws in fit.laws.items():
            if draws.note and not any(draws.note.split(": ", 1)[-1] in note for note in said):
                said.append(f"{METHOD_NAMES[method]}: {draws.note}")
        if "a" in fit.form.absent:
            said.append(f"no α: {fit.form.absent['a']}")
        blocks.append((fit, pd.DataFrame(cells), said))
    return blocks


def _label(row: Any, fit: Fit) -> str:
    if row.quantity != "alpha":
        return row.quantity + "*" * row.extrapolated
    flat = np.isnan(row.distance) or "e" not in fit.form.terms
    return "α = a" if flat else f"α({row.distance:g} s)" + "*" * row.extrapolated


def with_interval(row: Any, digits: int = 2) -> str:
    return f"{wording.number(row.estimate, digits)} ({wording.span(row.lower, row.upper, digits)})"
