"""Loops, branches and jumps, against plain Python."""

import itertools
import math
import unittest

import numpy as np
from comparing import agrees, grid, relax, smooth

U, V, W = (grid(9, 11, seed=seed) for seed in range(3))
LINE = grid(70)
COUNTS = (0, 1, 2, 3, 7)


class Names(unittest.TestCase):
    @agrees(U, V, steps=COUNTS)
    def test_two_swapped_names(steps, old, new):
        for _ in range(steps):
            new[1:-1, 1:-1] = smooth(old)
            old, new = new, old
        return old

    @agrees(U, V, W, steps=COUNTS)
    def test_three_rotated_names(steps, a, b, c):
        for _ in range(steps):
            c[1:-1, 1:-1] = 2 * b[1:-1, 1:-1] - a[1:-1, 1:-1] + 0.1 * smooth(b)
            spare = a
            a = b
            b = c
            c = spare
        b[0] = 5
        return a, b

    @agrees(U, steps=COUNTS)
    def test_the_rows_of_a_new_array_trade_names(steps, u):
        old, new = np.ones((2, *u.shape)) * u
        for _ in range(steps):
            new[1:-1, 1:-1] = smooth(old)
            old, new = new, old
        return old, new

    @agrees(np.stack([U, V]))
    def test_the_rows_of_an_array_that_has_a_name_stay_views(pair):
        kept = []

        def make():
            kept.append(pair + 1)
            return kept[0]

        a, b = pair[::-1]
        c, d = make()
        e, f = (named := pair * 2)
        a[0] = c[1] = f[2] = 7
        return b, d, e, kept, named

    @agrees(U, steps=(3, 1, 2, 0))
    def test_a_loop_that_ends_after_its_unlike_first_iterations(steps, u):
        rate, next_rate, last = 0.5, 0.5, None
        for _ in range(steps):
            if last is not None:
                u += last
            last = u * 2
            rate, next_rate = next_rate, 1.0
        return rate

    @agrees(U.astype(int), U.astype(int), steps=(5, 1, 2, 3))
    def test_a_dtype_that_spreads_from_name_to_name(steps, b, c):
        for _ in range(steps):
            a = c + 0.5
            c, b, a = b, a, c
        return a

    @agrees(U, V, steps=(1, 2, 3))
    def test_a_swap_in_an_inner_loop(steps, a, b):
        for _ in range(steps):
            for _ in range(steps + 2):
                b[1:-1, 1:-1] = smooth(a)
                a, b = b, a
            a[0] += 1
        return a

    @agrees(U, steps=COUNTS)
    def test_an_argument_that_only_the_first_iteration_changes(steps, u):
        for _ in range(steps):
            u[0] = 2 * u[1]
            u = relax(u)
        return u

    @agrees(U, steps=(2, 3, 7))
    def test_a_previous_value_without_a_copy(steps, u):
        previous = u
        for _ in range(steps):
            previous, u = u, 2 * relax(u) - previous
        u[0] = 0
        return u, previous

    @agrees(U, V, steps=COUNTS)
    def test_names_that_come_to_share_an_array(steps, old, new):
        for _ in range(steps):
            new[1:-1, 1:-1] = smooth(old)
            old = new
            new[0] += old[1]

    @agrees(U, steps=COUNTS)
    def test_a_view_from_before_the_loop(steps, u):
        inner, scratch = u[1:-1, 1:-1], np.empty((7, 9))
        for _ in range(steps):
            np.subtract(smooth(u), inner, out=scratch)
            scratch *= 0.5
            inner += scratch
        return inner

    @agrees(U, steps=COUNTS)
    def test_a_number_that_becomes_an_array(steps, u):
        total = 0
        for _ in range(steps):
            u = relax(u)
            total += u
        return total

    @agrees(U.astype(np.float32), steps=(1, 4))
    def test_an_array_that_changes_its_dtype(steps, u):
        for k in range(steps):
            u = relax(u) * np.cos(k)
        return u.astype(np.float32)

    @agrees(U, steps=COUNTS)
    def test_a_name_that_a_later_line_sets(steps, u):
        for k in range(steps):
            change = relax(u) - u
            u += change if k == 0 else 1.5 * change - 0.5 * earlier  # noqa: F821
            earlier = change  # noqa: F841

    @agrees(U, steps=COUNTS)
    def test_none_before_the_first_iteration(steps, u):
        earlier = None
        for _ in range(steps):
            if earlier is not None:
                u += 0.1 * earlier
            earlier = relax(u)

    @agrees(U, V, steps=COUNTS)
    def test_tuples_lists_and_dicts_as_state(steps, u, v):
        state, fields, named = (u, 0.0), [u.copy(), v], {"v": v * 2, "rate": 0.5}
        for _ in range(steps):
            state = (relax(state[0]), state[1] + 0.1)
            fields[0] = fields[0] + fields[1]
            named["v"] = relax(named["v"]) * named["rate"]
        return state, fields, named

    @agrees(U, V, steps=COUNTS)
    def test_buffers_picked_by_parity(steps, u, v):
        buffers = [u, v]
        for k in range(steps):
            buffers[(k + 1) % 2][1:-1, 1:-1] = smooth(buffers[k % 2])

    @agrees(U, steps=COUNTS)
    def test_a_list_of_recent_values(steps, u):
        recent = [u * 0, u * 0]
        for _ in range(steps):
            recent.append(relax(u) - u)
            recent.pop(0)
            u += 1.5 * recent[1] - 0.5 * recent[0]


