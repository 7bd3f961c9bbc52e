"""Sums of levels times shifts of a piecewise-polynomial ψ."""

from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from operator import mul
from typing import Any, NamedTuple

from flint import arb, arb_poly, fmpq, fmpq_poly

from exactsig.numbers import Value, polynomial_sum, precision
from exactsig.progress import track
from exactsig.sigmoidal.kernels import PiecewiseKernel
from exactsig.sigmoidal.sums.base import Local, Sum
from exactsig.sigmoidal.terms.base import Exact, Terms
from exactsig.sigmoidal.terms.levels import knot_phases
from exactsig.sigmoidal.terms.runs import hull, runs
from exactsig.sigmoidal.terms.stencil import shifted

# Between two points this close, the terms in between cost less than a fresh start.
_GAP = 32


class _Place(NamedTuple):
    """A t, as a cell, the cut at or before it, and how far it is past that."""

    cell: int
    start: fmpq
    past: fmpq | arb


class SplineSum(Sum):
    """The sum of levels[k] ψ(t - k).

    For S, `slopes` are the c_k, and the derivative is the sum of c_k φ(t - k), in which less cancels.
    """

    def __init__(self, kernel: PiecewiseKernel, levels: Terms, slopes: Terms | None = None) -> None:
        self.kernel, self.levels, self.slopes = kernel, levels, slopes
        self.cuts = sorted({fmpq(0), *knot_phases(kernel), fmpq(1)})
        # The k that reach a cell are cell + this.
        self._reach = range(1 - int(kernel.support[1].ceil()), 2 - int(kernel.support[0].floor()))
        self._rows: dict[tuple[fmpq, bool], list[fmpq_poly]] = {}

    def _basis(self, start: fmpq, derivative: bool) -> list[fmpq_poly]:
        """What each term that reaches a cell multiplies, from `start` on, in t - cell - start."""
        if (start, derivative) not in self._rows:
            kernel, origins = self.kernel, [start + 1 - k for k in (*self._reach, self._reach.stop)]
            sigmas = [shifted(kernel.sigma_piece(kernel.piece_index(u), derivative), u) for u in origins]
            differences = [ahead - here for ahead, here in pairwise(sigmas)]
            self._rows[start, derivative] = sigmas[1:] if derivative and self.slopes else differences
        return self._rows[start, derivative]

    def _terms(self, derivative: bool) -> Terms:
        return self.slopes if derivative and self.slopes else self.levels

    def _ks(self, cells: range) -> range:
        return range(cells[0] + self._reach[0], cells[-1] + self._reach.stop)

    def _by_cell(self, cells: set[int], fetch: Callable[[range], list[Any] | None]) -> dict[int, list[Any]]:
        """The terms that reach each cell, where `fetch` has them."""
        found, width = {}, len(self._reach)
        for run in track(runs(cells, _GAP, longest=4096), "values"):
            if (terms := fetch(self._ks(run))) is not None:
                found.update({cell: terms[i : i + width] for i, cell in enumerate(run) if cell in cells})
        return found

    def _places(self, t: Value) -> list[_Place]:
        """One place, or two for an irrational t that is too close to a knot to tell."""
        if t.rational is not None:
            cell, start, _ = self.segment_at(t.rational)
            return [_Place(cell, start, t.rational - cell - start)]
        lower, upper = hull(t)
        segments = [self.segment_at(lower)]
        while (following := segments[-1].cell + segments[-1].end) <= upper:
            segments.append(self.segment_at(following))
        if len(segments) == 2 and (order := t.compare(segments[1].cell + segments[1].start)) is not None:
            del segments[order < 0]
        return [_Place(cell, start, t.ball() - (cell + start)) for cell, start, _ in segments]

    def enclose(self, ts: list[Value], derivative: bool) -> list[arb]:
        places = [self._places(t) for t in ts]
        terms = self._by_cell(
            {place.cell for group in places for place in group}, self._terms(derivative).balls
        )
        rows = {start: list(map(arb_poly, self._basis(start, derivative))) for start in self.cuts[:-1]}
        polynomials: dict[tuple[int, fmpq], arb_poly] = {}

        def at(place: _Place) -> arb:
            cell, start, past = place
            if (cell, start) not in polynomials:
                polynomials[cell, start] = sum(map(mul, rows[start], terms[cell]), arb_poly())
            return polynomials[cell, start](past)

        return [reduce(arb.union, map(at, group)) for group in places]

    def exact(self, ts: list[Value], derivative: bool) -> list[Value | None]:
        with precision(256):
            places = [self._places(t) for t in ts]
        terms = self._by_cell({group[0].cell for group in places}, self._terms(derivative).exact)
        polynomials: dict[tuple[int, fmpq], fmpq_poly | None] = {}

        def at(t: Value, cell: int, start: fmpq, past: fmpq | arb) -> Value:
            rows = self._basis(start, derivative)
            if (cell, start) not in polynomials:
                polynomials[cell, start] = _rational_sum(terms[cell], rows)
            if (polynomial := polynomials[cell, start]) is not None:
                if isinstance(past, fmpq):
                    return Value(polynomial(past))
                return polynomial_sum([(shifted(polynomial, -cell - start), t)])
            point = t - (cell + start)
            return Value.sum(
                polynomial_sum([(row, point)]) * term for row, term in zip(rows, terms[cell], strict=True)
            )

        known = [len(group) == 1 and group[0].cell in terms for group in places]
        return [at(t, *group[0]) if ok else None for t, group, ok in zip(ts, places, known, strict=True)]

    def _centered(self, start: fmpq, origin: fmpq) -> list[fmpq_poly]:
        cut = self.segment_at(start).start
        return [shifted(row, origin - cut) for row in self._basis(cut, False)]

    def locals(self, cells: range, start: fmpq, end: fmpq) -> list[Local]:
        rows = list(map(arb_poly, self._centered(start, (start + end) / 2)))
        levels = self.levels.balls(self._ks(cells))
        return [
            Local(sum(map(mul, rows, levels[i : i + len(rows)]), arb_poly()), arb(0))
            for i in range(len(cells))
        ]

    def exact_locals(self, cells: range, start: fmpq, end: fmpq) -> list[fmpq_poly] | None:
        levels, rows = self.levels.exact(self._ks(cells)), self._centered(start, start)
        if levels is None or not all(isinstance(level, fmpq) for level in levels):
            return None
        return [sum(map(mul, rows, levels[i : i + len(rows)]), fmpq_poly()) for i in range(len(cells))]


def _rational_sum(terms: list[Exact], rows: list[fmpq_poly]) -> fmpq_poly | None:
    return sum(map(mul, rows, terms), fmpq_poly()) if all(isinstance(term, fmpq) for term in terms) else None
