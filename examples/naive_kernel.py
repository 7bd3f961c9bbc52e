"""Two textbook formulas that fail in float32, and their stable forms, graded against exact values."""

import math

import numpy as np

from exactsig.testing import assert_matches

POINTS = {"linspace": [-20, 20, 1001], "hard": True, "dtype": "float32"}
LOGISTIC = {"kind": "kernel", "kernel": "logistic", "points": POINTS}
CUBIC = {"kind": "kernel", "kernel": "bspline(4)", "points": POINTS | {"linspace": [-3, 3, 1001]}}


def naive_logistic_derivative(x):
    with np.errstate(over="ignore"):
        s = 1 / (1 + np.exp(-x))
    return s * (1 - s)  # 1 - s cancels for large x.


def stable_logistic_derivative(x):
    small = np.exp(-np.abs(x))
    return small / (1 + small) ** 2


def naive_cubic(x):
    # Large truncated powers cancel on the right of the support.
    return sum((-1) ** j * math.comb(4, j) * np.maximum(x + 2 - j, 0) ** 3 for j in range(5)) / 6


def stable_cubic(x):
    # By symmetry only the two left-hand powers are needed.
    t = np.abs(x)
    return (np.maximum(2 - t, 0) ** 3 - 4 * np.maximum(1 - t, 0) ** 3) / 6


for problem, naive, stable in [
    (LOGISTIC, naive_logistic_derivative, stable_logistic_derivative),
    (CUBIC, naive_cubic, stable_cubic),
]:
    try:
        assert_matches(problem, naive, ulps=8)
    except AssertionError as report:
        print(f"{naive.__name__}\n{report}\n")
    else:
        raise SystemExit(f"{naive.__name__} was not caught")
    print(f"{stable.__name__}\n{assert_matches(problem, stable, ulps=8)}\n")
