"""Opening the formats of earlier releases. Their checks are run again when first needed."""

import io
import json
from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr

from bayeslaw.core.draws import METHODS
from bayeslaw.core.key import BLANK
from bayeslaw.core.settings import Settings
from bayeslaw.core.spec import Spec
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.job import add_posterior
from bayeslaw.hierarchical.packing import EFFECTS, unpacked
from bayeslaw.storage import record

_PLACE = "place in answers"


def name(config: str) -> str:
    """A blank label was written as empty brackets."""
    return config.replace(" []", BLANK)


def settings(text: str) -> Settings:
    """The models of format 1 had no bends or covariates, and a wider prior on the scales."""
    values = json.loads(text)
    if "bends" not in (spec := values["spec"]):
        name = "straight" if spec["name"] == "default" else spec["name"]
        spec = {"scale_sd": 5.0, **spec, "name": name, "bends": False, "covariates": []}
    return Settings(**values | {"spec": Spec(**spec)})


def fits(
    tree: xr.DataTree, configs: list[dict], table: pd.DataFrame, fitted: pd.DataFrame, settings: Settings
) -> Iterator[Fit]:
    """Formats 1 and 2 had a group for each fit and method, and one table of all `fitted` rows."""
    if _PLACE not in fitted:
        fitted = fitted.assign(**{_PLACE: _places(table, fitted)})
    answers = table.groupby("config")
    for (config, rows), stored in zip(fitted.groupby("config", sort=False), configs, strict=True):
        node = tree["fits"].children[stored["key"]]
        laws = {
            method: {name: values.values for name, values in law.data_vars.items()} | law.attrs
            for method in METHODS
            if (law := node.children.get(method)) is not None
        }
        stored |= {"build": node.attrs["build"], "places": rows[_PLACE].to_numpy(), "rows": rows}
        stored |= {"laws": laws, "checks": []}
        fit = record.restored(
            stored, _trace(node), answers.get_group(config).reset_index(drop=True), settings
        )
        add_posterior(fit)
        yield fit


def _trace(node: xr.DataTree) -> dict[str, xr.Dataset]:
    if "idata" in node.children:  # format 1
        return {name: group.to_dataset().load() for name, group in node["idata"].children.items()}
    if "idata_bundle" not in node.data_vars:
        return {}
    with np.load(io.BytesIO(node.variables["idata_bundle"].values.tobytes()), allow_pickle=False) as arrays:
        layout = json.loads(arrays["layout"].item())
        for group in layout.values():
            for entry in (group["coords"] | group["data_vars"]).values():
                entry["data"] = arrays[entry["data"]]
    groups = {name: xr.Dataset.from_dict(group) for name, group in layout.items() if name != "sums"}
    posterior = groups["posterior"]
    for name in (name for name in EFFECTS if f"{name}_least" in posterior):  # a byte each, on a grid
        least, exponent = f"{name}_least", f"{name}_exponent"
        posterior[name] = posterior[name] * np.ldexp(np.float32(1), posterior[exponent]) + posterior[least]
        posterior = posterior.drop_vars([least, exponent])
    return groups | {"posterior": unpacked(posterior)}


def _places(table: pd.DataFrame, fitted: pd.DataFrame) -> pd.Series:
    """Format 1 held the fitted rows whole, in the table's order, and not their places in it."""
    keys = ["config", "video", "question", "tier", "budget", "correct", "trials"]

    def located(rows: pd.DataFrame) -> pd.DataFrame:
        # A fitted distance can differ from the table's by rounding, so the nearest one is taken.
        at = rows["distance"].fillna(rows["length"]).fillna(0)
        turn = rows.assign(at=at).groupby([*keys, "at"]).cumcount().where(rows["video"] == "", 0)
        return rows[keys].assign(at=at, turn=turn).sort_values("at", kind="stable")

    known, wanted = located(table).assign(place=table.groupby("config").cumcount()), located(fitted)
    nearest = pd.merge_asof(wanted, known, on="at", by=[*keys, "turn"], direction="nearest")
    return nearest["place"].set_axis(wanted.index)
