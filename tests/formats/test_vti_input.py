"""VTK image data as VTK and Pinion write it, and as simulation codes write it by hand."""

import base64
import itertools

import numpy as np
from array_inputs import InputTest, sample
from harness import HOST
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkIOXML import vtkXMLImageDataWriter

RAW = ("SetDataModeToAppended", "EncodeAppendedDataOff")


class VtiInput(InputTest):
    def write(self, name, points, arrays, cells=None, settings=(), first=(0, 0, 0)):
        """`points` and `first` are in the order z, y, x. Each setting is a method of the writer."""
        image = vtkImageData()
        ends = [(start, start + count - 1) for start, count in zip(first, points, strict=True)]
        image.SetExtent(*np.ravel(ends[::-1]))
        image.SetOrigin(10, 20, 30)
        image.SetSpacing(0.5, 2, 4)
        for group, named, count in [
            (image.GetPointData(), arrays, image.GetNumberOfPoints()),
            (image.GetCellData(), cells or {}, image.GetNumberOfCells()),
        ]:
            for key, data in named.items():
                array = numpy_to_vtk(data.reshape(count, -1), deep=True)
                array.SetName(key)
                group.AddArray(array)
        writer = vtkXMLImageDataWriter()
        writer.SetFileName(str(self.folder / name))
        writer.SetInputData(image)
        writer.SetBlockSize(64)
        for setting in settings:
            getattr(writer, setting)()
        self.assertTrue(writer.Write())

    def write_by_hand(self, name, pieces, prologue=""):
        """Each piece has the first and last x of a line, a format, and its text."""
        text = "".join(
            f'<Piece Extent="{low} {high} 0 0 0 0"><PointData><DataArray type="Float32" Name="u" '
            f'format="{form}">{data}</DataArray></PointData></Piece>'
            for low, high, form, data in pieces
        )
        (self.folder / name).write_text(
            f'{prologue}<VTKFile type="ImageData"><ImageData WholeExtent="0 4 0 0 0 0">{text}'
            "</ImageData></VTKFile>"
        )

    def test_every_encoding(self):
        data = sample("f8", (3, 4, 5))
        expected = {}
        for mode, compressor, header, order in itertools.product(
            [("SetDataModeToBinary",), ("SetDataModeToAppended",), RAW],
            ["None", "ZLib", "LZ4", "LZMA"],
            ["UInt32", "UInt64"],
            ["Little", "Big"],
        ):
            name = f"{mode[-1]}{compressor}{header}{order}.vti"
            settings = [f"SetCompressorTypeTo{compressor}", f"SetHeaderTypeTo{header}"]
            settings += [*mode, f"SetByteOrderTo{order}Endian"]
            self.write(name, data.shape, {"p": -data, "u": data}, settings=settings)
            expected |= {f"{name}:u": data, f"{name}:u[1:, 2, 1:4]": data[1:, 2, 1:4]}
        self.check_loads(expected)

    def test_every_type(self):
        arrays = {code: sample(code, (4, 5)) for code in "i1 u1 i2 u2 i4 u4 i8 u8 f4 f8".split()}
        arrays["f4"][0, :3] = np.nan, np.inf, -np.inf
        self.write("text.vti", (1, 4, 5), arrays, settings=["SetDataModeToAscii"])
        self.write("raw.vti", (1, 4, 5), arrays, settings=RAW)
        self.check_loads({f"{f}.vti:{key}": arrays[key] for key in arrays for f in ("text", "raw")})

    def test_grids_and_their_coordinates(self):
        points, cells = sample("f4", (4, 5)), sample("f4", (3, 4), 1)
        ghosts = {"vtkGhostType": np.zeros((4, 5), "u1")}
        self.write("xz.vti", (4, 1, 5), {"u": points} | ghosts, first=(-2, 7, 3))
        self.write("cells.vti", (1, 4, 5), {}, {"u": cells})
        self.write("both.vti", (4, 5, 1), {"u": points}, {"u": cells})
        self.write("line.vti", (1, 20, 1), {"x": points})
        self.check_loads(
            {
                "xz.vti": points,
                "xz.vti:x": 10 + 0.5 * np.arange(3, 8),
                "xz.vti:z": 30 + 4 * np.arange(-2, 2),
                "xz.vti:[x=12]": points[:, 1],
                "cells.vti": cells,
                "cells.vti:y": [21, 23, 25],
                "both.vti:PointData/u": points,
                "both.vti:CellData/u": cells,
                "line.vti:x": points.ravel(),
            }
        )
        self.refused_to_load("both.vti", "2 arrays", "CellData/u")
        np.testing.assert_array_equal(self.frames_through_pinion("xz.vti", [5]), points)

    def test_vectors_follow_the_axes(self):
        space, matrices = sample("f4", (2, 4, 5, 3)), sample("f4", (2, 4, 5, 3, 3))
        self.write("space.vti", (2, 4, 5), {"v": space, "m": matrices})
        flat, rgb = space[0] * [1, 1, 0], sample("u1", (4, 5, 3))
        self.write("xy.vti", (1, 4, 5), {"flat": flat, "tilted": space[0], "rgb": rgb})
        self.write("xz.vti", (4, 1, 5), {"flat": space[0] * [1, 0, 1]})
        self.check_loads(
            {
                "space.vti:v": space[..., ::-1],
                "space.vti:v[1, :, :, 0]": space[1, :, :, 2],
                "space.vti:m": matrices[..., ::-1, ::-1],
                "xy.vti:flat": flat[..., [1, 0]],
                "xy.vti:tilted": space[0],
                "xz.vti": space[0][..., [2, 0]],
            }
        )
        self.check_fits(
            [
                ("xy.vti:flat", "zeros([4, 5], [3])", flat),
                ("xy.vti:rgb", "zeros([4, 5], [3])", rgb),
                ("xy.vti:rgb", "color_field(zeros([4, 5], [3]))", rgb / 255),
            ]
        )

    def test_a_saved_field_loads_as_it_was(self):
        grids = [(), (5,), (4, 5), (1, 5), (4, 1), (2, 4, 5), (1, 4, 5)]
        tensors = [(), (1,), (2,), (3,), (2, 2), (3, 3), (2, 3)]
        rows = []
        for i, (grid, tensor, code) in enumerate(itertools.product(grids, tensors, ["f8", "c16"])):
            data = sample(code, grid + tensor or 1).reshape(grid + tensor)
            np.save(self.folder / f"{i}.npy", data)
            rows.append((f"{i}.vti", f"load('{i}.npy', {len(tensor)})", data))
        np.save(self.folder / "rgb.npy", rgb := sample("u1", (4, 5, 3)) / 255)
        rows.append(("rgb.vti", "color_field(load('rgb.npy', 1))", rgb))
        lines = [f"state y{i} = {row[1]}" for i, row in enumerate(rows)]
        saves = [f"--save=y{i}={row[0]}" for i, row in enumerate(rows)]
        model = self.model("\n".join(["precision 'f64'", *lines]))
        self.pinion("run", model, "--steps=0", *saves, HOST)
        zeroed = [(name, start.replace("load", "0 * load"), data) for name, start, data in rows]
        self.check_fits(zeroed)
        self.check_loads({name: data for name, _, data in rows}, 1e-12)

    def test_fields_that_share_a_file_and_members_of_an_ensemble(self):
        np.save(self.folder / "v.npy", vectors := sample("f8", (4, 5, 3)))
        model = self.model(
            "precision 'f64'\nparam k = 1\nprobe v = k * load('v.npy', 1)\nprobe total = k * 7"
        )
        saves = ["--save=v=a.vti", "--save=total=a.vti"]
        self.pinion("run", model, "--steps=0", "--sweep=k=1,2", *saves, HOST)
        self.check_loads({"a.vti": [vectors, 2 * vectors], "a.vti:total": [7, 14]})

    def test_a_sequence_keeps_the_components_of_its_sensor(self):
        frames = sample("f8", (2, 4, 5, 3))
        frames[0] = 0
        for k, frame in enumerate(frames):
            self.write(f"f{k}.vti", (1, 4, 5), {"v": frame})
        np.testing.assert_array_equal(self.frames_through_pinion("f*.vti", (4, 5, 3)), frames)

    def test_pieces_and_base64_from_other_writers(self):
        data = np.arange(5, dtype="<f4")
        size = np.uint32(data.nbytes).tobytes()
        apart = base64.b64encode(size) + b"\n " + base64.b64encode(data.tobytes())
        together = base64.b64encode(size + data.tobytes())
        self.write_by_hand("apart.vti", [(0, 4, "binary", apart.decode())])
        self.write_by_hand("together.vti", [(0, 4, "binary", together.decode())])
        self.write_by_hand("pieces.vti", [(2, 4, "ascii", "2 +3 4E0"), (0, 2, "ascii", "0 1 2")])
        self.check_loads(dict.fromkeys(["apart.vti", "together.vti", "pieces.vti"], data))

    def test_damage_is_refused(self):
        for pieces, prologue, cause in [
            ([(0, 2, "ascii", "0 1 2")], "", "do not cover"),
            ([(0, 4, "ascii", "0 1 2")], "", "3 numbers"),
            ([(0, 4, "ascii", "0 1 2 *** 4")], "", "'***'"),
            ([(0, 4, "ascii", "&a;")], '<!DOCTYPE VTKFile [<!ENTITY a "0 1 2 3 4">]>', "entity"),
        ]:
            self.write_by_hand("a.vti", pieces, prologue)
            self.refused_to_load("a.vti", cause)
        data = {"u": sample("f8", (8, 9))}
        for settings in RAW, ["SetDataModeToAppended"], ["SetDataModeToBinary"]:
            self.write("a.vti", (1, 8, 9), data, settings=settings)
            self.cut("a.vti", 200)
            self.refused_to_load("a.vti", "cut short")
        for old, new, cause in [
            (b'type="ImageData"', b'type="UnstructuredGrid"', "UnstructuredGrid"),
            (b'Piece Extent="0 8', b'Piece Extent="0 9', "extent"),
            (b'WholeExtent="0 8 0 7', b'WholeExtent="0 9999999 0 9999999', "memory"),
        ]:
            self.write("a.vti", (1, 8, 9), data)
            self.edit("a.vti", old, new)
            self.refused_to_load("a.vti", cause)
        (self.folder / "a.vtk").write_text("# vtk DataFile Version 3.0\nu\nASCII\n")
        self.refused_to_load("a.vtk", "legacy")