class Counting(unittest.TestCase):
    @agrees(U, steps=(-3, 0, 5, 30))
    def test_ranges_with_starts_and_strides(steps, u):
        for k in range(2, steps, 3):
            u += k
        for k in range(steps, -4, -2):
            u[0] = u[1] * k
        for k in reversed(range(steps)):
            u[1] = 0.5 * u[1] + k

    @agrees(U, LINE)
    def test_arrays_enumerate_and_zip(u, pulse):
        for t in np.linspace(0, 1, 40):
            u[1] += t * u[0]
        for k, (a, b) in enumerate(zip(pulse, pulse[1:], strict=False), 1):
            u[2] = u[2] * a + b / k
        return k

    @agrees(U, [0.01 * k for k in range(50)], steps=(3, 50))
    def test_a_list_of_numbers(steps, u, rates):
        for k in range(steps):
            u *= 1 - rates[k]
        for rate in rates:
            u[0] += rate * u[1]

    @agrees(U.astype(np.float32), 0.1, 70.0)
    def test_a_clock_in_double_precision(u, dt, end):
        t, count = 0, 0
        while t < end:
            u[0] = 0.5 * u[0] + math.sin(t)
            t += dt
            count += 1
        return t, count

    @agrees(U, steps=(5, 6000))
    def test_more_steps_than_one_chunk(steps, u):
        for k in range(steps):
            u[0] = 0.99 * u[0] + math.exp(-((k - 4000) ** 2) / 1e6)

    @agrees(grid(9, 6, 7), steps=(3,))
    def test_short_loops_over_directions(steps, f):
        moves = np.array([[x, y] for x in (-1, 0, 1) for y in (-1, 0, 1)])
        for _ in range(steps):
            mean = f.mean(0)
            for i, (x, y) in enumerate(moves):
                f[i] = np.roll(0.5 * (f[i] + mean), (x, y), (0, 1))

    @agrees(grid(40, 50), grid(40, 50, seed=1), steps=(3,))
    def test_sweeps_along_an_axis(steps, d, w):
        for _ in range(steps):
            for j in range(1, 50):
                d[:, j] -= w[:, j] * d[:, j - 1]
            for i in range(38, -1, -1):
                d[i] = 0.5 * (d[i] + d[i + 1])

    @agrees(grid(16, 16), steps=(1, 3))
    def test_a_loop_that_changes_shapes(levels, u):
        for _ in range(levels):
            u = u[::2, ::2] + u[1::2, 1::2]
        while len(u) > 1:
            u = u[::2] * 2
        return u

    @agrees(grid(17, 17), steps=(2,))
    def test_recursion_that_shapes_end(steps, u):
        def cycle(x):
            if len(x) > 3:
                x[::2, ::2] += 0.1 * cycle(x[::2, ::2].copy())
            return relax(x)

        for _ in range(steps):
            u = cycle(u)
        return u

    @agrees(2.5, steps=(0, 100))
    def test_numbers_alone(steps, rate):
        x = 0.3
        for _ in range(steps):
            x = rate * x * (1 - x)
        return x


