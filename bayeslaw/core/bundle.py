"""A tree of datasets as one netCDF variable.

Writing costs about 3 ms a variable whatever its size, and a posterior has thirty of them.
"""

import io
import json

import numpy as np
import xarray as xr


def bundled(tree: xr.DataTree) -> xr.DataArray:
    """The bytes of a NumPy archive of every array in the tree's groups, with their labels as JSON."""
    arrays: list[np.ndarray] = []
    layout = {}
    for path, node in tree.children.items():
        dataset = node.to_dataset()
        layout[path] = dataset.to_dict(data=False)
        for name, entry in (layout[path]["coords"] | layout[path]["data_vars"]).items():
            values, entry["data"] = dataset[name].values, f"arr_{len(arrays)}"
            arrays.append(values.astype(str) if values.dtype == object else values)
    file = io.BytesIO()
    np.savez(
        file, *arrays, layout=json.dumps(layout, default=lambda value: value.tolist()), allow_pickle=False
    )
    return xr.DataArray(np.frombuffer(file.getbuffer(), np.uint8), dims="byte")


def unbundled(content: xr.DataArray) -> xr.DataTree:
    with np.load(io.BytesIO(content.values.tobytes()), allow_pickle=False) as arrays:
        layout = json.loads(arrays["layout"].item())
        for group in layout.values():
            for entry in (group["coords"] | group["data_vars"]).values():
                entry["data"] = arrays[entry["data"]]
    return xr.DataTree.from_dict({path: xr.Dataset.from_dict(group) for path, group in layout.items()})
