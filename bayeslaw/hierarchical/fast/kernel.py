"""The sampler's log density and gradient: whitening and likelihood fused, in numba.

The model is a tree of *lines*. A line is one coefficient across the groups of one level: θ has lines of
one node, then come the videos' lines, then the questions'. A node's value is its parent plus scale × a
standard normal w, and its parent is a weighted sum of nodes one level up.

Each question's likelihood is approximated, per coefficient, by a Gaussian *site* with precision h and
precision-times-mean ν. Passed up the tree, the sites give every node's approximate conditional,

    k = 1 / (1 + h·s²)        w = s·k·(ν − h·parent) + √k·ζ        log Jacobian = ½·log k

A question that is always right has a one-sided likelihood, which no Gaussian follows as s changes. So the
questions' ζ is bent once more, ζ = A·τ + (1 + B·τ)·ξ with τ = tanh log(|s| / rough s). The sampler moves
in ξ for questions and in ζ above them. This is an exact change of variables: poor sites cost speed,
never correctness.

All compiled code is in this one file because numba's disk cache notices edits only file by file.
Sums are never reassociated, so that fresh and cached code give the same bits.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import carray, cfunc, njit, types
from numba.extending import intrinsic
from numpy.polynomial import Chebyshev, Polynomial

from bayeslaw.core.law import Array

LANES = 32  # rows are padded to a multiple of this, so that no vector loop has a scalar tail
START, SIZE, TARGET, LINK, SCALE, ZETA = range(6)
# Rows of the work array. _DH and _DNU hold the sites passed upward, and later their gradients.
_H, _NU, _ROOT, _PARENT, _W, _VALUE, _G, _DH, _DNU, _DK, _DS = range(11)

_OPTIONS: dict[str, Any] = {"fastmath": {"contract"}, "error_model": "numpy"}
_inner = njit(**_OPTIONS)
_entry = njit(cache=True, nogil=True, **_OPTIONS)
f32 = np.float32
_ONE, _TWO = f32(1), f32(2)  # a bare literal would turn a loop to double precision


class Tree(NamedTuple):
    """The arrays that the log density reads. `layout.py` builds them."""

    lines: Array  # (lines, 6): first node, nodes, the line it feeds, first link, places in the position
    scales: Array  # (2, lines): the prior sd of θ or of the line's scale, and the rough scale
    upper: Array  # by link: the node that feeds
    weight: Array  # (2, links): with what weight, and its square
    sites: Array  # (4, question nodes): h, ν and the bend's A and B
    widths: Array  # how many questions have a first row, a second row and so on
    rows: Array  # (2 + question lines, padded rows): correct, trials and the regressors, slot by slot


def _series(function: Any, degree: int, low: float) -> tuple:
    fitted = Chebyshev.interpolate(function, degree, domain=[low, low + 1])
    return tuple(fitted.convert(kind=Polynomial).coef[::-1].astype(f32))


# Library exp and log do not vectorise. These are good to single precision.
_EXP2 = _series(np.exp2, 6, -1)
_LOG1P_OVER_X = _series(lambda x: np.log1p(x) / x, 8, 0)


@_inner
def _horner(series: tuple, x: Any) -> Any:
    total = f32(0)
    for coefficient in series:
        total = total * x + coefficient
    return total


@_inner
def _likelihood(widths: Array, rows: Array, coefficients: Array, values: Array, gradient: Array) -> None:
    """Each question's binomial log-likelihood, less its constant, and the gradient in its coefficients.

    Questions run along the vector lanes, so nothing is summed across them.
    """
    values[:] = 0
    gradient[:] = 0
    work = np.empty(len(values), f32)
    start = 0
    for width in widths:
        stop = start + width
        work[:] = 0
        for j in range(len(coefficients)):
            z, coefficient = rows[2 + j, start:stop], coefficients[j]
            for q in range(width):
                work[q] += z[q] * coefficient[q]
        correct, trials = rows[0, start:stop], rows[1, start:stop]
        for q in range(width):
            size = abs(work[q])
            power = min(size * f32(1 / np.log(2)), f32(60))  # further down lie slow subnormal products
            whole = np.int32(power)
            tail = _horner(_EXP2, f32(whole) - power) * np.int32((127 - whole) << 23).view(f32)
            against = trials[q] - correct[q] if work[q] > 0 else correct[q]
            values[q] -= against * size + trials[q] * tail * _horner(_LOG1P_OVER_X, tail)
            surprise = trials[q] * tail / (_ONE + tail) - against
            work[q] = surprise if work[q] > 0 else -surprise
        for j in range(len(coefficients)):
            z, slope = rows[2 + j, start:stop], gradient[j]
            for q in range(width):
                slope[q] += z[q] * work[q]
        start = stop


@_inner
def _dot(a: Array, b: Array) -> float:
    partial = np.zeros(LANES)
    for start in range(0, len(a), LANES):
        left, right = a[start : start + LANES], b[start:]
        for i in range(len(left)):
            partial[i] += left[i] * right[i]
    return partial.sum()


@_inner
def _sum(a: Array) -> float:
    return _dot(a, np.ones(len(a), f32))


@_inner
def _sum_of_logs(a: Array) -> float:
    total = 0.0
    for start in range(0, len(a), 32):
        product = 1.0
        for value in a[start : start + 32]:
            product *= value
        total += np.log(product)
    return total


@_inner
def _collect(above: Array, below: Array, upper: Array, weight: Array) -> None:
    if len(above) == 1:
        above[0] += _dot(below, weight)
    else:
        for i in range(len(below)):
            above[upper[i]] += weight[i] * below[i]


@_inner
def _spread(above: Array, below: Array, upper: Array, weight: Array) -> None:
    if len(above) == 1:
        value = above[0]
        for i in range(len(below)):
            below[i] += weight[i] * value
    else:
        for i in range(len(below)):
            below[i] += weight[i] * above[upper[i]]


@_inner
def _pass(tree: Tree, n: int, above: Array, below: Array, power: int, down: bool) -> None:
    """Send a quantity along the links from line n to the line it feeds, or back."""
    line, fed = tree.lines[n], tree.lines[tree.lines[n, TARGET]]
    links = slice(line[LINK], line[LINK] + fed[SIZE])
    mine, theirs = above[line[START] : line[START] + line[SIZE]], below[fed[START] : fed[START] + fed[SIZE]]
    if down:
        _spread(mine, theirs, tree.upper[links], tree.weight[power - 1, links])
    else:
        _collect(mine, theirs, tree.upper[links], tree.weight[power - 1, links])


@_inner
def _scale(tree: Tree, n: int, position: Array) -> Any:
    line = tree.lines[n]
    if line[ZETA] < 0:
        return f32(0)
    return position[line[SCALE]] if line[SCALE] >= 0 else f32(tree.scales[0, n])


@_inner
def _forward(tree: Tree, position: Array) -> Array:
    """From the sampler's position to every node's w and value."""
    nodes = tree.lines[-1, START] + tree.lines[-1, SIZE]
    work = np.empty((11, nodes), f32)
    leaves = nodes - tree.sites.shape[1]
    work[_PARENT] = 0
    work[:2, :leaves] = 0
    for part in range(2):
        _copy(tree.sites[part], work[part, leaves:])
    for n in range(len(tree.lines) - 1, -1, -1):
        line, s = tree.lines[n], _scale(tree, n, position)
        if line[TARGET] >= 0:
            _pass(tree, n, work[_H], work[_DH], 2, False)
            _pass(tree, n, work[_NU], work[_DNU], 1, False)
        at = slice(line[START], line[START] + line[SIZE])
        h, nu, root, h_up, nu_up = work[_H, at], work[_NU, at], work[_ROOT, at], work[_DH, at], work[_DNU, at]
        for i in range(len(h)):
            root[i] = _ONE / np.sqrt(_ONE + h[i] * s * s)
            h_up[i], nu_up[i] = h[i] * root[i] * root[i], nu[i] * root[i] * root[i]
    for n, line in enumerate(tree.lines):
        at, s = slice(line[START], line[START] + line[SIZE]), _scale(tree, n, position)
        root, h_up, nu_up = work[_ROOT, at], work[_DH, at], work[_DNU, at]
        parent, w, value = work[_PARENT, at], work[_W, at], work[_VALUE, at]
        if line[ZETA] < 0:
            w[:] = 0
            _copy(parent, value)
        else:
            zeta = position[line[ZETA] :]
            for i in range(len(w)):
                w[i] = s * (nu_up[i] - h_up[i] * parent[i]) + root[i] * zeta[i]
            for i in range(len(w)):
                value[i] = parent[i] + s * w[i]
        if line[TARGET] >= 0:
            _pass(tree, n, work[_VALUE], work[_PARENT], 1, True)
    return work


@_inner
def _copy(source: Array, target: Array) -> None:
    for i in range(min(len(source), len(target))):
        target[i] = source[i]


@_inner
def _density(tree: Tree, position: Array, gradient: Array) -> float:
    work = _forward(tree, position)
    count, questions = len(tree.rows) - 2, tree.lines[-1, SIZE]
    coefficients, slopes = np.zeros((count, tree.widths[0]), f32), np.empty((count, tree.widths[0]), f32)
    values = np.empty(tree.widths[0], f32)
    for j in range(count):
        _copy(work[_VALUE, tree.lines[j - count, START] :][:questions], coefficients[j])
    _likelihood(tree.widths, tree.rows, coefficients, values, slopes)
    total = _sum(values)
    work[_G] = 0
    for j in range(count):
        _copy(slopes[j, :questions], work[_G, tree.lines[j - count, START] :])

    # Back through the values, from the questions up. _G ends as the gradient in each node's parent.
    for n in range(len(tree.lines) - 1, -1, -1):
        line, s = tree.lines[n], _scale(tree, n, position)
        if line[TARGET] >= 0:
            _pass(tree, n, work[_G], work[_G], 1, False)
        at = slice(line[START], line[START] + line[SIZE])
        if line[ZETA] < 0:
            work[_DH, at] = 0
            work[_DNU, at] = 0
            continue
        g, w, root, parent = work[_G, at], work[_W, at], work[_ROOT, at], work[_PARENT, at]
        h_up, nu_up, d_root, d_s = work[_DH, at], work[_DNU, at], work[_DK, at], work[_DS, at]
        zeta, d_zeta = position[line[ZETA] :], gradient[line[ZETA] :]
        total += _sum_of_logs(root) - 0.5 * _dot(w, w)
        d_w = work[_VALUE, at]
        for i in range(len(w)):
            d_w[i] = s * g[i] - w[i]
        for i in range(len(w)):
            d_s[i] = g[i] * w[i] + d_w[i] * (nu_up[i] - h_up[i] * parent[i])
        for i in range(len(w)):
            d_zeta[i] = root[i] * d_w[i]
        for i in range(len(w)):
            d_root[i] = _ONE + root[i] * d_w[i] * zeta[i]  # in log √k
        for i in range(len(w)):
            g[i] -= s * d_w[i] * h_up[i]
            # From here on these two hold the gradients in what they held.
            h_up[i], nu_up[i] = -s * d_w[i] * parent[i], s * d_w[i]

    # Back through the sites, from θ down.
    for n, line in enumerate(tree.lines):
        at, s = slice(line[START], line[START] + line[SIZE]), _scale(tree, n, position)
        if line[ZETA] >= 0:
            h, nu, root = work[_H, at], work[_NU, at], work[_ROOT, at]
            d_h, d_nu, d_root, d_s = work[_DH, at], work[_DNU, at], work[_DK, at], work[_DS, at]
            for i in range(len(h)):
                k = root[i] * root[i]
                d_root[i] = k * (d_root[i] + _TWO * k * (d_h[i] * h[i] + d_nu[i] * nu[i]))
            if line[SCALE] >= 0:
                total -= 0.5 * (s / tree.scales[0, n]) ** 2
                gradient[line[SCALE]] = _sum(d_s) - s * _dot(d_root, h) - s / tree.scales[0, n] ** 2
            for i in range(len(h) * (line[TARGET] >= 0)):
                k = root[i] * root[i]
                d_h[i], d_nu[i] = k * d_h[i] - s * s / _TWO * d_root[i], k * d_nu[i]
        if line[TARGET] >= 0:
            _pass(tree, n, work[_DH], work[_DH], 2, True)
            _pass(tree, n, work[_DNU], work[_DNU], 1, True)
    return total


@_inner
def _bend_of(tree: Tree, n: int, position: Array) -> tuple:
    """A question line's τ, dτ/ds, A and B."""
    s, rough, line = position[tree.lines[n, SCALE]], tree.scales[1, n], tree.lines[n]
    first = tree.sites.shape[1] - (len(tree.lines) - n) * line[SIZE]
    at, total = slice(first, first + line[SIZE]), s * s + rough * rough
    return (
        f32((s * s - rough * rough) / total),
        4 * s * (rough / total) ** 2,
        tree.sites[2, at],
        tree.sites[3, at],
    )


