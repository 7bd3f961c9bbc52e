"""Which conditions of [CS] a kernel's formula can be shown to meet, or to break."""

from __future__ import annotations

from typing import TYPE_CHECKING

from flint import arb, fmpq

from exactsig.calculus import Function, between, shown
from exactsig.errors import InputError, Undecided
from exactsig.formulas import Formula, enclose, is_natural, nodes, select_name
from exactsig.numbers import Grade, precision
from exactsig.sigmoidal.kernels.conditions import Condition, Finding

if TYPE_CHECKING:
    from exactsig.sigmoidal.kernels.formula_kernel import FormulaKernel

_BITS = 128
_MAX_SHIFTS = 2048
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
                return self._decay(strictly=condition is Condition.FAST_DECAY)
            case _ if kernel.support is not None:
                return Finding(condition is Condition.COMPACT, "φ vanishes outside a bounded interval")
            case Condition.COMPACT:
                return Finding(
                    False, "φ is positive everywhere" if is_positive else "no bounded support was found"
                )
        return Finding(True, "φ is positive everywhere") if is_positive else Finding(None, "φ may vanish")

    def _decay(self, strictly: bool) -> Finding:
        decay = self.kernel.decay
        if not (decay.exponential or (decay.power > 2 if strictly else decay.power >= 2)):
            return Finding(False, f"the best bound known has α = {decay.power}")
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
        reach = min(max(abs(end) for end in kernel.reach(100)), _MAX_SHIFTS) + 1
        rest = 2 * kernel.decay.tail(arb(reach - 1)) if kernel.support is None or reach > _MAX_SHIFTS else 0
        for x in _SAMPLES:
            total = sum((kernel.phi_ball(arb(x + k)) for k in range(-reach, reach + 1)), arb(0, rest))
            if total.is_finite() and total != 1:
                return Finding(
                    False, f"the sum of φ({x} - k) differs from 1 by {(total - 1).str(3, radius=False)}"
                )
        return Finding(None, "the shifts add up to 1 at the points that were tried")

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
                    raise InputError(f"phi must have integral 1, not {total.str(10, radius=False)}")
                is_exact = kernel.support is not None and mass.grade is Grade.EXACT and mass.compare(1) == 0
                return [] if is_exact else [f"φ has integral 1 (verified to within {_size(total - 1)})"]
            whole = Function(sigma, core.left - 1, core.right + 1)
            if (jump := _first_jump(whole)[0]) is not None:
                raise InputError(f"sigma must be continuous, but it jumps at {jump}")
            low, high = whole(core.left).ball() + before, whole(core.right).ball() + after
            if low != 0 or high != 1:
                limits = " to ".join(limit.str(10, radius=False) for limit in (low, high))
                raise InputError(f"sigma must run from 0 to 1, not from {limits}")
            return [f"σ runs continuously from 0 to 1 (verified to within {_size(abs(low) + abs(high - 1))})"]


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
            return sign if sign in (0, 1) else None  # type: ignore[no-any-return]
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
