"""The report: one HTML file that needs no network and runs no script. page.html says what it holds."""

import re
from base64 import b64encode
from collections.abc import Callable
from functools import partial
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from bayeslaw.analysis import firmness, leaders
from bayeslaw.core import escape, wording
from bayeslaw.core.arguments import Numbers
from bayeslaw.core.files import write_text
from bayeslaw.core.table import SIGNS, explained
from bayeslaw.errors import NotEstimableError
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report import findings, layouts, methods, plots, selection, tables, terms
from bayeslaw.report.plots.canvas import svg
from bayeslaw.report.plots.selection import TOGETHER
from bayeslaw.version import __version__

# The modules that the template calls on: for its sentences, and for its tables and figures.
_WORDS = (findings, firmness, methods, terms, wording)
_EXHIBITS = (layouts, leaders, plots, selection, tables)


def write(study: Fitted, path: str | Path, distances: Numbers | None, baseline: str | None) -> Path:
    """Write the report. α is shown at `distances`, and compared at the middle one."""
    loader = PackageLoader("bayeslaw.report", ".")
    jinja = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    jinja.filters |= {"embedded": _embedded, "slug": _slug, "explained": explained, "latex": escape.latex}
    jinja.globals |= {module.__name__.rpartition(".")[2]: module for module in _WORDS + _EXHIBITS}
    jinja.globals |= {"drawn": _drawn, "signs": SIGNS, "together": TOGETHER, "version": __version__}
    at = selection.distances(study, distances)
    page = jinja.get_template("page.html").render(study=study, baseline=baseline, distances=at)
    return write_text(path, page)


def _drawn(plot: Callable[..., object], *arguments: object, **options: object) -> tuple[str, str]:
    """A figure as SVG, or else the reason why there is none."""
    try:
        return svg(partial(plot, *arguments, **options)), ""
    except NotEstimableError as error:
        return "", wording.sentence(str(error))


def _embedded(text: str, kind: str) -> str:
    return f"data:{kind};charset=utf-8;base64,{b64encode(text.encode()).decode()}"


def _slug(title: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", title.lower().replace("α", "alpha")))[:60]