@_inner
def _bent(tree: Tree, position: Array) -> Array:
    bent = np.empty(len(position), f32)
    _copy(position, bent)
    for n, line in enumerate(tree.lines):
        if line[TARGET] < 0 <= line[ZETA]:
            tau, _, a, b = _bend_of(tree, n, position)
            zeta = bent[line[ZETA] :]
            for i in range(len(a)):
                zeta[i] += tau * (a[i] + b[i] * zeta[i])
    return bent


@_inner
def _bent_density(tree: Tree, position: Array, gradient: Array) -> float:
    total = _density(tree, _bent(tree, position), gradient)
    stretch, d_tau = np.empty(tree.lines[-1, SIZE], f32), np.empty(tree.lines[-1, SIZE], f32)
    for n, line in enumerate(tree.lines):
        if line[TARGET] < 0 <= line[ZETA]:
            tau, slope, a, b = _bend_of(tree, n, position)
            xi, g = position[line[ZETA] :], gradient[line[ZETA] :]
            for i in range(len(a)):
                stretch[i] = _ONE + tau * b[i]
                d_tau[i] = f32(g[i]) * (a[i] + b[i] * f32(xi[i])) + b[i] / stretch[i]
            for i in range(len(a)):
                g[i] *= stretch[i]
            total += _sum_of_logs(stretch)
            gradient[line[SCALE]] += slope * _sum(d_tau)
    return total


