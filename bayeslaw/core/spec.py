"""What a model specification holds, and how it loads from TOML."""

import math
import tomllib
from dataclasses import dataclass, fields
from pathlib import Path

from bayeslaw.core.law import TERMS
from bayeslaw.errors import InputError

EFFECTS = ("intercept", "budget", "distance", "budget:distance")
_PACKAGE = Path(__file__).parents[1]
# The wheel carries `models/` inside the package; a checkout has it beside the package.
_MODELS = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parent / "models"


@dataclass(frozen=True)
class Spec:
    """The terms, varying effects and priors of a model. What the data cannot identify is left out.

    Attributes:
        name: A label for outputs.
        terms: The law's terms, from c, a, beta, e and delta.
        curved: Adds (log B)² to the model. Population values stay those of the straight law.
        video: What varies by video, from `EFFECTS`.
        question: What varies by question.
        coefficient_sd: The sd of the normal prior on each centred coefficient.
        scale_sd: The sd of the half-normal prior on each scale.
    """

    name: str = "default"
    terms: tuple[str, ...] = TERMS
    curved: bool = False
    video: tuple[str, ...] = EFFECTS
    question: tuple[str, ...] = EFFECTS
    coefficient_sd: float = 5.0
    scale_sd: float = 5.0

    def __post_init__(self) -> None:
        for key, known in (("terms", TERMS), ("video", EFFECTS), ("question", EFFECTS)):
            given = getattr(self, key)
            if not isinstance(given, list | tuple) or any(name not in known for name in given):
                raise InputError(f"{key} is {given!r}; it takes a list from: {', '.join(known)}")
            object.__setattr__(self, key, tuple(name for name in known if name in given))
        if "c" not in self.terms or ("e" in self.terms and not {"a", "beta"} <= set(self.terms)):
            raise InputError(f"terms is {list(self.terms)}; it needs c, and e needs both a and beta")
        for key in ("coefficient_sd", "scale_sd"):
            value = getattr(self, key)
            if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < math.inf:
                raise InputError(f"{key} is {value!r}; it takes a positive number")
            object.__setattr__(self, key, float(value))
        if not isinstance(self.curved, bool) or not isinstance(self.name, str):
            raise InputError("curved takes true or false, and name takes text")

    @classmethod
    def load(cls, source: "Spec | str | Path | None") -> "Spec":
        """Load a TOML file, or a shipped specification by name."""
        if source is None or isinstance(source, Spec):
            return source or cls()
        path = cls.shipped().get(str(source), Path(source))
        if not path.is_file():
            raise InputError(f"{source}: no such file, and not one of: {', '.join(cls.shipped())}")
        known = [field.name for field in fields(cls)]
        try:
            values = {k.lower(): v for k, v in tomllib.loads(path.read_text(encoding="utf-8-sig")).items()}
            if unknown := sorted(set(values) - set(known)):
                raise InputError(f"unknown key {unknown[0]!r}; the keys are: {', '.join(known)}")
            if not values:
                raise InputError("the file sets nothing")
            return cls(**{"name": path.stem, **values})
        except (ValueError, OSError, RecursionError) as error:
            raise InputError(f"{path}: {error}") from error

    @staticmethod
    def shipped() -> dict[str, Path]:
        """The specifications that come with bayeslaw, by name."""
        return {path.stem: path for path in sorted(_MODELS.glob("*.toml"))}
