"""Which conditions of [CS] a kernel's formula can be shown to meet, or to break."""

from __future__ import annotations

from typing import TYPE_CHECKING

from flint import arb, fmpq

from exactsig.calculus import Function, Growth, between, growth_bound, shown
from exactsig.errors import InputError, Undecided
from exactsig.formulas import (
    ONE,
    Formula,
    enclose,
    integer_exponent,
    is_natural,
    nodes,
    select_name,
    substitute,
    vanishes_around,
    variable,
)
from exactsig.numbers import Grade, precision
from exactsig.sigmoidal.kernels.conditions import Condition, Finding

if TYPE_CHECKING:
    from exactsig.sigmoidal.kernels.formula_kernel import FormulaKernel

_BITS = 128
# The shifts of a wide kernel come very close to adding up to 1.
_PARTITION_BITS = 640
_MAX_SHIFTS = 2048
_MAX_PROVED_SHIFTS = 32
_FAR = 4096
_SAMPLES = (fmpq(1, 7), fmpq(3, 8), fmpq(7, 11), fmpq(12, 13))


class Checks:
    """A condition that is neither proved nor refuted has `holds` None."""

    def __init__(self, kernel: FormulaKernel, decay_is_proved: bool) -> None:
        self.kernel, self.decay_is_proved = kernel, decay_is_proved
        self._found: dict[Condition, Finding] = {}

    def assumptions(self) -> list[str]:
        """What the results rest on. Raises if the formula is not a kernel at all."""
        needed = (Condition.NONNEGATIVE, Condition.PARTITION)
        return self._unit_mass() + [
            str(condition) for condition in needed if self.finding(condition).holds is None
        ]

    def finding(self, condition: Condition) -> Finding:
        if condition not in self._found:
            with precision(_BITS):
                self._found[condition] = self._decide(condition)
        return self._found[condition]

    def usable(self, condition: Condition) -> Finding:
        """As `finding`, but a decay or a support that is neither known nor stated is of no use."""
        found = self.finding(condition)
        if condition is Condition.COMPACT:
            return Finding(found.holds is True, found.reason)
        if condition in (Condition.DECAY, Condition.FAST_DECAY) and not _suffices(
            self.kernel.decay.power, condition
        ):
            return found if self.kernel.decay.exponential else Finding(False, found.reason)
        return found

    def _decide(self, condition: Condition) -> Finding:
        kernel, is_positive = self.kernel, _sign(self.kernel.phi_formula) == 1
        match condition:
            case Condition.NONNEGATIVE:
                return self._nonnegative()
            case Condition.CONTINUOUS:
                return self._continuous()
            case Condition.PARTITION:
                return self._partition()
            case Condition.DECAY | Condition.FAST_DECAY:
                return self._decay(condition)
            case _ if kernel.support is not None:
                return Finding(condition is Condition.COMPACT, "φ vanishes outside a bounded interval")
            case Condition.COMPACT:
                return self._unbounded_support()
        return Finding(True, "φ is positive everywhere") if is_positive else Finding(None, "φ may vanish")

    def _floors(self) -> list[Growth]:
        """Bounds on 1/φ far out, for the sides on which the switches in φ have settled and φ has no zeros."""
        bounds = (growth_bound(1 / self.kernel.phi_formula, _FAR, side) for side in (-1, 1))
        return [bound for bound in bounds if bound is not None]

    def _unbounded_support(self) -> Finding:
        phi = self.kernel.phi_formula
        if _sign(phi) == 1 or self._floors():
            return Finding(False, "φ does not vanish far out")
        if not any(node.op in ("select", "floor") or _is_root(node) for node in nodes(phi)):
            return Finding(False, "φ is analytic, so its zeros are isolated")
        return Finding(None, "no bounded support was found")

    def _decay(self, condition: Condition) -> Finding:
        decay = self.kernel.decay
        if not (decay.exponential or _suffices(decay.power, condition)):
            for floor in self._floors():
                if floor.rate == 0 and not _suffices(floor.power, condition):
                    return Finding(False, f"φ falls no faster than |x|**-{floor.power}")
            return Finding(
                None, f"the best bound known has α = {decay.power}; a better one may be stated as decay"
            )
        kind = "exponential" if decay.exponential else f"of order {decay.power}"
        return Finding(
            self.decay_is_proved or None,
            f"the decay is {kind}" + ("" if self.decay_is_proved else ", as stated"),
        )

    def _nonnegative(self) -> Finding:
        kernel = self.kernel
        if _sign(kernel.phi_formula) is not None:
            return Finding(True, "φ is built from nonnegative parts")
        is_proved = kernel.support is not None
        for piece in kernel.core.pieces:
            if _sign(piece.formula) is not None:
                continue
            try:
                zeros = kernel.core.restricted(piece.left, piece.right).zeros()
                cuts = [piece.left, *(zero for zero in zeros if piece.left < zero < piece.right), piece.right]
            except Undecided:
                cuts, is_proved = [piece.left, piece.right], False
            for sample in map(between, cuts, cuts[1:]):
                value = enclose(piece.formula, {"x": arb(sample)})
                if value < 0:
                    return Finding(False, f"φ({sample}) is negative")
                is_proved = is_proved and value > 0
        return (
            Finding(True, "φ is positive between its zeros")
            if is_proved
            else Finding(None, "no negative value was found")
        )

    def _continuous(self) -> Finding:
        kernel = self.kernel
        if all(map(_keeps_continuity, nodes(kernel.phi_formula))):
            return Finding(True, "φ is built from continuous parts")
        jump, is_proved = _first_jump(kernel.core)
        if jump is not None:
            return Finding(False, f"φ jumps at {jump}")
        if is_proved and kernel.support is not None:
            return Finding(True, "the pieces meet at every breakpoint")
        return Finding(None, "no jump was found")

    def _partition(self) -> Finding:
        kernel = self.kernel
        for bits in (_BITS, _PARTITION_BITS) if kernel.decay.exponential else (_BITS,):
            with precision(bits):
                reach = min(max(abs(end) for end in kernel.reach(bits - 28)), _MAX_SHIFTS) + 1
                is_cut = kernel.support is None or reach > _MAX_SHIFTS
                rest = arb(0, 2 * kernel.decay.tail(arb(reach - 1)) if is_cut else 0)
                for x in _SAMPLES:
                    gap = sum((kernel.phi_ball(arb(x + k)) for k in range(-reach, reach + 1)), rest) - 1
                    if gap.is_finite() and gap != 0:
                        return Finding(
                            False, f"the sum of φ({x} - k) differs from 1 by {gap.str(3, radius=False)}"
                        )
        if not is_cut and reach <= _MAX_PROVED_SHIFTS and self._adds_up_to_one(reach):
            return Finding(True, "the shifted pieces add up to 1 identically")
        return Finding(None, "the shifts add up to 1 at the points that were tried")

    def _adds_up_to_one(self, reach: int) -> bool:
        shifts = (
            substitute(self.kernel.phi_formula, {"x": variable("x") + k}) for k in range(-reach, reach + 1)
        )
        pieces = Function(sum(shifts, -ONE), 0, 1).pieces
        return self.finding(Condition.CONTINUOUS).holds is True and all(
            vanishes_around(piece.formula, between(piece.left, piece.right)) for piece in pieces
        )

    def _unit_mass(self) -> list[str]:
        kernel, sigma = self.kernel, self.kernel.sigma_formula
        with precision(_BITS):
            core = Function(kernel.phi_formula, *kernel.window(kernel.phi_formula))
            before, after = (
                arb(0, kernel.tail_mass(end.ball(), side)) for end, side in ((core.left, -1), (core.right, 1))
            )
            if sigma is None:
                mass = core.integral()
                if (total := mass.ball() + before + after) != 1:
                    raise InputError(f"phi must have integral 1, not {_near_one(total)}")
                is_exact = kernel.support is not None and mass.grade is Grade.EXACT and mass.compare(1) == 0
                is_exact = is_exact or self.finding(Condition.PARTITION).holds is True
                return [] if is_exact else [f"φ has integral 1 (verified to within {_size(total - 1)})"]
            whole = Function(sigma, core.left - 1, core.right + 1)
            if (jump := _first_jump(whole)[0]) is not None:
                raise InputError(f"sigma must be continuous, but it jumps at {jump}")
            low, high = whole(core.left).ball() + before, whole(core.right).ball() + after
            if low != 0 or high != 1:
                limits = " to ".join(limit.str(10, radius=False) for limit in (low, high))
                raise InputError(f"sigma must run from 0 to 1, not from {limits}")
            return [f"σ runs continuously from 0 to 1 (verified to within {_size(abs(low) + abs(high - 1))})"]


