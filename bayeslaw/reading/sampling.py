"""The budgets of harness runs. Whether a rate or a cap is the budget shows only in the sweep as a whole."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from bayeslaw.errors import InputError
from bayeslaw.reading import categorical
from bayeslaw.reading.names import plain
from bayeslaw.reading.raw import Run, Sampling, count, quote, some
from bayeslaw.reading.tidy import Part, joined
from bayeslaw.reading.values import number

Runs = list[tuple[Part, Run]]


def settle_budgets(parts: list[Part], everywhere: float | None, unit: str | None) -> None:
    """Fill in the runs' `budget`, `unit` and `setting`. `everywhere` is a frame count given with no path."""
    runs = [(part, part.raw.run) for part in parts if part.raw.run]
    # One number is meant for whatever records none. Only if everything does is it a correction.
    lacking = any(not part.recorded and part.frames is None for part in parts)
    sweeps: dict[tuple[str, ...], Runs] = defaultdict(list)
    for part, run in runs:
        given = part.frames
        if given is None and everywhere is not None:
            if part.recorded and lacking:
                message = (
                    f"kept its own budget, since {everywhere:g} frames were given for the runs with none"
                )
                part.raw.note(
                    "frames-ignored", len(part.rows), f"{message}; --frames PATH=N overrides it", "warn"
                )
            else:
                given = everywhere
        if given is not None:
            _override(part, run, given, unit)
        elif "budget" not in part.rows:
            sweeps[part.name, run.model, run.benchmark, run.variant].append((part, run))
    for sweep in sweeps.values():
        _settle_sweep(sweep, unit)


def _put(part: Part, unit: str, setting: float, most: np.ndarray | float = np.inf) -> None:
    """`most` is what each row's video can give; NaN where that is unknown."""
    rows = part.rows
    rows["unit"] = categorical.constant(unit, rows.index).array
    rows["budget"], rows["setting"] = np.fmin(setting, most), setting


def _override(part: Part, run: Run, frames: float, unit: str | None) -> None:
    if unit not in (None, "frames") and frames > 0:
        raise InputError(f"frames: a count of frames was given for {part.raw.origin}, but the unit is {unit}")
    if part.recorded:
        message = f"was read at the {count(int(frames), 'frame')} given, in place of its own record"
        part.raw.note("frames-given", len(part.rows), message)
    part.raw.run = replace(run, sampling=Sampling(frames, None, (*run.sampling.used, *run.sampling.ignored)))
    _put(part, unit or "frames", frames)


def _settle_sweep(sweep: Runs, unit: str | None) -> None:
    timed = [run.sampling for _, run in sweep if run.sampling.rate]
    pairs = {(at.rate, at.frames) for at in timed}
    rates = {rate for rate, _ in pairs}
    # A lone run is known by what its owner set.
    only_rates_set = all(
        at.frames is None or (at.used and all("fps" in key for key in at.used)) for at in timed
    )
    by_rate = unit == "fps" or (unit is None and (len(rates) > 1 or only_rates_set))
    for part, run in sweep:
        sampling = run.sampling
        if sampling.frames == 0:
            _put(part, unit or "frames", 0)
        elif unit not in (None, "frames") and not (unit == "fps" and sampling.rate):
            _by_argument(part, run, str(unit))
        elif sampling.rate and by_rate:
            _by_rate(part, sampling.rate, sampling.frames)
            if unit is None and any(at.sampling.frames and not at.sampling.rate for _, at in sweep):
                _set_apart(part, "fps")
            if len(pairs) > len(rates) and sampling.frames:  # one rate was run under several caps
                _set_apart(part, f"up to {sampling.frames:g} frames")
        else:
            _by_frames(part, sampling, len(rates) > 1)
        if sampling.note and unit in (None, "frames", "fps"):
            part.raw.note("wrapper", len(part.rows), f"{sampling.note}; --frames PATH=N overrides it")


def _set_apart(part: Part, strategy: str) -> None:
    part.rows["strategy"] = categorical.relabel(
        part.rows["strategy"], lambda own: joined(own, strategy)
    ).array


def _by_argument(part: Part, run: Run, unit: str) -> None:
    value = number(run.arguments.get(plain(unit), ""), "frames")
    if not 0 <= value < np.inf:
        raise InputError(
            f"{part.raw.origin}: the run's record has no number named {quote(unit)} "
            f"among its arguments ({some(run.arguments, 12) or 'none'})"
        )
    used = tuple(key for key in run.settings if plain(key) == plain(unit))
    part.raw.run = replace(run, sampling=Sampling(used=used))
    _put(part, unit, value)


def _by_rate(part: Part, rate: float, cap: float | None) -> None:
    lengths = part.rows["length"].to_numpy()
    _put(part, "fps", rate, (cap or np.inf) / lengths)
    if cap and np.isnan(lengths).any():
        _note_unknown_lengths(part, rate, cap, "over")


def _by_frames(part: Part, sampling: Sampling, rates_differ: bool) -> None:
    raw, lengths = part.raw, part.rows["length"].to_numpy()
    if not sampling.rate:
        if sampling.frames is None:
            why = f" (its wrapper does not use {some(sampling.ignored)})" if sampling.ignored else ""
            raise InputError(
                f"{raw.origin}: the run's record has no frame count{why}; give it with --frames N or "
                f"--frames {raw.path or 'PATH'}=N (frames= in Python), or name another budget with --unit"
            )
        _put(part, "frames", sampling.frames)
        return
    unknown, span = np.isnan(lengths).any(), (sampling.rate * lengths).round(6)
    # Wrappers that sample up to a cap start at the first frame. The others divide the video evenly.
    most = np.ceil(span) if sampling.frames else np.maximum(np.floor(span), 1)
    if sampling.frames and not rates_differ:
        _put(part, "frames", sampling.frames, most)
        if unknown:
            _note_unknown_lengths(part, sampling.rate, sampling.frames, "under")
        return
    if unknown:
        raise InputError(
            f"{raw.origin}: ran at {sampling.rate:g} fps, so its frame counts need the videos' lengths; "
            "give --annotations FILE (annotations= in Python)"
        )
    _put(part, "frames", sampling.frames or np.inf, most)
    del part.rows["setting"]
    raw.note("fps", len(lengths), f"frame counts are {sampling.rate:g} fps times each video's length")


def _note_unknown_lengths(part: Part, rate: float, cap: float, side: str) -> None:
    message = (
        f"ran at {rate:g} fps up to {cap:g} frames, so any video {side} {cap / rate:g} s saw less than the "
        "budget shown; --annotations FILE supplies the lengths that correct this"
    )
    part.raw.note("capped", len(part.rows), message)
