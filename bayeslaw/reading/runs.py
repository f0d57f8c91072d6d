"""What only a comparison of a configuration's harness runs can show."""

from collections import defaultdict
from itertools import combinations

import pandas as pd

from bayeslaw.reading import categorical
from bayeslaw.reading.raw import Run, count, some
from bayeslaw.reading.results import Finding
from bayeslaw.reading.tidy import Part, joined

# A deterministic rerun still differs in a few answers per thousand, through the order of GPU sums.
SAME_RUN = 0.99
_ITEM = ["config", "video", "question", "budget", "setting", "distance", "tier", "draw"]


def compare_runs(parts: list[Part]) -> list[Finding]:
    """Set aside the rows that a rerun repeats, and report runs that were not set up alike."""
    sweeps = defaultdict(list)
    for part in parts:
        if run := part.raw.run:
            sweeps[part.rows["config"].iloc[0], run.benchmark, run.subtask].append(part)
    findings = []
    for (config, _, _), runs in sweeps.items():
        seeing = [part.raw.run for part in runs if part.raw.run and part.rows["budget"].any()]
        findings += _differences(config, seeing)
        # The fuller run is kept, or else the later: the files' names start with their time.
        runs.sort(
            key=lambda part: (len(part.rows), part.raw.path.name if part.raw.path else ""), reverse=True
        )
        for kept, other in combinations(runs, 2):
            findings += _drop_rerun(config, kept, other)
        _count_as_trials(runs)
    return list(dict.fromkeys(findings))  # every subtask has the same to say


def _count_as_trials(parts: list[Part]) -> None:
    """Runs that differ only in an argument that did nothing are repeats of one run."""
    ignored = [part.raw.run.sampling.ignored if part.raw.run else {} for part in parts]
    if any(found != ignored[0] for found in ignored):
        for part, found in zip(parts, ignored, strict=True):
            label = categorical.constant(str(sorted(found.items())), part.rows.index)
            part.rows["draw"] = categorical.pairwise(part.rows["draw"], label, joined).array


def _drop_rerun(config: str, kept: Part, other: Part) -> list[Finding]:
    if not other.rows["budget"].isin(kept.rows["budget"].unique()).any():
        return []
    item = [name for name in _ITEM if name in kept.rows and name in other.rows]
    first, second = (pd.MultiIndex.from_frame(part.rows[item].astype("str")) for part in (kept, other))
    if not first.is_unique or not (shared := (places := first.get_indexer(second)) >= 0).any():
        return []
    same = kept.rows["correct"].to_numpy()[places[shared]] == other.rows["correct"].to_numpy()[shared]
    if same.mean() < SAME_RUN:
        return []  # two different runs: merging refuses them
    other.rows = other.rows[~shared]
    message = (
        f"{other.raw.origin} repeats {kept.raw.origin} at the same budget, with {(~same).sum():,} of "
        f"{count(len(same), 'outcome')} different, so those rows were set aside"
    )
    return [Finding(config, "rerun", len(same), message, "warn")]


def _differences(config: str, runs: list[Run]) -> list[Finding]:
    findings = []
    idle = {key for run in runs for key in run.sampling.ignored}
    budgets = {(run.sampling.frames, run.sampling.rate) for run in runs}
    if len(budgets) < len(
        {(run.sampling.frames, run.sampling.rate, *run.sampling.ignored.items()) for run in runs}
    ):
        swept = [key for key in sorted(idle) if len({run.sampling.ignored.get(key) for run in runs}) > 1]
        message = (
            f"not a sweep over {some(swept)}: the wrapper does not use that argument as it was set up here, "
            "so runs that differ only in it count as repeats at one budget; if your copy does use it, give "
            "each run's count with --frames PATH=N"
        )
        findings.append(Finding(config, "not-a-sweep", 0, message, "warn"))
    used = {key for run in runs for key in run.sampling.used}
    keys = sorted({key for run in runs for key in run.settings} - used - idle)
    if changed := [key for key in keys if len({run.settings.get(key, "") for run in runs}) > 1]:
        message = f"runs differ in more than their budget: {some(changed, 8)}"
        findings.append(Finding(config, "settings", 0, message, "warn"))
    prompts = defaultdict(set)
    for run in runs:
        for question, prompt in run.prompts.items():
            prompts[question].add(prompt)
    if reworded := sum(len(found) > 1 for found in prompts.values()):
        message = f"the prompt differs between runs for {reworded:,} of {count(len(prompts), 'question')}"
        findings.append(Finding(config, "prompts", reworded, message, "warn"))
    return findings
