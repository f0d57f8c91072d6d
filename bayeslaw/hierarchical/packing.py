"""Draws of the effects in one byte each.

They are nearly all of a study's size. Each effect is rounded when it is fitted, to a grid of 128 to 256
steps across its own draws, which adds about a ten-thousandth to its variance. Steps are powers of two, so
packing and unpacking change no bit.
"""

import numpy as np
import xarray as xr

from bayeslaw.core.law import Array

_EFFECTS = ("z_video", "z_question")
_STEPS = 255
_FINEST = -20  # the least exponent of a step; finer ones would be lost in single precision
# With more values than this, the effects are held in half precision, which is finer than nearly all of
# their grids. Below it single precision is kept, since it is quicker to compute with.
_HALVED_FROM = 10**8
_CHANCES = 2**16  # the rows' chances under a user's own model get two bytes, on one grid


def round_draws(posterior: xr.Dataset) -> None:
    """Round the large variables, in place."""
    for name in _EFFECTS:
        if name in posterior:
            values = posterior[name].values.astype(np.float32, copy=False)
            _, exponent = _grid(values, _STEPS - 1)  # rounding can add a step
            step = np.ldexp(np.float32(1), exponent)
            for chain in values:
                chain /= step
                np.rint(chain, out=chain)
                chain *= step
            posterior[name] = posterior[name].dims, values.astype(_precision(values), copy=False)
    if "p" in posterior:
        posterior["p"] = posterior["p"].dims, _chances(_codes(posterior["p"].values))


def _precision(values: Array) -> type:
    return np.float16 if values.size > _HALVED_FROM else np.float32


def _grid(values: Array, steps: int) -> tuple[Array, Array]:
    """Each effect's least draw, and log₂ of the least power of two of which `steps` cover its range."""
    least, most = values[0, 0].astype(np.float32), values[0, 0].astype(np.float32)
    for draw in np.ndindex(values.shape[:2]):
        own = values[draw].astype(np.float32, copy=False)  # NumPy compares half precision slowly
        np.minimum(least, own, out=least)
        np.maximum(most, own, out=most)
    width = (most.astype(float) - least) / steps
    return least, np.ceil(np.log2(width.clip(2.0**_FINEST))).astype(np.int8)


def _codes(p: Array) -> Array:
    return (p * _CHANCES).clip(0, _CHANCES - 1).astype(np.uint16)


def _chances(codes: Array) -> Array:
    return (codes + np.float32(0.5)) / _CHANCES


def packed(trace: xr.DataTree) -> xr.DataTree:
    """A trace as it is best saved. Draws that were never rounded, as in format 1, stay as they are."""
    posterior = trace["posterior"].to_dataset()
    for name in _EFFECTS:
        if name in posterior:
            values, dims = posterior[name].values, posterior[name].dims
            least, exponent = _grid(values, _STEPS)
            step, codes = np.ldexp(np.float32(1), exponent), np.empty(values.shape, np.uint8)
            for draw in np.ndindex(values.shape[:2]):  # one at a time, so that nothing large is copied
                own = values[draw].astype(np.float32, copy=False)
                codes[draw] = (own - least) / step
                if not np.array_equal(codes[draw] * step + least, own):
                    break
            else:
                grid = {f"{name}_least": (dims[2:], least), f"{name}_exponent": (dims[2:], exponent)}
                posterior = posterior.assign({name: (dims, codes), **grid})
    if "p" in posterior:
        posterior = posterior.assign(p=(posterior["p"].dims, _codes(posterior["p"].values)))
    return _with(trace, posterior)


def unpacked(trace: xr.DataTree) -> xr.DataTree:
    """The inverse of `packed`. It leaves any other trace as it is."""
    posterior = trace["posterior"].to_dataset()
    for name in _EFFECTS:
        if f"{name}_least" in posterior:
            codes, least = posterior[name].values, posterior[f"{name}_least"].values
            step = np.ldexp(np.float32(1), posterior[f"{name}_exponent"].values)
            values: Array = np.empty(codes.shape, _precision(codes))
            for draw in np.ndindex(codes.shape[:2]):
                values[draw] = codes[draw] * step + least
            posterior = posterior.assign({name: (posterior[name].dims, values)})
            posterior = posterior.drop_vars([f"{name}_least", f"{name}_exponent"])
    if "p" in posterior and posterior["p"].dtype == np.uint16:
        posterior = posterior.assign(p=(posterior["p"].dims, _chances(posterior["p"].values)))
    return _with(trace, posterior)


def _with(trace: xr.DataTree, posterior: xr.Dataset) -> xr.DataTree:
    groups = {name: node.to_dataset() for name, node in trace.children.items()}
    return xr.DataTree.from_dict(groups | {"posterior": posterior})
