"""Figures, tables and the HTML report."""

import lazy_loader

# `bayeslaw.plots` and `bayeslaw.tables` are reached through here, and Matplotlib is slow to import.
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, ["plots", "tables"])
