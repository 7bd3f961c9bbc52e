"""Finding the critical knots of a chain, and proving that they are the only ones in a box."""

from collections.abc import Sequence
from itertools import chain as chained
from itertools import islice

from flint import arb, arb_mat

from exactsig.numbers import working_bits
from exactsig.relu.minimum.chains import Chain

NEWTON_STEPS = 16
MAX_HALVINGS = 40
TRIALS = 8
DESCENT_BITS = 26
"""Of the knots, which gives the risk all the bits of a float."""


def descend(chain: Chain, steps: int, bits: int = DESCENT_BITS) -> Chain:
    """Knots with a risk no higher, on the way to a local minimum. It proves nothing."""
    for _ in range(steps):
        leap = chain.newton_step()
        if chain.is_negligible(leap, bits):
            break
        descent = chain.descent_step()
        # Newton's step is as happy to go to a saddle.
        leaps = [chain.moved(leap)] if is_strict_minimum(chain) else []
        # Where a kink is slight, the step is far too long.
        shorter = (chain.moved(descent, 0.5**k) for k in range(MAX_HALVINGS))
        moves = islice(filter(Chain.is_ordered, chained(leaps, shorter)), TRIALS)
        risk = chain.risk()
        better = next((move for move in moves if move.risk() < risk), None)
        if better is None:
            break
        chain = better
    return chain


def isolate(box: Chain) -> Chain | None:
    """Narrow knots around a zero of the mismatch, such that the box holds no other. None if not shown."""
    if not box.knots:
        return box
    guess = newton(box.centre(), DESCENT_BITS // 2)
    if guess is None:
        return None
    radii = [
        (abs(knot - centre) * 1.0625).upper() for knot, centre in zip(box.knots, guess.knots, strict=True)
    ]
    around = box.at([centre + arb(0, radius) for centre, radius in zip(guess.knots, radii, strict=True)])
    if not around.is_ordered():
        return None
    if (root := _contracted(around)) is None:
        return None
    # A far smaller box around the guess saves most of the narrowing.
    shrink, guess = arb((1, -working_bits() // 2)), newton(guess, working_bits() // 3) or guess
    close = box.at([knot + arb(0, radius * shrink) for knot, radius in zip(guess.knots, radii, strict=True)])
    is_inside = all(outer.contains(inner) for outer, inner in zip(around.knots, close.knots, strict=True))
    return narrowed((_contracted(close) if is_inside else None) or root)


def _contracted(box: Chain) -> Chain | None:
    """Knots inside the box around its only zero, if Krawczyk's test shows that there is just one."""
    image = _krawczyk(box)
    is_inside = all(knot.contains_interior(inner) for knot, inner in zip(box.knots, image, strict=True))
    return box.at(image) if is_inside else None


def narrowed(root: Chain) -> Chain:
    """The same zero, enclosed as tightly as the working precision allows."""
    root = root.at(root.knots)
    while root.knots:
        pairs = zip(_krawczyk(root), root.knots, strict=True)
        knots = [new if old.contains(new) else old for new, old in pairs]
        if not _size(knots) < _size(root.knots) * 0.99:
            break
        root = root.at(knots)
    return root


def is_strict_minimum(root: Chain) -> bool:
    """Whether the risk, with the best heights for each choice of knots, is shown to have a positive Hessian.

    That risk is D + J S^-1 J, and the gradient of the free error D is -J times the sum of the residuals.
    """
    size = len(root.knots)
    hessian = 2 * root.jacobian.transpose() * root.compliance.solve(root.jacobian, nonstop=True)
    rows = [
        [hessian[i, j] - sum(root.residuals[i]) * root.jacobian[i, j] for j in range(size)]
        for i in range(size)
    ]
    rows = [[rows[i][j] + rows[j][i] for j in range(size)] for i in range(size)]
    while rows:
        (pivot, *rest), *rows = rows
        if not pivot > 0:
            return False
        rows = [
            [entry - row[0] * top / pivot for entry, top in zip(row[1:], rest, strict=True)] for row in rows
        ]
    return True


def newton(chain: Chain, bits: int) -> Chain | None:
    """Knots after a step of under 2^-bits, which doubles those bits. It proves nothing."""
    for _ in range(NEWTON_STEPS):
        step = chain.newton_step()
        chain = chain.moved(step)
        if not chain.is_ordered():
            return None
        if chain.is_negligible(step, bits):
            return chain
    return None


def _krawczyk(box: Chain) -> list[arb]:
    """Holds every zero in the box. If it lies in the box's interior, there is exactly one."""
    size, centre = len(box.knots), box.centre()
    identity = arb_mat(size, size, [int(i == j) for i in range(size) for j in range(size)])
    inverse = box.jacobian.mid().solve(identity, nonstop=True).mid()
    spread = arb_mat(size, 1, [arb(0, knot.rad()) for knot in box.knots])
    change = (identity - inverse * box.jacobian) * spread - inverse * centre.mismatch
    return [knot + step for knot, step in zip(centre.knots, change.entries(), strict=True)]


def _size(balls: Sequence[arb]) -> arb:
    return sum((ball.rad() for ball in balls), arb(0))
