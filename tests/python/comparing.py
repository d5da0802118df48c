"""Compares a jitted function with the plain one: its results, arguments, sharing and prints."""

import contextlib
import copy
import io
import os
import re
import zlib

import numpy as np

import pinion

# Building kernels takes most of a test's time, so the interpreter runs all but every few cases.
DEVICE_EVERY = int(os.environ.get("TEST_DEVICE_EVERY", 8))
ON_DEVICE = {"eager-build": False}
ON_HOST = {"execution-mode": "seq"}
NUMBER = re.compile(r"-?\d+\.\d*(?:e[-+]?\d+)?")


def config_for(name):
    return ON_HOST if zlib.crc32(name.encode()) % DEVICE_EVERY else ON_DEVICE


def grid(*shape, dtype=float, seed=0):
    rng = np.random.default_rng([seed, *shape])
    if np.dtype(dtype).kind in "biu":
        return rng.integers(0, 2 if dtype is bool else 9, shape).astype(dtype)
    values = rng.random(shape) + (1j * rng.random(shape) if np.dtype(dtype).kind == "c" else 0)
    return values.astype(dtype)


def smooth(u):
    return 0.25 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2])


def relax(u):
    new = u.copy()
    new[1:-1, 1:-1] = smooth(u)
    return new


def assert_same(got, want, where="result", tolerance=None):
    if isinstance(want, np.ndarray | np.generic | float | complex):
        assert type(got) is type(want), f"{where}: {type(got)} in place of {type(want)}"
        got, want = np.asarray(got), np.asarray(want)
        assert (got.dtype, got.shape) == (want.dtype, want.shape), f"{where}: {got!r}, {want!r}"
        if want.dtype.kind in "biu":
            return np.testing.assert_array_equal(got, want, where)
        tolerance = tolerance or (2e-5 if want.dtype.char in "fF" else 1e-11)
        scale = np.abs(want[np.isfinite(want)]).max(initial=1e-3)
        return np.testing.assert_allclose(got, want, 0, tolerance * scale, err_msg=where)
    assert type(got) is type(want), f"{where}: {got!r} in place of {want!r}"
    if isinstance(want, list | tuple):
        assert len(got) == len(want), f"{where}: {len(got)} items in place of {len(want)}"
        for k, pair in enumerate(zip(got, want, strict=True)):
            assert_same(*pair, f"{where}[{k}]", tolerance)
    elif isinstance(want, dict):
        assert set(got) == set(want), f"{where}: {set(got)} in place of {set(want)}"
        for key in want:
            assert_same(got[key], want[key], f"{where}[{key!r}]", tolerance)
    elif hasattr(want, "__dict__") and not callable(want):
        assert_same(vars(got), vars(want), where, tolerance)
    elif isinstance(want, np.random.Generator):
        assert got.random() == want.random(), f"{where}: the generators differ"
    else:
        assert got == want, f"{where}: {got!r} in place of {want!r}"


def outcome(function, args, kwargs):
    args, kwargs = copy.deepcopy((args, kwargs))
    np.random.seed(1)
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        result = function(*args, **kwargs)
    text = printed.getvalue()
    numbers = np.array([float(number) for number in NUMBER.findall(text)], np.float32)
    return {"result": result, "args": args, "text": NUMBER.sub("", text), "numbers": numbers}


def arrays_in(values):
    return [
        x for x in (values if isinstance(values, tuple) else [values]) if isinstance(x, np.ndarray)
    ]


def sharing(found):
    """Says which of the returned arrays share memory with which of the arguments."""
    results, args = arrays_in(found["result"]), arrays_in(found["args"])
    shares = [np.shares_memory(a, b) for a in results for b in args]
    return np.array(shares, bool).reshape(len(results), len(args))


def compare(jitted, *args, tolerance=None, may_copy=False, **kwargs):
    want = outcome(jitted.__wrapped__, args, kwargs)
    got = outcome(jitted, args, kwargs)
    assert_same(got, want, "call", tolerance)
    # An argument that a loop passes from name to name may come back as a copy.
    is_kept = [
        not may_copy and not np.array_equal(a, b)
        for a, b in zip(arrays_in(args), arrays_in(want["args"]), strict=True)
    ]
    wanted = sharing(want) & (sharing(got) | np.array(is_kept, bool))
    np.testing.assert_array_equal(sharing(got), wanted, "which results are which arguments")


def agrees(*args, steps=None, **kwargs):
    """Makes a test of a function without `self`. With `steps`, each is its first argument once."""

    def make(function):
        def test(self):
            jitted = pinion.jit(function, config=config_for(function.__name__))
            for first in [[]] if steps is None else [[count] for count in steps]:
                with self.subTest(steps=first):
                    compare(jitted, *first, *args, **kwargs)

        return test

    return make


def refused(pattern, *args):
    """Makes a test that a function is refused at its line with the comment `# here`."""

    def make(function):
        def test(self):
            given = copy.deepcopy(args)
            with self.assertRaisesRegex(pinion.UnsupportedError, f"(?s){pattern}") as raised:
                pinion.jit(function, config=ON_HOST)(*given)
            self.assertIn("# here", str(raised.exception))
            self.assertEqual(raised.exception.filename, function.__code__.co_filename)
            self.assertTrue(raised.exception.rewrite)
            assert_same(given, args, "args")

        return test

    return make
