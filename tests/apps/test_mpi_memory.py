"""Large fields on MPI ranks, which pass through the host only in parts."""

import sys

import h5py
import netCDF4
import numpy as np
from harness import PINION
from several_devices import RanksTest, mpirun

# Runs a command, and writes its peak memory in bytes to a file for its rank.
MEASURE = """
import os, resource, subprocess, sys
status = subprocess.call(sys.argv[1:], close_fds=False)
with open("peak" + os.environ["OMPI_COMM_WORLD_RANK"], "w") as file:
    print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024, file=file)
sys.exit(status)
"""


class LargeFields(RanksTest):
    def peaks_of(self, *words, status=0):
        """Returns the peak memory of each of two ranks, and the messages."""
        command = [sys.executable, "-c", MEASURE, PINION, *self.words("--mpi", *words)]
        messages = self.finish(self.start_job(*mpirun(2), *command), status)[1]
        return [int((self.folder / f"peak{rank}").read_text()) for rank in range(2)], messages

    def test_no_rank_holds_a_whole_field_to_load_save_resume_or_check_it(self):
        # With rows this long, even one row would be too much.
        shape = 2, 4096, 8192
        start = np.broadcast_to(np.arange(4096, dtype=np.float32)[:, None], shape).copy()
        start[1, 4000, 17] = 1e37
        np.save(self.folder / "start.npy", start)
        self.model("const n = 4096\nstate u = zeros([2, n, 8192])\nu <== 2 * u\n")
        outputs = ["--save=u@4=u.h5", "--checkpoint=c.h5", "--check-finite"]
        base = max(self.peaks_of("--steps=2", "--set=n=2", "--check-finite")[0])
        first = self.peaks_of("--steps=2", "--load=u=start.npy", *outputs)[0]
        second, messages = self.peaks_of("--steps=9", "--resume=c.h5", *outputs, status=1)
        self.assertIn("at step 6, the state 'u' is infinity at [1, 4000, 17]", messages)
        # A rank's device has two buffers, each with half of the field.
        self.assertLess(max(first + second) - base - start.nbytes, 0.75 * start.nbytes)
        with h5py.File(self.folder / "u.h5") as series:
            self.assertEqual(len(series["u"]), 2)
            self.assertTrue(np.array_equal(series["u"][1], 16 * start))

    def test_each_format_continues_a_series_of_large_vectors(self):
        start = np.random.default_rng(1).integers(0, 99, (2900, 2900, 2)).astype(np.float32)
        np.save(self.folder / "start.npy", start)
        self.model(
            "clock t = 0.5 * time()\nstate v = load('start.npy', 1)\nv <== v + 1\nprobe w = -v\n"
        )
        words = [f"--save=v@1=v.{end}" for end in ("npy", "nc", "zarr", "vtkhdf")]
        words += ["--save=w=w{step}.h5", "--every-time=1", "--checkpoint=c.h5"]
        self.on_ranks(2, *self.words("--steps=0", *words))
        self.on_ranks(2, *self.words("--steps=2", "--resume=c.h5", *words))
        expected = np.stack([start + k for k in range(3)])
        self.assertTrue(np.array_equal(self.load("v.npy"), expected))
        with netCDF4.Dataset(self.folder / "v.nc") as file:
            self.assertTrue(np.array_equal(file["v"][:], expected))
        with h5py.File(self.folder / "v.vtkhdf") as file:
            self.assertTrue(np.array_equal(file["VTKHDF/PointData/v"][:][..., 1::-1], expected))
        self.assertEqual(sorted(path.name for path in self.folder.glob("w*")), ["w0.h5", "w2.h5"])
        with h5py.File(self.folder / "w2.h5") as file:
            self.assertTrue(np.array_equal(file["w"], -expected[2]))
        last_rows = self.read_through_pinion("v.zarr:v[:, 2890:]")
        np.testing.assert_array_equal(last_rows, expected[:, 2890:])
