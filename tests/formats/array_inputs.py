"""Reads many small files in one run of the command, since starting it takes the most time."""

import numpy as np
from harness import HOST, CommandTest


def sample(dtype, shape, seed=0):
    """Random numbers that use the range of an integer type, as far as a double holds it."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(shape) < 0.5
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        return rng.integers(max(info.min, -(2**52)), min(info.max, 2**52), shape).astype(dtype)
    numbers = rng.normal(size=shape)
    return (numbers + 1j * rng.normal(size=shape) if dtype.kind == "c" else numbers).astype(dtype)


class InputTest(CommandTest):
    def check_loads(self, expected, tolerance=0):
        """`expected` has the array that `load` must give for each name."""
        lines = [f"state y{i} = load('{name}')" for i, name in enumerate(expected)]
        self.check_states(lines, [], expected, tolerance)

    def check_fits(self, rows):
        """Each row has a name, a state's initial value, and the array that --load must give it."""
        lines = [f"state y{i} = {row[1]}" for i, row in enumerate(rows)]
        loads = [f"--load=y{i}={row[0]}" for i, row in enumerate(rows)]
        self.check_states(lines, loads, {row[:2]: row[2] for row in rows}, 1e-12)

    def check_states(self, lines, switches, expected, tolerance):
        model = self.model("\n".join(["precision 'f64'", *lines]))
        saves = [f"--save=y{i}=y{i}.npy" for i in range(len(lines))]
        self.pinion("run", model, "--steps=0", *switches, *saves, HOST)
        for i, (name, array) in enumerate(expected.items()):
            with self.subTest(name):
                found = self.load(f"y{i}.npy")
                self.assertEqual(found.shape, np.shape(array))
                np.testing.assert_allclose(found, array, rtol=0, atol=tolerance)

    def edit(self, name, old, new):
        """Replaces the first occurrence of some bytes in a file."""
        path = self.folder / name
        self.assertIn(old, path.read_bytes())
        path.write_bytes(path.read_bytes().replace(old, new, 1))

    def cut(self, name, count):
        """Removes bytes from the end of a file."""
        path = self.folder / name
        path.write_bytes(path.read_bytes()[:-count])
