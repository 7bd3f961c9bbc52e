"""Responses that have, or come close to, a minimum that is degenerate and was found by algebra."""

from collections.abc import Iterable
from contextlib import suppress

from flint import arb

from exactsig.errors import Undecided
from exactsig.numbers import Value, rational_ends, simplest_between, working_bits
from exactsig.relu.minimum.budget import check_time
from exactsig.relu.minimum.candidates import Candidate
from exactsig.relu.minimum.chains import Chain
from exactsig.relu.minimum.roots import descend, newton
from exactsig.relu.minimum.solutions import Solution

DESCENT_STEPS = 12


def witness(starts: Iterable[Candidate], least: Value, bits: int) -> Solution | Candidate | None:
    """Best of all a network with exactly that risk, or else a response within 2^-bits of it."""
    found = None
    with suppress(Undecided):
        for start in starts:
            check_time()
            near = start.map(lambda chain: descend(chain, DESCENT_STEPS))
            if near.is_network and (solution := _exact(near, least)):
                return solution
            if found is None or (found.is_network and not near.is_network):
                # Knots that close in on a jump may pass for a network.
                found = _polished(near, least.ball() * (1 + arb((1, -bits)))) or found
    return found


def _exact(near: Candidate, least: Value) -> Solution | None:
    for index in range(max(len(chain.knots) for chain in near.chains)):
        chains = list(filter(None, (_snapped(chain, index) for chain in near.chains)))
        if len(chains) == len(near.chains):
            solution = Solution(Candidate(chains, near.sites), spare_bits=0)
            if solution.is_exact and solution.risk == least:
                return solution
    return None


def _polished(near: Candidate, goal: arb) -> Candidate | None:
    """Descends for as long as the distance to the goal keeps halving."""
    excess = arb.pos_inf()
    while not (risk := near.risk()) < goal:
        if not 2 * (risk - goal) < excess:
            return None
        check_time()
        near, excess = near.map(lambda chain: descend(chain, DESCENT_STEPS, working_bits())), risk - goal
    return near


def _snapped(chain: Chain, index: int) -> Chain | None:
    """Tiny balls around a simple rational for one knot, and around the critical knots on its two sides."""
    if not chain.knots:
        return chain
    index, points = min(index, len(chain.knots) - 1), chain.points
    reach = (points[index + 1] - points[index]).min(points[index + 2] - points[index + 1]) / 16
    pivot = Value(simplest_between(*rational_ends(chain.knots[index] + arb(0, reach.upper()))))
    left = newton(Chain(chain.problem, chain.start, chain.knots[:index], pivot), working_bits() // 3)
    right = newton(Chain(chain.problem, pivot, chain.knots[index + 1 :], chain.end), working_bits() // 3)
    if left is None or right is None:
        return None
    blur = arb(0, (reach * arb((1, -working_bits() // 2))).upper())
    return chain.at([knot + blur for knot in (*left.knots, pivot.ball(), *right.knots)])
