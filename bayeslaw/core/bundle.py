"""JSON and the arrays inside it as one netCDF variable.

Writing costs about 3 ms a variable whatever its size, and a fit has fifty arrays.
"""

import json
import math
from typing import Any

import numpy as np
import xarray as xr


def bundled(content: dict[str, Any], name: str) -> xr.Variable:
    """A line of JSON, then the bytes of the arrays that it describes. `name` is that of their dimension."""
    body = bytearray()

    def described(value: Any) -> Any:
        array = np.asarray(value)
        if array.dtype == object:
            return array.tolist() if array.ndim else str(value)
        if not array.ndim:
            return array.item()
        start = len(body)
        body.extend(array.tobytes())
        return {"dtype": array.dtype.str, "shape": array.shape, "offset": start}

    head = json.dumps(content, default=described).encode()
    values = np.frombuffer(head + b"\n" + body, np.uint8)
    return xr.Variable(name, values, encoding={"zlib": True, "complevel": 1})


def unbundled(variable: xr.Variable) -> dict[str, Any]:
    head, _, body = variable.values.tobytes().partition(b"\n")

    def array(entry: dict[str, Any]) -> Any:
        if entry.keys() != {"dtype", "shape", "offset"}:
            return entry
        values = np.frombuffer(body, entry["dtype"], math.prod(entry["shape"]), entry["offset"])
        return values.reshape(entry["shape"]).copy()

    return json.loads(head, object_hook=array)
