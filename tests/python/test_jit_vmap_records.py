"""Under `vmap`, what a loop records gives each member what a plain loop over the members does."""

import contextlib
import dataclasses
import io
import unittest
from collections.abc import Callable
from typing import Any

import numpy as np
from comparing import ON_DEVICE, ON_HOST, assert_same, grid

import pinion

Function = Callable[..., Any]
# With as many members as cells, a mix of the two axes raises no error about shapes.
U, W, RATES = grid(3, 3), grid(3), grid(3, seed=1)
LOG: list[Any] = []


@dataclasses.dataclass
class Frame:
    time: Any
    u: Any


def stacked(results: list[Any]) -> Any:
    first = results[0]
    if isinstance(first, list | tuple):
        return type(first)(stacked(list(column)) for column in zip(*results, strict=True))
    if isinstance(first, Frame):
        return Frame(**stacked([vars(x) for x in results]))
    if isinstance(first, dict):
        return {key: stacked([x[key] for x in results]) for key in first}
    return first if isinstance(first, str) else np.array(results)


def mapped(function: Function, config: Any = ON_HOST) -> Any:
    return pinion.vmap(pinion.jit(function, config=config), (0, None))


def record(u: Any, steps: int) -> tuple[Any, list[Any], list[Any], list[Any]]:
    frames, sums, times = [], [], []
    for k in range(steps):
        u = 0.5 * np.roll(u, 1) + 0.1
        frames.append(u.copy())
        sums.append(u.sum())
        times.append(0.5 * k)
    return u, frames, sums, times


