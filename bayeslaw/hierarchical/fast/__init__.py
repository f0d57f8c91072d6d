"""The accelerator: the model's log density in numba, handed to nutpie."""

from bayeslaw.core.caches import settle_numba

settle_numba()
