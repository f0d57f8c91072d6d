"""The report: one HTML file that needs no network and runs no script."""

import re
from base64 import b64encode
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from bayeslaw.core.files import write_text
from bayeslaw.report import escape, exhibits, methods, shown, tables
from bayeslaw.report.findings import findings
from bayeslaw.report.flags import MARKS, Flag
from bayeslaw.report.plots.style import look
from bayeslaw.study import Study
from bayeslaw.version import __version__


def write(study: Study, path: str | Path, distances: Any = None) -> Path:
    """Write the report. α is shown at `distances`, and compared at the middle one."""
    environment = Environment(
        loader=PackageLoader("bayeslaw.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "embedded": _embedded,
        "slug": _slug,
        "by_check": _by_check,
        "latex": escape.latex,
    }
    return write_text(path, environment.get_template("page.html").render(_contents(study, distances)))


def _contents(study: Study, wanted: list[float] | None) -> dict[str, Any]:
    # Without distances in the data, α is one number, whatever was asked for.
    distances = shown.distances(study, wanted if shown.argument(study.distance) else None)
    at, verdicts = distances[len(distances) // 2], study.check()
    compared = any(len(names) > 1 for names in shown.subgroups(study).values())
    named = study.results.table.query("video != ''")
    counts = {
        "configuration": len(study),
        "video": named["video"].nunique(),
        "question": len(named[["video", "question"]].drop_duplicates()),
        "answer": int(study.results.table["trials"].sum()),
    }
    return {
        "study": study,
        "version": __version__,
        "counts": {noun: number for noun, number in counts.items() if number},
        "colours": {name: look(study, name).colour for name in study},
        "marks": MARKS,
        "tally": verdicts["status"].value_counts().to_dict(),
        "failed": [
            Flag(row["config"], row["check"], row["status"], row["detail"])
            for row in verdicts.query("status == 'fail'").to_dict("records")
        ],
        "findings": findings(study, at),
        "headline": exhibits.headline(study),
        "overview": tables.overview(study, shown.argument(at)),
        "estimates": exhibits.estimates(study, distances, at),
        "coefficients": tables.coefficients(study),
        "alpha": tables.alpha(study, distances if shown.argument(at) else None),
        "accuracy": tables.accuracy(study),
        "comparisons": exhibits.comparisons(study, distances, at) if compared else [],
        "pairs": tables.comparisons(study, shown.argument(at)) if compared else None,
        "checks": {name: list(study.checks(name).values()) for name in study},
        "check_table": tables.checks(study),
        "diagnostics": exhibits.checks(study),
        "paper": [
            tables.ablations(study),
            tables.cross_validation(study),
            tables.interpretability(study, shown.argument(at)),
        ],
        "data": tables.data(study),
        "audit": _audit(study),
        "methods": methods.paragraph(study),
    }


def _audit(study: Study) -> list[tuple[str, str, str]]:
    """Each thing noticed in the data, once: its level, whom it concerns and the message."""
    noticed: dict[tuple[str, str], dict[str, None]] = {}
    for finding in study.findings:
        noticed.setdefault((finding.level, finding.message), {})[finding.config] = None
    found = []
    for (level, message), names in sorted(noticed.items(), key=lambda item: item[0][0] != "warn"):
        everyone = "" in names or (len(names) == len(study) > 1)
        found.append((level, "All configurations" if everyone else shown.some(list(names), 8), message))
    return found


def _embedded(text: str, kind: str) -> str:
    return f"data:{kind};charset=utf-8;base64,{b64encode(text.encode()).decode()}"


def _slug(title: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", title.lower().replace("α", "alpha")))[:60]


def _by_check(flags: Iterable[Flag]) -> list[tuple[Flag, str]]:
    """One flag for each check and status, with the configurations that it concerns."""
    groups: dict[tuple[str, str], list[Flag]] = {}
    for flag in flags:
        groups.setdefault((flag.status, flag.check), []).append(flag)
    return [
        (group[0], shown.some(list(dict.fromkeys(flag.config for flag in group)), 3))
        for _, group in sorted(groups.items())
    ]
