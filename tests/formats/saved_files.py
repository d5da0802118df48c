"""Opens the files that Pinion writes, with xarray and VTK."""

import warnings

import numpy as np
import xarray as xr
from harness import HOST, CommandTest
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkOutputWindow, vtkStringOutputWindow
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline
from vtkmodules.vtkIOHDF import vtkHDFReader
from vtkmodules.vtkIOXML import vtkXMLImageDataReader

PLATE = """const rows = 3
param rate = 0.5
axis y = np.linspace(4, 2, rows), "km"
axis x = 10 + 0.25 * np.arange(4), "m"
clock t = time() * rate, "s"
state u = 100 * y[:, None] + x
u <== u + rate
probe depth = y[:, None] - x
probe mass = u.sum()
probe line = u[0]
probe flow = vector_field([u, -2 * u])
describe(u, units="°C", long_name='heat <"&>')
describe(line, axes=[x])"""
Y, X = np.array([4.0, 3, 2]), 10 + 0.25 * np.arange(4)


def plate(steps, rate=0.5):
    """The field u of PLATE, with an axis of time if `steps` has one."""
    return np.add.outer(np.multiply(steps, rate), 100 * Y[:, None] + X)


def arrays_of(data):
    """The arrays of VTK's point data or field data, by name."""
    arrays = map(data.GetAbstractArray, range(data.GetNumberOfArrays()))
    return {
        one.GetName(): vtk_to_numpy(one).copy() if one.IsNumeric() else one.GetValue(0)
        for one in arrays
    }


class SavedFilesTest(CommandTest):
    def go(self, words, **options):
        return self.pinion("run", "model.pin", HOST, *words.split(), **options)

    def files(self):
        paths = filter(lambda path: path.is_file(), self.folder.rglob("*"))
        return {path: path.read_bytes() for path in paths}

    def hidden(self):
        return [path.name for path in self.folder.glob(".*")]

    def dataset(self, name, **options):
        opener = xr.open_zarr if name.endswith(".zarr") else xr.open_dataset
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            warnings.filterwarnings("ignore", "numpy.ndarray size changed")
            with opener(self.folder / name, **options) as dataset:
                return dataset.load()

    def images(self, name, reader=None):
        """Each time of a file with its image. The time is None if the file has no steps."""
        complaints = vtkStringOutputWindow()
        vtkOutputWindow.SetInstance(complaints)
        reader = reader or (vtkXMLImageDataReader() if name.endswith(".vti") else vtkHDFReader())
        reader.SetFileName(str(self.folder / name))
        reader.UpdateInformation()
        times = reader.GetOutputInformation(0).Get(vtkStreamingDemandDrivenPipeline.TIME_STEPS())
        found = {}
        for time in times or [None]:
            reader.Update() if time is None else reader.UpdateTimeStep(time)
            found[time] = reader.GetOutputDataObject(0).NewInstance()
            found[time].DeepCopy(reader.GetOutputDataObject(0))
        self.assertEqual(complaints.GetOutput(), "")
        return found

    def image(self, name):
        (only,) = self.images(name).values()
        return only
