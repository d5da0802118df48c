"""What a loop takes in and gives out at each step, against plain Python."""

import dataclasses
import math
import unittest

import numpy as np
from comparing import ON_HOST, agrees, assert_same, grid, refused, relax, smooth

import pinion

U, V, W = (grid(9, 11, seed=seed) for seed in range(3))
LINE = grid(70)
COUNTS = (0, 1, 2, 3, 7)


@dataclasses.dataclass
class Frame:
    time: float
    u: np.ndarray


class ListsOnTheHost(unittest.TestCase):
    @agrees(U, steps=COUNTS)
    def test_objects_that_the_loop_makes(steps, u):
        frames = []
        for k in range(steps):
            u = relax(u)
            frames.append(Frame(0.5 * k, u.copy()))
        return frames

    def test_reading_a_list_from_outside_sees_the_new_items(self):
        def run(steps, u, sums):
            for _ in range(steps):
                u = 0.5 * u
                sums.append(u.sum())
            return np.sum(sums), np.array(sums)

        assert_same(pinion.jit(run, config=ON_HOST)(20, U, [1.0]), run(20, U, [1.0]))

    @refused("cannot be assigned into an array", 300, U)
    def test_assigning_from_a_list_through_a_call(steps, u):
        sums = []
        for _ in range(steps):
            u = 0.5 * u
            sums.append(u.sum())
        np.add.at(u, (0, np.argmax(sums)), 1)  # here
        return u


