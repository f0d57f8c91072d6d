"""The fits on shared rows that a study of format 1 holds. Its comparisons keep the numbers that they had."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from bayeslaw.core.draws import Draws
from bayeslaw.design.sample import Sample

_DESIGN = ["video", "question", "tier", "unit", "budget", "distance", "length"]


@dataclass(frozen=True)
class Refits:
    """Each refit's laws, under a digest of its rows and of `settings` as that file wrote them."""

    settings: str = ""
    laws: Mapping[str, dict[str, Draws]] = field(default_factory=dict)

    def of(self, sample: Sample) -> dict[str, Draws]:
        """The laws that were fitted to these very rows; empty if there are none."""
        if not self.laws or (sample.trials % 1).any():
            return {}
        design = pd.util.hash_pandas_object(sample.rows[_DESIGN], index=False).to_numpy()
        digest = hashlib.sha256(f"{self.settings} {sample.form.describe()}".encode())
        digest.update(hashlib.sha256(design.tobytes()).digest())
        digest.update(np.concatenate([sample.correct, sample.trials]).astype(np.int64).tobytes())
        return self.laws.get(digest.hexdigest()[:32], {})
