"""What more frames buy a video model, with intervals that hold."""

import lazy_loader

# Names load on first use, so that `bayeslaw --help` imports no numerical library.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
