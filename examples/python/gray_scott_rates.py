"""Finds the two rates of a Gray-Scott reaction from the pattern that it has grown."""

import numpy as np
from scipy import optimize

import pinion


def laplacian(a):
    return np.roll(a, 1, 0) + np.roll(a, -1, 0) + np.roll(a, 1, 1) + np.roll(a, -1, 1) - 4 * a


def pattern(feed, kill):
    y, x = np.ogrid[-32:32, -32:32]
    seed = np.exp(-(x**2 + 2 * y**2) / 100)
    u, v = 1 - 0.5 * seed, 0.25 * seed
    for _ in range(500):
        reaction = u * v**2
        u += 0.16 * laplacian(u) - reaction + feed * (1 - u)
        v += 0.08 * laplacian(v) + reaction - (feed + kill) * v
    return v


def misfit(thousandths, observed):
    # L-BFGS starts with a step of length 1, which should be a modest change in these units.
    feed, kill = thousandths / 1000
    return np.sum((pattern(feed, kill) - observed) ** 2)


observed = pattern(feed=0.037, kill=0.06)

value_and_grad = pinion.value_and_grad(misfit)
fit = optimize.minimize(value_and_grad, [30.0, 58.0], (observed,), method="L-BFGS-B", jac=True)
print("feed = {:.4f}, kill = {:.4f}".format(*fit.x / 1000))
