"""A posterior's large variables in two bytes a draw.

A user's own model cannot be sampled again, so they are saved. They are rounded when it is fitted, and then
packing and unpacking change no bit.
"""

import numpy as np
import xarray as xr

EFFECTS = ("z_video", "z_question")
_CHANCES = ("p", "p_new")
_STEPS = 2**16  # of a chance; half precision would round those near 1 to 1
# With more values than this, effects stay in half precision. Single precision is quicker to compute with.
_HALVED_FROM = 10**8


def packed(posterior: xr.Dataset) -> xr.Dataset:
    effects = {name: posterior[name].astype(np.float16) for name in EFFECTS if name in posterior}
    chances = {
        name: (posterior[name] * _STEPS).clip(0, _STEPS - 1).astype(np.uint16)
        for name in _CHANCES
        if name in posterior
    }
    return posterior.assign(effects | chances)


def unpacked(posterior: xr.Dataset) -> xr.Dataset:
    small = [name for name in EFFECTS if name in posterior and posterior[name].size <= _HALVED_FROM]
    effects = {name: posterior[name].astype(np.float32) for name in small}
    chances = {name: (posterior[name] + np.float32(0.5)) / _STEPS for name in _CHANCES if name in posterior}
    return posterior.assign(effects | chances)


def rounded(posterior: xr.Dataset) -> xr.Dataset:
    """As after saving. Our own model's effects are not saved, so only very many are rounded."""
    many = any(posterior[name].size > _HALVED_FROM for name in EFFECTS if name in posterior)
    if many or set(_CHANCES) & set(posterior):
        return unpacked(packed(posterior))
    return posterior
