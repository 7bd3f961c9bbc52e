"""The checks that a density is nowhere negative, and that a formula is real."""

from collections.abc import Iterator, Sequence

from flint import arb, fmpq

from exactsig.errors import InputError
from exactsig.formulas import ZERO, Formula, integer_exponent, multiply, nodes, select
from exactsig.geometry.moments import coordinates
from exactsig.geometry.negativity import is_plainly_nonnegative, negative_place
from exactsig.geometry.polytopes import Polytope
from exactsig.geometry.shapes import Ball, Interval, Shape
from exactsig.geometry.switches import is_smooth
from exactsig.numbers import Value, precision


def check_density(density: Formula, shape: Shape) -> None:
    if density.value is not None:
        if density.value < 0:
            raise InputError("the density is negative")
        return
    check_real(density, shape, "density")
    doubt = "the density could not be shown to be nonnegative; if it is, wrap it in abs()"
    if (point := negative_place(density, shape, doubt)) is not None:
        raise InputError(f"the density is negative at {shown_point(point)}")


def check_real(root: Formula, shape: Shape, what: str) -> None:
    """Prove that no root or logarithm is taken of a negative number. The cubature's bounds rely on this."""
    if root.is_total or isinstance(shape, Interval):
        # A function of one variable is checked as it is split into pieces.
        return
    doubt = (
        f"the argument of a root or logarithm in the {what} could not be shown to be nonnegative; "
        "if it is, wrap it in abs()"
    )
    guarded: dict[Formula, dict[Formula, None]] = {}
    for node in nodes(root, lambda node: () if node.is_total else node.args):
        guarded[node] = {} if node.is_total else dict.fromkeys(_radicands(node, guarded, shape))
    for radicand in guarded[root]:
        if (point := negative_place(radicand, shape, doubt)) is not None:
            raise InputError(f"the {what} is not real at {shown_point(point)}")


def _radicands(node: Formula, inner: dict[Formula, dict[Formula, None]], shape: Shape) -> Iterator[Formula]:
    """The doubtful radicands in a node, innermost first, each replaced by zero where it is not used."""
    for place, arg in enumerate(node.args):
        for radicand in inner[arg]:
            if node.op == "select" and place:
                if radicand not in inner[node.args[0]]:
                    yield select(node.args[0], *(radicand if k == place else ZERO for k in (1, 2, 3)))
            elif node.op == "mul":
                # A factor such as the indicator of a domain switches the others off.
                gate = multiply(f for f in node.args if f is not arg and not is_smooth(f) and not inner[f])
                yield select(gate, radicand, ZERO, radicand)
            else:
                yield radicand
    is_radical = node.op == "log" or (node.op == "pow" and integer_exponent(node) is None)
    if is_radical and not (
        isinstance(shape, Polytope | Ball) and is_plainly_nonnegative(node.args[0], shape.bounds)
    ):
        yield node.args[0]


def shown_point(point: Sequence[Value | fmpq | arb]) -> str:
    with precision(64):
        entries = [entry if isinstance(entry, arb) else Value(entry).ball() for entry in point]
        return ", ".join(
            f"{x} = {float(v):.6g}" for x, v in zip(coordinates(len(point)), entries, strict=True)
        )
