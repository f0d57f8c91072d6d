"""Each run's accuracy in a table with holes, and its draws when videos are sampled again.

`answer = run + item` is fitted by least squares, and a run's accuracy is its term plus the mean of the items'
terms. On a complete table that is its plain mean. Given regressors such as log distance, each run also has a
slope in them, and the items' terms are regressed on them.
"""

from dataclasses import dataclass

import numpy as np

from bayeslaw.core import law
from bayeslaw.core.draws import Value
from bayeslaw.core.grouping import first_rows
from bayeslaw.core.law import Array
from bayeslaw.core.memo import remembered
from bayeslaw.core.pooled import by_group, logistic
from bayeslaw.core.resampling import LEAST_DEGREES, WEIGHTINGS, reweighted, student_scales
from bayeslaw.core.streams import stream
from bayeslaw.design.run_table import RunTable

_RARE, _NEAR_END = 10, 0.1  # answers of the rarer kind, and their share: below either, videos show too little
_MOST_SHARE = 0.9  # keeps the jackknife finite for a video that is all of a run


@remembered
def overall(table: RunTable, seed: int) -> Value:
    """Each run's accuracy over all the items of the runs that it is linked to."""
    lines = _lines(table, (), seed)
    estimate, draws = lines.value.estimate[:, 0], lines.value.draws[..., 0].clip(0, 1)
    estimate = np.where(np.abs(estimate - table.observed) < 1e-9, table.observed, estimate).clip(0, 1)
    rarer, binary = np.minimum(estimate, 1 - estimate), ~(table.scores % 1).any(axis=0)
    for run in np.flatnonzero((rarer * table.sizes < _RARE) | (binary & (rarer < _NEAR_END))):
        order = np.argsort(lines.value.draws[:, run, 0])
        draws[order, run] = _binomial_or_wider(draws[order, run], estimate[run], table.sizes[run])
    return Value(estimate, draws.round(11))  # so that an exact copy ties in every draw


def at(table: RunTable, runs: Array, places: dict[str, Array], seed: int) -> Value:
    """Some runs' accuracies at a distance or length, or their mean over several."""
    lines, heights = _lines(table, tuple(places), seed), []
    logs = np.log10(list(places.values())) - lines.centres[:, None]
    points = np.vstack([np.ones(logs.shape[1]), logs])
    for run in runs:
        keep = table.asked[:, table.group == table.group[run]].any(axis=1) & ~np.isnan(lines.x).any(axis=1)
        x, weight = lines.x[keep], table.weight[keep]
        line, moves = lines.value.estimate[run], lines.value.draws[:, run] - lines.value.estimate[run]
        # A logistic regression stays within 0 and 1, and needs only sums of the answers that the line keeps.
        if (curved := logistic(x, weight * (x @ line), weight)) is None:
            heights.append(Value(line @ points, (line + moves) @ points).map(lambda p: np.clip(p, 0, 1)))
            continue
        chances = law.expit(x @ curved)
        steps = (x.T * weight) @ x @ np.linalg.solve((x.T * weight * chances * (1 - chances)) @ x, points)
        heights.append(Value(curved @ points, curved @ points + moves @ steps).map(law.expit))
    return Value.stack([height.map(lambda each: each.mean(axis=-1)) for height in heights])


@dataclass(frozen=True, eq=False)
class _Lines:
    """Each run's coefficients, (runs, regressors), for the items' centred regressors `x`."""

    x: Array
    centres: Array
    value: Value


