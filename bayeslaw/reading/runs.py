"""What only a comparison of harness runs can show."""

import re
from collections import defaultdict
from itertools import combinations

import pandas as pd

from bayeslaw.core.notes import Note
from bayeslaw.core.wording import count
from bayeslaw.reading.raw import Part, some

# A deterministic rerun still differs in a few answers per thousand, through the order of GPU sums.
SAME_RUN = 0.99
TELLING = 20  # replies, below which two runs may agree by chance
TOKENS, PROMPT = ".prompt_size", ".prompt"
HARDWARE = re.compile(
    r"device|batch_size|attn|flash_att|use_cache|_dir$|api_key|^(hf_|auth_)?token$|timeout|parallel|gpu|workers"
    r"|url|port$|threads|connections|concurren|retr(y|ies)"
)
_ITEM = ["config", "benchmark", "video", "question", "budget", "setting", "distance", "tier", "draw"]


def logged(part: Part, name: str) -> pd.Series:
    """What a run logged in a column, by question."""
    ids = (part.text("video") + "\n" + part.text("question")).array
    column = part.text(name).set_axis(ids)
    return column[~column.index.duplicated()]


def agreement(first: Part, second: Part, name: str) -> pd.Series:
    """Whether two runs logged the same, for each question on which both logged something."""
    one, other = logged(first, name).align(logged(second, name), join="inner")
    return (one == other)[(one != "") & (other != "")]


def share_questions(first: Part, second: Part) -> bool:
    """Ids that only count a task's rows are the same questions if they have the same right answers."""
    if first.numbered and agreement(first, second, "answer").mean() < SAME_RUN:
        return False
    return not agreement(first, second, "question").empty


def compare_runs(parts: list[Part]) -> list[Note]:
    """Set aside the rows that a rerun repeats, and report runs that were not set up alike."""
    sweeps, findings = defaultdict(list), []
    copies: dict[tuple[object, ...], dict[str, str]] = defaultdict(dict)
    for part in (part for part in parts if part.run):
        config, replies = part.rows["config"].iloc[0], logged(part, "prediction").sort_index()
        sweeps[config, part.run.benchmark, part.run.subtask].append(part)
        if len(replies) >= TELLING and replies.nunique() > 1:
            copies[tuple(replies.items())][config] = part.origin
    for configs in (configs for configs in copies.values() if len(configs) > 1):
        message = f"{some(configs, 6)} have runs with identical replies, as in {some(configs.values(), 2)}"
        findings.append(Note("", "copies", 0, f"{message}; they may be one run under several names", "warn"))
    for (config, _, _), runs in sweeps.items():
        findings += _differences(config, [part for part in runs if part.rows["budget"].any()])
        # The fuller run is kept, or else the later: the files' names start with their time.
        runs.sort(key=lambda part: (len(part.rows), part.path.name if part.path else ""), reverse=True)
        for kept, other in combinations(runs, 2):
            findings += _drop_rerun(config, kept, other)
    return list(dict.fromkeys(findings))  # every subtask has the same to say


def _drop_rerun(config: str, kept: Part, other: Part) -> list[Note]:
    if not other.rows["budget"].isin(kept.rows["budget"].unique()).any():
        return []
    item = [name for name in _ITEM if name in kept.rows and name in other.rows]
    earlier = other.rows[item].merge(kept.rows.drop_duplicates(item), "left", item)["correct"].to_numpy()
    same = (earlier == other.rows["correct"].to_numpy())[shared := pd.notna(earlier)]
    if not len(same) or same.mean() < SAME_RUN:
        return []  # two different runs: merging refuses them
    other.rows = other.rows[~shared]
    message = (
        f"{other.origin} repeats {kept.origin} at the same budget, with {(~same).sum():,} of "
        f"{count(len(same), 'outcome')} different, so those rows were set aside"
    )
    return [Note(config, "rerun", len(same), message, "warn")]


def differing_arguments(parts: list[Part]) -> list[str]:
    keys = sorted({key for part in parts for key in part.run.arguments if not HARDWARE.search(key)})
    return [key for key in keys if len({part.run.arguments.get(key, "") for part in parts}) > 1]


def _differences(config: str, parts: list[Part]) -> list[Note]:
    findings, used = [], {key for part in parts for key in part.run.sampling.used}
    if changed := [key for key in differing_arguments(parts) if key not in used]:
        message = f"runs differ in more than their budget: {some(changed, 8)}"
        findings.append(Note(config, "settings", 0, message, "warn"))
    if len(parts) > 1:
        prompts = pd.concat([logged(part, PROMPT) for part in parts])
        forms = prompts[prompts != ""].groupby(level=0).nunique()
        if reworded := int((forms > 1).sum()):
            message = f"the prompt differs between runs for {reworded:,} of {count(len(forms), 'question')}"
            findings.append(Note(config, "prompts", reworded, message, "warn"))
    return findings
