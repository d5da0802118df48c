"""Past a limit on files or memory, the refusal is clear, and needs little time and memory."""

import resource
import struct
import zipfile
import zlib

import h5py
from harness import HOST, CommandTest, limited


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

    def test_a_model_too_large_for_ulimit_is_refused_with_the_sizes(self):
        model = self.model("const n = 16000\nstate u = zeros([n, n])\nu <== laplacian(u)")
        # Threads take address space too, so their number must not depend on the machine.
        env = {"POCL_MAX_PTHREAD_COUNT": "2", "POCL_CPU_MAX_CU_COUNT": "2"}
        for kind in resource.RLIMIT_AS, resource.RLIMIT_DATA:
            for mode in "--execution-mode=cpu", HOST:
                run = ["run", model, "--steps=1", mode]
                said = self.pinion(*run, status=2, env=env, **limited(kind, 2 << 30)).stderr
                self.assertRegex(said, r"needs [\d.]+ GiB.*ulimit.*2\.0 GiB")
                self.pinion(*run, "--set=n=2000", env=env, **limited(kind, 2 << 30))
        # The interpreter needs room for each intermediate value, and a driver for its compiler.
        for mode, n, mebibytes in (HOST, 6000, 1200), ("--execution-mode=cpu", 64, 700):
            run = ["run", model, "--steps=1", f"--set=n={n}", mode]
            limit = limited(resource.RLIMIT_AS, mebibytes << 20)
            self.assertIn("ulimit -v", self.pinion(*run, status=2, env=env, **limit).stderr)