class Histories(unittest.TestCase):
    @agrees(U, LINE, steps=(0, 1, 70))
    def test_a_source_and_a_receiver(steps, u, pulse):
        trace, energy = np.zeros(steps), np.zeros((2, steps + 1))
        for k in range(steps):
            energy[0, k] = (u * u).sum()
            u[1:-1, 1:-1] = smooth(u)
            u[4, 4] += pulse[k]
            trace[k] = u[2, 3]
            energy[1][k + 1] = k
        return trace / 2, energy

    @agrees(U, grid(12, 9, 11), steps=(1, 12))
    def test_frames_in_and_out(steps, u, forcing):
        frames = np.empty_like(forcing[:steps])
        for k in range(steps):
            u = relax(u) + forcing[k]
            frames[k] = u
        return frames

    @agrees(U, steps=(9, 10, 11))
    def test_frames_every_few_steps(steps, u):
        frames, taken = np.zeros((2, 4, 9, 11)), 0
        for k in range(steps):
            if k % 3 == 0:
                frames[0, k // 3] = u
            u = relax(u)
            if not (k + 1) % 4:
                frames[1, taken] = u * 2
                taken += 1
        return frames

    @agrees(grid(12, 20), steps=(0, 1, 10))
    def test_all_times_in_one_array(steps, u):
        for n in range(1, steps + 1):
            u[n + 1, 1:-1] = 2 * u[n, 1:-1] - u[n - 1, 1:-1] + 0.2 * np.diff(u[n], 2)
            u[n + 1, 0] = u[n + 1, 1]

    @agrees(grid(20, 12))
    def test_a_recurrence_along_the_last_axis(u):
        for j in range(10, -1, -1):
            u[:, j] += 0.5 * u[:, j + 1] + u[0, j]
        for j in range(40):
            u[:, j % 12] *= 0.9

    @agrees(U, steps=(0, 1, 25))
    def test_lists(steps, u):
        shots, means, times = [u.copy()], [], []
        for k in range(steps):
            u[1:-1, 1:-1] = smooth(u)
            means.append(u.mean())
            if k % 10 == 0:
                shots.append(u.copy())
                times += [(k, 0.1 * k)]
        return np.array(shots), means, times, len(shots), shots[-1][0]

    @agrees(U, [1.0], steps=(2, 5))
    def test_a_list_that_is_an_argument(steps, u, log):
        for _ in range(steps):
            u = relax(u)
            log.append({"u": u, "count": len(log)})

    @agrees(U)
    def test_the_last_item_of_a_list_ends_the_loop(u):
        errors = [1.0]
        while errors[-1] > 1e-2:
            u *= 0.8
            errors.append(float(u.max()))
        return errors

    @agrees(U, steps=(1, 12))
    def test_prints(steps, u):
        print("start", u.shape, steps)
        for k in range(steps):
            u *= 0.9
            if k % 5 == 0:
                print(f"step {k:3d}: {u.max():.4f} {u.sum():.2e}", "%.3f" % u[0, 0], end=";\n")  # noqa: UP031
            if u.mean() < 0.2:
                print("low {}".format(k))  # noqa: UP032
        print("end", round(u.mean(), 3))

    @agrees(U, steps=(1, 4))
    def test_frames_with_a_clock_in_the_inner_loop(frames, u):
        t, shots, trace = 0.0, [], np.zeros(frames * 50)
        for frame in range(frames):
            for k in range(50):
                u[1:-1, 1:-1] = smooth(u) + math.cos(t)
                t += 0.1
                trace[50 * frame + k] = u[4, 4]
            u /= 2
            shots.append((t, u.copy()))
        return shots, trace

    @agrees(U, steps=(0, 6))
    def test_a_source_made_beforehand(steps, u):
        times = np.arange(steps) * 0.1
        source = np.exp(-((times - 0.3) ** 2)) * np.sin(times)
        rows, columns = np.array([2, 5]), np.array([3, 7])
        records = np.zeros((steps, 2))
        for k in range(steps):
            u[rows, columns] += source[k]
            records[k] = u[rows + 1, columns]
            u[1:-1, 1:-1] = smooth(u)
        return times, records


class Results(unittest.TestCase):
    @agrees(U, steps=(50, 3, 0))
    def test_none_after_a_blow_up(steps, u):
        for _ in range(steps):
            u = u + u * u
            if u.max() > 1e6:
                return None
        return u

    @agrees(U, steps=(50, 2))
    def test_paths_that_return_other_shapes(steps, u):
        for k in range(steps):
            u *= 0.5
            if u.max() < 0.01:
                return "small", k, u[0] + 1
        return u, [u.sum()]

    @agrees(U, np.linspace(0, 1, 101))
    def test_a_solution_that_continues_from_its_last_item(u, times):
        solution = [np.stack([u, u])]
        for start, end in zip(times[:-1], times[1:], strict=True):
            a, b = solution[-1]
            solution.append(solution[-1] + (end - start) * np.array([-b, a]))
        return np.array(solution)

    @refused("also in a list", 50, U)
    def test_an_assignment_into_the_last_item(steps, u):
        solution = [u.copy()]
        for _ in range(steps):
            solution[-1][0] = 0  # here
            solution.append(solution[-1] + 1)
        return solution

    @refused("Append pairs to a list", 1000, U)
    def test_frames_in_a_dict(steps, u):
        frames = {}
        for k in range(steps):
            u += 1
            frames[k] = u.copy()  # here
        return frames


class RareChecks(unittest.TestCase):
    @agrees(U, steps=(7, 500))
    def test_a_break_that_is_tested_every_few_steps(steps, u):
        error = None
        for k in range(steps):
            old, u = u, relax(u)
            if k % 10 == 9:
                error = np.abs(u - old).max()
                print(k, error)
                if error < 1e-4:
                    break
        return u, k

    @agrees(U)
    def test_a_condition_that_is_renewed_every_few_steps(u):
        error, rate, k = 1.0, 0.9, 0
        while error > 1e-3 and u.sum() > 0.2:
            u *= rate
            k += 1
            if not k % 4:
                error = u.max()
            if k % 6 == 0:
                rate = 0.5 + 0.4 * u[0, 0]
        return error, rate, k


def states(u, limit):
    while u.max() > limit:
        u = relax(u) * 0.9
        yield u


class Generators(unittest.TestCase):
    @agrees(U, steps=(0, 4, 100))
    def test_a_loop_over_a_generator(steps, start):
        for k, u in enumerate(states(start, 0.01)):  # noqa: B007
            if k == steps:
                break
        return k, u

    @agrees(U)
    def test_a_list_of_a_generator(u):
        return list(states(u, 0.5))


class RandomNumbers(unittest.TestCase):
    @agrees(grid(6, 8), np.random.default_rng(1), steps=(1, 30))
    def test_draws_follow_numpys_stream(steps, u, rng):
        for k in range(steps):
            u[np.random.random(u.shape) < 0.1] += rng.normal(0, 1 / (k + 1))
            if k % 3 == 0:
                u[rng.integers(6), 2] = 0
        return np.random.random()

    @agrees(grid(6, 8), np.random.default_rng(1))
    def test_a_loop_that_the_device_ends_draws_no_more(u, rng):
        while u.mean() < 10:
            u += rng.random(u.shape) * np.random.rand()
        return np.random.random()
