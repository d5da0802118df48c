"""The tsunami example, by the commands at the top of its model."""

import re
import shlex
import shutil
import subprocess
import sys

import numpy as np
import xarray as xr
from harness import DEVICE, ROOT, CommandTest
from numpy.testing import assert_allclose, assert_array_equal
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOHDF import vtkHDFReader


class Tsunami(CommandTest):
    def test_the_wave_has_the_speed_of_shallow_water_in_both_files(self):
        shutil.copytree(ROOT / "examples/tsunami", self.folder, dirs_exist_ok=True)
        subprocess.run([sys.executable, "make_bathymetry.py"], cwd=self.folder, check=True)
        text = (self.folder / "tsunami.pin").read_text().replace("\\\n#", "")
        self.pinion(*shlex.split(re.search(r"#   pinion (.*)", text)[1]), DEVICE)

        floor = xr.load_dataarray(self.folder / "bathymetry.nc")
        run = xr.load_dataset(self.folder / "tsunami.nc")
        assert_array_equal(run.x, floor.x)
        assert_array_equal(run.t, np.arange(0, 5401, 120))
        self.assertEqual((run.height.dims, run.height.units), (("t", "y", "x"), "m"))
        crest = run.height.sel(t=840, y=300e3, x=slice(200e3, None)).idxmax()
        depth = -floor.sel(y=300e3, x=300e3)
        assert_allclose((crest - 200e3) / 840, np.sqrt(9.81 * depth), rtol=0.03)
        self.assertEqual(abs(run.peak.where(floor > 0)).max(), 0)
        _, times, gauge = np.loadtxt(self.folder / "gauge.csv", delimiter=",", skiprows=1).T
        assert_array_equal(
            gauge[np.isin(times, run.t)].astype("f4"), run.height.sel(y=330e3, x=800e3)
        )
        self.assertGreater(gauge.max(), 0.2)

        reader = vtkHDFReader()
        reader.SetFileName(str(self.folder / "tsunami.vtkhdf"))
        reader.UpdateTimeStep(840)
        image = reader.GetOutput()
        self.assertEqual(image.GetBounds()[:4], (0, 898e3, 0, 598e3))
        for name, want in ("height", run.height.sel(t=840)), ("elevation", floor):
            assert_array_equal(
                vtk_to_numpy(image.GetPointData().GetArray(name)), want.values.ravel()
            )
