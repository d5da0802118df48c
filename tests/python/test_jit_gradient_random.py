"""The gradients of random losses, against JAX's.

TEST_RANDOM_SEED is the first seed, and TEST_RANDOM_COUNT says how many run.
"""

import os
import subprocess
import tempfile
import unittest

import numpy as np
import random_losses
from comparing import assert_same, config_for

import pinion

FIRST_SEED = int(os.environ.get("TEST_RANDOM_SEED", 0))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("TEST_RANDOM_COUNT", 16)))


def by_jax():
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        words = [random_losses.__file__, file.name, str(SEEDS.start), str(SEEDS.stop)]
        subprocess.run([os.environ["TEST_PEERS_PYTHON"], *words], check=True)
        return dict(np.load(file.name))


@unittest.skipUnless("TEST_PEERS_PYTHON" in os.environ, ".ci/run installs JAX")
class RandomLosses(unittest.TestCase):
    def test_they_agree_with_jax(self):
        wanted = by_jax()
        for seed in SEEDS:
            source, loss, args = random_losses.generate(seed)
            with self.subTest(source, seed=seed):
                jitted = pinion.jit(loss, config=config_for(str(seed)))
                found = pinion.value_and_grad(jitted, range(len(args)))(*args, np)
                assert_same(random_losses.flat(*found), wanted[str(seed)], tolerance=1e-9)
