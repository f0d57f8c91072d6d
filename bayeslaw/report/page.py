"""The report: one HTML file that needs no network and runs no script."""

import re
from base64 import b64encode
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from bayeslaw.analysis import checks
from bayeslaw.core import escape
from bayeslaw.core.arguments import Numbers
from bayeslaw.core.files import write_text
from bayeslaw.core.grouping import codes
from bayeslaw.core.table import SIGNS, explained
from bayeslaw.fits.fitted import BENCHMARK, Fitted
from bayeslaw.report import decisions, exhibits, findings, marks, methods, page_tables, shown, tables
from bayeslaw.report.plots.style import colour
from bayeslaw.version import __version__


def write(study: Fitted, path: str | Path, distances: Numbers | None = None) -> Path:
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
        "explained": explained,
        "latex": escape.latex,
    }
    return write_text(path, environment.get_template("page.html").render(_contents(study, distances)))


def _contents(study: Fitted, wanted: Numbers | None) -> dict[str, Any]:
    # Without distances in the data, α is one number, whatever was asked for.
    distances = shown.distances(study, wanted if shown.argument(study.distance) else None)
    at, column = distances[len(distances) // 2], decisions.subgroup_column(study)
    distance, verdicts = shown.argument(at), checks.table(study)
    return {
        "study": study,
        "version": __version__,
        "noun": shown.spent(study),
        "axis": shown.axis(study) if distance else "",
        "counts": _counts(study),
        # Split studies colour their figures by model, and their tables have a row for each part.
        "colours": {name: "" if study.splits else colour(study, name) for name in study},
        "signs": SIGNS,
        "rule": marks.RULE,
        "budgets": page_tables.budgets(study),
        "decisions": decisions.decisions(study),
        "headline": exhibits.headline(study),
        "leaders": page_tables.leaders(study),
        "accuracy": tables.accuracy(study),
        "example": findings.example(study, at),
        "findings": findings.of_the_law(study, at),
        "alpha": page_tables.slopes(study, distances),
        "slopes": [*exhibits.subgroups(study, column), *exhibits.by_distance(study, distances)],
        "estimates": [
            *([page_tables.subgroups(study, column)] if column else []),
            tables.alpha(study, distances if distance else None),
            tables.coefficients(study),
        ],
        "comparisons": _comparisons(study, at),
        "variance": page_tables.variance(study),
        "tally": verdicts["status"].value_counts().to_dict(),
        "raised": _raised(verdicts),
        "checks": tables.checks(study),
        "paper": [
            tables.ablations(study),
            tables.cross_validation(study),
            tables.interpretability(study, distance),
        ],
        "data": tables.data(study),
        "audit": _audit(study),
        "methods": methods.paragraph(study),
    }


def _counts(study: Fitted) -> dict[str, int]:
    table = study.results.table
    named, video = table[table["video"] != ""], [name for name in (BENCHMARK, "video") if name in table]
    counts = {"configuration": len({shown.bare(study, name) for name in study})}
    counts |= {column: len({own[column] for own in study.labels.values()}) for column in study.splits}
    if len(named):
        counts |= {
            "video": codes(named, *video).max() + 1,
            "question": codes(named, *video, "question").max() + 1,
        }
    return counts | {"answer": int(table["trials"].sum())}


def _comparisons(study: Fitted, at: float) -> dict[str, Any]:
    if not (count := findings.pair_count(study)):
        return {}
    every_pair = count <= findings.MOST_PAIRS
    found: dict[str, Any] = {"count": count, "figures": exhibits.comparisons(study, at, every_pair)}
    if not every_pair:
        return found | {"findings": [], "pairs": None, "robustness": None}
    return found | {
        "findings": findings.of_pairs(study, at),
        "pairs": tables.comparisons(study, shown.argument(at), simultaneous=True),
        "robustness": page_tables.robustness(study, findings.variants(study, at)),
    }


def _raised(verdicts: pd.DataFrame) -> list[dict[str, Any]]:
    """Each check that failed or warned, failures first, with what it saw in each configuration."""
    groups = verdicts[verdicts["status"] != "pass"].groupby(["status", "check"])
    return [
        {"status": status, "check": check, "whom": shown.some(rows["config"].tolist(), 4)}
        | {"details": list(zip(rows["config"], rows["detail"], strict=True))}
        for (status, check), rows in groups
    ]


def _audit(study: Fitted) -> list[tuple[str, str, str]]:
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
