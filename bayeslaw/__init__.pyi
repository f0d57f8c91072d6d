# The public names. Editors read this file, and `__init__.py` loads each name from it on first use.
from . import datasets
from .analysis.contrast import compare_published
from .api import fit, load, wls
from .calibration.coverage import calibrate
from .core.check import Check
from .core.spec import Spec
from .design.audit import audit
from .errors import BayeslawError, InputError, NotEstimableError
from .fits.fit import Fit
from .hierarchical.model import Parts
from .planning.planner import plan
from .planning.result import Plan
from .reading.read import read
from .reading.results import Results
from .report import plots, tables
from .simulation.processes import Logit, Memory, NearCopy
from .simulation.simulator import simulate
from .study import Study
from .version import __version__

__all__ = [
    "BayeslawError",
    "Check",
    "Fit",
    "InputError",
    "Logit",
    "Memory",
    "NearCopy",
    "NotEstimableError",
    "Parts",
    "Plan",
    "Results",
    "Spec",
    "Study",
    "__version__",
    "audit",
    "calibrate",
    "compare_published",
    "datasets",
    "fit",
    "load",
    "plan",
    "plots",
    "read",
    "simulate",
    "tables",
    "wls",
]
