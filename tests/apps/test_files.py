"""The files that the command reads, as NumPy, h5py, Pillow and people write them."""

import h5py
import numpy as np
from harness import HOST, CommandTest
from PIL import Image, ImageOps


class Files(CommandTest):
    def test_npy_of_every_real_type_order_and_version(self):
        values = np.array([[1, -2, 3], [4, 5, 0]])
        for i, dtype in enumerate(["<f4", ">f8", "<f2", "i1", ">i2", "<i8", ">u4", "u1", "?", "g"]):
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
        np.savez(self.folder / "whole.npz", np.zeros(3))
        Image.effect_noise((64, 64), 50).save(self.folder / "whole.jpg")
        with h5py.File(self.folder / "whole.h5", "w") as file:
            file["a"], file["b"], file["words"] = np.zeros((3, 4)), 1, "text"
        (self.folder / "noise.dat").write_bytes(bytes(range(256)))
        for kind in ("npy", "png", "npz", "jpg", "h5"):
            (self.folder / f"cut.{kind}").write_bytes(
                (self.folder / f"whole.{kind}").read_bytes()[:-30]
            )
        model = self.model("state u = zeros([3, 4])")
        for name, cause in [
            ("cut.npy", "cut short"),
            ("cut.png", "damaged"),
            ("cut.npz", "damaged"),
            ("cut.jpg", "Premature end"),
            ("cut.h5", "truncated"),
            ("whole.h5", "3 datasets; name one"),
            ("whole.h5:/word", "did you mean '/words'"),
            ("whole.h5:words", "not numbers"),
            ("whole.npy:a", "no parts"),
            ("noise.dat", "neither"),
            ("*.tiff", "no file has such a name"),
            ("complex.npy", "takes real numbers"),
            ("text.npy", "<U2"),
            ("model.pin", "no number"),
            ("absent.npy", "No such file"),
            ("whole.npy", "[3, 4], but got [4, 4]"),
        ]:
            self.refused(["run", model, "--steps=0", f"--load=u={name}"], name, cause)

    def test_jpeg_is_turned_upright(self):
        pixels = np.random.default_rng(1).integers(0, 256, (9, 14, 3), dtype=np.uint8)
        for orientation in range(1, 9):
            exif = Image.Exif()
            exif[0x112] = orientation
            image = Image.fromarray(pixels[..., 0] if orientation % 3 == 0 else pixels)
            image.save(self.folder / "in.JPG", exif=exif, progressive=orientation > 4)
            expected = np.asarray(ImageOps.exif_transpose(Image.open(self.folder / "in.JPG"))) / 255
            np.testing.assert_allclose(self.read_through_pinion("in.JPG"), expected, atol=0.005)

    def test_arrays_in_archives_and_datasets(self):
        values = np.arange(6).reshape(2, 3)
        arrays = {
            "half": values.astype("f2"),
            "big": values.astype(">i4"),
            "mask": values > 2,
            "z": values * (1 + 2j),
            "z4": values.astype("c8"),
            "one": np.float32(2),
        }
        np.savez_compressed(self.folder / "in.NPZ.npz", **arrays)
        np.savez(self.folder / "single.npz", values.T)
        with h5py.File(self.folder / "in.mat", "w", userblock_size=512) as file:
            for name, array in arrays.items():
                file.create_dataset(
                    f"g/{name}", data=array, compression="gzip" if array.ndim else None
                )
        for name, array in arrays.items():
            for source in f"in.NPZ.npz:{name}", f"in.mat:/g/{name}":
                np.testing.assert_array_equal(self.read_through_pinion(source), array, source)
        np.testing.assert_array_equal(self.read_through_pinion("single.npz"), values.T)

    def test_sequences_and_videos_load_with_a_leading_axis(self):
        frames = np.random.default_rng(1).integers(0, 256, (3, 4, 6, 3), dtype=np.uint8)
        self.write_video("in.mkv", frames)
        for number, frame in enumerate(frames):
            Image.fromarray(frame[..., 0]).save(self.folder / f"slice{number:03}.png")
        np.testing.assert_array_equal(self.read_through_pinion("in.mkv"), frames / 255)
        np.testing.assert_array_equal(
            self.read_through_pinion("slice%03d.png"), frames[..., 0] / 255
        )

    def test_load_fits_a_file_to_its_state_where_nothing_is_lost(self):
        grey = np.array([[0, 51], [102, 255]], np.uint8)
        rgb = np.dstack([grey] * 3)
        Image.fromarray(grey).save(self.folder / "grey.png")
        Image.fromarray(rgb).quantize(4).save(self.folder / "palette.png")
        Image.new("RGB", (2, 2), "red").save(self.folder / "red.png")
        np.save(self.folder / "bytes.npy", rgb)
        (self.folder / "row.csv").write_text("1,2")
        for initial, name, expected in [
            ("color_field(zeros([2, 2]))", "grey.png", rgb / 255),
            ("color_field(zeros([2, 2]))", "bytes.npy", rgb / 255),
            ("zeros([1, 2])", "row.csv", [[1, 2]]),
            ("zeros([2, 2])", "palette.png", grey / 255),
        ]:
            self.pinion(
                "run",
                self.model(f"state u = {initial}"),
                "--steps=0",
                f"--load=u={name}",
                "--save=u=u.npy",
                HOST,
            )
            np.testing.assert_allclose(self.load("u.npy"), expected, 1e-6, err_msg=name)
        self.refused(["run", "model.pin", "--load=u=red.png"], "[2, 2], but got [2, 2, 3]")
