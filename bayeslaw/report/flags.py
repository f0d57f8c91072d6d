"""Which checks cast doubt on which numbers."""

from collections.abc import Iterable
from dataclasses import dataclass

from bayeslaw.study import Study

MARKS = {"fail": "‡", "warn": "†"}
_OF_THE_MODEL = ("convergence", "predictive", "prior")  # these say nothing of the paper's estimator


@dataclass(frozen=True)
class Flag:
    """A check that failed or warned."""

    config: str
    check: str
    status: str
    detail: str


def flags(study: Study, configs: str | Iterable[str], quantity: str, method: str = "") -> tuple[Flag, ...]:
    """The doubts about a quantity of these configurations, failures first."""
    found = [
        Flag(config, check.name, check.status, check.detail)
        for config in ([configs] if isinstance(configs, str) else configs)
        for check in study.checks(config).values()
        if check.status in MARKS and {quantity, method} & set(check.affects)
        if not (method.startswith("wls") and check.name.startswith(_OF_THE_MODEL))
    ]
    return tuple(sorted(found, key=lambda flag: flag.status != "fail"))
