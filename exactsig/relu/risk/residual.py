"""A response less its target, with the terms sorted into kinks and jumps."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

from flint import arb, arb_mat, fmpq, fmpq_mat

from exactsig.geometry import Image
from exactsig.numbers import Grade, Value, rational_ends, working_bits
from exactsig.relu.columns import Column
from exactsig.relu.network import (
    Affine,
    HalfSpaceSum,
    Layer,
    Network,
    Response,
    Scalar,
    Term,
    affine_at,
    as_value,
    scalar,
)

_DEPTH = 64


@dataclass(frozen=True, eq=False)
class Residual(Response):
    """background + the sum of gain * relu(activation) + the jumps. A network's neurons keep their places."""

    background: Affine
    layer: Layer
    jumps: tuple[Term, ...] = ()

    @staticmethod
    def of(response: Response) -> "Residual":
        if isinstance(response, Network):
            return Residual(response.background, response.layer)
        background, terms = response.half_space_sum()
        terms = tuple(Term(*(tuple(map(scalar, affine)) for affine in term)) for term in terms)
        gains = list(map(_gain, terms))
        kinks = [term.boundary for term, gain in zip(terms, gains, strict=True) if gain is not None]
        return Residual(
            tuple(map(scalar, background)),
            Layer.of(response.inputs, kinks, (gain for gain in gains if gain is not None)),
            tuple(term for term, gain in zip(terms, gains, strict=True) if gain is None),
        )

    def __sub__(self, other: "Residual") -> "Residual":
        mine, theirs = self.layer, other.layer
        columns = (
            mine.weights.joined(theirs.weights),
            mine.biases.joined(theirs.biases),
            mine.gains.joined(-theirs.gains),
        )
        return Residual(
            tuple(scalar(a - b) for a, b in zip(self.background, other.background, strict=True)),
            Layer(self.inputs, *columns),
            self.jumps + tuple(Term(boundary, tuple(-a for a in piece)) for boundary, piece in other.jumps),
        )

    @property
    def inputs(self) -> int:
        return self.layer.inputs

    @property
    def activations(self) -> tuple[Affine, ...]:
        return self.layer.activations

    @property
    def gains(self) -> tuple[Scalar, ...]:
        return self.layer.gains.scalars

    @property
    def size(self) -> int:
        return len(self.layer.gains) + len(self.jumps)

    def half_space_sum(self) -> HalfSpaceSum:
        return self._terms

    @cached_property
    def _terms(self) -> HalfSpaceSum:
        return HalfSpaceSum(self.background, self.layer.terms() + self.jumps)

    @cached_property
    def _irrationals(self) -> list[Value]:
        columns = self.layer.weights, self.layer.biases, self.layer.gains
        entries = chain(
            self.background, *chain(*self.jumps), *(c.scalars for c in columns if c.ratios is None)
        )
        return [entry for entry in entries if isinstance(entry, Value)]

    @property
    def is_rational(self) -> bool:
        return not self._irrationals

    @property
    def grade(self) -> Grade:
        return Grade.weakest(entry.grade for entry in self._irrationals)

    def on_source(self, image: Image) -> "Residual":
        """The kinks as a function of the point that is mapped to x."""

        def pulled(affine: Affine) -> Affine:
            slopes = (affine_at((*affine[:-1], fmpq()), column) for column in zip(*image.matrix, strict=True))
            return tuple(map(scalar, (*slopes, affine_at(affine, image.origin))))

        return Residual(
            pulled(self.background), Layer.of(self.inputs, list(map(pulled, self.activations)), self.gains)
        )

    def rounded(self, reaches: Sequence[arb]) -> tuple["Residual", arb]:
        """The kinks with data rounded to the working precision, and the largest change where |x_i| <= reaches[i]."""
        layer = self.layer
        columns = Column(self.background), layer.weights, layer.biases, layer.gains
        background, weights, biases, gains = balls = list(map(_balls, columns))
        corner = arb_mat(self.inputs + 1, 1, [*reaches, 1])
        rows = [*zip(*[iter(weights)] * self.inputs, biases, strict=True), background]
        sizes, shifts = (
            (arb_mat([list(map(part, row)) for row in rows]) * corner).entries()
            for part in (arb.abs_upper, arb.rad)
        )
        # |c relu(u) - c' relu(u')| <= |c - c'| |u| + |c'| |u - u'|
        change = sum(
            gain.rad() * size + gain.abs_upper() * shift
            for gain, size, shift in zip([*gains, arb(1)], sizes, shifts, strict=True)
        )
        near = list(map(_middles, balls))
        return Residual(near[0].scalars, Layer(self.inputs, *near[1:])), arb(change)


def _gain(term: Term) -> Scalar | None:
    """c, if the piece is provably c times the boundary."""
    boundary, piece = term
    lead = next((i for i, entry in enumerate(boundary) if as_value(entry).sign()), None)
    if lead is None:
        return None
    gain = scalar(piece[lead] / boundary[lead])
    return (
        gain
        if all(as_value(gain * a).compare(b) == 0 for a, b in zip(boundary, piece, strict=True))
        else None
    )


def rational_matrix(rows: Sequence[Sequence[Any]]) -> fmpq_mat:
    """Of scalars that are known to be rational."""
    return fmpq_mat(list(map(list, rows)))


def ball(entry: Scalar) -> arb:
    return entry.ball() if isinstance(entry, Value) else arb(entry)


def _balls(column: Column) -> list[arb]:
    if column.ratios is not None:
        return list(map(arb.__truediv__, map(arb, column.ratios[0]), column.ratios[1]))
    # An entry such as exp(-10**9) is too long as a fraction, so it goes wholly into the radius.
    floor = arb((1, -_DEPTH * working_bits()))
    # A value keeps its best enclosure, which may be far longer than is wanted here. The plus sign rounds it.
    return [+x if abs(x) > floor else arb(0, x.abs_upper()) for x in map(ball, column.scalars)]


def _middles(balls: list[arb]) -> Column:
    return Column(rational_ends(entry.mid())[0] for entry in balls)
