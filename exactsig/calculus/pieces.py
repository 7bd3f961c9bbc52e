"""Splitting a formula in x at its kinks, jumps and singular points."""

from dataclasses import dataclass
from itertools import pairwise

from flint import arb, fmpq, fmpq_poly

from exactsig.calculus.points import between, gap, is_regular, shape, shown, sign_at
from exactsig.calculus.singularities import SingularEnd
from exactsig.calculus.zeros import Zeros, factors, zeros_of
from exactsig.errors import InputError, LimitError, Undecided
from exactsig.formulas import (
    ZERO,
    Formula,
    as_polynomial,
    call,
    constant,
    enclose,
    evaluate,
    exact_coefficients,
    integer_exponent,
    is_natural,
    nodes,
    replace,
)
from exactsig.numbers import Grade, Value, precision

MAX_PIECES = 100_000
_MANY_NODES = 12


@dataclass(frozen=True, eq=False)
class Piece:
    """A formula that is real and analytic strictly between left and right; it may be singular at the ends.

    The exceptions have `is_smooth` false: a callable, or a sliver in which a kink could not be placed.
    """

    left: Value
    right: Value
    formula: Formula
    is_smooth: bool = True
    # After a substitution, the user's x in terms of this piece's.
    place: Formula | None = None

    @property
    def polynomial(self) -> fmpq_poly | None:
        return as_polynomial(self.formula)

    def may_be_singular_at(self, end: Value) -> bool:
        if self.formula.is_total or self.formula.grade is Grade.ESTIMATED:
            return False
        if not self.is_smooth:
            # Bounds near a singular point take radicands to be nonnegative, which in a sliver nobody has shown.
            with precision(128):
                is_bounded = enclose(self.formula, {"x": end.ball()}).is_finite()
            if is_bounded or any(_is_root(node) for node in nodes(self.formula)):
                return False
        return not is_regular(self.formula, end)


def split(formula: Formula, left: Value, right: Value) -> list[Piece]:
    """The pieces in order. Each round settles the innermost kinks and singular operations that are left."""
    pieces: list[Piece] = []
    work = [(Piece(left, right, formula), frozenset[Formula]())]
    while work:
        piece, settled = work.pop()
        if piece.formula.op == "undefined":
            raise InputError(f"the formula is undefined {_place(piece)}: {piece.formula.payload}")
        if critical := _innermost(piece.formula, settled) if piece.is_smooth else []:
            work += reversed(_Round(piece, critical).parts(settled))
        else:
            is_smooth = piece.is_smooth and piece.formula.grade is not Grade.ESTIMATED
            pieces.append(Piece(piece.left, piece.right, piece.formula, is_smooth))
        if len(pieces) + len(work) > MAX_PIECES:
            raise _too_many_pieces()
    return pieces


def _too_many_pieces() -> LimitError:
    return LimitError(f"a formula is limited to {MAX_PIECES:,} smooth pieces")


def _place(piece: Piece) -> str:
    return f"between x = {shown(piece.left)} and x = {shown(piece.right)}"


def _always_evaluated(node: Formula) -> tuple[Formula, ...]:
    return node.args[:1] if node.op == "select" else node.args


def _innermost(formula: Formula, settled: frozenset[Formula]) -> list[Formula]:
    """The nodes that may break the formula's smoothness, and whose arguments are known to be smooth."""
    found: list[Formula] = []
    unsettled: set[Formula] = set()
    for node in nodes(formula, _always_evaluated):
        if not unsettled.isdisjoint(_always_evaluated(node)):
            unsettled.add(node)
        elif _is_critical(node) and node not in settled and node.args[0].grade is not Grade.ESTIMATED:
            unsettled.add(node)
            found.append(node)
    return found


def _is_root(node: Formula) -> bool:
    return node.op == "pow" and node.args[1].value is not None and integer_exponent(node) is None


def _is_critical(node: Formula) -> bool:
    return node.op in ("select", "floor", "log", "tan") or (node.op == "pow" and not is_natural(node.args[1]))


