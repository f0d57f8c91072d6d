"""The one cache."""

import math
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
        # NaN stands for no distance, and equals nothing.
        key = tuple(None if isinstance(given, float) and math.isnan(given) else given for given in arguments)
        if key not in memo:
            if len(memo) >= _MOST:
                del memo[next(iter(memo))]
            memo[key] = function(owner, *arguments)
        return memo[key]

    return cast(F, remembering)
