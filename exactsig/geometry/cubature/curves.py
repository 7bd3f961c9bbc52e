"""Curves g = 0 as graphs over one axis, and the strips between them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from flint import acb, arb, arb_series

from exactsig.formulas import Formula, enclose, enclose_analytic, taylor, variable
from exactsig.geometry.cubature.grids import Balls, Span, on_grid
from exactsig.geometry.cubature.integrands import Integrand
from exactsig.geometry.cubature.runs import divided
from exactsig.geometry.cubature.tiles import Box, SmoothPatch, hull, middle
from exactsig.geometry.signs import slope, tight_range
from exactsig.numbers import working_bits

# A strip's second axis runs from 0 to 1, across the heights ANCHOR + ACROSS * GAP.
ACROSS, ANCHOR, GAP = "across", "anchor", "gap"

_GROWTH_STEPS = 4


@dataclass(eq=False)
class Curve:
    """The one height within `heights` at which `switch` vanishes, as a function of `base`.

    `steepness` encloses the switch's derivative in `height` on the whole box, and excludes zero.
    Only ask about bases for which the root is known to exist.
    """

    switch: Formula
    base: str
    height: str
    heights: arb
    steepness: arb
    # The strips on its two sides ask the same questions.
    _answers: dict[object, Balls] = field(default_factory=dict)

    def heights_for(self, bases: Balls, span: Span) -> Balls:
        """The heights over a real ball, a complex ball, or Gauss nodes, in or around an interval."""
        if isinstance(bases, arb | acb):
            key: object = tuple(
                x.man_exp() for part in (bases.real, bases.imag) for x in (part.mid(), part.rad())
            )
        else:
            key = span[0].man_exp(), span[1].man_exp(), bases.size
        if key not in self._answers:
            if isinstance(bases, arb):
                self._answers[key] = self.over(bases, middle(span))
            elif isinstance(bases, acb):
                self._answers[key] = self.continued(bases, middle(span))
            else:
                self._answers[key] = self.on_grid(bases, self.heights_for(hull(span), span))
        return self._answers[key]

    def at(self, base: arb) -> arb:
        """The height over an exact base."""
        key = base.man_exp()
        if key not in self._answers:
            root, upward = self.heights, slope(self.switch, self.height)
            for _ in range(working_bits()):
                value = enclose(self.switch, {self.base: base, self.height: root.mid()})
                steepness = enclose(upward, {self.base: base, self.height: root})
                root, previous = self._step(root, root.mid(), value, steepness), root
                if _is_final(root, previous):
                    break
            self._answers[key] = root
        return self._answers[key]  # type: ignore[no-any-return]

    def on_grid(self, bases: Balls, start: arb) -> Balls:
        """The interval Newton method, for all the bases at once."""
        roots = [start] * bases.size
        line, unknown = {variable(self.base): bases.ravel()}, variable(self.height)
        for _ in range(working_bits()):
            guesses = np.array([root.mid() for root in roots], dtype=object)
            values = on_grid(self.switch, {**line, unknown: guesses})
            slopes = on_grid(
                slope(self.switch, self.height), {**line, unknown: np.array(roots, dtype=object)}
            )
            steps = zip(roots, guesses, values, np.broadcast_to(slopes, guesses.shape), strict=True)
            roots, previous = [self._step(*step) for step in steps], roots
            if all(map(_is_final, roots, previous)):
                break
        return np.array(roots, dtype=object).reshape(bases.shape)

    def _step(self, root: arb, guess: arb, value: arb, steepness: arb) -> arb:
        return (
            root.intersection(guess - divided(value, steepness, self.steepness))
            if value.is_finite()
            else root
        )

    def over(self, bases: arb, center: arb) -> arb:
        """The heights over a real interval, around an exact base."""
        guess = self.at(center).mid()
        value = tight_range(self.switch, {self.base: bases, self.height: guess})
        roots = self.heights
        for _ in range(2):
            box = {self.base: bases, self.height: roots.union(guess)}
            roots = self._step(roots, guess, value, enclose(slope(self.switch, self.height), box))
        return roots

    def jet(self, bases: arb, terms: int) -> list[arb]:
        """Taylor coefficients at every base in a ball. Each in turn cancels one term of the switch's series."""
        found = [self.at(bases) if bases.is_exact() else self.over(bases, bases.mid())]
        steepness = enclose(slope(self.switch, self.height), {self.base: bases, self.height: found[0]})
        for k in range(1, terms):
            path = {self.base: arb_series([bases, 1]), self.height: arb_series(found, prec=k + 1)}
            found.append(-divided(taylor(self.switch, path, k + 1)[k], steepness, self.steepness))
        return found

    def continued(self, bases: acb, center: arb) -> acb:
        """The analytic continuation to a complex box around an exact base; not finite if there may be none.

        For h in a disc about h0, g(h) = g(h0) + (h - h0) D(h), where D(h) is a mean of derivatives. If all
        derivatives lie in a convex set of modulus at least |g(h0)| / radius, then h0 - g(h0) / D(h) maps the
        disc to itself. So there is a root, which is the only one and is simple, hence analytic in the base.
        """
        root = self.at(center)
        guess, upward = root.mid(), slope(self.switch, self.height)
        value = self._complex_value(bases, center, guess)
        least = enclose(upward, {self.base: center, self.height: guess}).abs_lower()
        for _ in range(_GROWTH_STEPS):
            radius = (value.abs_upper() / least * 1.2 + root.rad()).upper()
            if not radius.is_finite():
                break
            disc = acb(guess + arb(0, radius), arb(0, radius))
            slopes = enclose_analytic(upward, {self.base: bases, self.height: disc})
            least = slopes.abs_lower() if slopes.is_finite() else arb(0)
            if (reach := (value.abs_upper() / least).upper()) <= radius:
                offset = value / slopes
                return guess - (offset if offset.abs_upper() < reach else acb(arb(0, reach), arb(0, reach)))
        return acb(arb.nan())

    def _complex_value(self, bases: acb, center: arb, height: arb) -> acb:
        box = {self.base: bases, self.height: acb(height)}
        plain = enclose_analytic(self.switch, box)
        along = enclose_analytic(slope(self.switch, self.base), box)
        centered = enclose(self.switch, {self.base: center, self.height: height}) + along * (bases - center)
        return centered if plain.is_finite() and centered.abs_upper() < plain.abs_upper() else plain


