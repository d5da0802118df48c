"""Random functions, against plain NumPy.

TEST_RANDOM_SEED is the first seed. TEST_RANDOM_COUNT and TEST_RANDOM_DEVICE_COUNT say how many
functions run on the interpreter and on the device.
"""

import math
import os
import unittest

from comparing import ON_DEVICE, ON_HOST, compare
from random_functions import generate

import pinion

FIRST_SEED = int(os.environ.get("TEST_RANDOM_SEED", 0))
COUNT = int(os.environ.get("TEST_RANDOM_COUNT", 50))
DEVICE_COUNT = int(os.environ.get("TEST_RANDOM_DEVICE_COUNT", 3))
# About this fraction is refused, most of it for a dtype that depends on a branch.
REFUSED_FRACTION = 0.05


class RandomFunctions(unittest.TestCase):
    def check(self, seeds, config):
        refusals = []
        for seed in seeds:
            source, function, calls = generate(seed)
            jitted = pinion.jit(function, config=config)
            with self.subTest(seed=seed):
                for args in calls:
                    try:
                        compare(jitted, *args, may_copy=True)
                    except pinion.UnsupportedError as error:
                        refusals.append(f"seed {seed}: {error.reason}")
                        break
                    except Exception as error:
                        if "exact only below" in str(error):
                            refusals.append(f"seed {seed}: {error}")
                            break
                        raise AssertionError(f"with steps={args[0]}:\n{source}") from error
        # Three standard deviations let any range of seeds pass, however short.
        expected = REFUSED_FRACTION * len(seeds)
        self.assertLessEqual(len(refusals), expected + 3 * math.sqrt(expected), "\n".join(refusals))

    def test_on_the_interpreter(self):
        self.check(range(FIRST_SEED, FIRST_SEED + COUNT), ON_HOST)

    def test_on_the_device(self):
        self.check(range(FIRST_SEED, FIRST_SEED + DEVICE_COUNT), ON_DEVICE)
