"""The questions that a design can choose from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from bayeslaw.core import arguments, wording
from bayeslaw.core.grouping import codes
from bayeslaw.core.law import Array
from bayeslaw.core.streams import stream
from bayeslaw.design.sample import FEW_VIDEOS, MIN_VIDEOS
from bayeslaw.errors import InputError
from bayeslaw.fits.fit import Fit
from bayeslaw.planning import candidates, mix
from bayeslaw.reading.annotations import read_annotations
from bayeslaw.simulation import designs

ITEM = ["video", "question", "tier", "distance"]
_COLUMNS = [*ITEM, "length", "query_time", "task"]
# What benchmarks call the kind of a question, with the surest name first.
_TASKS = ("task", "task_type", "question_type", "question_category", "category")
_ALIKE = 20  # videos that stand for a design from counts
_LADDER = [round(step * 10**power) for power in range(1, 5) for step in (1, 1.5, 2, 3, 4, 5, 6, 8)]
_MOST_BY_DEFAULT = 2_000  # videos, where no benchmark says how many there are

Kind = Literal["annotations", "pilot", "shape", "counts"]


@dataclass(frozen=True, eq=False)
class Pool:
    """Items, each a question at one distance, in a seeded order.

    A design takes the first videos of a `capped` pool, so one with more videos extends one with fewer.
    `video_rank` and `question_rank` give the order from 0.
    """

    items: pd.DataFrame
    kind: Kind
    description: str

    @property
    def videos(self) -> int:
        return self.items["video_rank"].nunique()

    @property
    def most_questions(self) -> int:
        return int(self.items["question_rank"].max()) + 1

    def capped(self, questions: int) -> "Pool":
        """At most so many questions from each video, on as many videos as keep the mix of tasks."""
        if self.items["task"].nunique() == 1:
            return replace(self, items=self.items[self.items["question_rank"] < questions])
        ranks = ["video_rank", "question_rank"]
        chosen = mix.choose(self.items.drop_duplicates(ranks), questions)
        items = self.items.merge(chosen[[*ranks, "turn"]], on=ranks)
        return replace(self, items=items.assign(video_rank=items.pop("turn")))

    def take(self, videos: int) -> pd.DataFrame:
        return self.items[self.items["video_rank"] < videos]

    def totals(self, values: Array, videos: Array) -> Array:
        """The items' values summed over each number of videos. Videos beyond the pool's are like them."""
        running = np.append(0, np.bincount(self.items["video_rank"], values).cumsum())
        copies, rest = np.divmod(videos, self.videos)
        return copies * running[-1] + running[rest]

    def video_counts(self) -> list[int]:
        """The numbers of videos to try where none were given."""
        at_hand = min(self.videos, candidates.LIMITS["videos"])
        most = at_hand if self.kind in ("annotations", "shape") else max(at_hand, _MOST_BY_DEFAULT)
        return sorted({at_hand, *(count for count in _LADDER if FEW_VIDEOS <= count <= most)})

    def by_cap(self, caps: Sequence[int]) -> tuple[dict[int, "Pool"], str]:
        """The pool for each number of questions a video that can keep the mix, and a note on the mix."""
        caps = sorted({min(cap, self.most_questions) for cap in caps or (1, 2, 4, self.most_questions)})
        pools = {cap: capped for cap in caps if (capped := self.capped(cap)).videos >= MIN_VIDEOS}
        if not pools:
            raise InputError(f"with at most {caps[-1]} question(s) a video, no design keeps the mix of tasks")
        note = f"Questions: {self.description}."
        if (tasks := self.items["task"].nunique()) > 1:
            note += f" Every design keeps the mix of questions from the {tasks} tasks."
            if (videos := pools[caps[0]].videos if caps[0] in pools else 0) < self.videos:
                note += f" With at most {caps[0]} from each video, that allows only {videos:,} videos."
        elif self.kind != "counts" and caps[0] < self.most_questions:
            note += " They name no task, so taking few from each video may change the mix."
        return pools, note


def from_annotations(source: str | Path | pd.DataFrame, seed: int) -> Pool:
    """A benchmark's file or table, or the name of a built-in shape."""
    if isinstance(source, str) and source in designs.BUILT_IN:
        return _pool(designs.load(source), "shape", f"the simulated design {source!r}", seed)
    items = read_annotations(source)
    # As in `read`, either id stands in for the other.
    for name, other in (("video", "question"), ("question", "video")):
        items[name] = items[name].where(items[name] != "", items[other])
    items["task"] = next((items[name] for name in _TASKS if name in items), "")
    named = Path(source).name if isinstance(source, str | Path) else "the annotations"
    return _pool(items, "annotations", named, seed)


def from_pilot(fit: Fit, caps: Sequence[int], seed: int) -> Pool:
    rows = fit.sample.rows.assign(distance=np.nan) if fit.form.distance_is_length else fit.sample.rows
    pool = _pool(rows, "pilot", "the pilot's own", seed)
    if max(caps, default=0) > pool.most_questions:
        raise InputError(
            f"the pilot has at most {pool.most_questions} question(s) a video; "
            "for more, give annotations, or distances for a design from counts"
        )
    return pool


def from_counts(questions: int, distances: Sequence[float] | None) -> Pool:
    """Videos that are all alike, with each question asked at every distance."""
    seconds = sorted(set(arguments.optional(distances, "distances")))
    candidates.check(len(seconds), "distances")
    levels = [range(_ALIKE), range(questions), seconds]
    items = pd.MultiIndex.from_product(levels, names=["video", "question", "distance"]).to_frame(index=False)
    asked = f"at {wording.listing([f'{d:g}' for d in seconds])} s" if seconds[0] > 0 else "with no distance"
    items = items.astype({"video": "str", "question": "str"}).assign(tier="")
    return _pool(items, "counts", f"from counts, each asked {asked}", 0)


def _pool(table: pd.DataFrame, kind: Kind, origin: str, seed: int) -> Pool:
    items = table.reindex(columns=_COLUMNS).drop_duplicates(ITEM).sort_values(ITEM, ignore_index=True)
    for name in ("distance", "length"):
        if 0 < (lacking := items[name].isna().sum()) < len(items):
            raise InputError(
                f"{origin}: {lacking:,} of {len(items):,} items have no {name}; give all or none"
            )
    video, question = codes(items, "video"), codes(items, "video", "question")
    if video.max() + 1 < MIN_VIDEOS:
        raise InputError(f"{origin}: has {video.max() + 1} video(s), and at least {MIN_VIDEOS} are needed")
    items["task"] = items["task"].astype("str").fillna("")
    rng = stream(seed, "order of a plan's questions")
    items["video_rank"] = rng.permutation(video.max() + 1)[video]
    lots = pd.Series(rng.permutation(question.max() + 1)[question])
    items["question_rank"] = lots.groupby(video).rank(method="dense").astype(int) - 1
    items["lot"] = rng.random(video.max() + 1)[video]
    return Pool(items, kind, origin if kind == "counts" else f"{origin} ({wording.questions(items)})")
