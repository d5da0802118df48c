"""Numbers that a loop collects from its grids share launches, and keep their bits."""

import unittest

import numpy as np
from comparing import ON_DEVICE, assert_same, grid, relax

import pinion


def collect(u, observed):
    misfit, energy, peak, row = 0.0, 0.0, 0.0, np.zeros_like(u[0])
    for wanted in observed:
        energy += np.sum(u * u)
        u = relax(u)
        misfit += np.sum((u[5] - wanted) ** 2)
        peak = np.maximum(0.9 * peak, u[9, 9] + 1e-6 * energy)
        row += u[-3]
    return u, np.array([misfit, energy, peak], u.dtype), row


class RunningSums(unittest.TestCase):
    def test_any_launch_gives_the_same_bits(self):
        args = grid(1024, 2048, dtype=np.float32), grid(50, 2048, dtype=np.float32)
        single, blocked = (
            pinion.jit(collect, config={**ON_DEVICE, "steps-per-launch": most}) for most in (1, 4)
        )
        self.assertIn("time blocking: 4 steps", blocked.explain(*args))
        assert_same(blocked(*args), collect(*args))
        np.testing.assert_equal(blocked(*args), single(*args))