@remembered
def _lines(table: RunTable, regressors: tuple[str, ...], seed: int) -> _Lines:
    logs = np.log10(table.items[list(regressors)].to_numpy(float))
    known = ~np.isnan(logs).any(axis=1)
    centres = logs[known].mean(axis=0)
    x = np.column_stack([np.ones(len(logs)), logs - centres])
    shape = (len(table.budgets), x.shape[1])
    estimate, influence = np.full(shape, np.nan), np.zeros((table.video.max() + 1, *shape))
    slack, scales = np.zeros((WEIGHTINGS, *shape)), np.ones((WEIGHTINGS, shape[0], 1))
    for group in np.unique(table.group):
        runs = np.flatnonzero((table.group == group) & table.asked[known].any(axis=0))
        if len(runs):
            items = np.flatnonzero(known & table.asked[:, runs].any(axis=1))
            estimate[runs], shifts, response = _solve(table, items, runs, x[items])
            influence[: len(shifts), runs] = shifts
            changes = np.hstack([_changed_answers(table, run, x, known, seed) for run in runs.tolist()])
            slack[:, runs] = (changes @ response.T).reshape(WEIGHTINGS, len(runs), -1)
    for run in np.flatnonzero(table.clustered):
        sizes = np.bincount(table.video, table.asked[:, run])
        degrees = max(sizes.sum() ** 2 / (sizes**2).sum() - 1, LEAST_DEGREES)
        scales[:, run, 0] = student_scales(float(f"{degrees:.2g}"), WEIGHTINGS, seed)
    videos = table.items["video"].iloc[first_rows(table.video)].tolist()
    moves = reweighted(videos, influence.reshape(len(videos), -1), seed).reshape(slack.shape) * scales + slack
    for group in np.unique(table.group)[1:]:  # runs that no items link are unpaired, even where ids collide
        order = stream(seed, "unpaired", group).permutation(WEIGHTINGS)
        moves[:, table.group == group] = moves[:, table.group == group][order]
    half = moves[: WEIGHTINGS // 2]  # mirrored, so that an interval is centred like a t interval
    return _Lines(x, centres, Value(estimate, estimate + np.concatenate([half, -half])))


def _solve(table: RunTable, items: Array, runs: Array, x: Array) -> tuple[Array, Array, Array]:
    """Linked runs' coefficients, how far each video moves them, and how far a change of score does."""
    asked, scores = table.asked[np.ix_(items, runs)], table.scores[np.ix_(items, runs)]
    weight, video, (count, width) = table.weight[items], table.video[items], (len(runs), x.shape[1])
    each = asked.sum(axis=1)  # how many runs an item has

    def by_run(values: Array) -> Array:
        """(items, runs) times the regressors, as (items, runs × regressors)."""
        return (values[:, :, None] * x[:, None, :]).reshape(len(x), -1)

    # The runs' terms come from differences within items.
    design = by_run(asked)
    within = (design.T * weight) @ design * np.kron(np.eye(count), np.ones((width, width)))
    spectrum, directions = np.linalg.eigh(within - (design.T * weight / each) @ design)
    kept = spectrum > 1e-9 * within.max()
    inverse = directions[:, kept] / spectrum[kept] @ directions[:, kept].T
    deviations = (scores - (scores.sum(axis=1) / each)[:, None]) * asked
    run_terms = (inverse @ (weight @ by_run(deviations))).reshape(count, width)
    rest = (scores - x @ run_terms.T) * asked
    item_terms = rest.sum(axis=1) / each
    across = np.linalg.pinv((x.T * weight) @ x)
    common = across @ (x.T @ (weight * item_terms))

    # A change in the runs' terms also changes the items' terms, the other way.
    response = inverse - np.tile(across @ (x.T * weight / each) @ design @ inverse, (count, 1))
    leverage = weight * np.einsum("ik,kl,il->i", x, across, x)

    def jackknife(present: Array) -> Array:
        """A video pulls the fit toward itself, which hides its share of its own residuals."""
        shares = by_group(present * leverage[:, None], video)
        return 1 / (1 - (shares / shares.sum(axis=0)).clip(max=_MOST_SHARE))

    residuals = (rest - item_terms[:, None]) * asked
    of_runs = by_group(by_run(residuals), video) * jackknife(asked).repeat(width, 1)
    of_items = by_group(x * (weight * (item_terms - x @ common))[:, None], video)
    shifts = of_runs @ response.T + np.tile(of_items * jackknife(np.ones((len(x), 1))) @ across, count)
    response += np.tile(across / count, (count, count))
    return run_terms + common, shifts.reshape(-1, count, width), response


def _changed_answers(table: RunTable, run: int, x: Array, known: Array, seed: int) -> Array:
    """Draws of the change in a run's score that its videos do not show.

    Video weights are positive, so runs that differ in one answer would differ in every draw. This adds as
    much as one more changed answer, alike for exact copies. A run with too few videos gets all of the noise
    of independent answers.
    """
    asked = table.asked[:, run] & known
    x, scores, weight, mean = x[asked], table.scores[asked, run], table.weight[asked], table.observed[run]
    graded = table.clustered[run] and (scores % 1).any() and np.ptp(scores) > 0
    independent = 0 if table.clustered[run] else weight.sum() * mean * (1 - mean)
    variance = 4 * scores.var() if graded else 1 + independent
    sizes, directions = np.linalg.eigh(variance * (x.T * weight) @ x / weight.sum())
    # Perfect scores, or equal counts with no ids, are no sign of a copy.
    salt = table.salts[run] if table.clustered[run] and 0 < mean < 1 else run
    normal = stream(seed, "slack", salt).standard_normal((WEIGHTINGS, len(sizes)))
    return normal @ (directions * np.sqrt(sizes.clip(0))).T


def _binomial_or_wider(ordered: Array, accuracy: float, size: float) -> Array:
    """Sorted draws, moved outward wherever Clopper and Pearson's bound at their rank lies further out."""
    from scipy.special import betaincinv  # slow to import

    half, right = len(ordered) // 2, accuracy * size
    tails = np.arange(half) / len(ordered) + 1e-5
    lower = betaincinv(right, size - right + 1, tails) if right else 0
    upper = 1 - betaincinv(size - right, right + 1, tails[::-1]) if right < size else 1
    return np.r_[np.minimum(ordered[:half], lower), np.maximum(ordered[half:], upper)]
