"""The files that the command reads and writes, against NumPy and Pillow."""

import numpy as np
from harness import CommandTest
from PIL import Image

HOST = "--execution-mode=seq"


class Files(CommandTest):
    def read_through_pinion(self, name):
        model = self.model(f"precision 'f64'\nstate u = load('{name}')")
        self.pinion("run", model, "--steps=0", "--save=u=out.npy", HOST)
        return np.load(self.folder / "out.npy")

    def test_npy_of_every_real_type_order_and_version(self):
        values = np.array([[1, -2, 3], [4, 5, 0]])
        for i, dtype in enumerate(["<f4", ">f8", "<f2", "i1", ">i2", "<i8", ">u4", "u1", "?"]):
            array = np.asarray(values.astype(dtype), order="CF"[i % 2])
            with open(self.folder / "in.npy", "wb") as file:
                np.lib.format.write_array(file, array, version=(i % 3 + 1, 0))
            np.testing.assert_array_equal(self.read_through_pinion("in.npy"), array, dtype)

    def test_png_of_every_kind_is_scaled_to_one(self):
        rgba = np.random.default_rng(1).integers(0, 256, (5, 7, 4), dtype=np.uint8)
        colour = Image.fromarray(rgba[..., :3])
        deep = rgba[..., 0].astype(np.uint16) * 200
        for image, expected in [
            (Image.fromarray(rgba), rgba[..., :3] / 255),
            (Image.fromarray(rgba[..., 0]), rgba[..., 0] / 255),
            (Image.fromarray(rgba[..., 0] > 99), rgba[..., 0] > 99),
            (Image.fromarray(deep), deep / 65535),
            (colour.quantize(8), np.asarray(colour.quantize(8).convert("RGB")) / 255),
        ]:
            image.save(self.folder / "a picture é.PNG", "PNG")
            np.testing.assert_allclose(self.read_through_pinion("a picture é.PNG"), expected)

    def test_damaged_files_are_refused_by_name(self):
        np.save(self.folder / "whole.npy", np.zeros((4, 4)))
        np.save(self.folder / "complex.npy", np.zeros((3, 4), complex))
        np.save(self.folder / "text.npy", np.array(["ab"]))
        Image.new("L", (64, 64)).save(self.folder / "whole.png")
        for kind in ("npy", "png"):
            (self.folder / f"cut.{kind}").write_bytes(
                (self.folder / f"whole.{kind}").read_bytes()[:-30]
            )
        model = self.model("state u = zeros([3, 4])")
        for name, cause in [
            ("cut.npy", "cut short"),
            ("cut.png", "damaged"),
            ("complex.npy", "takes real numbers"),
            ("text.npy", "<U2"),
            ("model.pin", "neither"),
            ("absent.npy", "No such file"),
            ("whole.npy", "[3, 4], but got [4, 4]"),
        ]:
            self.refused(["run", model, "--steps=0", f"--load=u={name}"], name, cause)

    def test_png_output_stretches_grey_and_saturates_colour(self):
        model = self.model("state g = [[2, 4], [nan, 7]]\nstate c = full([1, 1], [-1, 0.5, 2])")
        self.pinion("run", model, "--steps=0", "--save=g=g.png", "--save=c=c.png", HOST)
        np.testing.assert_array_equal(Image.open(self.folder / "g.png"), [[0, 102], [0, 255]])
        np.testing.assert_array_equal(Image.open(self.folder / "c.png"), [[[0, 128, 255]]])

    def test_series_go_to_one_file_or_to_many(self):
        model = self.model("state u = zeros([2])\nu <== u + 1")
        np.save(self.folder / "start.npy", [10, 20])
        saves = ["--save=u=all.npy", "--save=u@4=u{step}.npy", "--save=u@5=p{step:03}.npy"]
        self.pinion("run", model, "--steps=7", "--every=3", "--load=u=start.npy", *saves)
        np.testing.assert_array_equal(
            np.load(self.folder / "all.npy"), [[10, 20], [13, 23], [16, 26]]
        )
        np.testing.assert_array_equal(np.load(self.folder / "u4.npy"), [14, 24])
        written = {path.name for path in self.folder.iterdir()} - {"model.pin", "start.npy"}
        self.assertEqual(written, {"all.npy", "u0.npy", "u4.npy", "p000.npy", "p005.npy"})

    def test_a_failed_write_is_an_error(self):
        (self.folder / "full.npy").symlink_to("/dev/full")
        result = self.pinion(
            "run", self.model("state u = 1"), "--steps=0", "--save=u=full.npy", HOST, status=1
        )
        self.assertIn("full.npy: No space left", result.stderr)
