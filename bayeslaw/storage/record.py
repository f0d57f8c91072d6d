"""One fit, apart from its answers and its name, as one netCDF variable: a line of JSON, then its arrays.

Writing costs about 3 ms a variable whatever its size, and a fit has fifty arrays.
"""

import json
import math
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bayeslaw.core.check import Check
from bayeslaw.core.draws import Draws
from bayeslaw.core.law import Array, Form
from bayeslaw.core.notes import Note
from bayeslaw.core.settings import Settings
from bayeslaw.design.sample import Sample
from bayeslaw.fits import job, runner
from bayeslaw.fits.fit import Fit
from bayeslaw.hierarchical.packing import packed, unpacked
from bayeslaw.hierarchical.posterior import Posterior
from bayeslaw.hierarchical.structure import Structure
from bayeslaw.version import build

type Record = dict[str, Any]


def encoded(fit: Fit) -> Array:
    body = bytearray()

    def described(value: Any) -> Any:
        array = np.asarray(value)
        if array.dtype == object:
            return array.tolist() if array.ndim else str(value)
        if not array.ndim:
            return array.item()
        body.extend(array.tobytes())
        return {"dtype": array.dtype.str, "shape": array.shape, "offset": len(body) - array.nbytes}

    head = json.dumps(_record(fit), default=described).encode()
    return np.frombuffer(head + b"\n" + body, np.uint8)


def _record(fit: Fit) -> Record:
    """Its rows and form are stored, not derived again, so that later rules cannot change an old study."""
    sample = fit.sample
    return {
        "build": fit.build,
        "places": sample.places,
        "rows": {name: sample.rows[name].to_numpy() for name in ("distance", "length")},
        "form": asdict(sample.form),
        "findings": list(map(asdict, sample.findings)),
        "laws": {method: asdict(draws) for method, draws in fit.laws.items()},
        "checks": [vars(check) | {"table": dict(check.table.items())} for check in fit.checks.values()],
        **(_posterior(fit.posterior, fit.build) if fit.posterior else {}),
    }


def _posterior(posterior: Posterior, built: str) -> Record:
    groups = {name: node.to_dataset() for name, node in posterior.trace.children.items()}
    # The effects would be nearly all of the file. They go only if this build can sample them again.
    if built == build() and not posterior.own_model:
        groups["posterior"] = groups["posterior"].drop_dims(["video", "question"], errors="ignore")
    groups["posterior"] = packed(groups["posterior"])
    predictions = posterior.predictions
    return {
        "trace": {name: group.to_dict(data="array") for name, group in groups.items()},
        "predictions": [predictions.scores, predictions.variance, predictions.chances.astype(np.float16)],
    }


def decoded(variable: xr.Variable, answers: pd.DataFrame, settings: Settings) -> Fit:
    head, _, body = variable.values.tobytes().partition(b"\n")

    def array(entry: Record) -> Any:
        if entry.keys() != {"dtype", "shape", "offset"}:
            return entry
        values = np.frombuffer(body, entry["dtype"], math.prod(entry["shape"]), entry["offset"])
        return values.reshape(entry["shape"]).copy()

    record = json.loads(head, object_hook=array)
    groups = {name: xr.Dataset.from_dict(group) for name, group in record.get("trace", {}).items()}
    if groups:
        groups["posterior"] = unpacked(groups["posterior"])
    return restored(record, groups, answers, settings)


def restored(record: Record, groups: dict[str, xr.Dataset], answers: pd.DataFrame, settings: Settings) -> Fit:
    """The fit whose posterior has these groups, or which has none."""
    ranges = {name: tuple(pair) for name, pair in record["form"]["ranges"].items()}
    form = Form(**record["form"] | {"ranges": ranges})
    findings = tuple(Note(**note) for note in record["findings"])
    sample = runner.laid_over(Sample(pd.DataFrame(record["rows"]), form, findings, record["places"]), answers)
    posterior = None
    if groups:
        trace = xr.DataTree.from_dict(groups)
        posterior = Posterior(Structure(sample, settings.spec), trace, record.get("predictions"))
    laws = {method: Draws(**draws) for method, draws in record["laws"].items()}
    checks = {check["name"]: _check(check) for check in record["checks"]}
    return Fit(sample, settings, laws, answers, posterior, checks, record["build"], job.sampled)


def _check(stored: Record) -> Check:
    fields: Record = {
        name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()
    }
    fields["table"] = pd.DataFrame(stored["table"])
    return Check(**fields)
