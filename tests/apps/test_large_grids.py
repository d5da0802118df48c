"""Grids that outgrow a device, or the supervisor's memory."""

import os

import h5py
import numpy as np
from several_devices import THREE_DEVICES, WorkersTest


class LargeGrids(WorkersTest):
    def test_a_grid_too_large_for_one_device_runs_on_three(self):
        self.model(
            "state u = coordinates([12288, 12288], 0) % 4\n"
            "u <== shift(u, [1, 0], 'cyclic')\n"
            "probe seam = u[4095:4097, 0] + 10 * u[0, 0]\n"
            "probe part = u[:, :3000]\n"
        )
        words = self.words("--steps=1", "--print=seam", "--steps-per-launch=1")
        small = THREE_DEVICES | {"POCL_MEMORY_LIMIT": "1"}
        self.assertIn("too big", self.pinion(*words, status=2, env=small).stderr)
        text = self.pinion(*words, "--devices=all", "--save=part=part.npy", env=small).stdout
        self.assertEqual(text.splitlines()[1], "1,32,33")
        part = np.load(self.folder / "part.npy", mmap_mode="r")
        np.testing.assert_array_equal(part[:, -1], (np.arange(12288) - 1) % 4)

    def test_the_supervisor_never_holds_a_whole_field(self):
        self.model("state u = coordinates([8191, 8192], 0)\nu <== shift(u, [1, 0], 'cyclic')\n")
        workers = [self.worker() for _ in range(2)]
        for more in ["--steps=2"], ["--steps=4", "--resume=c.h5", "--save=u=u.npy"]:
            process = self.start(*self.on(workers, "--checkpoint=c.h5", *more), text=True)
            _, status, usage = os.wait4(process.pid, 0)
            self.assertEqual(status, 0, process.stderr.read())
            self.assertLess(usage.ru_maxrss * 1024, 4 * 8191 * 8192)
        expected = np.broadcast_to((np.arange(8191)[:, None] - 4) % 8191, (8191, 8192))
        self.assertTrue(np.array_equal(self.load("u.npy"), expected))
        with h5py.File(self.folder / "c.h5") as checkpoint:
            self.assertTrue(np.array_equal(checkpoint["states/u"], expected))