def _suffices(power: fmpq, condition: Condition) -> bool:
    return bool(power > 2 if condition is Condition.FAST_DECAY else power >= 2)


def _is_root(node: Formula) -> bool:
    """Whether it is a power that may have a kink, as sqrt(x**2) has."""
    return node.op == "pow" and integer_exponent(node) is None and _sign(node.args[0]) != 1


def _near_one(total: arb) -> str:
    if abs(total - 1) < fmpq(1, 10**6):
        return f"1 {'+' if total > 1 else '-'} {abs(total - 1).str(3, radius=False)}"
    return str(total.str(10, radius=False))


def _size(ball: arb) -> str:
    return f"{1.1 * float(ball.abs_upper()):.1e}"


def _first_jump(function: Function) -> tuple[str | None, bool]:
    """Where the function is first shown to jump, and whether every breakpoint was decided."""
    is_decided = all(piece.is_smooth for piece in function.pieces)
    for x in function.breakpoints[1:-1]:
        order = function.limit(x, -1).compare(function.limit(x, 1))
        if order:
            return shown(x), True
        is_decided = is_decided and order == 0 and function(x).compare(function.limit(x, 1)) == 0
    return None, is_decided


def _sign(root: Formula) -> int | None:
    """1 if the formula is plainly positive everywhere, 0 if it is plainly nonnegative."""
    signs: dict[Formula, int | None] = {}
    for node in nodes(root):
        signs[node] = _node_sign(node, [signs[arg] for arg in node.args])
    return signs[root]


def _node_sign(node: Formula, args: list[int | None]) -> int | None:
    known = [sign for sign in args if sign is not None]
    match node.op:
        case "constant":
            sign = node.payload.sign()
            return sign if sign in (0, 1) else None
        case "exp" | "cosh" | "sech":
            return 1
        case "add" | "mul" if len(known) == len(args):
            return max(known) if node.op == "add" else min(known)
        case "pow" if args[0] is None:
            # A fractional power is real only on a nonnegative base.
            exponent = node.args[1].rational
            return 0 if exponent is not None and (exponent.q != 1 or exponent.p % 2 == 0) else None
        case "pow":
            return args[0]
        case "select":
            branches = [sign for sign in args[1:] if sign is not None]
            if len(branches) == 3:
                return min(branches)
            return 0 if select_name(node) == "abs" or (select_name(node) == "max" and branches) else None
    return None


def _keeps_continuity(node: Formula) -> bool:
    match node.op:
        case "select":
            return select_name(node) is not None
        case "pow":
            return is_natural(node.args[1]) or _sign(node.args[0]) == 1
        case "log":
            return _sign(node.args[0]) == 1
    return node.op not in ("floor", "tan", "undefined")
