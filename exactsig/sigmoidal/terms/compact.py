"""Integrals of a function against the shifts of a stencil.

Where the support of a shift lies inside one smooth piece, a Taylor polynomial serves a whole block of k, and
the integral is a polynomial in k. Only the k next to an end, a kink or a singular point need the model of g.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from operator import mul

from flint import arb, arb_poly, fmpq

from exactsig.numbers import Grade, Value
from exactsig.progress import track
from exactsig.sigmoidal.terms.base import Exact, Terms
from exactsig.sigmoidal.terms.moments import Part
from exactsig.sigmoidal.terms.products import around_zero
from exactsig.sigmoidal.terms.runs import blocks, hull, overlap, runs, within
from exactsig.sigmoidal.terms.scaled import Scaled, Span
from exactsig.sigmoidal.terms.stencil import Stencil, differentiated, shifted

# A longer block needs a higher degree, and a shorter one more expansions.
_BLOCK = 256
# The function on a stretch of t, or on more.
Window = Callable[[fmpq, fmpq], Scaled]


class StencilTerms(Terms):
    """factor times the integral of W(t - k) g(t/w) dt."""

    def __init__(self, stencil: Stencil, window: Window, factor: Value) -> None:
        super().__init__()
        self._stencil, self._window, self._factor = stencil, window, factor

    def _spans(self, ks: range) -> tuple[Scaled, list[Span]]:
        ends = ks[0] + self._stencil.left, ks[-1] + self._stencil.right
        scaled = self._window(*ends)
        return scaled, scaled.near(*ends)

    def exact(self, ks: range) -> list[Exact] | None:
        scaled, spans = self._spans(ks)
        w, factor = scaled.w.rational, self._factor.rational
        if w is None or factor is None or scaled.function.grade is Grade.ESTIMATED:
            return None
        if any(span.polynomial is None for span in spans):
            return None
        return self._stencil.exact(spans, w, factor, ks)

    def _enclose(self, ks: range) -> list[arb]:
        scaled, spans = self._spans(ks)
        left, right = self._stencil.left, self._stencil.right
        totals = [arb(0)] * len(ks)
        for span in spans:
            start, end = hull(span.start), hull(span.end)
            met = overlap(ks, range(int((start[0] - right).floor()) + 1, int((end[1] - left).ceil())))
            inside = overlap(met, range(int((start[1] - left).ceil()), int((end[0] - right).floor()) + 1))
            awkward = (
                [*range(met.start, inside.start), *range(inside.stop, met.stop)] if inside else list(met)
            )
            for block in track(list(blocks(inside, _BLOCK)), "coefficients"):
                awkward += self._fill_inside(totals, ks.start, scaled, span, block)
            for run in runs(awkward, longest=16 + 2 * len(self._stencil.pieces)):
                for k, ball in zip(run, self._from_model(scaled, span, run), strict=True):
                    totals[k - ks.start] += ball
        return totals

    def _fill_inside(
        self, totals: list[arb], first: int, scaled: Scaled, span: Span, block: range
    ) -> list[int]:
        """Set the totals of a block that meets this piece alone. Returns the k that no expansion serves."""
        center = block[len(block) // 2]
        radius = max(center - block[0] - self._stencil.left, block[-1] - center + self._stencil.right)
        found = scaled.expansion(span, center, radius)
        if found is None:
            if len(block) <= 2 or scaled.function.grade is Grade.ESTIMATED:
                return list(block)
            halves = blocks(block, (len(block) + 1) // 2)
            return [k for half in halves for k in self._fill_inside(totals, first, scaled, span, half)]
        polynomial, error = found
        moments = arb_poly(self._stencil.moment_series(polynomial.length()).truncate(polynomial.length()))
        in_k = (differentiated(moments, polynomial) + within(error * self._mass)) * self._factor.ball()
        totals[block.start - first : block.stop - first] = around_zero(in_k, len(block) // 2)[: len(block)]
        return []

    @cached_property
    def _mass(self) -> fmpq:
        """An upper bound of the integral of |W|."""
        total = fmpq(0)
        for (start, end), piece in zip(pairwise(self._stencil.knots), self._stencil.pieces, strict=True):
            centered, radius = shifted(piece, (start + end) / 2), (end - start) / 2
            total += sum(2 * abs(c) * radius ** (j + 1) for j, c in enumerate(centered.coeffs()))
        return total

    def _from_model(self, scaled: Scaled, span: Span, ks: range) -> list[arb]:
        """One set of moments for each stretch between knots, shared by all the k that meet it."""
        stencil, lowest, highest = self._stencil, hull(span.start)[0], hull(span.end)[1]
        part = Part(scaled, span, ks[0] + stencil.left, ks[-1] + stencil.right)
        count = max((piece.length() for piece in stencil.pieces), default=0)
        moments: dict[tuple[fmpq, fmpq], list[arb]] = {}
        weights: dict[tuple[int, fmpq], list[arb]] = {}
        totals = []
        for k in ks:
            total = arb(0)
            for i, (first, last) in enumerate(pairwise(stencil.knots)):
                lower, upper = max(k + first, lowest), min(k + last, highest)
                if lower >= upper:
                    continue
                # About the middle of the stretch, a piece does not cancel, however small it is there.
                origin = (lower + upper) / 2
                if (lower, upper) not in moments:
                    moments[lower, upper] = part.moments(lower, upper, count)
                if (i, origin - k) not in weights:
                    weights[i, origin - k] = arb_poly(shifted(stencil.pieces[i], origin - k)).coeffs()
                total = sum(map(mul, moments[lower, upper], weights[i, origin - k]), total)
            totals.append(total * self._factor.ball())
        return totals
