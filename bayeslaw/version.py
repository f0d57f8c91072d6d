import hashlib
import json
from functools import cache
from pathlib import Path

__version__ = "0.3.0"


@cache
def build() -> str:
    """The versions that decide a fit's numbers, as JSON. Main changes between version numbers, so the
    source itself is hashed."""
    from importlib.metadata import version  # slow to import

    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(path.read_bytes())
    libraries = {name: version(name) for name in ("NumPy", "SciPy", "Numba", "nutpie")}
    return json.dumps({"bayeslaw": __version__, "source": digest.hexdigest()[:16], **libraries})
