"""What `pinion.jit` refuses, and the errors of the functions themselves."""

import collections
import unittest

import numpy as np
from comparing import ON_HOST, assert_same, grid, refused

import pinion

U, V, LINE = grid(20, 24), grid(20, 24, seed=1), grid(100)


class Refusals(unittest.TestCase):
    @refused(
        r"single cells.*v\[1:n - 1, 1:m - 1\] = u\[2:n, 1:m - 1\] - u\[1:n - 1, 0:m - 2\]", 5, U, V
    )
    def test_a_loop_over_cells(steps, u, v):
        n, m = u.shape
        for _ in range(steps):
            u += 1
            for i in range(1, n - 1):  # here
                for j in range(1, m - 1):
                    v[i, j] = u[i + 1][j] - u[i, j - 1]

    @refused(r"single cells.*u\[1:len\(u\)\] -= 0.5 \* old\[0:len\(u\) - 1\]", LINE)
    def test_a_loop_over_the_cells_of_a_line(u):
        old = u.copy()
        for i in range(1, len(u)):  # here
            u[i] -= 0.5 * old[i - 1]

    @refused("single cells.*np.where", 20, U)
    def test_a_loop_over_cells_with_a_branch(n, u):
        total = 0
        for i in range(n):  # here
            for j in range(n):
                if u[i, j] > 0.5:
                    total += u[i, j]
        return total

    @refused("numpy.sort", 3, U)
    def test_a_function_that_pinion_lacks(steps, u):
        for _ in range(steps):
            u += 1
            u[:] = np.sort(u)  # here

    @refused("numpy.linalg.eigvals", grid(4, 4))
    def test_such_a_function_outside_a_loop(u):
        return np.linalg.eigvals(u)  # here

    @refused("call of .*open", U)
    def test_a_file(u):
        u += 1
        open("never-written", "w").close()  # here

    @refused("bound of a slice.*mask", 1000, LINE)
    def test_a_slice_that_moves(steps, u):
        for k in range(steps):
            u[: k // 10] += 1  # here

    @refused(r"shape \(\d+,\) before an iteration", 1000, LINE)
    def test_an_array_that_grows(steps, u):
        for _ in range(steps):
            u = np.append(u, 1)  # here

    @refused("Append a copy", 3, U)
    def test_a_snapshot_that_would_change(steps, u):
        shots = []
        for _ in range(steps):
            u += 1  # here
            shots.append(u)
        return shots

    @refused("depending on a branch", U)
    def test_a_shape_that_the_run_decides(u):
        if u.sum() > 0:
            u = u[1:]
        return u * 2  # here

    @refused("`try`", U)
    def test_try(u):
        try:  # here
            u += 1
        finally:
            pass

    @refused("'u' is an array of float128", U.astype(np.longdouble))
    def test_another_dtype(u):
        return u * 2  # here

    @refused("'recent' is a deque", U, collections.deque([1]))
    def test_an_object_that_a_trace_cannot_follow(u, recent):
        recent.append(u)  # here

    @refused("this draw depends on the arrays", 50, U)
    def test_a_draw_that_the_arrays_decide(steps, u):
        for _ in range(steps):
            if u.max() > 0.5:
                u *= np.random.rand()  # here

    def test_fallback_runs_the_plain_function(self):
        @pinion.jit(fallback=True, config=ON_HOST)
        def ordered(u):
            u.sort()

        u = U.copy()
        with self.assertWarnsRegex(RuntimeWarning, "plain Python.*sort"):
            ordered(u)
        assert_same(u, np.sort(U))


class Errors(unittest.TestCase):
    def check(self, kind, pattern, function, *args):
        given = [x.copy() if isinstance(x, np.ndarray) else x for x in args]
        with self.assertRaisesRegex(kind, pattern) as raised:
            pinion.jit(function, config=ON_HOST)(*given)
        self.assertIn(
            "# here",
            "".join(getattr(raised.exception, "__notes__", ["# here"] * (kind is pinion.Error))),
        )
        assert_same(given, list(args))

    def test_shapes_that_do_not_fit(self):
        def wrong(u):
            u += 1
            u[1:] = u  # here

        self.check(ValueError, "could not broadcast", wrong, U)

    def test_reals_into_integers(self):
        def wrong(u):
            u += 0.5  # here

        self.check(TypeError, "Cannot cast ufunc 'add'", wrong, grid(4, 4, dtype=int))

    def test_a_series_that_is_too_short(self):
        def wrong(steps, u, pulse):
            for k in range(steps):
                u += pulse[k]  # here

        self.check(IndexError, "index 100 is out of bounds", wrong, 101, U, LINE)

    def test_a_record_that_is_too_short(self):
        def wrong(steps, u, trace):
            for k in range(steps):
                u *= 0.9
                trace[k] = u[0, 0]  # here

        self.check(IndexError, "index 100 is out of bounds", wrong, 101, U, LINE)

    def test_an_index_array_that_points_outside(self):
        def wrong(u, rows):
            u[rows] = 0  # here

        self.check(IndexError, "index 20 is out of bounds", wrong, U, np.array([1, 20]))

    def test_raise_in_a_loop(self):
        def unstable(steps, u):
            for k in range(steps):
                u *= 2
                if u.max() > 1000:
                    raise FloatingPointError(f"unstable at step {k}")  # here

        self.check(FloatingPointError, "at step 9$|at step 9\n", unstable, 50, U)

    def test_assert_on_an_argument(self):
        def checked(u, dt):
            u += 1
            assert dt < 1, "dt is too large"  # here

        self.check(AssertionError, "dt is too large", checked, U, 2.0)

    def test_integers_beyond_what_a_device_holds_exactly(self):
        def large(u):
            u[:] = (u + 2**40) * 2**20 % 1001

        self.check(pinion.Error, r"exact only below 2\*\*53", large, grid(4, 4, dtype=int))
