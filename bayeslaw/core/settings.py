"""Everything but the data that decides a fit's numbers."""

import json
from dataclasses import asdict, dataclass, field

import numpy as np

from bayeslaw.core import arguments
from bayeslaw.core.spec import Spec
from bayeslaw.errors import InputError

DRAWS = 250  # per chain, unless the user says: they are nearly independent, and intervals use their moments
CHAINS = 4
_RANGES = {"seed": (0, 2**63 - 1), "draws": (10, 100_000), "chains": (1, 64)}


@dataclass(frozen=True)
class Settings:
    """See `bayeslaw.fit`. `draws` is None when the sampler may run on until it converges."""

    spec: Spec = field(default_factory=Spec)
    seed: int = 0
    draws: int | None = None
    chains: int = CHAINS
    distance_edges: tuple[float, ...] | None = None
    length_edges: tuple[float, ...] | None = None
    hierarchical: bool = True

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            if (value := getattr(self, name)) is not None or name != "draws":
                object.__setattr__(self, name, arguments.whole(value, name, low, high))
        for name in ("distance_edges", "length_edges"):
            if (edges := getattr(self, name)) is not None:
                if np.ndim(edges) != 1 or not (np.diff(edges) > 0).all():
                    raise InputError(f"{name} is {edges!r}; it takes a rising list of seconds")
                object.__setattr__(self, name, tuple(map(float, edges)))

    @property
    def total_draws(self) -> int:
        return self.chains * (self.draws or DRAWS)

    def to_json(self) -> str:
        return json.dumps(asdict(self))