class _Round:
    """Cuts a piece wherever a switch of one of the critical nodes vanishes."""

    def __init__(self, piece: Piece, critical: list[Formula]) -> None:
        self.piece = piece
        self.switches = {node: self._switches(node) for node in critical}
        self._zeros: dict[object, Zeros] = {}

    def _switches(self, node: Formula) -> list[Formula]:
        argument = node.args[0]
        if node.op != "floor":
            return [call("cos", argument) if node.op == "tan" else argument]
        # The step in the middle is cut out now, and the steps beside it in later rounds.
        for end, side in ((self.piece.left, 1), (self.piece.right, -1)):
            if not is_regular(argument, end) and SingularEnd(argument, end, side).is_unbounded():
                raise _too_many_pieces()
        lower, upper = gap(self.piece.left, self.piece.right)
        margin = (upper - lower) / 2**40
        with precision(128):
            rise = enclose(argument, {"x": arb(upper - margin)}) - enclose(
                argument, {"x": arb(lower + margin)}
            )
            if abs(rise) > MAX_PIECES:
                raise _too_many_pieces()
        level = evaluate(argument, {"x": (lower + upper) / 2}).bounds(30)[1].floor()
        return [argument - level, argument - (level + 1)]

    def _zeros_for(self, node: Formula) -> list[Zeros]:
        found = []
        for factor in (factor for switch in self.switches[node] for factor in factors(switch)):
            key = shape(factor)
            if key not in self._zeros:
                self._zeros[key] = zeros_of(factor, self.piece.left, self.piece.right)
            found.append(self._zeros[key])
            if found[-1].doubts and node.op not in ("select", "floor"):
                near = shown(found[-1].doubts[0][0])
                raise Undecided(f"can't tell whether {factor!s:.80} vanishes near x = {near}")
        return found

    def parts(self, settled: frozenset[Formula]) -> list[tuple[Piece, frozenset[Formula]]]:
        found = {node: self._zeros_for(node) for node in self.switches}
        if len(found) > _MANY_NODES and (coarse := self._cut_coarsely(found, settled)):
            return coarse
        try:
            return self._cut(found, settled)
        except Undecided:
            if len(found) == 1:
                raise
        # Two zeros can't be told apart. Cut at one, exact if possible; the other then meets it as an end.
        first = min(found, key=lambda node: exact_coefficients(node.args[0]) is None)
        return self._cut({first: found[first]}, settled)

    def _cut_coarsely(
        self, found: dict[Formula, list[Zeros]], settled: frozenset[Formula]
    ) -> list[tuple[Piece, frozenset[Formula]]]:
        """Cuts at a few of many rational zeros. Each part's formula then shrinks, so n kinks cost n log n."""
        kinks = {
            node: [point.rational for zeros in group for point in zeros.points]
            for node, group in found.items()
        }
        points = {point for group in kinks.values() for point in group}
        if (
            None in points
            or len(points) <= _MANY_NODES
            or any(zeros.doubts for zeros in self._zeros.values())
        ):
            return []
        ordered = sorted(point for point in points if point is not None)
        cuts = [ordered[len(ordered) * k // 4] for k in (1, 2, 3)]
        parts = []
        for index, ends in enumerate(pairwise([self.piece.left, *map(Value, cuts), self.piece.right])):
            inside = set(ordered[len(ordered) * index // 4 : len(ordered) * (index + 1) // 4]).difference(
                cuts
            )
            steady = [node for node in found if inside.isdisjoint(kinks[node])]
            resolved = self._resolutions(steady, Piece(ends[0], ends[1], self.piece.formula), between(*ends))
            parts.append((Piece(ends[0], ends[1], replace(self.piece.formula, resolved)), settled))
        return parts

    def _cut(
        self, found: dict[Formula, list[Zeros]], settled: frozenset[Formula]
    ) -> list[tuple[Piece, frozenset[Formula]]]:
        searches = {id(zeros): zeros for group in found.values() for zeros in group}.values()
        doubts = [doubt for zeros in searches for doubt in zeros.doubts]
        cuts = [point for zeros in searches for point in zeros.points] + [
            end for doubt in doubts for end in doubt
        ]
        settled = settled.union(node for node in found if node.op not in ("select", "floor"))
        parts = []
        for left, right in pairwise(distinct_in_order([self.piece.left, *cuts, self.piece.right])):
            part, sample = Piece(left, right, self.piece.formula, is_smooth=False), between(left, right)
            if not any(start < sample < stop for start, stop in doubts):
                part = Piece(left, right, replace(part.formula, self._resolutions(list(found), part, sample)))
            parts.append((part, settled))
        return parts

    def _sign(self, switch: Formula, sample: fmpq) -> int | None:
        vanishes = any(self._zeros[shape(factor)].is_everywhere for factor in factors(switch))
        sign = 0 if vanishes else sign_at(switch, sample)
        # Only an exact test shows that a constant factor such as sin(pi) is zero.
        return evaluate(switch, {"x": sample}).sign() if sign is None else sign

    def _resolutions(self, critical: list[Formula], part: Piece, sample: fmpq) -> dict[Formula, Formula]:
        """What each critical node is on the part, where every switch keeps the sign that it has at the sample."""
        resolved = {}
        for node in critical:
            signs = [self._sign(switch, sample) for switch in self.switches[node]]
            if (sign := signs[0]) is None or None in signs:
                raise Undecided(f"can't tell the sign of {self.switches[node][0]!s:.80} {_place(part)}")
            if node.op == "select":
                resolved[node] = node.args[2 + sign]
            elif node.op == "floor":
                if sign >= 0 and signs[1] == -1:
                    resolved[node] = constant(evaluate(node, {"x": sample}))
            elif sign == 0:
                resolved[node] = replace(node, {node.args[0]: ZERO})
            elif sign < 0 and (node.op == "log" or (node.op == "pow" and integer_exponent(node) is None)):
                raise InputError(f"{node!s:.80} is not real {_place(part)}")
        # A branch that is taken may hold another of the nodes, which a later round will meet again.
        return resolved


def distinct_in_order(points: list[Value]) -> list[Value]:
    """The points, ascending, each once. Raises `Undecided` if two can't be told apart."""
    ordered = sorted(points)
    return ordered[:1] + [later for earlier, later in pairwise(ordered) if earlier < later]
