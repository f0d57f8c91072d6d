"""What more frames buy a video model, with intervals that hold."""

from importlib import import_module
from typing import Any

from bayeslaw.errors import BayeslawError, InputError, NotEstimableError
from bayeslaw.version import __version__

# Names load on first use, so that `bayeslaw --help` imports no numerical library.
_HOMES = {
    "Results": "data.results",
    "read": "data.read",
}

__all__ = ["BayeslawError", "InputError", "NotEstimableError", "__version__"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bayeslaw' has no attribute {name!r}")
    return getattr(import_module(f"bayeslaw.{_HOMES[name]}"), name)