class Records(unittest.TestCase):
    def check(self, function: Function, values: Any = U, config: Any = ON_HOST) -> None:
        fast = mapped(function, config)
        for steps in (3, 20):
            want = stacked([function(x, steps) for x in values.copy()])
            assert_same(fast(values.copy(), steps), want)

    def check_each(self, *readers: Function) -> None:
        for k, read in enumerate(readers):
            with self.subTest(reader=k):
                self.check(lambda u, steps, read=read: read(*record(u, steps)))

    def test_arrays_of_a_list(self) -> None:
        self.check_each(
            lambda u, frames, sums, times: (np.array(frames), np.asarray(sums), np.array(times)),
            lambda u, frames, sums, times: (np.stack(frames), np.stack(frames, axis=1)),
            lambda u, frames, sums, times: (np.concatenate(frames), np.vstack(frames).T),
            lambda u, frames, sums, times: (np.array(frames, np.float32), np.array([sums, times])),
            lambda u, frames, sums, times: (np.array(frames).shape, np.array(frames).ravel()),
        )

    def test_computing_on_a_list(self) -> None:
        self.check_each(
            lambda u, frames, sums, times: (np.sum(np.array(frames) ** 2), np.array(sums).max()),
            lambda u, frames, sums, times: (np.mean(frames, axis=0), np.diff(sums), np.sort(sums)),
            lambda u, frames, sums, times: (np.array(frames) - u, np.array(times) * u[0]),
            lambda u, frames, sums, times: (np.dot(times, frames), np.array(frames) @ W),
            lambda u, frames, sums, times: (sum(frames), sum(sums, u), max(sums), min(times)),
            lambda u, frames, sums, times: (len(frames), len(np.array(frames)), list(sums)),
            lambda u, frames, sums, times: u * float(np.std(sums)) + int(np.argmax(sums)),
            lambda u, frames, sums, times: u if sums[0] > 1.1 else 2 * W.sum() * u,
        )

    def test_items_of_a_list(self) -> None:
        self.check_each(
            lambda u, frames, sums, times: (frames, sums, times),
            lambda u, frames, sums, times: (frames[0], frames[-1][1], frames[1].sum(), sums[::2]),
            lambda u, frames, sums, times: (np.array(frames)[:, 1], frames[np.argmax(u)]),
            lambda u, frames, sums, times: (frames + [u], u.tolist(), W[W > 0.3]),
        )

    def test_on_a_device(self) -> None:
        def run(u: Any, steps: int) -> Any:
            frames = np.array(record(u, steps)[1])
            return frames, np.sum(frames**2)

        self.check(run, U.astype(np.float32), ON_DEVICE)

    def test_no_steps(self) -> None:
        got = mapped(lambda u, steps: np.array(record(u, steps)[2]))(U, 0)
        self.assertEqual(got.shape, (3, 0))

    def test_shared_items_beside_the_members_own(self) -> None:
        def run(rate: Any, steps: int) -> Any:
            u = W.copy()
            frames, shared = [u.copy()], []
            for k in range(steps):
                u = u * rate
                shared.append((W * k).max())
                if k % 2:
                    frames.append(u.copy())
            return np.array(frames), frames, np.array(shared)

        self.check(run, RATES)

    def test_shared_numbers_that_the_device_computes(self) -> None:
        def run(u: Any, steps: int) -> Any:
            total, rare, totals, sums = 0.0, 0.0, [], []
            for k in range(steps):
                total += (W * k).max()
                u = 0.5 * u + total
                totals.append(total)
                if (W * k).max() > 1:
                    sums.append(u.sum())
                if k % 10 == 0:
                    rare += (W * k).sum()
            return u * total, 2 * total, rare, np.array(totals), np.sum(sums)

        self.check(run)

    def test_a_number_from_a_list_that_an_outer_loop_carries(self) -> None:
        def run(u: Any, steps: int) -> Any:
            total = 0.0
            for _ in range(steps):
                sums = []
                for _ in range(steps):
                    u = 0.9 * u
                    sums.append(u.sum())
                total += float(np.sum(sums)) + float(np.roll(np.stack(sums), 1)[0])
            return total

        self.check(run)

    def test_items_with_parts(self) -> None:
        def run(u: Any, steps: int) -> Any:
            pairs, dicts, frames = [], [], []
            for k in range(steps):
                u = 0.5 * u
                pairs.append((k, float(u.max())))
                dicts.append({"name": "u", "u": u.copy()})
                frames.append(Frame(0.5 * k, u.copy()))
            return np.array(pairs), pairs, dicts, dicts[1]["u"].sum(), frames, frames[1].u.sum()

        self.check(run)

    def test_nested_loops(self) -> None:
        def run(u: Any, steps: int) -> Any:
            rows, flat, means = [], [], []
            for _ in range(steps):
                row = []
                for _ in range(steps):
                    u = 0.9 * np.roll(u, 1) + 0.01
                    row.append(u[0])
                    flat.append(u.copy())
                rows.append(row)
                means.append(np.mean(row))
                u = u + 0.1 * float(max(row))
            return np.array(rows), np.array(flat), np.array(means), u

        self.check(run)

    def test_reading_a_list_in_its_loop(self) -> None:
        def run(u: Any, steps: int) -> Any:
            sums, changes = [u.sum()], []
            for _ in range(steps):
                u = 0.5 * u + 0.01 * sums[-1]
                sums.append(u.sum())
                changes.append(u * float(sums[-2]) - np.mean(sums))
            return np.array(changes)

        self.check(run)

    def test_arrays_filled_row_by_row(self) -> None:
        def run(u: Any, steps: int) -> Any:
            frames, times = np.zeros((steps, 3)), np.zeros(steps)
            for k in range(steps):
                u = 0.5 * u
                frames[k], times[k] = u, 0.5 * k
            return frames, times, np.sum(frames**2), times @ frames

        self.check(run)

    def test_gradients(self) -> None:
        def loss(u: Any, steps: int) -> Any:
            frames = []
            for _ in range(steps):
                u = 0.5 * u
                frames.append(u.copy())
            return np.sum(np.array(frames) ** 2)

        want = 2 * U * sum(0.25**k for k in range(1, 21))
        each = pinion.vmap(pinion.grad(pinion.jit(loss, config=ON_HOST)), (0, None))
        assert_same(each(U, 20), want)
        losses = pinion.vmap(loss, (0, None))
        total = pinion.jit(lambda u, steps: losses(u, steps).sum(), config=ON_HOST)
        assert_same(pinion.grad(total)(U, 20), want)

    def test_print_and_an_outside_list_get_the_members_first(self) -> None:
        def run(u: Any, steps: int) -> None:
            print(np.array(record(u, steps)[2]))
            for _ in range(steps):
                u = 0.5 * u
                LOG.append(u.copy())

        LOG.clear()
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            mapped(run)(U, 20)
        self.assertEqual(printed.getvalue(), f"{np.array([record(u, 20)[2] for u in U])}\n")
        assert_same(LOG, [U * 0.5**k for k in range(1, 21)])

    def test_members_that_stop_apart(self) -> None:
        def run(u: Any, steps: int) -> Any:
            errors = []
            for _ in range(steps):
                u = 0.5 * u
                errors.append(u.max())
                if errors[-1] < 0.01:
                    break
            return u, errors

        def count(u: Any, steps: int) -> Any:
            return len(run(u, steps)[1])

        values = U * np.array([[1], [10], [100]])
        self.check(count, values)
        for function in (run, lambda u, steps: sum(run(u, steps)[1])):
            with self.assertRaisesRegex(pinion.UnsupportedError, "different lengths"):
                mapped(function)(values, 20)

    def test_refusals(self) -> None:
        def reads_outside(u: Any, steps: int) -> Any:
            for _ in range(steps):
                u = 0.5 * u
                LOG.append(u.sum())
            return np.sum(LOG)

        def ragged(u: Any, steps: int) -> Any:
            sums = np.array(record(u, steps)[2])
            return sums[sums > 1]

        def fills_shared(u: Any, steps: int) -> Any:
            times = np.array(record(u, steps)[3])
            times.fill(u[0])
            return times

        for function, pattern in [
            (reads_outside, "list from outside"),
            (ragged, "cannot be stacked"),
            (fills_shared, "each member differently"),
        ]:
            with self.subTest(pattern), self.assertRaisesRegex(pinion.UnsupportedError, pattern):
                mapped(function)(U * np.array([[1], [10], [100]]), 20)
