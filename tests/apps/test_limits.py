"""Past a limit on files, the refusal is clear, and needs little time and memory."""

import struct
import zipfile
import zlib

import h5py
from harness import CommandTest


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


class Limits(CommandTest):
    def test_files_that_claim_to_be_huge(self):
        header = struct.pack(">IIBBBBB", 40000, 40000, 1, 0, 0, 0, 0)
        pixels = zlib.compress(bytes(5001 * 40000), 1)
        png = b"\x89PNG\r\n\x1a\n" + png_chunk(b"IHDR", header) + png_chunk(b"IDAT", pixels)
        (self.folder / "big.png").write_bytes(png)
        (self.folder / "long.npy").write_bytes(b"\x93NUMPY\2\0\xff\xff\xff\x7f")
        claim = b"{'descr': '<f8', 'fortran_order': False, 'shape': (99999999999, 99999999999)}"
        npy = b"\x93NUMPY\1\0" + struct.pack("<H", len(claim)) + claim
        (self.folder / "big.npy").write_bytes(npy)
        with zipfile.ZipFile(self.folder / "big.npz", "w") as archive:
            archive.writestr("a.npy", npy)
        with h5py.File(self.folder / "big.h5", "w") as file:
            file.create_dataset("sparse", (10**7, 10**7), "f4", chunks=(64, 64))
        for name, mention in [
            ("big.png", "40000 by 40000 pixels"),
            ("long.npy", "header claims"),
            ("big.npy", "cut short"),
            ("big.npz", "cut short"),
            ("big.h5", "this machine's memory"),
            ("/dev/zero", "neither"),
        ]:
            with self.subTest(name):
                self.refused_cheaply(["check", self.model(f"state u = load('{name}')")], mention)