@_entry
def likelihoods(widths: Array, rows: Array, coefficients: Array) -> tuple[Array, Array]:
    """`_likelihood` for a stack of coefficients, (draws, lines, padded questions)."""
    values = np.empty((len(coefficients), coefficients.shape[2]), f32)
    gradients = np.empty_like(coefficients)
    for s in range(len(coefficients)):
        _likelihood(widths, rows, coefficients[s], values[s], gradients[s])
    return values, gradients


def directory(tree: Tree) -> Array:
    """The address and the first and last extent of each array: how nutpie's callbacks find the tree."""
    return np.array([(part.ctypes.data, part.shape[0], part.shape[-1]) for part in tree], dtype=np.int64)


def _as_pointer(context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(types.voidptr))

    return types.voidptr(address), generate


_pointer: Any = intrinsic(_as_pointer)


@_inner
def _tree_at(address: Any) -> Tree:
    d = carray(address, (7, 3), np.int64)
    return Tree(
        carray(_pointer(d[0, 0]), (d[0, 1], d[0, 2]), np.int64),
        carray(_pointer(d[1, 0]), (d[1, 1], d[1, 2]), np.float64),
        carray(_pointer(d[2, 0]), d[2, 1], np.uint32),
        carray(_pointer(d[3, 0]), (d[3, 1], d[3, 2]), np.float32),
        carray(_pointer(d[4, 0]), (d[4, 1], d[4, 2]), np.float32),
        carray(_pointer(d[5, 0]), d[5, 1], np.int64),
        carray(_pointer(d[6, 0]), (d[6, 1], d[6, 2]), np.float32),
    )


_DOUBLES, _COUNT = types.CPointer(types.double), types.uint64


@cfunc(types.int64(_COUNT, _DOUBLES, _DOUBLES, _DOUBLES, types.voidptr), cache=True, **_OPTIONS)
def log_density(size: int, position: Any, gradient: Any, value: Any, address: Any) -> int:
    """nutpie's callback. A positive status makes it treat the step as divergent."""
    value[0] = _bent_density(_tree_at(address), carray(position, size), carray(gradient, size))
    return 0 if np.isfinite(value[0]) else 4


@cfunc(types.int64(_COUNT, _COUNT, _DOUBLES, _DOUBLES, types.voidptr), cache=True, **_OPTIONS)
def unwhiten(size: int, _: int, position: Any, out: Any, address: Any) -> int:
    """nutpie's callback for what it stores: the position with each ζ replaced by its w."""
    tree, source, target = _tree_at(address), carray(position, size), carray(out, size)
    work = _forward(tree, _bent(tree, source))
    _copy(source, target)
    for line in tree.lines:
        if line[ZETA] >= 0:
            _copy(work[_W, line[START] : line[START] + line[SIZE]], target[line[ZETA] :])
    return 0
