"""Finding the critical knots of a chain, and proving that they are the only ones in a box."""

from collections.abc import Sequence

from flint import arb, arb_mat

from exactsig.relu.minimum.chains import Chain

NEWTON_STEPS = 16
HALVINGS = 6


def descend(chain: Chain, steps: int) -> Chain:
    """Knots with a risk no higher, on the way to a local minimum. It proves nothing."""
    for _ in range(steps):
        newton = chain.newton_step()
        if chain.is_negligible(newton):
            break
        descent = chain.descent_step()
        trials = [(newton, 1.0), *((descent, 0.5**k) for k in range(HALVINGS))]
        moves = (chain.moved(step, fraction) for step, fraction in trials)
        risk = chain.risk()
        better = next((move for move in moves if move.is_ordered() and move.risk() < risk), None)
        if better is None:
            break
        chain = better
    return chain


def isolate(box: Chain) -> Chain | None:
    """Narrow knots around a zero of the mismatch, such that the box holds no other. None if not shown."""
    if not box.knots:
        return box
    guess = _newton(box.centre())
    if guess is None:
        return None
    radii = [
        (abs(knot - centre) * 1.0625).upper() for knot, centre in zip(box.knots, guess.knots, strict=True)
    ]
    around = box.at([centre + arb(0, radius) for centre, radius in zip(guess.knots, radii, strict=True)])
    if not around.is_ordered():
        return None
    image = _krawczyk(around)
    if not all(knot.contains_interior(inner) for knot, inner in zip(around.knots, image, strict=True)):
        return None
    return narrowed(box.at(image))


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


def _newton(chain: Chain) -> Chain | None:
    for _ in range(NEWTON_STEPS):
        step = chain.newton_step()
        chain = chain.moved(step)
        if not chain.is_ordered():
            return None
        if chain.is_negligible(step):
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
