"""The one kind of note: what reading, the design or a check has to say."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

Level = Literal["note", "warn", "fail"]

# What a result must be like for a check's warning to reach it.
MODEL = "model"  # its interval comes from the sampler
MOST_VIDEOS = "most videos"  # it rests on at least half of the fit's videos
THREE_BUDGETS = "three budgets"  # a line through two budgets misses neither
MIXED_TASKS = "mixed tasks"  # it spans several tasks, and is not adjusted for them

_GRAVITY = ("fail", "warn", "note")


@dataclass(frozen=True)
class Note:
    """Something that a reader of the numbers should know. A check's goes with the results that it `affects`.

    Attributes:
        config: The configuration that it concerns; "" for all, or for the result that carries it.
        kind: A short name. For a check's warning, the check's.
        rows: How many rows it concerns, where that can be said.
        message: What there is to know, with no capital and no full stop.
        level: A "warn" or "fail" is a caution, which a result's sentence repeats.
    """

    config: str
    kind: str
    rows: int
    message: str
    level: Level = "note"


def remarks(*messages: str, config: str = "", level: Level = "note") -> tuple[Note, ...]:
    """A note on one result for each message that says something."""
    return tuple(Note(config, "", 0, message, level) for message in messages if message)


def grouped(notes: Iterable[Note]) -> list[tuple[Note, list[str]]]:
    """Each thing once, the gravest first, with the configurations that it concerns (none for all)."""
    groups: dict[tuple[str, str], tuple[Note, dict[str, None]]] = {}
    for note in sorted(notes, key=lambda note: _GRAVITY.index(note.level)):
        groups.setdefault((note.level, note.message), (replace(note, config=""), {}))[1][note.config] = None
    return [(note, [] if "" in configs else list(configs)) for note, configs in groups.values()]
