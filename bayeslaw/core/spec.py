"""What a model specification holds, and how it loads from TOML."""

import tomllib
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from bayeslaw.core import stated_priors
from bayeslaw.core.law import TERMS
from bayeslaw.errors import InputError

LEVELS = ("video", "question")
EFFECTS = ("intercept", "budget", "distance", "budget:distance")
LAW_TERMS = dict(zip(TERMS, (*EFFECTS, "length"), strict=True))  # the model's names for the paper's terms
VARIABLES = ("budget", "distance", "length")
_RESERVED = (*VARIABLES, "intercept", "bend", "assignment", "frames", "correct", "trials", *LEVELS)
# Prior sds of an intercept's and a slope's scale. In real sweeps most questions are always right or always
# wrong, so questions differ far more than videos: on MLVU, 5.6 and 2.6 against 0.7 and 0.9.
_USUAL_SCALES = {"video": (2.0, 1.0), "question": (7.0, 2.5)}
_PACKAGE = Path(__file__).parents[1]
# The wheel carries `models/` inside the package; a checkout has it beside the package.
_MODELS = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parent / "models"


@dataclass(frozen=True)
class Spec:
    """The terms, varying effects and priors of a model. What the data cannot identify is left out.

    Args:
        name: A label for outputs.
        terms: The law's terms, from c, a, beta, e and delta.
        curved: Adds (log B)² to the model. Population values stay those of the straight law.
        video: What varies by video, from "intercept", "budget", "distance" and "budget:distance".
        question: What varies by question.
        coefficient_sd: The sd of the normal prior on each centred coefficient.
        scale_sd: The sd of the half-normal prior on every scale. By default each has one from real sweeps.
        scale_factor: Multiplies those default sds.
        bends: Gives each budget its own level and its own slope in distance.
        covariates: Columns of text or numbers that each add an intercept and a budget slope. "task" is
            used where the table has it, and any other must be there.
        fixed: More fixed terms, as products of "budget", "distance", "length" and the covariates,
            such as "task:distance".
        priors: Priors in place of those two, by name. A term, such as "budget" or "task", takes an sd or
            `{"mean": …, "sd": …}`. "sd_video" and "sd_question" take an sd, or one for each effect.
            These are on the scale of one typical question, not of α.
        population: Normal priors on what is reported, as `{"alpha": {"mean": …, "sd": …, "distance": …}}`
            or `{"e": {"mean": …, "sd": …}}`. They are kept as (quantity, mean, sd, distance or None).

    Example:
        >>> spec = bl.Spec(fixed=["task:distance"], priors={"task": 1, "sd_video": {"intercept": 2}})
        >>> spec.priors
        (('sd_video[intercept]', 0.0, 2.0), ('task', 0.0, 1.0))
    """

    name: str = "default"
    terms: tuple[str, ...] = TERMS
    curved: bool = False
    video: tuple[str, ...] = EFFECTS
    question: tuple[str, ...] = EFFECTS
    coefficient_sd: float = 5.0
    scale_sd: float | None = None
    bends: bool = True
    covariates: tuple[str, ...] = ("task",)
    fixed: tuple[str, ...] = ()
    priors: Any = ()
    population: Any = ()
    scale_factor: float = 1.0

    def __post_init__(self) -> None:
        def keep(key: str, value: object) -> None:
            object.__setattr__(self, key, value)

        for key, known in (("terms", TERMS), ("video", EFFECTS), ("question", EFFECTS)):
            given = getattr(self, key)
            if not isinstance(given, list | tuple) or any(name not in known for name in given):
                raise InputError(f"{key} is {given!r}; it takes a list from: {', '.join(known)}")
            keep(key, tuple(name for name in known if name in given))
        if "c" not in self.terms or ("e" in self.terms and not {"a", "beta"} <= set(self.terms)):
            raise InputError(f"terms is {list(self.terms)}; it needs c, and e needs both a and beta")
        for key in ("coefficient_sd", "scale_sd", "scale_factor"):
            if key != "scale_sd" or self.scale_sd is not None:
                keep(key, stated_priors.above_zero(getattr(self, key), key))
        if self.scale_sd is not None and self.scale_factor != 1:
            raise InputError(
                "scale_factor multiplies the default priors on the scales, which scale_sd replaces"
            )
        if not (
            isinstance(self.curved, bool) and isinstance(self.bends, bool) and isinstance(self.name, str)
        ):
            raise InputError("curved and bends take true or false, and name takes text")
        for key in ("covariates", "fixed"):
            given = getattr(self, key)
            if not isinstance(given, list | tuple) or not all(isinstance(name, str) for name in given):
                raise InputError(f"{key} is {given!r}; it takes a list of names")
            keep(key, tuple(dict.fromkeys(given)))
        self._check_added_terms()
        scales = [f"sd_{level}[{term}]" for level in LEVELS for term in getattr(self, level)]
        named = [*(LAW_TERMS[term] for term in self.terms), *self.added_terms]
        keep("priors", stated_priors.of_model(self.priors, named, scales))
        keep("population", stated_priors.of_population(self.population, self.terms))

    def _check_added_terms(self) -> None:
        for name in self.covariates:
            if name in _RESERVED or ":" in name:
                raise InputError(f"covariates has {name!r}; it takes further columns, with no ':' in a name")
        known = (*VARIABLES, *self.covariates)
        for term in self.fixed:
            if not set(term.split(":")) <= set(known):
                raise InputError(f"fixed has {term!r}; it takes products, with ':', of: {', '.join(known)}")

    @property
    def added_terms(self) -> list[str]:
        """The fixed terms beyond the law's. "bend" and a covariate of text each stand for several."""
        added = ["budget:budget"] if self.curved else []
        if self.bends and "a" in self.terms:
            added += ["bend", "bend:distance"] if "e" in self.terms else ["bend"]
        for name in self.covariates:
            added += [name, f"{name}:budget"] if "a" in self.terms else [name]
        return list(dict.fromkeys([*added, *self.fixed]))

    def prior(self, name: str, innermost: bool = False) -> tuple[float, float]:
        """The prior of a term or of a scale.

        Args:
            name: Such as "budget" or "sd_video[intercept]".
            innermost: Whether a video's effect also stands for its questions', which then have none.

        Returns:
            Its mean and sd. A scale's prior is the positive half of that normal.

        Example:
            >>> bl.Spec(priors={"budget": {"mean": 1, "sd": 2}}).prior("budget")
            (1.0, 2.0)
        """
        usual = self.coefficient_sd
        if name.startswith(stated_priors.SCALES):
            level = "video" if name.startswith("sd_video") and not innermost else "question"
            intercept, slope = _USUAL_SCALES[level]
            scale = intercept if name.endswith("[intercept]") else slope
            usual = self.scale_sd or self.scale_factor * scale
        return next(((mean, sd) for stated, mean, sd in self.priors if stated == name), (0.0, usual))

    def scaled(self, factor: float) -> "Spec":
        """The same model under wider or narrower priors.

        Args:
            factor: Multiplies the sd of every prior, those in `population` included.

        Returns:
            A new specification.

        Example:
            >>> bl.Spec().scaled(2).coefficient_sd
            10.0
        """
        factor = stated_priors.above_zero(factor, "factor")
        return replace(
            self,
            coefficient_sd=self.coefficient_sd * factor,
            scale_sd=self.scale_sd and self.scale_sd * factor,
            scale_factor=1.0 if self.scale_sd else self.scale_factor * factor,
            priors=[(name, mean, sd * factor) for name, mean, sd in self.priors],
            population=[(name, mean, sd * factor, at) for name, mean, sd, at in self.population],
        )

    @classmethod
    def load(cls, source: "Spec | str | Path | None") -> "Spec":
        """Load a specification.

        Args:
            source: A TOML file, or the name of a shipped one. None gives the default.

        Returns:
            The specification, named after its file unless the file says otherwise.

        Example:
            >>> bl.Spec.load("straight").bends
            False
        """
        if source is None or isinstance(source, Spec):
            return source or cls()
        if not isinstance(source, str | Path):
            raise InputError(f"spec is {source!r}; it takes a Spec, a TOML file or the name of a shipped one")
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
        """The specifications that come with bayeslaw.

        Returns:
            Each one's file, by name.

        Example:
            >>> "straight" in bl.Spec.shipped()
            True
        """
        return {path.stem: path for path in sorted(_MODELS.glob("*.toml"))}
