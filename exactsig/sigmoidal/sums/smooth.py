"""Sums of coefficients times shifts of a σ or ψ that is not a spline.

A few points take the plain sum. Many points share a Taylor polynomial on each segment, whose coefficients over
all cells are polynomial products.
"""

import math
from abc import abstractmethod
from itertools import pairwise

from flint import arb, arb_poly, fmpq

from exactsig.errors import LimitError
from exactsig.numbers import Value, magnitude_bits, precision, working_bits
from exactsig.progress import track
from exactsig.sigmoidal.kernels import FormulaKernel, Kernel
from exactsig.sigmoidal.sums.base import Local, Segment, Sum, grouped
from exactsig.sigmoidal.terms.averages import FARTHEST, Tails
from exactsig.sigmoidal.terms.base import Terms
from exactsig.sigmoidal.terms.products import slide
from exactsig.sigmoidal.terms.profiles import Strip
from exactsig.sigmoidal.terms.runs import BOUND_BITS, GUARD_BITS, hull, overlap, runs, widened, within
from exactsig.sigmoidal.terms.scaled import Scaled

# For each cut of a cell, this many plain sums cost as much as a table of Taylor coefficients.
_FEW_POINTS = 24
MAX_SUMMED = 5 * 10**6


class SmoothSum(Sum):
    """The sum of coefficients[k] B(t - k), where subclasses say what B is, and which k matter."""

    def __init__(self, kernel: Kernel, profile: Strip | None, coefficients: Terms) -> None:
        self.kernel, self.profile, self.coefficients = kernel, profile, coefficients
        count = 1 if profile is None else int((fmpq(11, 4) / profile.radius).ceil())
        self.cuts = [fmpq(i, count) for i in range(count + 1)]
        if profile is None and isinstance(kernel, FormulaKernel):
            self.cuts = kernel.cuts
        self._table: tuple[tuple[int, int], dict[fmpq, arb_poly]] = ((0, 0), {})

    @abstractmethod
    def _window(self, cells: range, bits: int) -> tuple[range, range, arb]:
        """The k and the offsets cell - k that matter, and a bound on what the rest adds to the sum or its slope."""

    @abstractmethod
    def _basis(self, t: arb, derivative: bool) -> arb: ...

    @abstractmethod
    def _taylor(self, t: fmpq, terms: int) -> arb_poly:
        """The Taylor polynomial of B."""

    @abstractmethod
    def _bounds(self, profile: Strip, offsets: range) -> list[arb]:
        """For each n, a bound of |B(s) - B(n)| or of |B(s)| within the profile's radius of [n, n + 1]."""

    @abstractmethod
    def _fitted(self, t: fmpq, radius: fmpq) -> Local:
        """B within `radius` of t, for a kernel that has no profile."""

    def _base(self) -> arb:
        return arb(0)

    def enclose(self, ts: list[Value], derivative: bool) -> list[arb]:
        if self.profile is None or len(ts) < _FEW_POINTS * (len(self.cuts) - 1):
            return self._plain(ts, derivative)
        balls = self._from_polynomials(self.profile, ts, derivative)
        poor = [i for i, ball in enumerate(balls) if ball.rel_accuracy_bits() < working_bits() // 2]
        for i, ball in zip(poor, self._plain([ts[i] for i in poor], derivative), strict=True):
            balls[i] = ball
        return balls

    def _plain(self, ts: list[Value], derivative: bool) -> list[arb]:
        """A tiny sum may be made of terms from far away, so each round looks twice as far as the last."""
        cells = [range(int(lower.floor()), int(upper.floor()) + 1) for lower, upper in map(hull, ts)]
        depth, least = working_bits(), arb((1, 3 * GUARD_BITS - working_bits()))
        totals, pending = [arb(0)] * len(ts), list(range(len(ts)))
        while pending:
            for run in runs([cells[i].start for i in pending], gap=working_bits()):
                self.coefficients.balls(self._window(run, depth)[0])
            unsettled = []
            for i in track(pending, "values"):
                (ks, _, rest), t = self._window(cells[i], depth), ts[i].ball()
                values = self.coefficients.balls(ks)
                terms = [value * self._basis(t - k, derivative) for k, value in zip(ks, values, strict=True)]
                totals[i] = sum(terms, arb(0) if derivative else self._base()) + within(rest)
                if rest > least * sum(map(abs, terms), arb(0)).upper() and self._may_widen(ks, depth):
                    unsettled.append(i)
            pending, depth = unsettled, 2 * depth
        return totals

    def _may_widen(self, ks: range, depth: int) -> bool:
        return False

    def _from_polynomials(self, profile: Strip, ts: list[Value], derivative: bool) -> list[arb]:
        # An irrational t may stray from its segment by a rounding error, for which the error bound has room.
        segments = [self.segment_at(hull(t)[0]) for t in ts]
        found: dict[Segment, arb_poly] = {}
        for cells, start, end in grouped(segments, gap=8):
            for cell, (polynomial, error) in zip(cells, self.locals(cells, start, end), strict=True):
                if derivative:
                    # Differentiating the geometric bound on the rest of the series, term by term.
                    growth = max(2 * (self._term_count(profile, start, end) + 2) / (end - start), fmpq(1))
                    polynomial, error = polynomial.derivative(), error * growth
                found[Segment(cell, start, end)] = polynomial + within(error)
        middles = {start: (start + end) / 2 for start, end in pairwise(self.cuts)}
        balls = []
        for t, segment in zip(ts, segments, strict=True):
            middle = segment.cell + middles[segment.start]
            offset = t.ball() - middle if t.rational is None else arb(t.rational - middle)
            if t.rational is None and not abs(offset) < self._radius(segment.start, segment.end):
                offset = arb.nan()
            balls.append(found[segment](offset))
        return balls

    def _radius(self, start: fmpq, end: fmpq) -> fmpq:
        return (end - start) * fmpq(33, 64)

    def _term_count(self, profile: Strip, start: fmpq, end: fmpq) -> int:
        ratio = profile.radius / self._radius(start, end)
        gain = math.log2(int(ratio.p)) - math.log2(int(ratio.q))
        return int((working_bits() + profile.growth_bits) / gain) + 1

    def _rows(self, offsets: range, start: fmpq, end: fmpq, size: arb) -> list[Local]:
        """B on the segment from n + start to n + end, for each offset n, for coefficients up to `size`."""
        middle, bits = (start + end) / 2, working_bits()
        if self.profile is None:
            return [self._fitted(n + middle, (end - start) / 2) for n in offsets]
        terms = self._term_count(self.profile, start, end)
        floor = arb((1, -2 * bits - (magnitude_bits(size) if size > 1 and size.is_finite() else 0)))
        if self._table[0] != (bits, terms):
            self._table = (bits, terms), {}
        # Cauchy's estimate, summed as a geometric series. A row that is negligible is all error.
        shrink, table = 2 * arb(self._radius(start, end) / self.profile.radius) ** terms, self._table[1]
        rows = []
        for n, bound in zip(offsets, self._bounds(self.profile, offsets), strict=True):
            if bound < floor:
                rows.append(Local(arb_poly(), floor))
                continue
            if n + middle not in table:
                table[n + middle] = self._taylor(n + middle, terms)
            rows.append(Local(table[n + middle], bound * shrink))
        return rows

    def _sigma_fitted(self, t: fmpq, radius: fmpq) -> Local:
        assert isinstance(self.kernel, FormulaKernel)
        return Local(*self.kernel.sigma_local(t, radius))

    def locals(self, cells: range, start: fmpq, end: fmpq) -> list[Local]:
        (ks, offsets, rest), base = self._window(cells, working_bits()), self._base()
        if not ks:
            return [Local(arb_poly([base]), rest)] * len(cells)
        offsets = overlap(offsets, range(cells[0] - ks[-1], cells[-1] - ks[0] + 1))
        values = self.coefficients.balls(ks)
        with precision(BOUND_BITS):
            sizes = [value.abs_upper() for value in values]
        # `slide` indexes weights by k - cell.
        backward = range(-offsets[-1], 1 - offsets[0])
        rows = self._rows(offsets, start, end, max(sizes))[::-1]
        orders = range(max(row.polynomial.length() for row in rows))
        with precision(BOUND_BITS):
            errors = slide([(sizes, [row.error for row in rows])], ks, backward, cells)
        # Absolute errors will do where the sum is about as large in every cell, and no coefficient far larger.
        bounds = [error.abs_upper() for error in errors]
        largest = max(*bounds, max(sizes) * arb((1, -working_bits() - 3 * GUARD_BITS)))
        width = working_bits() + 3 * GUARD_BITS if largest <= min(bounds) * 2**GUARD_BITS else None
        columns = [
            slide([(values, [row.polynomial[j] for row in rows])], ks, backward, cells, width)
            for j in track(orders, "local polynomials")
        ]
        return [
            Local(arb_poly(coefficients) + base, (error + rest).abs_upper())
            for *coefficients, error in zip(*columns, errors, strict=True)
        ]


class AverageSum(SmoothSum):
    """F_w, or N_{N,w} if only some terms are `kept`: B is ψ."""

    def __init__(self, tails: Tails, profile: Strip | None, coefficients: Terms, kept: range | None) -> None:
        super().__init__(tails.kernel, profile, coefficients)
        self._tails, self._kept = tails, kept
        self._ahead: tuple[object, arb_poly] = None, arb_poly()

    def _window(self, cells: range, bits: int) -> tuple[range, range, arb]:
        with precision(BOUND_BITS):
            size, slowed = self._tails.around(cells)
            left, right = self._tails.reach(bits, slowed)
            reach = max(-left, right) + 3
            ks, offsets = widened(cells, reach, reach), range(-reach, reach + 1)
            if (
                self._kept is not None
                and overlap(widened(range(cells[-1], cells[0] + 1), reach, reach), self._kept) == self._kept
            ):
                return self._kept, offsets, arb(0)
            # |c_k| <= 2 size slowed.tail(0) times the growth of f, and |ψ|, |ψ'| <= 2 max |φ| within 1. The
            # growth over those 2 units is at most the ratio of the two bounds there.
            decay, distance = self.kernel.decay, arb(reach - 1)
            growth = (2 * (decay.rate - slowed.rate).ball()).exp() * 3 ** arb(decay.power - slowed.power)
            rest = 8 * size * slowed.tail(arb(0)) * growth * (slowed.at(distance) + slowed.tail(distance))
        return ks if self._kept is None else overlap(ks, self._kept), offsets, rest.upper()

    def _may_widen(self, ks: range, depth: int) -> bool:
        return self._tails.may_widen(depth) and len(ks) < FARTHEST // 8

    def _basis(self, t: arb, derivative: bool) -> arb:
        return self.kernel.psi_ball(t, int(derivative))

    def _taylor(self, t: fmpq, terms: int) -> arb_poly:
        # Rows come in order, so σ at t is what the row before found at its t + 1.
        (key, here), bits = self._ahead, working_bits()
        here = here if key == (t, terms, bits) else self.kernel.sigma_taylor(arb(t), terms)
        self._ahead = (t + 1, terms, bits), self.kernel.sigma_taylor(arb(t + 1), terms)
        return (self._ahead[1] - here).right_shift(1).left_shift(1) + self.kernel.psi_ball(arb(t))

    def _fitted(self, t: fmpq, radius: fmpq) -> Local:
        ahead, here = self._sigma_fitted(t + 1, radius), self._sigma_fitted(t, radius)
        return Local(ahead.polynomial - here.polynomial, ahead.error + here.error)

    def _bounds(self, profile: Strip, offsets: range) -> list[arb]:
        # ψ(s) is a mean of φ over [s, s + 1].
        return [here.max(ahead) for here, ahead in pairwise(profile.bounds(widened(offsets, 0, 1)))]


class SigmoidSum(SmoothSum):
    """f(a) plus the sum of c_k σ(t - k) over `kept`, or over all k."""

    def __init__(
        self,
        kernel: Kernel,
        profile: Strip | None,
        coefficients: Terms,
        slope: Scaled | None,
        base: Value,
        kept: range | None,
    ) -> None:
        super().__init__(kernel, profile, coefficients)
        self._slope, self._start, self._kept = slope, base, kept

    def _base(self) -> arb:
        return self._start.ball()

    def _window(self, cells: range, bits: int) -> tuple[range, range, arb]:
        ks, rest, decay = self._kept, arb(0), self.kernel.decay
        if ks is None:
            assert self._slope is not None
            left, right = self.kernel.reach(bits)
            reach = min(max(-left, right), FARTHEST // 16)
            ks = widened(self._slope.cells, reach, reach)
            with precision(BOUND_BITS):
                variation, distance = self._slope.function.model().absolute_integral(), arb(reach)
                peak = decay.at(arb(0)).max(2 * decay.tail(arb(0)))
                rest = 2 * variation * peak * (decay.at(distance) + decay.tail(distance))
        if ks.stop - ks.start > MAX_SUMMED:
            raise LimitError(f"a value with {self.kernel} sums at most {MAX_SUMMED:,} terms; lower N or w")
        return ks, range(cells[0] - ks[-1], cells[-1] - ks[0] + 1), rest

    def _basis(self, t: arb, derivative: bool) -> arb:
        return self.kernel.sigma_ball(t, int(derivative))

    def _taylor(self, t: fmpq, terms: int) -> arb_poly:
        return self.kernel.sigma_taylor(arb(t), terms)

    def _fitted(self, t: fmpq, radius: fmpq) -> Local:
        return self._sigma_fitted(t, radius)

    def _bounds(self, profile: Strip, offsets: range) -> list[arb]:
        # No row is negligible, since σ tends to 1.
        return [(bound * (profile.radius + 1)).max(arb(1)) for bound in profile.bounds(offsets)]
