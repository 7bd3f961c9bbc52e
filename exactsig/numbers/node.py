"""A real number as a recipe: a graph of operations over exact and computed leaves, enclosed on demand."""

from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from functools import lru_cache
from typing import Any

from flint import arb, fmpq, fmpz, fmpz_poly

from exactsig.numbers.balls import integer_power
from exactsig.numbers.context import working_bits

# The analytic functions, each a method of `arb` and a SymPy function, with its rational point and value there.
FUNCTIONS: dict[str, tuple[int, int]] = {
    "exp": (0, 1),
    "log": (1, 0),
    "sin": (0, 0),
    "cos": (0, 1),
    "tan": (0, 0),
    "atan": (0, 0),
    "sinh": (0, 0),
    "cosh": (0, 1),
    "tanh": (0, 0),
    "sech": (0, 1),
    "erf": (0, 0),
    "sinc": (0, 1),
}


class Grade(StrEnum):
    """What a value promises, strongest first."""

    EXACT = "exact"
    CERTIFIED = "certified"
    ESTIMATED = "estimated"

    @staticmethod
    def weakest(grades: Iterable["Grade"]) -> "Grade":
        present = set(grades)
        if Grade.ESTIMATED in present:
            return Grade.ESTIMATED
        return Grade.CERTIFIED if Grade.CERTIFIED in present else Grade.EXACT


class Source:
    """A computation that encloses many numbers at once, each named by a key."""

    def __init__(self, enclose: Callable[[list[Any]], Sequence[arb]], reach: int) -> None:
        self.enclose = enclose
        self.reach = reach

    def __reduce__(self) -> tuple[Any, ...]:
        from exactsig.numbers.pickling import dumps, loads

        return loads, (dumps(self),)


class Node:
    """One number. `args` holds nodes, except at the leaves.

    The leaves are `rational`, `pi`, `root` (an irreducible polynomial's coefficients, and the index among its
    real roots) and `source` (a `Source` and a key). The other operations are `add`, `mul`, `div`, `pow`, `abs`
    and those of `FUNCTIONS`.
    """

    __slots__ = ("args", "bits", "enclosure", "grade", "op", "rational")

    op: str
    args: tuple[Any, ...]
    grade: Grade
    rational: fmpq | None
    # The best enclosure so far, and the working precision last tried; 0 before the first.
    enclosure: arb
    bits: int

    def ball(self) -> arb:
        """An enclosure, computed at the working precision or above."""
        if self.rational is not None:
            return arb(self.rational)
        if self.bits < working_bits():
            enclose_all([self])
        return self.enclosure

    @property
    def operands(self) -> tuple["Node", ...]:
        return () if self.rational is not None or self.op in ("root", "source") else self.args


def operands_first(roots: Iterable[Node], skip: Callable[[Node], bool] = lambda _: False) -> list[Node]:
    """Each node once, after its operands. A sum built term by term is deep, so there is no recursion."""
    order: list[Node] = []
    seen: set[int] = set()
    stack = [(root, False) for root in roots]
    while stack:
        node, expanded = stack.pop()
        if expanded:
            order.append(node)
        elif id(node) not in seen and not skip(node):
            seen.add(id(node))
            stack.append((node, True))
            stack.extend((operand, False) for operand in node.operands)
    return order


def enclose_all(nodes: Sequence[Node]) -> None:
    """Bring every enclosure up to the working precision, with one call to each source."""
    bits = working_bits()

    def is_fresh(node: Node) -> bool:
        return node.bits >= bits or node.rational is not None

    leaves = [node for node in nodes if node.op == "source" and node.bits < bits]
    inner = operands_first((node for node in nodes if node.op != "source"), is_fresh)
    batches: dict[Source, list[Node]] = {}
    for node in leaves + [node for node in inner if node.op == "source"]:
        batches.setdefault(node.args[0], []).append(node)
    for source, batch in batches.items():
        for node, ball in zip(batch, source.enclose([node.args[1] for node in batch]), strict=True):
            if not node.bits or _improves(ball, node.enclosure):
                node.enclosure = ball
            node.bits = max(bits, node.bits)
    for node in inner:
        if node.op != "source" and not is_fresh(node):
            node.enclosure, node.bits = _combine(node), bits


def _improves(new: arb, old: arb) -> bool:
    return not old.is_finite() or (new.is_finite() and new.rad() <= old.rad())


def _combine(node: Node) -> arb:
    if node.op == "pi":
        return arb.pi()
    if node.op == "root":
        coefficients, index = node.args
        return isolate_real_roots(coefficients, working_bits())[index]  # type: ignore[no-any-return]
    balls: list[arb] = [operand.ball() for operand in node.args]
    first, *rest = balls
    # FLINT gives some functions of NaN a finite range.
    if not first.is_finite():
        return arb.nan()
    match node.op:
        case "add":
            result = sum(rest, first)
        case "mul":
            result = first * rest[0]
        case "div":
            result = first / rest[0]
        case "pow":
            exponent = node.args[1].rational
            is_integer = exponent is not None and exponent.q == 1
            result = integer_power(first, int(exponent.p)) if is_integer else first ** rest[0]
        case "abs":
            result = abs(first).nonnegative_part()
        case name:
            result = getattr(first, name)()
    return result


@lru_cache(maxsize=256)
def isolate_real_roots(coefficients: tuple[fmpz, ...], bits: int) -> list[arb]:
    """Disjoint balls around the real roots of a squarefree polynomial, ascending. `bits` keys the cache."""
    # FLINT proves which roots are real, and gives exactly those an imaginary part of zero.
    roots: Any = fmpz_poly(list(coefficients)).complex_roots()
    return sorted((root.real for root, _ in roots if root.imag.is_zero()), key=arb.mid)
