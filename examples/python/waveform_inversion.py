"""Full-waveform inversion: finds the speed of sound in rock from waves that have crossed it.

Four sources around a block of rock fire in turn, and a ring of receivers records each shot.
"""

import numpy as np
from scipy import optimize

import pinion

N, STEPS = 64, 240
SPACING, DT = 0.01, 0.002  # km, s
FREQUENCY = 15  # Hz
SOURCES = [(12, 32), (32, 12), (51, 32), (32, 51)]

depth, distance = np.indices((N, N))
# A layer along each edge absorbs the waves.
to_edge = np.minimum.reduce([depth, distance, N - 1 - depth, N - 1 - distance])
damping = 0.4 * np.maximum(1 - to_edge / 10, 0) ** 2
sources = np.array([(depth == row) & (distance == column) for row, column in SOURCES])
rows, columns = np.nonzero((to_edge == 11) & ((depth + distance) % 4 == 0))
phase = np.pi * (FREQUENCY * DT * np.arange(STEPS) - 1)
wavelet = (1 - 2 * phase**2) * np.exp(-(phase**2))


def seismograms(velocity):
    """Returns the pressure for each time, source and receiver."""
    courant2 = (velocity * DT / SPACING) ** 2
    previous, p = np.zeros(sources.shape), np.zeros(sources.shape)
    traces = []
    for amplitude in wavelet:
        around = np.roll(p, 1, 1) + np.roll(p, -1, 1) + np.roll(p, 1, 2) + np.roll(p, -1, 2)
        change = (1 - damping) * (p - previous) + courant2 * (around - 4 * p)
        previous, p = p, p + change + amplitude * sources
        traces.append(p[:, rows, columns])
    return np.array(traces)


def velocity_from(anomaly):
    """Returns the speed in km/s. It is 2, but for an anomaly in the block."""
    return 2 + np.pad(anomaly.reshape(32, 32), 16)


def misfit(anomaly, observed):
    return np.sum((seismograms(velocity_from(anomaly)) - observed) ** 2)


def lens(row, column):
    return np.exp(-((depth - row) ** 2 + (distance - column) ** 2) / 40)[16:-16, 16:-16].ravel()


truth = 0.3 * lens(26, 29) - 0.2 * lens(39, 35)
observed = seismograms(velocity_from(truth))

start = np.zeros_like(truth)
fit = optimize.minimize(
    pinion.value_and_grad(misfit),
    start,
    args=(observed,),
    jac=True,
    method="L-BFGS-B",
    bounds=optimize.Bounds(-0.5, 0.5),
    options={"maxiter": 30},
)
print(f"The misfit fell from {misfit(start, observed):.3g} to {fit.fun:.3g}.")
print(f"The anomaly is right to {np.linalg.norm(fit.x - truth) / np.linalg.norm(truth):.1%}.")
