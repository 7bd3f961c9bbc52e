"""What the operators ask of f on an interval: that it is bounded, or absolutely continuous."""

from collections.abc import Iterator

from flint import arb, fmpq

from exactsig.calculus import Function, Piece, between, is_regular, shown
from exactsig.errors import InputError, Undecided, Unsupported
from exactsig.formulas import Formula, enclose, nodes, select_name
from exactsig.numbers import Grade, Value, precision

_SAMPLES = 64


def _singular_ends(function: Function) -> Iterator[tuple[Function, Value, int]]:
    """Each end at which a piece is not plainly analytic, with the half of the piece beside it, and its side."""
    for piece in function.pieces:
        if piece.is_smooth and not piece.formula.is_total:
            for point, side in ((piece.left, 1), (piece.right, -1)):
                if not is_regular(piece.formula, point):
                    ends = point, Value(between(piece.left, piece.right))
                    yield function.restricted(*ends[::side]), point, side


def require_bounded(function: Function) -> None:
    """Refuse a function with a pole, a logarithmic singularity or endless oscillation, saying where."""
    for half, point, side in _singular_ends(function):
        half.limit(point, side)
        half.integral()


def absolutely_continuous_slope(function: Function) -> Function | None:
    """f', once f is shown to be its integral. A callable is taken on trust.

    None if f is continuous and does not oscillate, but f' has a singularity that no model covers.
    """
    slope = function.derivative()
    if function.grade is not Grade.ESTIMATED:
        require_bounded(function)
        if _may_jump(function.formula) or not function.formula.is_total:
            _require_continuous(function)
        # Each piece is analytic inside, so only an end can keep |f'| from having a finite integral.
        try:
            for half, *_ in _singular_ends(slope):
                with precision(64):
                    half.model()
        except Unsupported:
            return None
    return slope


def _may_jump(formula: Formula) -> bool:
    return any(
        node.op == "floor" or (node.op == "select" and not _is_joined(node)) for node in nodes(formula)
    )


def _is_joined(node: Formula) -> bool:
    """Whether the branches of a select plainly agree wherever it switches."""
    switch, negative, zero, positive = node.args
    meets = switch in (positive - negative, negative - positive) and zero in (negative, positive)
    return meets or select_name(node) is not None


def _require_continuous(function: Function) -> None:
    may_jump = _may_jump(function.formula)
    for piece in function.pieces:
        if not piece.is_smooth and may_jump:
            raise Undecided(f"can't tell whether f is continuous near x = {shown(piece.left)}")
    for x in function.breakpoints:
        if not may_jump and _is_defined(function.formula, x):
            continue
        sides = [
            function.limit(x, side) for side, end in ((-1, function.left), (1, function.right)) if x != end
        ]
        orders = [sides[0].compare(sides[-1])]
        if not orders[0]:
            orders.append(sides[0].compare(function(x)))
        if any(orders):
            raise InputError(
                f"it jumps at x = {shown(x)}, but S and G need an absolutely continuous f; F and N allow jumps"
            )
        if None in orders:
            raise Undecided(f"can't tell whether f is continuous at x = {shown(x)}")


def _is_defined(formula: Formula, x: Value) -> bool:
    with precision(128):
        return enclose(formula, {"x": x.ball()}).is_finite()


def height(function: Function) -> arb:
    """An upper bound of |f|, or for a callable a guess at one."""
    with precision(64):
        return max((_piece_height(piece) for piece in function.pieces), default=arb(0))


def _piece_height(piece: Piece) -> arb:
    left, right = piece.left.ball(), piece.right.ball()
    if piece.formula.grade is Grade.ESTIMATED:
        points = (left + (right - left) * fmpq(2 * i + 1, 2 * _SAMPLES) for i in range(_SAMPLES))
        return max((4 * enclose(piece.formula, {"x": x})).abs_upper() for x in points)
    if (whole := enclose(piece.formula, {"x": left.union(right)})).is_finite():
        return whole.abs_upper()
    from exactsig.calculus.extrema import sup_norm

    return arb(sup_norm(piece.formula, piece.left, piece.right).bounds(1)[1]).upper()
