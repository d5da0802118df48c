"""What NetCDF, Zarr and VTKHDF files keep through resumed runs, kills and a full disk."""

import resource
import shutil

import h5py
import numpy as np
import xarray as xr
from harness import HOST, limited
from numpy.testing import assert_array_equal
from saved_files import PLATE, SavedFilesTest, arrays_of, plate

SHARED = "run.nc", "run.zarr", "run.vtkhdf", "run.h5"


def saves(*fields, names=SHARED):
    return " ".join(f"--save={field}={name}" for field in fields for name in names)


def hdf5_contents(path):
    found = {}

    def visit(name, item):
        if isinstance(item, h5py.Dataset):
            plain = {key: str(item.attrs[key]) for key in item.attrs if not key.endswith("_LIST")}
            found[name] = np.asarray(item).tobytes(), plain

    with h5py.File(path) as file:
        file.visititems(visit)
        return found, dict(file.attrs)


class KeptOutputs(SavedFilesTest):
    def take_results(self):
        """The contents of the outputs, which are then removed."""
        self.assertEqual(self.hidden(), [])
        found = {path.name: path.read_text() for path in self.folder.glob("run.csv")}
        found |= {name: hdf5_contents(self.folder / name) for name in SHARED[2:]}
        found |= {name: self.dataset(name).to_dict() for name in SHARED[:2]}
        shutil.rmtree(self.folder / "run.zarr")
        for path in self.folder.glob("run.*"):
            path.unlink()
        return found

    def waiting(self, words, steps):
        """A run that has taken some steps, and waits for a frame from standard input."""
        process = self.start(
            "run", "model.pin", HOST, "--sensor=s=-", "--print=s@1", *words.split()
        )
        process.stdin.write(bytes(4 * (steps + 1)))
        process.stdin.flush()
        for _ in range(steps + 2):
            self.assertTrue(process.stdout.readline())
        return process

    def test_finished_files_are_continued(self):
        self.model(PLATE.replace("time() * rate", "time() ** 2 * rate / 3"))
        by_steps = (
            saves("u@2", "flow@2", "mass@3", "line@1", "t@2", "depth") + " --save=u@2=run.csv"
        )
        by_clock = saves("u", "flow") + " --save=mass=run.csv --every-time=2"
        for outputs in by_steps, by_clock, f"{by_steps} --sweep=rate=1,2 --compress=2":
            self.go(f"--steps=9 {outputs}")
            expected = self.take_results()
            self.go(f"--steps=0 {outputs} --checkpoint=k.h5")
            for steps in 5, 9:
                self.go(f"--steps={steps} {outputs} --resume=k.h5 --checkpoint=k.h5")
            self.assertEqual(self.take_results(), expected)
            (self.folder / "k.h5").unlink()

    def test_a_killed_run_is_continued(self):
        self.model(PLATE + "\nsensor s = 0")
        outputs = f"--steps=9 {saves('flow@2', 'mass@1')} --save=mass@1=run.csv"
        self.go(outputs)
        expected = self.take_results()
        for saving in "", "--checkpoint=k.h5 --checkpoint-every=2":
            process = self.waiting(f"{outputs} {saving}", 7)
            process.kill()
            process.wait()
            self.assertEqual(list(self.folder.glob("run.*")), [])
        self.go(f"{outputs} {saving} --resume=k.h5")
        self.assertEqual(self.take_results(), expected)

    def test_a_journal_without_moments_has_no_clock(self):
        self.model(PLATE + "\nsensor s = 0")
        words = "--steps=8 --save=u@2=run.nc --checkpoint=k.h5 --checkpoint-every=2"
        process = self.waiting(words, 7)
        process.kill()
        process.wait()
        (self.folder / ".run.nc.u.moments").unlink()
        self.go(f"{words} --resume=k.h5")
        run = self.dataset("run.nc")
        assert_array_equal(run.step, range(0, 9, 2))
        assert_array_equal(run.t[[0, -1]], [np.nan, 4])
        assert_array_equal(run.u, plate(range(0, 9, 2)))

    def test_fields_that_a_later_run_leaves_out_are_kept(self):
        self.model(PLATE)
        self.go(f"--steps=2 {saves('u@1', 'flow@1', 'depth', 'x')} --checkpoint=k.h5")
        self.go(f"--steps=4 {saves('u@1')} --resume=k.h5")
        self.go("--steps=1 --set=rate=3 " + saves("u", names=[f"{name}:fast" for name in SHARED]))
        for name in SHARED[:2]:
            run = self.dataset(name)
            self.assertEqual(set(run.data_vars), {"u", "flow", "depth", "fast"})
            assert_array_equal(run.u, plate(range(5)))
            assert_array_equal(run.flow[..., 0], plate(range(3)))
            assert_array_equal(run.flow.t_2, [0, 0.5, 1])
            assert_array_equal(run.fast, plate(1, 3))
            self.assertEqual((run.u.units, run.x.units, run.depth.attrs["t"]), ("°C", "m", 1))
            self.assertEqual(run.u.dims[0], "t")
            self.assertIn("0.5", run.u.pinion_params)
            self.assertIn("3", run.pinion_params)
        last = arrays_of(self.images("run.vtkhdf")[2].GetPointData())
        assert_array_equal(last["flow"][:, 1], plate(2).ravel())
        assert_array_equal(last["fast"], plate(1, 3).ravel())

    def test_runs_at_once_all_add_their_fields(self):
        self.model("sensor s = 0\nstate c = 0\nc <== c + 1")
        runs = [
            self.waiting("--steps=2 " + saves("c@1", names=[f"{f}:{name}" for f in SHARED]), 1)
            for name in "abc"
        ]
        for process in runs:
            process.stdin.write(bytes(4))
            process.stdin.flush()
        self.assertEqual([process.wait() for process in runs], [0, 0, 0])
        for name in SHARED[:2]:
            self.assertEqual(set(self.dataset(name).data_vars), set("abc"))
        self.assertEqual(self.hidden(), [])

    def test_other_data_is_never_lost(self):
        data = xr.Dataset({"depth": ("x", [1.0, 2])})
        data.to_netcdf(self.folder / "in.nc")
        data.to_netcdf(self.folder / "old.nc", format="NETCDF3_CLASSIC")
        for name in "in.zarr", "notes.zarr":
            data.to_zarr(self.folder / name, consolidated=False)
        (self.folder / "photos.zarr").mkdir()
        for name in "photos.zarr/a.txt", "notes.zarr/a.txt", "file.zarr":
            (self.folder / name).write_text("mine")
        run = ["run", self.model("state u = [0, 0]"), HOST, "--steps=0"]
        self.go("--steps=0 --save=u=own.nc")
        data.to_netcdf(self.folder / "own.nc", "a")
        before = self.files()
        for words, cause in [
            ("--load=u=in.nc:depth --save=u=in.nc", "Pinion did not write it"),
            ("--load=u=old.nc:depth --save=u=old.nc", "reads a part"),
            ("--load=u=in.zarr:depth --save=u=in.zarr", "in.zarr"),
            ("--load=u=in.zarr/depth --save=u=in.zarr/", "reads a part"),
            ("--save=u=old.nc:u", "Pinion did not write it"),
            ("--save=u=own.nc:v", "another program has added"),
            ("--save=u=photos.zarr", "no Zarr store"),
            ("--save=u=notes.zarr", "a.txt"),
            ("--save=u=file.zarr", "it is a file"),
            ("--save=u=in.zarr --save=u=in.zarr/u.npy", "within"),
        ]:
            with self.subTest(words):
                self.refused([*run, *words.split()], cause)
                self.assertEqual(self.files(), before)
        self.go("--steps=0 --save=u=in.zarr")
        self.assertEqual(set(self.dataset("in.zarr").data_vars), {"u"})
        self.assertEqual(self.hidden(), [])

    def test_a_full_disk_leaves_the_earlier_file(self):
        self.model("state u = uniform([96, 96], 1)\nprobe top = u[0, 0]\nclock t = time()")
        for name in SHARED[:3]:
            self.go(f"--steps=0 --save=top={name}")
            before = self.files()
            for words, room in ("u@1", 30000), ("u", 30000), ("top@1", 600), ("top", 100):
                with self.subTest(name, words=words):
                    full = limited(resource.RLIMIT_FSIZE, room)
                    result = self.go(f"--steps=40 --save={words}={name}", status=1, **full)
                    self.assertEqual(
                        result.stderr, f"pinion: cannot write {name}: File too large\n"
                    )
                    self.assertEqual(self.files(), before)
                    self.assertEqual(self.hidden(), [])

    def test_a_full_journal_leaves_the_earlier_file_and_can_be_resumed(self):
        self.model("state u = zeros([40, 40])\nu <== u + 1\nprobe top = u[0, 0]")
        self.go("--steps=0 --save=u=run.nc")
        before = (self.folder / "run.nc").read_bytes()
        words = "--steps=30 --save=top@1=run.nc --save=u@1=run.nc --checkpoint=k.h5"
        full = limited(resource.RLIMIT_FSIZE, 100000)
        self.go(f"{words} --checkpoint-every=4", status=1, **full)
        self.assertEqual((self.folder / "run.nc").read_bytes(), before)
        self.go(f"{words} --resume=k.h5")
        run = self.dataset("run.nc")
        assert_array_equal([run.top, run.u[:, 5, 5]], [range(31)] * 2)
        self.assertEqual(self.hidden(), [])
