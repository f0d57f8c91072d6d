"""Studies that were first saved in format 1."""

import json

import pandas as pd


def settings(text: str) -> str:
    """Its models had no bends or covariates, and a wider prior on the scales."""
    values = json.loads(text)
    spec = {"scale_sd": 5.0, **values["spec"], "bends": False, "covariates": []}
    if spec["name"] == "default":
        spec["name"] = "straight"
    return json.dumps(values | {"spec": spec})


def contents(stored: dict) -> dict:
    return stored | {"splits": [stored["by"]] if stored["by"] else [], "own_model": False}


def places(table: pd.DataFrame, fitted: pd.DataFrame) -> pd.Series:
    """It held the fitted rows whole, in the table's order, and not their places in it."""
    keys = ["config", "video", "question", "tier", "budget", "correct", "trials"]

    def located(rows: pd.DataFrame) -> pd.DataFrame:
        # A fitted distance can differ from the table's by rounding, so the nearest one is taken.
        at = rows["distance"].fillna(rows["length"]).fillna(0)
        turn = rows.assign(at=at).groupby([*keys, "at"]).cumcount().where(rows["video"] == "", 0)
        return rows[keys].assign(at=at, turn=turn).sort_values("at", kind="stable")

    known, wanted = located(table).assign(place=table.groupby("config").cumcount()), located(fitted)
    nearest = pd.merge_asof(wanted, known, on="at", by=[*keys, "turn"], direction="nearest")
    return nearest["place"].set_axis(wanted.index)
