"""The `storage` argument of `pinion.load`."""

import numpy as np
from model_case import ModelCase
from numpy.testing import assert_array_equal

GROWTH = """
param rate = 0.1
state u = zeros([64, 256])
u <== u + rate
"""


def summed(steps, rate, dtype):
    u = dtype(0)
    for _ in range(steps):
        u = dtype(np.float32(u) + np.float32(rate))
    return np.full((64, 256), u, np.float32)


class Storage(ModelCase):
    def test_a_state_is_rounded_at_every_step_and_read_wide(self):
        sim = self.load(GROWTH, storage={"u": "f16"})
        sim.step(30)
        assert_array_equal(sim["u"], summed(30, 0.1, np.float16), strict=True)
        sim["u"] = 0.3
        self.assertEqual(sim["u"][0, 0], np.float32(np.float16(0.3)))
        narrow, wide = (x._handle.status().device_bytes for x in (sim, self.load(GROWTH)))
        self.assertLess(narrow, 0.6 * wide)

    def test_it_wins_over_the_model(self):
        model = GROWTH + 'storage(u, "u8", scale=4)\n'
        for storage, want in [
            (None, 0),
            ({"u": "f32"}, summed(5, 0.1, np.float32)),
            ({"u": "u8,scale=8"}, 5 / 8),
        ]:
            with self.subTest(storage):
                sim = self.load(model, storage=storage, config={"execution-mode": "seq"})
                sim.step(5)
                assert_array_equal(sim["u"], want)

    def test_every_member_of_a_sweep_has_it(self):
        sim = self.load(GROWTH, storage={"u": "f16"}, sweep={"rate": [0.1, 0.7]})
        sim.step(30)
        assert_array_equal(sim["u"], [summed(30, rate, np.float16) for rate in (0.1, 0.7)])

    def test_a_param_may_be_called_storage(self):
        self.assertEqual(self.load("param storage = 1", storage=4)["storage"], 4)

    def test_mistakes(self):
        for message, storage in {
            "storage of 'u'.*f17": {"u": "f17"},
            "storage of 'u'.*scal": {"u": "u8,scal=2"},
            "storage of 'u' must be a string": {"u": np.float16},
            "'w'": {"w": "f16"},
            "'rate'": {"rate": "f16"},
            "storage must be a dict by name": {1: "f16"},
            'storage={"u": "f16"}': "f16",
        }.items():
            with self.subTest(message), self.refuses(message):
                self.load(GROWTH, storage=storage)
