"""Zarr stores as zarr-python and xarray write them."""

import json
import warnings

import numcodecs
import numpy as np
import xarray as xr
import zarr
from array_inputs import InputTest, sample
from harness import HOST
from zarr import codecs
from zarr.codecs import numcodecs as wrapped


class ZarrInput(InputTest):
    def setUp(self):
        super().setUp()
        self.enterContext(warnings.catch_warnings(action="ignore"))

    def write(self, name, data, **options):
        options = {"chunks": tuple(min(n, 3) for n in data.shape), "overwrite": True} | options
        zarr.create_array(self.folder / name, shape=data.shape, dtype=data.dtype, **options)[
            ...
        ] = data
        return data

    def test_every_type(self):
        expected = {}
        for code in "? i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8 c8 c16 >i2 >f8 >c8".split():
            for version in 2, 3:
                name = f"{len(expected)}.zarr"
                expected[name] = self.write(name, sample(code, (2, 4)), zarr_format=version)
        for version in 2, 3:
            name = f"scalar{version}.zarr"
            expected[name] = self.write(name, np.array(2.5), zarr_format=version)
        self.check_loads(expected)

    def test_codecs_and_layouts(self):
        format_2 = [
            *({"compressors": numcodecs.Blosc(name)} for name in ("lz4", "zstd", "blosclz")),
            *({"compressors": numcodecs.get_codec({"id": name})} for name in ("gzip", "zlib")),
            *({"compressors": numcodecs.get_codec({"id": name})} for name in ("lz4", "lzma")),
            {"compressors": None, "order": "F"},
            {"filters": [numcodecs.Delta("<i4"), numcodecs.Shuffle(4)]},
            {"chunk_key_encoding": {"name": "v2", "separator": "/"}},
        ]
        index_first = codecs.ShardingCodec(chunk_shape=(1, 2, 3), index_location="start")
        format_3 = [
            {"compressors": [codecs.BloscCodec(shuffle="bitshuffle"), codecs.Crc32cCodec()]},
            {"compressors": codecs.GzipCodec(), "serializer": codecs.BytesCodec(endian="big")},
            {"filters": [codecs.TransposeCodec(order=(1, 2, 0))], "compressors": None},
            {"filters": [codecs.TransposeCodec(order=x) for x in ((1, 2, 0), (0, 2, 1))]},
            {
                "filters": [wrapped.Delta(dtype="int32")],
                "compressors": [wrapped.Shuffle(), wrapped.LZ4()],
            },
            {"chunk_key_encoding": {"name": "default", "separator": "."}},
            {"chunk_key_encoding": {"name": "v2", "separator": "."}},
            {"chunks": (1, 2, 3), "shards": (2, 4, 6)},
            {"serializer": index_first, "compressors": None},
        ]
        data = sample("i4", (3, 5, 7))
        expected = {}
        for version, variants in (2, format_2), (3, format_3):
            for k, options in enumerate(variants):
                name = f"{version}_{k}.zarr"
                self.write(name, data, zarr_format=version, **{"chunks": (2, 4, 6)} | options)
                expected |= {name: data, name + ":[1:, 3:, 5]": data[1:, 3:, 5]}
        self.check_loads(expected)
        np.testing.assert_array_equal(self.frames_through_pinion("3_7.zarr", (5, 7)), data)

    def test_absent_chunks_have_the_fill_value(self):
        expected = {}
        for code, fill in ("f4", np.nan), ("f8", -np.inf), ("i2", 0), ("c8", 1 - 2j), ("?", True):
            for options in {"zarr_format": 2}, {}, {"shards": (4,)}:
                name = f"{len(expected)}.zarr"
                array = zarr.create_array(
                    self.folder / name,
                    shape=(7,),
                    chunks=(2,),
                    dtype=code,
                    fill_value=fill,
                    **options,
                )
                array[:2] = sample(code, 2)
                expected[name] = array[:]
        self.check_loads(expected)

    def test_xarray_stores_are_unpacked(self):
        values = np.array([[0, 1.5, np.nan], [-2.25, 4, 5]])
        data = xr.Dataset(
            {"u": (("station", "x"), values, {"actual_range": [np.nan, np.inf]})},
            {"station": ["Oslo", "Lima"], "x": [1.0, 2, 4], "height": ("x", [7, 8, 9])},
        )
        encodings = [
            {},
            {"_FillValue": -999.0, "dtype": "f4"},
            {"_FillValue": None, "missing_value": 1e20, "dtype": "f4"},
            {"_FillValue": -1, "dtype": "i2", "scale_factor": 0.25, "add_offset": 100},
        ]
        expected = {}
        for version in 2, 3:
            for k, encoding in enumerate(encodings):
                name = f"{version}_{k}.zarr"
                data.to_zarr(self.folder / name, zarr_format=version, encoding={"u": encoding})
                expected |= {name: values, name + "/u": values, name + ":height": [7, 8, 9]}
        self.check_loads(expected)
        self.refused_to_load("2_0.zarr:station", "type")

    def test_times_come_from_the_coordinate(self):
        days = np.array(["2020-01-01", "2020-01-03"], "M8[s]")
        levels = np.array([0, 8], "i4")
        model = self.model('clock t = time() * 12, "hours since 2020-01-01"\nsensor s = 0')
        for version in 2, 3:
            encoded, native = f"cf{version}.zarr", f"numpy{version}.zarr"
            data = xr.Dataset({"u": ("time", levels)}, {"time": days})
            data.to_zarr(self.folder / encoded, zarr_format=version)
            data.drop_vars("time").to_zarr(self.folder / native, zarr_format=version)
            self.write(f"{native}/time", days, zarr_format=version)
            for name in encoded, native:
                with self.subTest(name):
                    switches = [f"--sensor=s={name}", "--save=s@1=s.npy", "--steps=4", HOST]
                    self.pinion("run", model, *switches)
                    np.testing.assert_array_equal(self.load("s.npy"), [0, 2, 4, 6, 8])

    def test_a_part_stays_within_the_store(self):
        outside = self.write("outside", sample("f4", (2,)))
        for version in 2, 3:
            name = f"{version}.zarr"
            group = zarr.create_group(self.folder / name, zarr_format=version)
            group.create_array("top", data=outside + 1)
            group.create_group("a").create_group("b").create_array("u", data=outside + 2)
            (self.folder / name / "link").symlink_to("../outside")
            self.check_loads({f"{name}:/top": outside + 1, f"{name}:a/b/u": outside + 2})
        for part in "../outside", "link", self.folder / "outside":
            self.refused_to_load(f"3.zarr:{part}", "has no array")
        self.refused_to_load("3.zarr", "2 arrays")

    def test_damage_is_refused(self):
        data = sample("f4", (4, 5))
        for options, key, cause in [
            ({}, "c/1/0", "Zstandard"),
            ({"compressors": None}, "c/1/0", "cut short"),
            ({"compressors": codecs.BloscCodec()}, "c/1/0", "Blosc"),
            ({"shards": (6, 6)}, "c/0/0", "checksum"),
            ({}, "zarr.json", "metadata are damaged"),
        ]:
            self.write("a.zarr", data, **options)
            self.cut(f"a.zarr/{key}", 4)
            self.refused_to_load("a.zarr", key, cause)
        self.write("a.zarr", data)
        (self.folder / "a.zarr/c/0/0").write_bytes(numcodecs.Zstd().encode(bytes(1 << 26)))
        self.refused_to_load("a.zarr", "longer than declared")
        path = self.folder / "a.zarr/zarr.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | {"shape": [2**40, 2**40]}))
        self.refused_to_load("a.zarr", "memory")
        self.write("a.zarr", data, zarr_format=2, compressors=numcodecs.BZ2())
        self.refused_to_load("a.zarr", "bz2")