class Jumps(unittest.TestCase):
    @agrees(U, 1e-3)
    def test_while_on_a_computed_value(u, tolerance):
        error, count = 1.0, 0
        while error > tolerance and count < 1000:
            new = relax(u)
            error = np.abs(new - u).max()
            u = new
            count += 1
        return u, error, count

    @agrees(U, steps=(0.1, 10.0))
    def test_while_that_may_not_start(limit, u):
        while np.ptp(u) > limit:
            u *= 0.9

    @agrees(U, V, steps=(3, 500))
    def test_break_between_a_step_and_its_swap(steps, a, b):
        b[:] = a
        for k in range(steps):
            b[1:-1, 1:-1] = smooth(a)
            if np.abs(a - b).max() < 1e-3:
                print("converged after", k)
                break
            a, b = b, a
        else:
            print("not converged")
        return a, k

    @agrees(U, steps=(3, 500))
    def test_return_from_a_loop(steps, u):
        for k in range(steps):
            u[1:-1, 1:-1] *= 0.9
            if k % 5 == 0 and smooth(u).mean() < 0.2:
                return u, k, "converged"
        return u, -1, "too few steps"

    @agrees(U)
    def test_endless_loops(u):
        while True:
            u *= 0.9
            if u.sum() < 5:
                break
        for k in itertools.count(3):
            u += 0.1
            if u.min() > 2:
                return k

    @agrees(U, steps=COUNTS)
    def test_continue(steps, u):
        skipped = 0
        for k in range(steps):
            if k % 3 == 1:
                skipped += 1
                continue
            u += 0.1
            if u.mean() > 0.8:
                continue
            u[0] *= 2
        return skipped

    @agrees(U, LINE[:4], steps=(2, 9))
    def test_a_branch_guards_a_read(steps, u, pulse):
        for k in range(steps):
            if k < len(pulse):
                u[3, 3] += pulse[k]
            elif k > 6:
                u *= 1 / (k - 5)

    @agrees(U, 1.0)
    def test_an_adaptive_step(u, end):
        t, shots, due = 0.0, [], 0.2
        while t < end:
            dt = min(0.05 / np.abs(u).max(), end - t)
            u = u + dt * (relax(u) - 2 * u)
            t += dt
            if t >= due:
                shots.append(np.tile(u, (20, 10)))
                due += 0.2
        return u, shots

    @agrees(U, V, steps=(1, 3))
    def test_an_inner_loop_to_a_tolerance(steps, u, p):
        sweeps = []
        for _ in range(steps):
            for count in range(200):  # noqa: B007
                old = p.copy()
                p[1:-1, 1:-1] = smooth(p) - 0.01 * u[1:-1, 1:-1]
                if np.linalg.norm(p - old) < 1e-2:
                    break
            sweeps.append(count)
            u += 0.1 * p
        return sweeps

    @agrees(U, V)
    def test_a_branch_that_chooses_an_array(u, v):
        for a, b in ((u, v), (v, u)):
            larger = a if a.sum() > b.sum() else b * 2
            larger[0] += 1
        return larger

    @agrees(U, steps=(0, 4))
    def test_a_loop_in_a_branch(steps, u):
        for limit in (0.1, 10):
            if u.mean() > limit:
                for _ in range(steps):
                    u += 1

    @agrees(U, steps=(5,))
    def test_early_returns_in_a_helper(steps, u):
        def rate(t, level):
            if t < 2:
                return 0.0
            if level > 0.6:
                return -0.1
            return 0.2

        for k in range(steps):
            u += rate(k, u.mean())


