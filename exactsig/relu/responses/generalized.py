"""Generalized responses: the limits of networks, which may jump across hyperplanes. [DJK] Definition 2.1."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from flint import fmpq

from exactsig.errors import InputError
from exactsig.formulas import NumberLike
from exactsig.numbers import Value
from exactsig.relu.columns import Column, is_list, listed, named_scalar, scalar
from exactsig.relu.network import Affine, HalfSpaceSum, Network, Response, Scalar, Term
from exactsig.relu.responses.affine import Map, Neuron, added, composed, ramp, scaled, wedge


class _Seam(NamedTuple):
    """All the terms on one hyperplane. They add up to `above` and `below` beside it, and to 0 on it."""

    boundary: Affine
    above: Affine
    below: Affine


class GeneralizedResponse(Response):
    """background(x), plus piece(x) wherever boundary(x) > 0 for each pair (boundary, piece) in `terms`.

    Each affine map is the list of its slopes and then its constant. Boundaries may repeat or oppose.

    >>> step = GeneralizedResponse(background=[0, 0, 0], terms=[([0, 1, 0], [0, 0, 1])])
    >>> step(5, 1), step(5, 0), step.dimension, step.is_simple
    (<exact 1>, <exact 0>, 2, False)
    """

    def __init__(
        self, background: Iterable[NumberLike], terms: Iterable[Iterable[Iterable[NumberLike]]] = ()
    ) -> None:
        self.background = _read(background, "background")
        width = len(self.background)
        if width < 2:
            raise InputError("background: expected a slope for each input, and then a constant")
        pairs = (
            listed(term, f"terms[{k}]", 2, "of boundary and piece")
            for k, term in enumerate(listed(terms, "terms"))
        )
        self.terms = tuple(
            Term(_read(boundary, f"terms[{k}].boundary", width), _read(piece, f"terms[{k}].piece", width))
            for k, (boundary, piece) in enumerate(pairs)
        )

    @classmethod
    def of(cls, response: Response) -> GeneralizedResponse:
        """A network, or any other response, as the same function."""
        if not isinstance(response, Response):
            raise InputError(f"expected a network or a generalized response, not {response!r:.60}")
        return response if isinstance(response, cls) else cls(*response.half_space_sum())

    def half_space_sum(self) -> HalfSpaceSum:
        return HalfSpaceSum(self.background, self.terms)

    @cached_property
    def _seams(self) -> tuple[Affine, list[_Seam]]:
        """The background with the constant boundaries folded in, and the hyperplanes in order."""
        background, sided = self.background, []
        for boundary, piece in self.terms:
            if (axis := _leading_axis(boundary)) is not None:
                sided.append((_divided(boundary, boundary[axis]), boundary[axis] > 0, piece))
            elif boundary[-1] > 0:
                background = added(background, piece)
        seams, zero = [], (fmpq(),) * len(background)
        for boundary, group in groupby(sorted(sided, key=itemgetter(0)), itemgetter(0)):
            sums = {True: zero, False: zero}
            for _, is_above, piece in group:
                sums[is_above] = added(sums[is_above], piece)
            seams.append(_Seam(boundary, sums[True], sums[False]))
        return background, seams

    def canonical(self) -> GeneralizedResponse:
        """The form (21) of least dimension: distinct boundaries, in order, each with first slope 1 or -1.

        It is the same function, with one exception. Where opposite half-spaces both jump, the value on
        their boundary is neither side's, which (21) can't express; it then becomes the lower side's, as in (30).
        """
        return self._canonical

    @cached_property
    def _canonical(self) -> GeneralizedResponse:
        background, terms = self._seams[0], []
        for boundary, above, below in self._seams[1]:
            if _vanishes_on(above, boundary) and not _vanishes_on(below, boundary):
                boundary, above, below = scaled(-1, boundary), below, above
            background, change = added(background, below), added(above, below, -1)
            if any(change):
                terms.append((boundary, change))
        return GeneralizedResponse(background, terms)

    @cached_property
    def multiplicities(self) -> tuple[int, ...]:
        """For each term of the canonical form: 1 for a kink, which meets (22), and 2 for a jump."""
        return tuple(1 if _vanishes_on(piece, boundary) else 2 for boundary, piece in self._canonical.terms)

    @property
    def dimension(self) -> int:
        """The fewest neurons of which the response is a limit."""
        return sum(self.multiplicities)

    @property
    def is_simple(self) -> bool:
        """Whether the canonical form is continuous."""
        return 2 not in self.multiplicities

    def is_strict(self, dimension: int) -> bool:
        """Whether it has at most this dimension, and either jumps or has a smaller one.

        Definition 2.1 asks for exactly one less, but then (26) is false: see the claim `strict-infimum`.
        """
        return self.dimension < dimension or (self.dimension == dimension and not self.is_simple)

    def equals(self, other: Response, almost_everywhere: bool = False) -> bool:
        """Equality as functions on the whole space, or off finitely many hyperplanes."""
        that = GeneralizedResponse.of(other)
        if that.inputs != self.inputs:
            return False
        negated = (Term(boundary, scaled(-1, piece)) for boundary, piece in that.terms)
        gap = GeneralizedResponse(added(self.background, that.background, -1), [*self.terms, *negated])
        if gap.dimension or any(gap.canonical().background):
            return False
        # What is left is -below on each hyperplane, at least where no other one meets it.
        return almost_everywhere or all(_vanishes_on(seam.below, seam.boundary) for seam in gap._seams[1])

    def __eq__(self, other: object) -> bool:
        return self.equals(other) if isinstance(other, Response) else NotImplemented

    def composed(
        self, matrix: Iterable[Any], shift: Iterable[NumberLike] | None = None
    ) -> GeneralizedResponse:
        """x -> self(matrix x + shift), as in Lemma 3.2. The matrix need not be square or invertible."""
        rows = [row if is_list(row) else [row] for row in listed(matrix, "matrix", self.inputs, "input")]
        shifts = [0] * self.inputs if shift is None else listed(shift, "shift", self.inputs, "input")
        width = len(listed(rows[0], "matrix[0]"))
        maps = [
            (*_read(row, f"matrix[{i}]", width, "column"), named_scalar(entry, f"shift[{i}]"))
            for i, (row, entry) in enumerate(zip(rows, shifts, strict=True))
        ]
        terms = [[composed(affine, maps) for affine in term] for term in self.terms]
        return GeneralizedResponse(composed(self.background, maps), terms)

    def to_network(self) -> Network:
        """A simple response as a network, with the fewest neurons there can be: Remark 2.2."""
        if not self.is_simple:
            raise InputError(
                "a response that jumps is no network; approximant(n) and kappa_family(kappa) come close"
            )
        return self.approximant(1)

    def approximant(self, n: NumberLike, unit_normals: bool = True) -> Network:
        """The network with `dimension` neurons in which (50) stands for each jump.

        Without `unit_normals` the canonical boundaries are used as they are, so rational data stays rational.
        """
        steepness, neurons = _positive(n, "n"), []
        for (boundary, piece), multiplicity in zip(self._canonical.terms, self.multiplicities, strict=True):
            if multiplicity == 1:
                neurons.append((boundary, _split(piece, boundary)[0]))
            else:
                neurons += wedge(_unit(boundary) if unit_normals else boundary, piece, steepness)
        *skip, offset = self._canonical.background
        activations, gains = [activation for activation, _ in neurons], [gain for _, gain in neurons]
        return Network([u[:-1] for u in activations], [u[-1] for u in activations], gains, skip, offset)

    def kappa_family(
        self, kappa: NumberLike, term: int | None = None, unit_normals: bool = True
    ) -> GeneralizedResponse:
        """(73) and (91): two kinks in place of the jump at this index of the canonical form, or of every jump.

        A jump of constant height gets the ramp (92), and any other the wedge (74). See `approximant` for the normals.
        """
        kept, neurons = self.kappa_parts(_positive(kappa, "kappa"), term, unit_normals)
        return GeneralizedResponse(
            kept.background, [*kept.terms, *((u, scaled(gain, u)) for u, gain in neurons)]
        )

    def kappa_parts(
        self, kappa: Any, term: int | None, unit_normals: bool
    ) -> tuple[GeneralizedResponse, list[Neuron]]:
        """What `kappa_family` keeps, and the neurons that it adds. Here kappa may be a formula."""
        jumps = [k for k, multiplicity in enumerate(self.multiplicities) if multiplicity == 2]
        if term is not None and term not in jumps:
            raise InputError(
                f"term: the jumps of the canonical form have the indices {jumps}, and {term} is none"
            )
        kept, neurons = [], []
        for k, (boundary, piece) in enumerate(self._canonical.terms):
            if k not in jumps or term not in (None, k):
                kept.append((boundary, piece))
                continue
            normal = _unit(boundary) if unit_normals else boundary
            slope, rest = _split(piece, normal)
            neurons += wedge(normal, piece, kappa) if any(rest[:-1]) else ramp(normal, slope, rest[-1], kappa)
        return GeneralizedResponse(self._canonical.background, kept), neurons

    def __repr__(self) -> str:
        return f"GeneralizedResponse(inputs={self.inputs}, terms={len(self.terms)})"


def length(affine: Affine) -> Value:
    """The Euclidean norm of the slopes."""
    return Value.sum(entry * entry for entry in affine[:-1]).apply("sqrt")


def _unit(boundary: Affine) -> Affine:
    return _divided(boundary, scalar(length(boundary)))


def _divided(affine: Map, divisor: Scalar) -> Affine:
    return tuple(fmpq(1) if entry is divisor else scalar(entry / divisor) for entry in affine)


def _leading_axis(boundary: Affine) -> int | None:
    return next((i for i, entry in enumerate(boundary[:-1]) if entry), None)


def _split(piece: Affine, boundary: Affine) -> tuple[Scalar, Affine]:
    """(c, rest) with piece = c * boundary + rest, where the rest is free of the boundary's first variable."""
    axis = _leading_axis(boundary) or 0
    factor = scalar(piece[axis] / boundary[axis])
    rest = added(piece, boundary, -factor)
    return factor, (*rest[:axis], fmpq(), *rest[axis + 1 :])


def _vanishes_on(piece: Affine, boundary: Affine) -> bool:
    return not any(piece) or not any(_split(piece, boundary)[1])


def _positive(source: NumberLike, field: str) -> Scalar:
    found = named_scalar(source, field)
    if found <= 0:
        raise InputError(f"{field} must be positive")
    return found


def _read(source: Any, field: str, width: int | None = None, unit: str = "input and the constant") -> Affine:
    entries = listed(source, field, width, unit)
    return tuple(entries) if set(map(type, entries)) == {fmpq} else Column.read(entries, field).scalars
