"""Train a small network with Adam until it stops improving, then prove how far it is from the best one."""

import numpy as np

import exactsig as es

TARGET, DOMAIN, NEURONS = "sin(11*x)", (0, 1), 3


def train(seed: int, steps: int = 12_000) -> es.Network:
    x = (np.arange(256) + 0.5) / 256
    y = np.sin(11 * x)
    draw = np.random.default_rng(seed)
    signs = draw.choice([-1.0, 1.0], NEURONS)
    start = [signs, -signs * draw.uniform(0, 1, NEURONS), draw.normal(size=NEURONS), [0.0, 0.0]]
    theta = np.concatenate(start)
    # Views, which follow theta as it is updated in place.
    weights, biases, outputs, affine = np.split(theta, [NEURONS, 2 * NEURONS, 3 * NEURONS])
    mean, square = np.zeros_like(theta), np.zeros_like(theta)
    for step in range(1, steps + 1):
        hidden = np.maximum(np.outer(x, weights) + biases, 0)
        slope = 2 * (hidden @ outputs + affine[0] * x + affine[1] - y) / len(x)
        back = slope[:, None] * outputs * (hidden > 0)
        gradient = np.concatenate([x @ back, back.sum(0), slope @ hidden, [slope @ x, slope.sum()]])
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        theta -= 0.03 * (1 - step / steps) * mean / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
    return es.Network(weights, biases, outputs, skip=affine[0], offset=affine[1])


trained = train(seed=1)
found = es.local_minimum(trained, TARGET, DOMAIN)
print("risk after training   ", es.risk(trained, TARGET, DOMAIN).digits(20))
print("local minimum nearby  ", found.risk.digits(20))
print("global minimum        ", found.best.value.digits(20))
print("certified gap         ", found.gap.digits(20))
print("best breakpoints      ", *((-bias).digits(6) for bias in found.best.network.biases))