def _is_final(root: arb, previous: arb) -> bool:
    return root.rel_accuracy_bits() > working_bits() - 16 or not root.rad() * 3 < previous.rad() * 2


class Strip(SmoothPatch):
    """The integral from one boundary towards another, over `share` of the way. Each is a curve or a height.

    `upward` tells whether the first lies below the second.
    """

    def __init__(
        self,
        integrand: Integrand,
        base: str,
        height: str,
        ends: tuple[Curve | arb, Curve | arb],
        share: arb,
        upward: bool,
    ) -> None:
        super().__init__(integrand, (base, ACROSS))
        self.height, self.ends, self.share, self.upward = height, ends, share, upward

    def degree(self, axis: int) -> int | None:
        return super().degree(axis) if axis else None

    def extended(self, balls: Mapping[str, Balls], box: Box) -> Mapping[str, Balls]:
        bases = balls[self.names[0]]
        first, second = (
            end.heights_for(bases, box[0]) if isinstance(end, Curve) else end for end in self.ends
        )
        return {**balls, ANCHOR: first, GAP: (second - first) * self.share}

    def locate(self, box: Box) -> Mapping[str, arb]:
        point = self.extended(super().locate(box), box)
        return {**point, self.height: point[ANCHOR] + point[ACROSS] * point[GAP]}

    def is_inside(self, point: Mapping[str, arb]) -> bool:
        return point[GAP] > 0 if self.upward else point[GAP] < 0