MOVES = np.array([[x, y] for x in (1, 0, -1) for y in (1, 0, -1)])


class Components(unittest.TestCase):
    @agrees(1 + grid(9, 33, 34), grid(33, 34, dtype=bool), steps=(0, 3))
    def test_directions_on_the_first_axis(steps, f, solid):
        masses = []
        for _ in range(steps):
            density = f.sum(0)
            velocity = np.einsum("qd,qxy->dxy", MOVES, f) / density
            along = np.tensordot(MOVES, velocity, 1)
            f += 0.5 * (np.abs(MOVES).sum(1).reshape(9, 1, 1) * (density + along) / 12 - f)
            f[[0, 2], 0] = f[[2, 0], 1]
            f[:, solid] = f[::-1, solid]
            for i in range(9):
                f[i] = np.roll(f[i], MOVES[i], (0, 1))
            masses.append((f.sum(), np.max(velocity, axis=0, keepdims=True)[0, 3]))
        return masses

    @agrees(grid(33, 34, 3), grid(3, 3), steps=(3,))
    def test_components_on_the_last_axis(steps, u, mixing):
        for _ in range(steps):
            u = np.roll(u @ mixing, 1, 0) / 2
            u[..., 1:] += u[..., :-1]
            u[:, :, [1, 1]] = u[:, :, :2] * np.array([2, 3])
            u = u + np.dot(mixing, u.transpose(0, 2, 1)).transpose(1, 2, 0)
        return u

    @agrees(grid(2, 40), steps=(3,))
    def test_a_state_vector_of_fields(steps, y):
        def slope(y):
            a, b = y
            return np.array([np.roll(b, 1) - a, a * b])

        for _ in range(steps):
            for _ in range(steps):
                y = y + 0.1 * slope(y + 0.05 * slope(y))
        return y


class Order(unittest.TestCase):
    @agrees(LINE[:6], steps=(2,))
    def test_a_number_from_before_an_argument_changed(steps, u):
        total, first = u.sum(), u[0]
        for _ in range(steps):
            u += 1
        return total, first

    @agrees(U.astype(np.float32), V, steps=(2, 0))
    def test_a_break_before_a_name_changes_its_dtype(steps, u, v):
        k = 0
        while True:
            k += 1
            if k > steps:
                break
            u = v * 2
        return u

    @agrees(LINE, steps=(5,))
    def test_a_loop_after_an_early_return(steps, u):
        if u[1] > 0:
            return -1
        for k in range(steps):
            u[1:] += k
        return k

    @agrees(U, steps=(3,))
    def test_an_inner_condition_on_the_outer_step(steps, u):
        for k in range(steps):
            while u.sum() > 10 and k:
                u *= 0.5

    @agrees(U, grid(3, 9, 11), steps=(3,))
    def test_a_branch_on_a_frame(steps, u, frames):
        level = 0
        for k in range(steps):
            if frames[k].max() > 0.99:
                level = k
        return level

    @agrees(U)
    def test_an_error_on_a_path_that_is_not_taken(u):
        if u.min() < 0:
            u[1:] = u
        return u * 2

    @agrees(U, V, steps=(2,))
    def test_many_branches_that_swap(steps, a, b):
        for _ in range(steps):
            for j in range(4):
                if b.mean() > 0.3 * j:
                    b = j - b
                else:
                    b[1:] = b[:-1]
                a, b = b, a
        return a.copy(), b.copy()
