"""TIFF files as tifffile and Pillow write them, with the tags of GDAL, ImageJ and OME."""

import struct

import numpy as np
import tifffile
from array_inputs import InputTest, sample
from PIL import Image, ImageOps

GEO = [(33550, "d", 3, (30, 20, 0)), (33922, "d", 6, (0, 0, 0, 1000, 5000, 0))]


def no_data(text):
    return [(42113, "s", 0, text)]


class Tiff(InputTest):
    def write(self, name, data, **options):
        tifffile.imwrite(self.folder / name, data, **{"photometric": "minisblack"} | options)
        return data

    def set_tags(self, name, **values):
        with tifffile.TiffFile(self.folder / name, mode="r+") as file:
            for tag, value in values.items():
                file.pages[0].tags[tag].overwrite(value)

    def test_every_type_keeps_its_numbers_in_both_byte_orders(self):
        expected = {}
        for code in "? i1 i2 u2 i4 u4 i8 u8 f2 f4 f8 c8 c16".split():
            for order, big in ("<", False), (">", True):
                name = f"{len(expected)}.tif"
                data = sample(code, (5, 11))
                expected[name] = self.write(name, data, byteorder=order, bigtiff=big)
        for bits in 10, 12, 14:
            data = sample("u2", (5, 7)) >> 16 - bits
            expected[f"{bits}b.tif"] = self.write(f"{bits}b.tif", data, bitspersample=bits)
        self.check_loads(expected)

    def test_codecs_predictors_strips_and_tiles(self):
        expected = {}
        for codec in None, "lzw", "zlib", "zstd", "lzma", "packbits", "lerc":
            for code, blocks in ("i2", {"rowsperstrip": 8}), ("f4", {"tile": (16, 32)}):
                name = f"{codec}{code}.tif"
                options = blocks | {"predictor": codec in ("lzw", "zlib", "zstd")}
                data = self.write(name, sample(code, (37, 45)), compression=codec, **options)
                expected[name] = data
                expected[name + ":[7:33, 30:]"] = data[7:33, 30:]
        self.check_loads(expected)

    def test_pictures_are_scaled_as_a_png_is(self):
        color = Image.fromarray(sample("u1", (6, 9, 3)))
        expected = {}
        for mode in "1", "L", "LA", "P", "RGB", "RGBA":
            picture = color.convert(mode)
            picture.save(self.folder / f"{mode}.tif")
            plain = picture.convert("RGB" if mode in ("P", "RGB", "RGBA") else "L")
            expected[f"{mode}.tif"] = np.array(plain) / 255
        color.convert("1").save(self.folder / "fax.tif", compression="group4")
        expected["fax.tif"] = expected["1.tif"]
        grey, deep = sample("u1", (6, 9)), sample("u2", (6, 9, 3))
        expected["white.tif"] = 1 - self.write("white.tif", grey, photometric="miniswhite") / 255
        expected["mask.tif"] = self.write("mask.tif", grey > 99, photometric=None)
        expected["4.tif"] = self.write("4.tif", grey >> 4, bitspersample=4) / 15
        expected["deep.tif"] = self.write("deep.tif", deep, photometric="rgb") / 65535
        planes = {"photometric": "rgb", "planarconfig": "separate", "metadata": None}
        self.write("planes.tif", np.moveaxis(deep, 2, 0), **planes)
        expected["planes.tif"] = deep / 65535
        expected["geo.tif"] = self.write("geo.tif", grey, extratags=GEO)
        self.check_loads(expected, 1e-12)

    def test_jpeg_gives_rgb(self):
        ramp = np.add.outer(np.arange(32), np.arange(48))[..., None] * [1, 2, 0] + [9, 0, 200]
        for name, tile in ("strips.tif", None), ("tiles.tif", (16, 16)):
            self.write(name, ramp.astype("u1"), photometric="rgb", compression="jpeg", tile=tile)
        self.check_loads({"strips.tif": ramp / 255, "tiles.tif": ramp / 255}, 6 / 255)

    def test_orientation(self):
        grey = sample("u1", (4, 6))
        expected = {}
        for code in range(1, 9):
            self.write(f"{code}.tif", grey, extratags=[(274, "H", 1, code)])
            picture = Image.fromarray(grey)
            picture.getexif()[274] = code
            upright = np.array(ImageOps.exif_transpose(picture)) / 255
            expected |= {f"{code}.tif": upright, f"{code}.tif:[1:3, :3]": upright[1:3, :3]}
        self.check_loads(expected, 1e-12)

    def test_declared_shapes(self):
        expected = {}
        for shape in (7,), (2, 5, 6), (2, 1, 7, 5, 6), (1, 5, 6), (5, 6, 1), (2, 1, 6):
            name = f"{len(expected)}.tif"
            expected[name] = self.write(name, sample("f4", shape), photometric=None)
        data = sample("u2", (2, 3, 4, 5, 6))
        for name, options in {
            "plain.tif": {},
            "imagej.tif": {"imagej": True},
            "one_directory.tif": {"imagej": True, "truncate": True, "byteorder": ">"},
            "ome.tif": {"ome": True, "metadata": {"axes": "TCZYX"}},
        }.items():
            expected[name] = self.write(name, data, **options)
            expected[name + ":[1, 1:, 2]"] = data[1, 1:, 2]
        expected["pages.tif"] = self.write("pages.tif", data, metadata=None).reshape(-1, 5, 6)
        planes = {"photometric": "rgb", "planarconfig": "separate"}
        expected["three.tif"] = self.write("three.tif", data[0, :, 0], **planes)
        for frame in data[0, 0]:
            self.write("appended.tif", frame, append=True)
        self.check_loads(expected | {"appended.tif": data[0, 0]})

    def test_bands_go_where_the_field_has_them(self):
        last = sample("f4", (4, 6, 2))
        first = np.moveaxis(last, 2, 0)
        self.write("chunky.tif", last, planarconfig="contig", metadata=None)
        self.write("planar.tif", first, planarconfig="separate", metadata=None)
        rgb = self.write("rgb.tif", sample("u1", (3, 4, 6)), photometric="rgb", planarconfig=2)
        self.check_loads({"chunky.tif": last, "planar.tif": first})
        self.check_fits(
            [
                ("planar.tif", "zeros([4, 6], [2])", last),
                ("chunky.tif", "zeros([2, 4, 6])", first),
                ("rgb.tif", "zeros([4, 6], [3])", np.moveaxis(rgb, 0, 2) / 255),
            ]
        )
        np.testing.assert_array_equal(self.frames_through_pinion("chunky.tif", (4, 6)), first)

    def test_a_stack_feeds_a_sensor(self):
        stack = self.write("a.tif", sample("i2", (5, 4, 6)), compression="zlib")
        np.testing.assert_array_equal(self.frames_through_pinion("a.tif", (4, 6)), stack)

    def test_overviews_are_no_pages_and_other_series_need_a_number(self):
        data = sample("f4", (32, 32))
        for name, kind in ("cog.tif", 1), ("two.tif", 0):
            self.write(name, data, metadata=None, tile=(16, 16))
            self.write(name, data[::2, ::2], metadata=None, append=True, subfiletype=kind)
        self.write("cog.tif", data > 0, photometric="mask", append=True, subfiletype=4)
        self.check_loads({"cog.tif": data, "two.tif:1": data[::2, ::2]})
        self.refused_to_load("two.tif", "2 images")

    def test_geotiff(self):
        expected = {}
        for code, marker, text in [
            ("i2", -32768, "-32768"),
            ("u1", 0, "0"),
            ("f4", -9999.9, "-9999.9"),
            ("f4", np.nan, "nan"),
            ("f4", np.finfo("f4").min, "-3.40282e+38"),
            ("f4", np.finfo("f4").min, "-3.4028234663852886e+38"),
            ("f8", np.finfo("f8").min, "-1.79769313486232e+308"),
        ]:
            data = np.array([[1, marker, 3], [4, 5, 6]], code)
            self.write(name := f"{len(expected)}.tif", data, extratags=no_data(text))
            expected[name] = [[1, np.nan, 3], [4, 5, 6]]
        items = "".join(
            f'<Item name="{role.upper()}" sample="0" role="{role}">{value}</Item>'
            for role, value in [("scale", 0.5), ("offset", -3)]
        )
        tags = [*GEO, *no_data("7"), (42112, "s", 0, f"<GDALMetadata>{items}</GDALMetadata>")]
        self.write("packed.tif", np.array([[2, 7, 9], [0, 1, 4]], "u1"), extratags=tags)
        expected["packed.tif"] = [[-2, np.nan, 1.5], [-3, -2.5, -1]]
        expected |= {"packed.tif:x": [1015, 1045, 1075], "packed.tif:y": [4990, 4970]}
        expected["packed.tif:[y=4970, x=1040:1080]"] = [-2.5, -1]
        for name, fill, tags in ("sparse.tif", 0, []), ("gaps.tif", np.nan, no_data("-1")):
            tiles = iter([np.ones((16, 16), "i2"), None])
            self.write(name, tiles, shape=(16, 32), dtype="i2", tile=(16, 16), extratags=tags)
            expected[name] = np.tile(np.repeat([1, fill], 16), (16, 1))
        self.check_loads(expected)

    def test_what_is_not_read_is_named(self):
        self.write("a.tif", sample("u2", (32, 32)), compression="jpeg2000")
        self.refused_to_load("a.tif", "JPEG 2000")
        self.write("a.tif", sample("u1", (4, 5, 4)), photometric="separated")
        self.refused_to_load("a.tif", "CMYK")

    def test_a_file_that_is_cut_short_is_refused(self):
        for shape, options in [
            ((200, 64), {}),
            ((200, 64), {"compression": "lzw"}),
            ((5, 20, 64), {}),
            ((5, 20, 64), {"imagej": True, "truncate": True}),
        ]:
            with self.subTest(options):
                self.write("a.tif", sample("u2", shape), **options)
                self.cut("a.tif", 72 * 64 * 2)
                self.refused_to_load("a.tif", "cut short")

    def test_false_headers_are_refused(self):
        self.write("a.tif", sample("f4", (4, 5)), compression="zlib", metadata=None)
        self.set_tags("a.tif", ImageWidth=2**20, ImageLength=2**20, RowsPerStrip=2**20)
        self.refused_to_load("a.tif", "memory")
        self.write("a.tif", sample("f4", (4, 5)), rowsperstrip=2, metadata=None)
        self.set_tags("a.tif", ImageLength=8)
        self.refused_to_load("a.tif", "damaged")

        self.write("a.tif", sample("f4", (4, 5)))
        data = bytearray((self.folder / "a.tif").read_bytes())
        struct.pack_into("<I", data, 10 + 12 * data[8], 8)
        (self.folder / "a.tif").write_bytes(data)
        self.refused_to_load("a.tif", "loop")
