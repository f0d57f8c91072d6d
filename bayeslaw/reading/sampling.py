"""The budgets of harness runs. Which argument is the budget shows only in the sweep as a whole."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import combinations

import numpy as np

from bayeslaw.errors import InputError
from bayeslaw.reading.budgets import check_direction
from bayeslaw.reading.names import DISPLACED
from bayeslaw.reading.raw import Part, Sampling, quote, some
from bayeslaw.reading.runs import SAME_RUN, TELLING, TOKENS, agreement, differing_arguments
from bayeslaw.reading.values import number

COUNT = re.compile(r"(?!.*(per|min|first|last)_)(\w+_)?(n?frames?(_num|_count)?|num_segments)")
_DECODING = re.compile(r"seed|temperature|top_[pk]|beams|penalty|new_tokens|model_len|limit")


def settle_budgets(parts: list[Part], unit: str | None) -> None:
    """Fill in the runs' `budget`, `unit` and `setting`."""
    sweeps = defaultdict(list)
    for part in (part for part in parts if part.run):
        run, first = part.run, part.rows.iloc[0]
        if "budget" in part.rows and not part.given:  # from its rows, its path or a named argument
            run.sampling = replace(run.sampling, used=(*run.sampling.used, *part.fields))
            if first["unit"] != "frames" and part.rows["budget"].nunique() > 1 and run.sampling.frames:
                part.rows[DISPLACED] = run.sampling.frames
        else:
            owner = (part.name, first["model"], first["strategy"], run.model)
            sweeps[owner, run.benchmark, run.variant].append(part)
    for sweep in sweeps.values():
        seeing = [at for at in sweep if at.run.sampling.frames != 0 and not (at.given and at.given[1])]
        swept = None if unit not in (None, "frames", "fps") else _weigh_evidence(seeing, unit)
        recorded = [part for part in seeing if not part.given]
        if not swept:
            _by_sampling(recorded, unit)
        for part in sweep:
            if part not in recorded:
                _override(part, recorded[0].rows["unit"].iloc[0] if recorded else unit or swept)


def _put(part: Part, unit: str, setting: float, most: np.ndarray | float = np.inf) -> None:
    """`most` is what each row's video can give; NaN where that is unknown."""
    part.rows = part.rows.assign(unit=unit, budget=np.fmin(setting, most), setting=float(setting))


def _override(part: Part, usual: str | None) -> None:
    """Give a run the user's budget, or a blind run its 0. `usual` is the unit of the rest of its sweep."""
    budget, unit = part.given or (0, None)
    if not (unit or usual) and budget > 1:
        raise InputError(f"{part.origin}: say what its budget of {budget:g} counts, as with --unit tokens")
    if part.given and part.run.sampling.used:
        part.note("frames-given", len(part.rows), f"was read at the {budget:g} given, in place of its record")
    counts = filter(COUNT.fullmatch, part.run.arguments) if unit == "frames" else ()
    part.run.sampling = Sampling(used=(*part.run.sampling.used, *counts))
    _put(part, unit or usual or ("fraction" if budget else "frames"), budget)


def _same_input(first: Part, second: Part, *, by_tokens: bool, least: int = 1) -> bool:
    """Token counts show which frames went in, but not what was pruned inside the model."""
    if by_tokens and len(tokens := agreement(first, second, TOKENS)):
        return bool(tokens.all())
    replies = agreement(first, second, "prediction")
    return len(replies) >= least and replies.mean() >= SAME_RUN


def _weigh_evidence(sweep: list[Part], unit: str | None) -> str | None:
    """Correct the wrapper's table by what differs between the runs. Return any other unit that is found."""
    pairs = [pair for pair in combinations(sweep, 2) if pair[0].run.subtask == pair[1].run.subtask]
    if len({(part.run.sampling.frames, part.run.sampling.rate) for part in sweep}) > 1:
        _check_is_sweep([(a, b) for a, b in pairs if a.run.sampling != b.run.sampling and not a.given])
        return None
    numeric = {key for at in sweep for key, text in at.run.arguments.items() if number(text, "frames") >= 0}
    keys = sorted({key for pair in pairs for key in differing_arguments([*pair])} & numeric)
    of_frames = [key for key in keys if COUNT.fullmatch(key) or key.endswith("fps")]
    keys, framed = of_frames or [key for key in keys if not (unit or _DECODING.search(key))], bool(of_frames)
    if keys and all(_same_input(*pair, by_tokens=framed) for pair in pairs):
        for part in sweep:
            part.rows["draw"] += str([part.run.arguments.pop(key, None) for key in keys])
            message = f"not a sweep over {some(keys)}: the replies or token counts stay the same, so the runs"
            part.note("not-a-sweep", len(part.rows), f"{message} count as repeats at one budget", "warn")
        return None
    if len(keys) > 1:
        raise InputError(f"{sweep[0].origin}: the runs differ in {some(keys, 8)}; name one with --unit NAME")
    if not keys and sweep and not any(at.run.versioned or at.run.sampling.used for at in sweep):
        # An older version of the wrapper may take a count that today's ignores.
        keys = [key for key in sorted(numeric) if COUNT.fullmatch(key) and sweep[0].run.sampling.frames][:1]
        framed = True
    for part in sweep if keys else ():
        _by_argument(part, keys[0], framed=framed)
    return keys[0] if keys and not framed else None


