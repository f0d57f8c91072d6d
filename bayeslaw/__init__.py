"""What more frames buy a video model, with intervals that hold."""

from importlib import import_module
from typing import Any

from bayeslaw.errors import BayeslawError, InputError, NotEstimableError
from bayeslaw.version import __version__

# Names load on first use, so that `bayeslaw --help` imports no numerical library.
_HOMES = {
    "Logit": "simulation.logit",
    "Memory": "simulation.memory",
    "NearCopy": "simulation.processes",
    "Parts": "hierarchical.model",
    "Results": "reading.results",
    "Spec": "core.spec",
    "Study": "study",
    "audit": "design.audit",
    "calibrate": "calibration.coverage",
    "compare_published": "analysis.published",
    "fit": "api",
    "load": "storage.study_file",
    "plan": "planning",
    "read": "reading.read",
    "simulate": "simulation.simulator",
    "wls": "api",
}
_MODULES = {"datasets": "datasets", "plots": "report.plots", "tables": "report.tables"}

__all__ = ["BayeslawError", "InputError", "NotEstimableError", "__version__", *_HOMES, *_MODULES]


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"bayeslaw.{_MODULES[name]}")
    if name not in _HOMES:
        raise AttributeError(f"module 'bayeslaw' has no attribute {name!r}")
    return getattr(import_module(f"bayeslaw.{_HOMES[name]}"), name)
