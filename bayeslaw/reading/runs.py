"""What only a comparison of a configuration's harness runs can show."""

from collections import defaultdict
from itertools import combinations

import pandas as pd

from bayeslaw.reading.raw import Run, count, some
from bayeslaw.reading.results import Finding
from bayeslaw.reading.tidy import Part

# A deterministic rerun still differs in a few answers per thousand, through the order of GPU sums.
SAME_RUN = 0.99
_ITEM = ["config", "video", "question", "budget", "distance", "tier", "draw"]


def compare_runs(parts: list[Part]) -> list[Finding]:
    """Set aside the rows that a rerun repeats, and report runs that were not set up alike."""
    sweeps = defaultdict(list)
    for part in parts:
        if part.raw.run:
            sweeps[part.rows["config"].iloc[0]].append(part)
    findings = []
    for config, runs in sweeps.items():
        findings += _differences(config, [part.raw.run for part in runs if part.raw.run])
        # The fuller run is kept, or else the later: the files' names start with their time.
        runs.sort(
            key=lambda part: (len(part.rows), part.raw.path.name if part.raw.path else ""), reverse=True
        )
        for kept, other in combinations(runs, 2):
            findings += _drop_rerun(config, kept, other)
    return findings


def _drop_rerun(config: str, kept: Part, other: Part) -> list[Finding]:
    if not other.rows["budget"].isin(kept.rows["budget"].unique()).any():
        return []
    first, second = (pd.MultiIndex.from_frame(part.rows[_ITEM].astype("str")) for part in (kept, other))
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
    keys = sorted({key for run in runs for key in run.settings})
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