def _by_argument(part: Part, key: str, *, framed: bool) -> None:
    sampling, value = part.run.sampling, number(part.run.arguments.get(key, ""), "frames")
    check_direction(part, key)
    if not part.given and not 0 <= value < np.inf:
        cure = f"give its value with --budget {part.path and part.path.parent}=VALUE"
        raise InputError(f"{part.origin}: has no {key}, in which its sweep's other runs differ; {cure}")
    note = f"the budget was taken from its argument {key}"
    if not framed:
        part.note("wrapper", len(part.rows), f"{note}, in which the runs differ; --unit NAME takes another")
        _put(part, key, value)
    rate = value if key.endswith("fps") else sampling.rate
    frames = value if COUNT.fullmatch(key) else sampling.frames if sampling.rate else None
    part.run.sampling = Sampling(frames, rate, (*sampling.used, key), note)


def _check_is_sweep(pairs: list[tuple[Part, Part]]) -> None:
    """Runs that record different budgets may all the same have seen the same frames."""
    alike = [pair for pair in pairs if _same_input(*pair, by_tokens=True, least=5 * TELLING)]
    for first, second in alike:
        message = f"records another budget than {second.origin}, but has the same replies or token counts"
        if len(alike) == len(pairs):
            raise InputError(f"{first.origin}: {message}, so not a sweep; give each --frames PATH=N")
        first.note("not-a-sweep", len(first.rows), f"{message}; --frames PATH=N corrects it", "warn")


def _by_sampling(sweep: list[Part], unit: str | None) -> None:
    timed = [part.run.sampling for part in sweep if part.run.sampling.rate]
    rates = {at.rate for at in timed}
    # A lone run is known by what its owner set.
    rates_set = all(at.frames is None or (at.used and all("fps" in key for key in at.used)) for at in timed)
    by_rate = unit == "fps" or (unit is None and (len(rates) > 1 or rates_set))
    for part in sweep:
        rate, cap = part.run.sampling.rate, part.run.sampling.frames
        lengths, where = part.rows["length"].to_numpy(), f"{part.path or 'PATH'}"
        if unit not in (None, "frames") and not (unit == "fps" and rate):
            lacking = f"has no number named {quote(unit)} in its arguments ({some(part.run.arguments, 12)})"
            raise InputError(f"{part.origin}: {lacking}; give it with --budget {where}=VALUE")
        if rate and by_rate:
            _put(part, "fps", rate, (cap or np.inf) / lengths)
            counted = unit is None and len(timed) < len(sweep)
            recapped = cap and len({(at.rate, at.frames) for at in timed}) > len(rates)
            apart = "/fps" * counted + (f"/up to {cap:g} frames" if recapped else "")
            part.rows["strategy"] = (part.rows["strategy"] + apart).str.strip("/")
        elif rate:
            _frames_at_rate(part, rate, cap if len(rates) == 1 else None)
        elif cap is None:
            cure = f"give it with --frames N or --frames {where}=N, or name another budget with --unit"
            raise InputError(f"{part.origin}: has no frame count that its wrapper is known to use; {cure}")
        else:
            _put(part, "frames", cap)
        if rate and cap and np.isnan(lengths).any():
            videos = f"any video {'over' if by_rate else 'under'} {cap / rate:g} s saw less than its budget"
            message = f"ran at {rate:g} fps up to {cap:g} frames, so {videos}; --annotations corrects it"
            part.note("capped", len(part.rows), message)
        if note := part.run.sampling.note:
            part.note("wrapper", len(part.rows), f"{note}; --frames PATH=N overrides it")


def _frames_at_rate(part: Part, rate: float, setting: float | None) -> None:
    """`setting` is the cap, where that is what the sweep varies."""
    cap, span = part.run.sampling.frames, (rate * part.rows["length"].to_numpy()).round(6)
    if not setting and np.isnan(span).any():
        raise InputError(f"{part.origin}: its frames at {rate:g} fps need lengths; give --annotations FILE")
    # Wrappers that sample up to a cap start at the first frame. The others divide the video evenly.
    _put(part, "frames", cap or np.inf, np.ceil(span) if cap else np.maximum(np.floor(span), 1))
    if not setting:
        part.rows["setting"] = np.nan
        part.note("fps", len(span), f"frame counts are {rate:g} fps times each video's length")
