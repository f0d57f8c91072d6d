"""The accelerator: the model's log density and its sampler, in numba."""

from bayeslaw.core.compilers import settle_numba

settle_numba()
