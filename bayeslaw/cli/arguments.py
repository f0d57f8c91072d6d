"""Every command and its options. Nothing numerical is imported here, so that `--help` is quick."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bayeslaw.version import __version__

Option = tuple[str, dict[str, Any]]  # what `add_argument` takes


def positive(text: str) -> float:
    if not 0 < (value := float(text)) < float("inf"):
        raise ValueError(text)
    return value


def floor(text: str) -> float | str:
    return text if text == "chance" else float(text)


def option(name: str, metavar: str | None, purpose: str | None, **settings: Any) -> Option:
    return name, {"help": purpose, **settings} | ({"metavar": metavar} if metavar else {})


def repeated(name: str, metavar: str | None, purpose: str, **settings: Any) -> Option:
    return option(name, metavar, purpose, action="append", **settings)


def _out(folder: str, seed: int | None = 0) -> list[Option]:
    return [
        option("--out", "DIR", f"default: {folder}", type=Path, default=Path(folder)),
        option("--seed", "N", "default: 0", type=int, default=seed),
    ]


_STUDY = option("study", "STUDY", "a study.nc, or the folder that holds it", type=Path)
_DISTANCE = repeated(
    "--distance",
    "D",
    "a distance in seconds at which to give α; repeat for more (default: from the data)",
    type=positive,
)
_BUDGET = option("--budget", "B", "the same, for a fraction or any other unit", type=positive)
_BASELINE = option("--baseline", "NAME", "a configuration to set all the others against")
_ADJUST = repeated("--adjust", "COLUMN", "adjust the law for a column, such as task; repeat for more")
_FLOOR = option("--floor", "X", "take the law above this accuracy, or above: chance", type=floor)
_LEVEL = option("--level", "P", "of the intervals (default: 0.95)", type=float, default=0.95)
_SCHEDULER = option("--scheduler", "ADDRESS", "run on this Dask cluster")
_QUESTION = [
    option("--by", "COLUMN", "answer within each value of a column, such as task"),
    _LEVEL,
    option("--csv", "FILE", "also write the table here", type=Path),
]
_RESULTS = [
    option(
        "results",
        "RESULTS",
        "tables, logs or folders; NAME=PATH names a configuration; {frames} in a path fills a column",
        nargs="+",
    ),
    repeated("--annotations", "FILE", "a benchmark's file of videos, lengths and times"),
    repeated("--column", "OURS=THEIRS", "such as video=clip_id, question=row or length=none"),
    repeated("--frames", "[PATH=]N", "the frame count of a run, in place of its record"),
    repeated("--budget", "PATH=VALUE", "a run's budget, in any unit"),
    option("--unit", "NAME", "the budget is the column of this name, such as tokens or fps"),
    option("--scale", "N", "the greatest possible score, such as 5 for a judge's grade", type=float),
    option("--length", None, "T: the whole video, or the part seen", choices=["video", "seen"]),
]
_FIT = [
    *_RESULTS,
    *_out("bayeslaw-out", seed=None),  # a study that is extended keeps its own
    _DISTANCE,
    _ADJUST,
    _FLOOR,
    _BASELINE,
    option("--spec", "FILE", "a TOML file, or a shipped one such as: straight, curved, no-interaction"),
    option("--by", "COLUMN", "fit each value of a column, such as task, separately"),
    option("--draws", "N", "per chain (default: 250, with longer chains if needed)", type=int),
    option("--chains", "N", "default: 4", type=int),
    option("--distance-edges", "S", "between the paper's tiers", type=positive, nargs="+"),
    option("--length-edges", "S", "between its length buckets", type=positive, nargs="+"),
    option("--wls-only", None, "the paper's estimator alone; writes estimates.csv only", action="store_true"),
    _SCHEDULER,
]
_BEST = [
    _STUDY,
    option("configs", "CONFIG", "default: all", nargs="*"),
    option(
        "--within",
        "X",
        "the accuracy that you would give up for a cheaper budget (default: 0.01, one point)",
        type=float,
        default=0.01,
    ),
    repeated("--distance", "D", "at this distance in seconds (default: over all questions)", type=positive),
    *_QUESTION,
]
_LEADERBOARD = [
    _STUDY,
    option("--frames", "N", "rank at this many frames (default: the commonest budget)", type=positive),
    _BUDGET,
    _BASELINE,
    *_QUESTION,
]
_COMPARE = [
    _STUDY,
    option("a", "A", "leave out A and B for all pairs and the ranks", nargs="?"),
    option("b", "B", None, nargs="?"),
    _DISTANCE,
    option("--of", None, "what to compare (default: alpha)", choices=["alpha", "a", "e"], default="alpha"),
    option("--frames", "N", "compare accuracy at this many frames", type=positive),
    _BUDGET,
    _ADJUST,
    _FLOOR,
    option("--rope", "X", "also give the probability that the gap is under X", type=positive),
    option("--simultaneous", None, "for all pairs: intervals that hold jointly", action="store_true"),
    option("--robustness", None, "for A and B: the gap under other analyses too", action="store_true"),
    *_QUESTION,
]
_REPORT = [
    _STUDY,
    option("--out", "PATH", "default: report.html beside the study", type=Path),
    _DISTANCE,
    _BASELINE,
]
_PLAN: list[Option | str] = [
    option(
        "annotations",
        "ANNOTATIONS",
        "the benchmark's questions (default: the pilot's own, or a design from counts)",
        nargs="?",
    ),
    *_out("bayeslaw-out"),
    _SCHEDULER,
    "assumptions",
    option("--pilot", "STUDY", "a study.nc whose answers the new ones will resemble", type=Path),
    option("--config", "NAME", "which of the pilot's configurations"),
    option("--assume", None, "a process in place of a pilot (default: logit)", choices=["logit", "memory"]),
    repeated("--set", "NAME=VALUE", "one of its values, such as accuracy=0.4 or sd_question=5,2,0.4,0.3"),
    "target",
    option("--width", "W", "the widest acceptable 95%% interval for α (default: 0.3)", type=float),
    option("--points", "P", "the same for the gain in accuracy, in points (4 is ±2)", type=float),
    option("--gap", "G", "a difference in α between two configurations to detect", type=float),
    option("--lead", "P", "a lead in accuracy at one budget to detect, in points", type=float),
    option("--power", "P", "the chance of detecting it (default: 0.8)", type=float),
    option(
        "--correlation",
        "R",
        "of their estimates (default: 0 for α; for a lead the pilot's, else 0.35)",
        type=float,
    ),
    option("--distance", "D", "the D of α(D), in seconds (default: the median)", type=float),
    option("--cost", "NAME", "what to make least: calls (the default), frames, or a unit such as tokens"),
    "candidates",
    option("--videos", "N", "numbers of videos", type=int, nargs="+"),
    option("--questions", "N", "numbers of questions a video, at most", type=int, nargs="+"),
    option("--distances", "S", "from counts: ask each question at these", type=float, nargs="+"),
    repeated("--budgets", "B", "a set; repeat for more", type=float, nargs="+"),
    repeated("--frames", "N", "the same, as frame counts", type=int, nargs="+"),
    option("--unit", "NAME", "what --budgets count, such as tokens (default: the pilot's unit)"),
    option("--draws", "N", "numbers of repeated draws, under random sampling", type=int, nargs="+"),
    option(
        "--strategy",
        None,
        "default: the pilot's, else uniform. With several, the plan is for the first and the sheet has all",
        choices=["uniform", "random", "recency"],
        nargs="+",
    ),
    "run sheet",
    option("--design", "N", "a design's number (default: the recommended one)", type=int),
    option("--fps", None, "of the frames to choose from (default: 1)", type=positive),
]
_CALIBRATE = [
    option(
        "designs",
        "DESIGN[:VIDEOS]",
        "river, mlvu, lvomnibench, or a file of annotations or results; :20 draws 20 of its videos "
        "for each run (default: river river:20 mlvu lvomnibench)",
        nargs="*",
    ),
    *_out("bayeslaw-calibration"),
    option("--runs", "N", "per setting (default: 200)", type=int),
    repeated(
        "--process",
        None,
        "a simulator, or real to resample the videos of a file of results (default: the three simulators)",
        choices=["logit", "memory", "peaked", "real"],
    ),
    option("--budgets", "B", "default: the design's own", type=positive, nargs="+"),
    option("--distance", "D", "for α (default: 1000, or a real sweep's median)", type=positive),
    _LEVEL,
    option("--spec", "FILE", "a TOML file or a shipped specification"),
    option("--draws", "N", "per fit (default: 500)", type=int),
    _SCHEDULER,
]
# For each command: the module with the function of its name, its options under any headings, and its purpose.
_COMMANDS: dict[str, tuple[str, Sequence[Option | str], str]] = {
    "demo": ("fit", _out("bayeslaw-demo"), "fit a simulated study of three configurations"),
    "fit": ("fit", _FIT, "fit results, and write estimates.csv, study.nc and report.html"),
    "inspect": ("inputs", _RESULTS, "show what would be fitted, and all that is set aside"),
    "best": ("answers", _BEST, "say which budget each configuration of a saved study should get"),
    "leaderboard": ("answers", _LEADERBOARD, "rank the configurations at one budget, against any baseline"),
    "compare": ("answers", _COMPARE, "compare two configurations of a saved study, or all pairs"),
    "report": ("answers", _REPORT, "write a saved study's report"),
    "plan": ("plan", _PLAN, "find the cheapest design for the next run"),
    "calibrate": ("calibrate", _CALIBRATE, "measure how often the intervals hold the truth"),
}


def parser() -> ArgumentParser:
    """Its result's `run` names the command's function, which `pkgutil.resolve_name` imports."""
    main = ArgumentParser(prog="bayeslaw", description="What more frames buy a video model.")
    main.add_argument("--version", action="version", version=f"bayeslaw {__version__}")
    commands = main.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (module, options, purpose) in _COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.")
        command.set_defaults(run=f"bayeslaw.cli.{module}:{name}", scheduler=None)
        add = command.add_argument
        for entry in options:
            if isinstance(entry, str):
                add = command.add_argument_group(entry).add_argument
            else:
                add(entry[0], **entry[1])
    return main


def given(args: Namespace, *names: str) -> dict[str, Any]:
    """The named options that have a value, so that the rest keep the defaults that they have in Python."""
    return {name: value for name in names if (value := getattr(args, name)) is not None}
