"""The one cache."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

_MOST = 256  # results of one function for one owner


def remembered[F: Callable[..., Any]](function: F) -> F:
    """Keep a function's latest results on its first argument, so that they go when it does.

    The other arguments are positional and hashable. Unlike `functools.cache`, this keeps no study alive.
    """

    @wraps(function)
    def remembering(owner: object, *arguments: Any) -> Any:
        memo = vars(owner).setdefault(f"_{function.__module__}.{function.__qualname__}", {})
        key = tuple(
            None if argument != argument else argument for argument in arguments
        )  # NaN equals nothing
        if key not in memo:
            if len(memo) >= _MOST:
                del memo[next(iter(memo))]
            memo[key] = function(owner, *arguments)
        return memo[key]

    return cast(F, remembering)
