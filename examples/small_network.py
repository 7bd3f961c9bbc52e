"""Find networks with few neurons whose sup error is proved below 1/50, and watch the error fall with w."""

import exactsig as es

for kernel in ("bspline(2)", "spline_scaling(1)", "tanh"):
    print(kernel, es.certified_network("abs(x)", kernel, "1/50", (-1, 1)))

print(es.convergence("abs(x)", "bspline(4)", w=[10, 100, 10**6], interval=(-1, 1)))
