"""The accelerator: the model's log density in numba, handed to nutpie."""
