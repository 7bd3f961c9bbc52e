"""Shallow residual ReLU networks, and the form that they share with generalized responses."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

from flint import fmpq

from exactsig import geometry
from exactsig.errors import InputError, LimitError, Undecided
from exactsig.formulas import Formula, NumberLike, add, select
from exactsig.numbers import Value
from exactsig.relu.columns import Column, is_list, listed, named_scalar
from exactsig.relu.columns import Scalar as Scalar
from exactsig.relu.columns import scalar as scalar

MAX_PARAMETERS = 10**7

Affine: TypeAlias = tuple[Scalar, ...]
"""The map a[0] x1 + ... + a[n - 1] xn + a[n]."""


class Term(NamedTuple):
    """piece(x) where boundary(x) > 0, and 0 elsewhere. The boundary may be constant."""

    boundary: Affine
    piece: Affine


class HalfSpaceSum(NamedTuple):
    """An affine background plus terms on open half-spaces, which may repeat: [DJK] (19) and (21)."""

    background: Affine
    terms: tuple[Term, ...]


def as_value(entry: Scalar) -> Value:
    return entry if isinstance(entry, Value) else Value(entry)


def affine_at(affine: Affine, point: Sequence[Scalar]) -> Scalar:
    total = affine[-1]
    for slope, coordinate in zip(affine, point, strict=False):
        total = total + slope * coordinate
    return total


def affine_formula(affine: Affine) -> Formula:
    return geometry.affine_formula(affine[:-1], affine[-1])


@dataclass(frozen=True, eq=False)
class Layer:
    """Neurons gain * relu(weights . x + bias). The rows of weights follow one another."""

    inputs: int
    weights: Column
    biases: Column
    gains: Column

    @classmethod
    def of(cls, inputs: int, activations: Sequence[Affine], gains: Iterable[Scalar]) -> Layer:
        weights = Column(entry for activation in activations for entry in activation[:-1])
        return cls(inputs, weights, Column(activation[-1] for activation in activations), Column(gains))

    @cached_property
    def activations(self) -> tuple[Affine, ...]:
        return tuple(zip(*[iter(self.weights.scalars)] * self.inputs, self.biases.scalars, strict=True))

    def terms(self) -> tuple[Term, ...]:
        neurons = zip(self.activations, self.gains.scalars, strict=True)
        return tuple(Term(u, tuple([scalar(gain * entry) for entry in u])) for u, gain in neurons)


class Response(ABC):
    """A function that is affine between finitely many hyperplanes: whatever has a risk."""

    @abstractmethod
    def half_space_sum(self) -> HalfSpaceSum:
        """This function, equal to it at every point."""

    @property
    def inputs(self) -> int:
        return len(self.half_space_sum().background) - 1

    def __call__(self, *point: NumberLike | Iterable[NumberLike]) -> Value:
        """The value at a point, given as one sequence or coordinate by coordinate."""
        given = point[0] if len(point) == 1 and is_list(point[0]) else point
        coordinates = Column.read(listed(given, "point", self.inputs, "input"), "point").scalars
        background, terms = self.half_space_sum()
        parts = [affine_at(background, coordinates), *(self._term_at(t, coordinates) for t in terms)]
        rational = sum((part for part in parts if isinstance(part, fmpq)), fmpq())
        return Value.sum([Value(rational), *(part for part in parts if isinstance(part, Value))])

    def _term_at(self, term: Term, point: Sequence[Scalar]) -> Scalar:
        side = affine_at(term.boundary, point)
        return affine_at(term.piece, point) if side > 0 else fmpq()

    def to_formula(self) -> Formula:
        """A formula in `x`, or in `x1 ... xn`."""
        background, terms = self.half_space_sum()
        parts = [select(affine_formula(t.boundary), 0, 0, affine_formula(t.piece)) for t in terms]
        return add([affine_formula(background), *parts])

    def to_sympy(self) -> Any:
        import sympy

        background, terms = self.half_space_sum()
        parts = [
            sympy.Piecewise((_affine_sympy(t.piece), _affine_sympy(t.boundary) > 0), (0, True)) for t in terms
        ]
        return sympy.Add(_affine_sympy(background), *parts)

    def _repr_latex_(self) -> str:
        import sympy

        return f"${sympy.latex(self.to_sympy())}$"


class Network(Response):
    """N(x) = offset + skip.x + sum_j outputs[j] * relu(weights[j].x + biases[j]), as in [DJK] (6).

    With one input, `weights` may be a flat list and `skip` a number.

    >>> hat = Network(weights=[1, 1, 1], biases=[1, 0, -1], outputs=[1, -2, 1])
    >>> hat("1/4").to_fraction()
    Fraction(3, 4)
    """

    def __init__(
        self,
        weights: Iterable[NumberLike] | Iterable[Iterable[NumberLike]],
        biases: Iterable[NumberLike],
        outputs: Iterable[NumberLike],
        skip: NumberLike | Iterable[NumberLike] | None = None,
        offset: NumberLike = 0,
    ) -> None:
        rows = listed(weights, "weights")
        slopes = None if skip is None else listed(skip, "skip") if is_list(skip) else [skip]
        shape: Sequence[int] = getattr(weights, "shape", ())
        if slopes is None and not rows and len(shape) == 2:
            slopes = [0] * shape[1]
        self._flat_weights = bool(rows) and not is_list(rows[0])
        self._flat_skip = skip is not None and not is_list(skip)
        inputs = 1 if self._flat_weights else len(listed(rows[0] if rows else slopes or [0], "weights[0]"))
        if inputs == 0:
            raise InputError("weights: a network needs at least one input")
        if len(rows) * (inputs + 2) > MAX_PARAMETERS:
            raise LimitError(f"weights: a network may have at most {MAX_PARAMETERS:,} parameters")
        self.layer = Layer(
            inputs,
            Column.read(rows, "weights") if self._flat_weights else _read_rows(rows, inputs),
            Column.read(listed(biases, "biases", len(rows), "neuron"), "biases"),
            Column.read(listed(outputs, "outputs", len(rows), "neuron"), "outputs"),
        )
        slopes = [0] * inputs if slopes is None else listed(slopes, "skip", inputs, "input")
        self.background: Affine = (*Column.read(slopes, "skip").scalars, named_scalar(offset, "offset"))
        """skip.x + offset."""

    @property
    def inputs(self) -> int:
        return self.layer.inputs

    @property
    def neurons(self) -> int:
        return len(self.layer.gains)

    @property
    def activations(self) -> tuple[Affine, ...]:
        """weights[j].x + biases[j] for each neuron."""
        return self.layer.activations

    @property
    def gains(self) -> tuple[Scalar, ...]:
        """`outputs`, as scalars."""
        return self.layer.gains.scalars

    @cached_property
    def weights(self) -> tuple[tuple[Value, ...], ...]:
        """One row for each neuron, also with one input."""
        return tuple(tuple(map(as_value, activation[:-1])) for activation in self.activations)

    @cached_property
    def biases(self) -> tuple[Value, ...]:
        return tuple(as_value(activation[-1]) for activation in self.activations)

    @cached_property
    def outputs(self) -> tuple[Value, ...]:
        return tuple(map(as_value, self.gains))

    @property
    def skip(self) -> tuple[Value, ...]:
        return tuple(map(as_value, self.background[:-1]))

    @property
    def offset(self) -> Value:
        return as_value(self.background[-1])

    def half_space_sum(self) -> HalfSpaceSum:
        return self._half_space_sum

    @cached_property
    def _half_space_sum(self) -> HalfSpaceSum:
        return HalfSpaceSum(self.background, self.layer.terms())

    def _term_at(self, term: Term, point: Sequence[Scalar]) -> Scalar:
        try:
            return super()._term_at(term, point)
        except Undecided:
            # A neuron is continuous, so its value needs no decision about the side.
            gain = self.gains[next(j for j, own in enumerate(self._half_space_sum.terms) if own is term)]
            side = as_value(affine_at(term.boundary, point))
            return gain * (side + abs(side)) / 2

    def parameters(self) -> dict[str, Any]:
        """The constructor's arguments as values, in the shapes in which they were given."""
        return self.shaped(self.weights, self.biases, self.outputs, self.skip, self.offset)

    def shaped(
        self,
        weights: Sequence[Sequence[Value]],
        biases: Sequence[Value],
        outputs: Sequence[Value],
        skip: Sequence[Value],
        offset: Value,
    ) -> dict[str, Any]:
        """One value for each parameter, such as a gradient, under the keys and shapes of this network."""
        return {
            "weights": [row[0] if self._flat_weights else list(row) for row in weights],
            "biases": list(biases),
            "outputs": list(outputs),
            "skip": skip[0] if self._flat_skip else list(skip),
            "offset": offset,
        }

    def to_sympy(self) -> Any:
        import sympy

        parts = [
            gain.to_sympy() * sympy.Max(0, _affine_sympy(activation))
            for gain, activation in zip(self.outputs, self.activations, strict=True)
        ]
        return sympy.Add(_affine_sympy(self.background), *parts)

    def __repr__(self) -> str:
        return f"Network(inputs={self.inputs}, neurons={self.neurons})"


def _affine_sympy(affine: Affine) -> Any:
    return affine_formula(affine).to_sympy()


def _read_rows(rows: list[Any], inputs: int) -> Column:
    if set(map(type, rows)) != {list} or set(map(len, rows)) != {inputs}:
        rows = [listed(row, f"weights[{j}]", inputs, "input") for j, row in enumerate(rows)]
    return Column.read(list(chain.from_iterable(rows)), "weights", inputs)
