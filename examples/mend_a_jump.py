"""A response with a jump is never best: two neurons in its place lower the risk. [DJK] Proposition 3.3."""

import exactsig as es
from exactsig.relu.symbolic import kappa_formula

problem = {"target": "x1*x2", "domain": [[-1, 1], [-1, 1]], "density": "(1 - x1**2)*(1 - x2**2)"}
jump = es.GeneralizedResponse(background=[0, 0, 0], terms=[([1, 0, 0], [0, 2, 0])])  # 2 x2 where x1 > 0

print("with the jump:", es.risk(jump, **problem))
print(es.symbolic_risk(kappa_formula(jump), **problem, symbol="kappa", over=(1, "oo")))
print("kappa times the change tends to", es.jump_limit(jump, **problem))
print("at kappa = 10:", es.risk(jump.kappa_family(10).to_network(), **problem))
