"""A logistic regression with standard errors clustered by video, from statsmodels: the reports' outside check."""

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf


def clustered(rows: pd.DataFrame, formula: str, distance: float) -> pd.DataFrame:
    """Each term's `estimate`, `lower` and `upper`, for `correct ~ formula`.

    The formula may use b, d and t, the log10 of the budget, the distance and the length. d is zero at
    `distance`, so the coefficient of b is α there.
    """
    logs = {"b": rows["budget"], "d": rows["distance"].fillna(rows["length"]) / distance, "t": rows["length"]}
    rows = rows.assign(**{name: np.log10(values) for name, values in logs.items()})
    fit = smf.logit(f"correct ~ {formula}", rows).fit(
        disp=False, cov_type="cluster", cov_kwds={"groups": pd.factorize(rows["video"])[0]}
    )
    return fit.conf_int().set_axis(["lower", "upper"], axis=1).assign(estimate=fit.params)
