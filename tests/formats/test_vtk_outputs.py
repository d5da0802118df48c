"""The files for ParaView, through VTK's own readers."""

import numpy as np
from numpy.testing import assert_array_equal
from saved_files import PLATE, SavedFilesTest, X, Y, arrays_of, plate


def flow(u):
    """The field of PLATE, as (x, y, z) at each point."""
    return np.stack([-2 * u, u, 0 * u], -1).reshape(-1, 3)


class VtkOutputs(SavedFilesTest):
    def test_grids_and_tensors_of_each_rank(self):
        initials = {
            "v": "vector_field([uniform([2, 3, 4], k) for k in range(3)])",
            "line": "uniform([300000], 1)",
            "plane": "full([1, 2], [1, 2])",
            "wall": "uniform([3, 1, 2], 2)",
            "column": "full([2, 1], [1, 2])",
            "stress": "full([1, 1], [[1, 2], [3, 4]])",
            "rgb": "full([1, 1], [1, 2, 3])",
            "z": "[1 + 2j, 3j]",
            "number": "7",
        }
        self.model("\n".join(f"state {name} = {text}" for name, text in initials.items()))
        kinds = ["{0}={0}.npy", "{0}={0}.vti", "{0}={0}.vtkhdf", "{0}@3={0}s.vtkhdf"]
        saves = " ".join(f"--save={kind.format(name)}" for name in initials for kind in kinds)
        for level in 0, 1:
            self.go(f"--steps=3 --compress={level} {saves}")
            for name, ends, expected in [
                ("v", [3, 2, 1], self.load("v.npy")[..., ::-1].reshape(-1, 3)),
                ("line", [299999, 0, 0], self.load("line.npy")),
                ("plane", [1, 0, 0], [[2, 1, 0]] * 2),
                ("wall", [1, 0, 2], self.load("wall.npy").ravel()),
                ("column", [0, 1, 0], [[2, 1, 0]] * 2),
                ("stress", [0, 0, 0], [[4, 3, 0, 2, 1, 0, 0, 0, 0]]),
                ("rgb", [0, 0, 0], [[1, 2, 3]]),
                ("z", [1, 0, 0], [[1, 2], [0, 3]]),
                ("number", [0, 0, 0], [7]),
            ]:
                singles = [self.image(f"{name}.{kind}") for kind in ("vti", "vtkhdf")]
                for image in *singles, self.images(f"{name}s.vtkhdf")[3]:
                    with self.subTest(name, level=level):
                        self.assertEqual(list(image.GetBounds()[1::2]), ends)
                        assert_array_equal(arrays_of(image.GetPointData())[name], expected)
                for image in singles:
                    assert_array_equal(arrays_of(image.GetFieldData())["TimeValue"], [3])

    def test_one_time_with_several_fields(self):
        self.model(PLATE)
        fields = "u", "flow", "mass", "line"
        names = "f{step}.vti", "f{step}.vtkhdf"
        self.go("--steps=3 " + " ".join(f"--save={a}@3={b}" for a in fields for b in names))
        for image in self.image("f3.vti"), self.image("f3.vtkhdf"):
            self.assertEqual((image.GetOrigin(), image.GetSpacing()), ((10, 4, 0), (0.25, -1, 1)))
            points, others = arrays_of(image.GetPointData()), arrays_of(image.GetFieldData())
            assert_array_equal(points["u"], plate(3).ravel())
            assert_array_equal(points["flow"], flow(plate(3)))
            assert_array_equal(others["line"], plate(3)[0])
            assert_array_equal([others["mass"], others["TimeValue"]], [[plate(3).sum()], [1.5]])
            self.assertEqual(image.GetPointData().GetVectors().GetName(), "flow")
        facts = arrays_of(self.image("f3.vti").GetFieldData())
        self.assertEqual(
            [facts[key] for key in ("u_units", "u_long_name", "y_units", "pinion_model_text")],
            ["°C", 'heat <"&>', "km", PLATE],
        )

    def test_a_series_holds_each_field_until_its_next_frame(self):
        self.model(PLATE)
        saves = [f"--save={field}=run.vtkhdf" for field in ("line@3", "u@2", "mass@3", "depth")]
        self.go("--steps=4 " + " ".join(saves))
        images = self.images("run.vtkhdf")
        self.assertEqual(list(images), [0, 1, 1.5, 2])
        for step, image in zip([0, 2, 3, 4], images.values(), strict=True):
            points, others = arrays_of(image.GetPointData()), arrays_of(image.GetFieldData())
            assert_array_equal(points["u"], plate(step // 2 * 2).ravel())
            assert_array_equal(points["depth"], (Y[:, None] - X).ravel())
            assert_array_equal(others["line"].ravel(), plate(step // 3 * 3)[0])
            assert_array_equal(others["mass"], [plate(step // 3 * 3).sum()])
            assert_array_equal(others["step"], [step])

    def test_members_lie_along_the_next_axis(self):
        self.model(PLATE)
        self.go("--steps=1 --sweep=rate=1,3 --save=flow=a.vti --save=flow@1=a.vtkhdf")
        u = np.stack([plate(1, 1), plate(1, 3)])
        for image in self.image("a.vti"), self.images("a.vtkhdf")[1]:
            self.assertEqual(image.GetDimensions(), (4, 3, 2))
            assert_array_equal(arrays_of(image.GetPointData())["flow"], flow(u))
            assert_array_equal(arrays_of(image.GetFieldData())["rate"].ravel(), [1, 3])
        assert_array_equal(self.read_through_pinion("a.vti"), np.stack([u, -2 * u], -1))

    def test_an_uneven_axis_is_reported_and_kept(self):
        self.model("axis r = [1, 2, 4]\naxis s = 1e4 + 0.1 * np.arange(50)")
        result = self.go("--steps=1 --save=r=a.vti --save=r@1=a.vtkhdf --save=s=s.vti")
        self.assertEqual(result.stderr.count("'r' is not evenly spaced"), 2)
        self.assertNotIn("'s'", result.stderr)
        for image in self.image("a.vti"), self.images("a.vtkhdf")[1]:
            assert_array_equal(arrays_of(image.GetFieldData())["r"].ravel(), [1, 2, 4])

    def test_two_grids_are_refused_before_the_first_step(self):
        model = self.model(
            "axis a = [0, 1]\naxis b = [5, 6]\nstate u = zeros([2, 3])\nstate v = zeros([3, 2])"
        )
        for name in "a.vti", "a.vtkhdf":
            run = ["run", model, "--steps=1", "--print=u@1"]
            self.refused([*run, f"--save=u={name}", f"--save=v={name}"], "[2, 3]", "[3, 2]")
            self.refused([*run, f"--save=a={name}", f"--save=b={name}"], "lies along 'b'")
