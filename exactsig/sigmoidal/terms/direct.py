"""One integral for each k: the slow way, for a user's kernel that is neither a spline nor analytic."""

from flint import arb

from exactsig.calculus import Function
from exactsig.calculus.paving import integral_over
from exactsig.errors import Unsupported
from exactsig.formulas import constant, substitute, variable
from exactsig.numbers import Value
from exactsig.progress import track
from exactsig.sigmoidal.kernels import Kernel
from exactsig.sigmoidal.terms.scaled import Scaled


def direct_integrals(kernel: Kernel, scaled: Scaled, ks: range) -> list[arb]:
    """The integrals of φ(t - k) g(t/w) dt."""
    phi, w, totals = kernel.phi_formula, scaled.w, []
    if phi is None:
        raise Unsupported(f"the kernel {kernel} has no formula for φ")
    for k in track(ks, "coefficients"):
        shift, pieces = substitute(phi, {"x": constant(w) * variable("x") - k}), []
        for span in scaled.spans:
            left, right = span.left, span.right
            if kernel.support is not None:
                left = max(left, Value(k + kernel.support[0]) / w)
                right = min(right, Value(k + kernel.support[1]) / w)
            if left < right:
                pieces += Function(shift * span.formula, left, right).pieces
        # Taken together, the pieces that add next to nothing cost next to nothing.
        totals.append(integral_over(pieces) * w.ball() if pieces else arb(0))
    return totals
