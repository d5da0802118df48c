"""The HTTP API of `pinion serve`."""

import email.utils
import io
import json
import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
import yaml
from harness import DEVICE, HOST, ROOT
from PIL import Image
from served import ServeTest, npy

COUNTER = """
param rate = 1
param gains = [1, 2]
assert rate < 100, "the rate is too high"
state u = zeros([40, 50])
u <== u + rate
probe total = field_reduce_sum(u)
"""
KINDS = """
state line = load('line.npy')
state cube = load('cube.npy')
state flow = load('flow.npy', 1)
state many = load('many.npy', 1)
state wave = load('wave.npy')
sensor frame = color_field(zeros([4, 5]))
probe twice = 2 * cube
"""
FOREVER = {"count": 10**12}
HEAD = b" HTTP/1.1\r\nHost: localhost\r\n"


def step_request(count):
    body = b'{"count": %d}' % count
    return b"POST /api/step" + HEAD + b"Content-Length: %d\r\n\r\n" % len(body) + body


class Serve(ServeTest):
    def assert_refused(self, answer, status, mention):
        self.assertEqual(answer.status, status, answer.body)
        self.assertEqual(answer.headers["Content-Type"], "application/json")
        self.assertIn(mention, json.loads(answer.body)["error"])

    def metrics(self):
        lines = self.ask("GET", "/metrics").body.decode().splitlines()
        samples = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        return {name: float(value) for name, value in samples}

    def serve_kinds(self, mode):
        random = np.random.default_rng(1)
        shapes = dict(line=[70], cube=[6, 7, 9], flow=[9, 21, 2], many=[5, 6, 40], wave=[8, 9])
        arrays = {name: random.random(shape, np.float32) for name, shape in shapes.items()}
        arrays["wave"] = arrays["wave"] * np.complex64(1 - 2j)
        for name, array in arrays.items():
            np.save(self.folder / name, array)
        self.serve(self.model(KINDS), mode)
        return arrays


class Control(Serve):
    def test_steps_sets_writes_and_resets(self):
        self.serve(self.model(COUNTER), HOST, "--set=rate=2")
        status = self.status()
        self.assertEqual((status["time"], status["running"], status["failure"]), (0, False, None))
        self.assertEqual(len(status["devices"]), 1)
        self.assertEqual(self.api("POST", "step", {"count": 3})["time"], 3)
        self.api("PUT", "params/rate", {"value": 0.5})
        self.assertEqual(self.api("POST", "step")["time"], 4)
        wanted = {"name": "total", "time": 4, "shape": [], "value": 6.5 * 2000}
        self.assertEqual(self.api("GET", "fields/total.json"), wanted)

        self.api("PUT", "params/gains", {"value": [0.1, -3]})
        self.assertEqual(self.api("GET", "fields/gains.json")["value"], [0.1, -3])
        self.api("PUT", "fields/u", npy(np.ones((40, 50), int)))
        self.assertEqual(self.read("total"), 2000)
        after = self.api("POST", "reset")
        self.assertEqual((after["time"], after["revision"]), (0, 4))
        self.assertEqual((self.read("total"), self.read("rate")), (0, 0.5))

        metrics = self.metrics()
        self.assertEqual((metrics["pinion_steps_total"], metrics["pinion_time"]), (4, 0))
        self.assertGreater(metrics["pinion_step_seconds_total"], 0)
        self.assertEqual(metrics["pinion_device_memory_bytes"], status["device_bytes"])
        self.assertEqual(self.terminate(), "")

    def test_a_long_step_lets_reads_pass_and_is_ended_by_stop_reset_or_a_signal(self):
        self.serve(self.model(COUNTER), HOST)
        endings = [lambda: self.api("POST", "stop"), lambda: self.api("POST", "reset")]
        for end in [*endings, self.terminate]:
            with ThreadPoolExecutor() as pool:
                start = self.status()["time"]
                stepping = pool.submit(self.api, "POST", "step", FOREVER)
                self.wait_until(lambda start=start: self.snapshot("u")[0] > start)
                self.assertTrue(self.status()["stepping"])
                ended = end()
                self.assertGreater(stepping.result()["time"], start)
                self.assertTrue(stepping.result()["cancelled"])
                if end is endings[0]:
                    self.assertEqual(stepping.result()["time"], ended["time"])

    def test_snapshots_during_a_run_are_whole_and_carry_their_time(self):
        self.serve(self.model(COUNTER), DEVICE, "--precision=f64")
        self.assertTrue(self.api("POST", "run")["running"])
        with ThreadPoolExecutor(32) as pool:
            snapshots = list(pool.map(self.snapshot, ["u"] * 128, ["", "::3,1::2"] * 64))
        for step, values in snapshots:
            np.testing.assert_array_equal(values, step)
        self.assertGreater(len({step for step, _ in snapshots}), 1)
        self.assertGreater(self.status()["steps_per_second"], 0)
        self.assertFalse(self.api("POST", "stop")["running"])

    def test_slow_and_vanished_clients_hold_nothing_up(self):
        self.serve(self.model(COUNTER + "state big = zeros([1500, 1500])"), HOST)
        deaf = self.connect(b"GET /api/fields/big.npy" + HEAD + b"\r\n")
        self.assertEqual(deaf.recv(12), b"HTTP/1.1 200")
        self.connect(b"PUT /api/fields/u" + HEAD + b"Content-Length: 999\r\n\r\nhalf")
        for _ in range(70):
            self.connect(step_request(10**12))
        self.wait_until(lambda: self.metrics()['pinion_errors_total{kind="request"}'] >= 6)
        self.assert_refused(self.ask("POST", "/api/step"), 503, "too many commands")
        for _ in range(300):
            self.connect(b"GET /api/sta")
        self.wait_until(lambda: self.snapshot("u")[0] > 0)
        stopped = self.api("POST", "stop")["time"]
        self.wait_until(lambda: not self.status()["stepping"])
        self.assertEqual(self.api("POST", "step")["time"], stopped + 1)
        self.terminate()

    def test_a_client_that_hangs_up_cancels_its_own_steps_alone(self):
        self.serve(self.model(COUNTER), HOST)
        first = self.connect(step_request(10**12))
        self.wait_until(lambda: self.status()["time"] > 0)
        # These are all that may wait, so a command is taken only once they have been cancelled.
        queued = [self.connect(step_request(10**12)) for _ in range(64)]
        self.wait_until(lambda: self.metrics()['pinion_errors_total{kind="request"}'] == 1)
        for connection in queued:
            connection.close()
        self.wait_until(lambda: self.ask("POST", "/api/step", b'{"count": -1}').status != 503)
        start = self.status()["time"]
        self.wait_until(lambda: self.status()["time"] > start)
        first.close()
        self.wait_until(lambda: not self.status()["stepping"])
        answer = self.api("PUT", "params/rate", {"value": 2})
        self.assertEqual(answer["cancelled"], False)
        self.assertEqual(self.read("total"), 2000 * answer["time"])

    def test_a_client_that_closes_only_its_sending_side_gets_its_steps(self):
        self.serve(self.model(COUNTER), HOST)
        blocker = self.connect(step_request(10**12))
        self.wait_until(lambda: self.status()["time"] > 0)
        patient, impatient = (self.connect(step_request(count)) for count in (7, 10**12))
        for client in (patient, impatient):
            client.shutdown(socket.SHUT_WR)
            self.assertEqual(client.recv(1), b"H")
        impatient.close()
        blocker.close()
        head, body = patient.makefile("rb").read().split(b"\r\n\r\n")
        self.assertTrue(head.startswith(b"TTP/1.1 200 OK\r\n"), head)
        self.assertFalse(json.loads(body)["cancelled"])
        self.wait_until(lambda: not self.status()["stepping"])

    def test_a_failure_is_reported_until_a_reset_works(self):
        spoil, mend = self.serve_with_fragile_sensor("frames.npy", HOST)
        after = self.api("POST", "step", {"count": 9})
        self.assertEqual((after["time"], after["ended"], self.read("x")), (4, True, 4))
        spoil()
        self.assert_refused(self.ask("POST", "/api/reset"), 500, "frames.npy")
        self.assert_refused(self.ask("GET", "/api/fields/x.npy"), 500, "needs a reset")
        self.assertIn("frames.npy", self.status()["failure"])
        self.assertEqual(self.ask("GET", "/healthz").status, 200)
        self.assertEqual(self.metrics()["pinion_failed"], 1)
        self.assertIn(b"frames.npy", self.server.stderr.readline())
        mend()
        self.assertIsNone(self.api("POST", "reset")["failure"])
        self.assertEqual((self.api("POST", "step")["time"], self.read("x")), (1, 1))
        self.assertEqual(self.metrics()['pinion_errors_total{kind="simulation"}'], 1)


class Fields(Serve):
    def test_an_index_picks_what_numpy_would(self):
        indices = {
            "line": ["5", "-3:", "::16", "3:999:999"],
            "cube": ["2", ":,-1", "1::2,::3,4", "0,0,0"],
            "twice": ["::2,1:,:-1"],
            "flow": ["", "::4,::4", ":,7"],
            "many": ["1::2,::5"],
            "wave": ["2:5,::2", "3"],
        }
        for mode in DEVICE, HOST:
            arrays = self.serve_kinds(mode)
            arrays["twice"] = 2 * arrays["cube"]
            for name, index in [(name, one) for name, some in indices.items() for one in some]:
                with self.subTest(name, index=index, mode=mode):
                    wanted = eval(f"array[{index or ':'}]", {"array": arrays[name]})
                    np.testing.assert_array_equal(self.read(name, index), wanted, strict=True)

    def test_json_and_png(self):
        arrays = self.serve_kinds(HOST)
        listed = {field.pop("name"): field for field in self.api("GET", "fields")}
        wanted = {"role": "sensor", "shape": [4, 5], "tensor": [3], "element": "color"}
        self.assertEqual(listed["frame"], wanted)
        flow = np.float32(self.api("GET", "fields/flow.json")["value"])
        np.testing.assert_array_equal(flow, arrays["flow"])
        pairs = np.float32(self.api("GET", "fields/wave.json")["value"])
        np.testing.assert_array_equal(pairs @ [1, 1j], arrays["wave"])
        self.api("PUT", "fields/line", npy(np.resize([np.nan, np.inf, 1], 70)))
        self.assertEqual(self.api("GET", "fields/line.json?index=:3")["value"], [None, None, 1])

        def picture(path):
            answer = self.ask("GET", "/api/fields/" + path)
            self.assertEqual(answer.headers["Pinion-Time"], "0")
            return np.asarray(Image.open(io.BytesIO(answer.body)))

        np.testing.assert_allclose(picture("cube.png?range=0,1"), 255 * arrays["cube"][3], atol=0.6)
        self.assertEqual(picture("cube.png?index=:,2&colormap=magma").shape, (6, 9, 3))
        levels = np.arange(60, dtype=np.uint8).reshape(4, 5, 3)
        for colours in levels, levels / 255:
            self.api("PUT", "fields/frame", npy(colours))
            np.testing.assert_array_equal(picture("frame.png"), levels)

    def test_a_stroke_writes_only_the_points_under_it(self):
        strokes = {
            "line": ([[1], [40], [44]], 3, 7, 7),
            "cube": ([[2, 3, 8]], [0, 2, 3], -1, -1),
            "flow": ([[0, 0], [4, 10], [5, 13]], 5, [2, 3], [2, 3]),
            "many": ([[2, 2]], 1, list(range(40)), range(40)),
            "wave": ([[7, 8]], 0, [1, 2], 1 + 2j),
        }
        for mode in DEVICE, HOST:
            arrays = self.serve_kinds(mode)
            for name, (points, radius, value, painted) in strokes.items():
                stroke = {"points": points, "radius": radius, "value": value}
                self.api("POST", f"fields/{name}/paint", stroke)
                places = np.moveaxis(np.indices(arrays[name].shape[: len(points[0])]), 0, -1)
                for point in points:
                    distances = (((places - point) / np.maximum(radius, 1e-3)) ** 2).sum(-1)
                    arrays[name][distances <= 1 + 1e-9] = painted
                np.testing.assert_array_equal(self.read(name), arrays[name], f"{name} {mode}")

    def test_the_graph_groups_values_by_kernel_and_obeys_its_limit(self):
        model = self.model("state a = zeros([8])\nstate b = a\nsum_ = a + b\na <== sq(sum_)\n")
        for limit, names in (100, ["a", "b"]), (1, ["a"]):
            self.serve(model, HOST, f"--max-layout-probed-fields={limit}")
            graph = self.api("GET", "graph")
            self.assertEqual([field["name"] for field in graph["fields"]], names)
            (kernel,) = graph["kernels"]
            self.assertIn("sum_", kernel["values"])
            edges = [{"from": k, "to": len(names), "feedback": False} for k in range(len(names))]
            edges.append({"from": len(names), "to": 0, "feedback": True})
            self.assertEqual(graph["edges"], edges)


class Checkpoints(Serve):
    MODEL = "param gain = 1\nsensor x = 0\nstate total = zeros([3])\ntotal <== total + gain * x"

    def serve_sums(self, *words):
        np.save(self.folder / "x.npy", np.arange(100.0))
        self.serve(self.model(self.MODEL), HOST, "--sensor=x=x.npy", "--checkpoint=c.h5", *words)

    def test_sigterm_saves_and_a_restart_continues(self):
        self.serve_sums()
        self.api("PUT", "params/gain", {"value": 2})
        self.api("POST", "step", {"count": 5})
        self.terminate()
        self.serve_sums("--resume=c.h5")
        self.assertEqual((self.status()["time"], self.status()["running"]), (5, False))
        self.api("POST", "step", {"count": 5})
        self.assertEqual(self.read("total", "0"), 2 * sum(range(10)))
        self.api("POST", "reset")
        self.assertEqual((self.read("total", "0"), self.read("x")), (0, 0))

    def test_checkpoints_at_intervals_survive_a_kill(self):
        resume = []
        for start, saved in (0, 10), (10, 20):
            self.serve_sums("--checkpoint-every=10", *resume)
            self.assertEqual(self.status()["time"], start)
            self.api("POST", "step", {"count": 13})
            self.assertEqual(self.read("total", "0"), sum(range(start + 13)))
            self.server.kill()
            self.server.wait()
            with h5py.File(self.folder / "c.h5") as file:
                self.assertEqual(file.attrs["time"], saved)
            resume = ["--resume=c.h5"]

    def test_a_checkpoint_that_cannot_be_written_is_counted_and_the_steps_go_on(self):
        (self.folder / "gone").mkdir()
        self.serve(self.model(COUNTER), HOST, "--checkpoint=gone/c.h5", "--checkpoint-every=2")
        (self.folder / "gone").rmdir()
        self.assertEqual(self.api("POST", "step", {"count": 3})["time"], 3)
        self.assertEqual(self.metrics()['pinion_errors_total{kind="checkpoint"}'], 1)
        self.assertIn("gone/c.h5", self.terminate(status=1))


class Histories(Serve):
    def record(self, *names, seconds=600):
        return self.api("POST", "record", {"fields": names, "seconds": seconds})["fields"]

    def step(self, count):
        self.api("POST", "step", {"count": count})

    def stretches(self, name):
        """The first and last step of each run of intervals without a gap."""
        history = self.api("GET", f"fields/{name}/history")
        first, last = np.array(history["first"]), np.array(history["last"])
        gaps = np.flatnonzero(first[1:] != last[:-1] + 1)
        return list(zip([*first[:1], *first[gaps + 1]], [*last[gaps], *last[-1:]], strict=True))

    def wait_for_the_recording_to_end(self):
        self.wait_until(lambda: not self.record())

    def test_each_interval_has_the_extremes_of_all_its_steps(self):
        steps = 5000
        values = np.random.default_rng(2).normal(size=(steps + 1, 3)).astype(np.float32)
        values[1234, 0], values[2000:2100, 1], values[4321, 2] = np.nan, np.inf, 50
        np.save(self.folder / "x.npy", values)
        self.serve(self.model("sensor x = zeros([3])"), HOST, "--sensor=x=x.npy")
        self.assertEqual(self.record("x", "x"), ["x"])
        self.step(1500)
        self.step(steps - 1500)
        history = self.api("GET", "fields/x/history")
        self.assertEqual(self.stretches("x"), [(0, steps)])
        self.assertTrue(512 <= len(history["first"]) <= 1024)
        finite = np.where(np.isfinite(values), values, np.nan)
        for key, expected in (
            ("low", np.fmin.reduceat(finite, history["first"])),
            ("high", np.fmax.reduceat(finite, history["first"])),
            ("not_finite", np.add.reduceat(np.isnan(finite).astype(int), history["first"])),
        ):
            found = np.array([series[key] for series in history["series"]], float)
            np.testing.assert_array_equal(found.T, expected)
        picked = self.api("GET", "fields/x/history?reals=1:3")
        self.assertEqual(picked["series"], history["series"][1:])

    def test_a_device_gives_every_step(self):
        self.serve(self.model("state n = 0\nn <== n + 1"), DEVICE)
        self.record("n")
        self.step(20000)
        history = self.api("GET", "fields/n/history")
        self.assertEqual(self.stretches("n"), [(0, 20000)])
        (series,) = history["series"]
        self.assertEqual((series["low"], series["high"]), (history["first"], history["last"]))

    def test_gaps_and_resets(self):
        self.serve(self.model("state n = 0\nn <== n + 1"), HOST)
        self.step(7)
        self.assertEqual(self.stretches("n"), [])
        for _ in range(2):
            self.record("n", seconds=0)
            self.wait_for_the_recording_to_end()
        self.assertEqual(self.stretches("n"), [(7, 7)])

        # A reset that the recording missed still discards the other run's history.
        self.api("POST", "reset")
        self.step(20)
        for _ in range(70):
            self.record("n", seconds=0)
            self.wait_for_the_recording_to_end()
            self.step(2)
            self.assertNotIn((7, 7), self.stretches("n"))
        self.assertFalse(self.api("GET", "fields/n/history")["recording"])

        self.record("n")
        self.record("n", seconds=0)
        self.step(3000)
        latest = [(step, step) for step in range(160 - 2 * 63, 160, 2)]
        self.assertEqual(self.stretches("n"), [*latest, (160, 3160)])
        self.api("POST", "reset")
        self.step(3)
        self.assertEqual(self.api("GET", "fields/n/history")["last"], [0, 1, 2, 3])

    def test_the_recorded_numbers_are_limited_in_total(self):
        self.serve(self.model("".join(f"state {x} = zeros([1024])\n" for x in "abcde")), HOST)
        self.record("e", seconds=0)
        self.wait_for_the_recording_to_end()
        self.assertEqual(self.record(*"abcd"), list("abcd"))
        self.assertEqual(self.stretches("e"), [])
        self.assert_refused(self.ask("POST", "/api/record", {"fields": ["e"]}), 400, "4096")


class Descriptions(Serve):
    def assert_summary(self, name, query, numbers, levels, first):
        finite = levels[np.isfinite(levels)]
        summary = self.api("GET", f"fields/{name}/summary?{query}")
        counts = np.isnan(numbers).sum(), np.isinf(numbers).sum(), (finite <= 0).sum(), first
        keys = "nan", "infinite", "not_positive", "first_not_finite"
        self.assertEqual(tuple(summary[key] for key in keys), counts)
        np.testing.assert_allclose(
            [summary[key] for key in ("low", "high", "least_positive")],
            [finite.min(), finite.max(), finite[finite > 0].min()],
            rtol=1e-6,
        )

    def test_a_summary_covers_every_band_and_any_part(self):
        random = np.random.default_rng(3)
        # Each of its two slices takes two bands.
        big = random.standard_normal((2, 2100, 2001), np.float32)
        big[0, -1, -1], big[1, 2099, 3], big[1, 2098, 1999], big[1, 0, 0] = 9, np.nan, -np.inf, -8
        flow = random.standard_normal((5, 6, 3), np.float32)
        flow[4, 1, 2] = np.nan
        np.save(self.folder / "flow", flow)
        model = "state big = zeros([2, 2100, 2001])\nstate flow = load('flow.npy', 1)\nstate n = 2"
        self.serve(self.model(model), HOST)
        self.api("PUT", "fields/big", npy(big))
        self.assert_summary("big", "", big, big, [1, 2098, 1999])
        self.assert_summary("big", "index=1,1::2,::3", *[big[1, 1::2, ::3]] * 2, [1, 2099, 3])
        self.assert_summary("flow", "", flow, np.linalg.norm(flow, axis=2), [4, 1])
        self.assert_summary("flow", "reals=1", flow, flow[..., 1], [4, 1])
        part = flow[:4]
        self.assert_summary("flow", "index=:4&reals=1:", part, np.hypot(*part.T[1:]), None)
        self.assert_summary("n", "", *[np.array([2.0])] * 2, None)

    def test_the_metadata_of_an_ensemble(self):
        model = """
param k = 1
axis x = np.linspace(1, 0, 3), 'in "m"'
clock t = time() / 2, "s"
state u = k * x
describe(u, units="K", long_name="heat")
"""
        self.serve(self.model(model), HOST, "--sweep=k=5,7", "--members=2")
        metadata = self.api("GET", "metadata")
        self.assertEqual(metadata["axes"], [dict(name="x", units='in "m"', values=[1, 0.5, 0])])
        self.assertEqual(metadata["clock"], dict(name="t", units="s"))
        sweep = dict(name="k", units="", values=[5, 5, 7, 7])
        self.assertEqual(metadata["members"], dict(count=4, sweeps=[sweep]))
        described = dict(name="u", axes=["(member)", "x"], units="K", long_name="heat")
        self.assertIn(described, metadata["fields"])


class Safety(Serve):
    def test_bad_requests_are_refused_and_change_nothing(self):
        self.serve(self.model(COUNTER + "state big = zeros([2049, 2048])"), HOST)
        dab = {"points": [[1, 1]], "radius": 1, "value": 1}
        cases = [
            ("GET nothing", None, 404, "/openapi.yaml"),
            ("GET fields/totl.npy", None, 404, "did you mean 'total'"),
            ("GET fields/u", None, 404, "NAME.npy"),
            ("GET fields/../../model.pin.json", None, 404, "no route"),
            ("GET fields/%ff%0d%0aX:%20y.json", None, 404, "\r\nX: y"),
            ("GET run", None, 405, "takes POST"),
            ("GET fields/u.npy?idx=1", None, 400, "it takes index"),
            ("GET fields/u.npy?index=40", None, 400, "outside an axis of 40"),
            ("GET fields/u.npy?index=1,2,3", None, 400, "too many axes"),
            ("GET fields/u.npy?index=::0", None, 400, "1 or more"),
            ("GET fields/u.npy?index=9:3", None, 400, "picks nothing"),
            ("GET fields/u.npy?index=x", None, 400, "START:STOP:STEP"),
            ("GET fields/big.json", None, 400, "ask for .npy"),
            ("GET fields/total.png", None, 400, "2 or more axes"),
            ("GET fields/u.png?colormap=virids", None, 400, "viridis"),
            ("GET fields/u/summary?reals=1", None, 400, "outside"),
            ("GET fields/gains/history?reals=::2", None, 400, "START:STOP"),
            ("POST record", {"fields": ["total", "u"]}, 400, "'u' has 2000 real numbers"),
            ("POST record", {"fields": ["totl"]}, 404, "did you mean 'total'"),
            ("POST record", {"fields": "total"}, 400, "a list of names"),
            ("POST record", {"fields": ["total"], "seconds": -1}, 400, "whole"),
            ("GET fields/u.png?range=1", None, 400, "LOW,HIGH"),
            *[("POST step", {"count": n}, 400, "whole") for n in (-1, 1.5, "2", None, 10**12 + 1)],
            ("POST step", {"steps": 1}, 400, "unknown key 'steps'"),
            ("POST step", "count=1", 400, "must be JSON"),
            ("POST step", '{"count": %s}' % ("[" * 50000 + "]" * 50000), 400, "a list of 1"),
            ("POST step", " " * (2**20 + 1), 413, "1048576"),
            ("POST step", iter([b"{}"]), 411, "Content-Length"),
            ("PUT params/rate", {}, 400, "lacks the key 'value'"),
            ("PUT params/rate", {"value": [1]}, 400, "takes a number"),
            ("PUT params/rate", {"value": -1e39}, 400, "range of f32"),
            ("PUT params/rate", {"value": 100}, 400, "the rate is too high"),
            ("PUT params/gains", {"value": [1, 2, 3]}, 400, "shape [2]"),
            ("PUT params/u", {"value": 1}, 400, "not a param"),
            ("PUT fields/total", npy(0), 400, "is a probe"),
            ("PUT fields/u", npy([1]), 400, "[40, 50]"),
            ("PUT fields/u", b"text", 400, ".npy"),
            ("PUT fields/u", npy(np.ones((40, 50)))[:-1], 400, ""),
            ("PUT fields/u", npy(np.ones((999, 999))), 413, "limit"),
            ("POST fields/u/paint", dab | {"points": [[40, 0]]}, 400, "outside 'u'"),
            ("POST fields/u/paint", dab | {"points": [[1]]}, 400, "each axis"),
            ("POST fields/u/paint", dab | {"radius": -1}, 400, "a radius"),
            ("POST fields/big/paint", dab | {"radius": 9999}, 400, "too large"),
        ]
        for request, body, status, mention in cases:
            with self.subTest(request, mention=mention):
                method, path = request.split()
                self.assert_refused(self.ask(method, "/api/" + path, body), status, mention)
        self.assertEqual(self.metrics()['pinion_errors_total{kind="request"}'], len(cases))
        self.assertEqual((self.status()["time"], self.status()["revision"]), (0, 0))
        self.assertEqual(self.api("POST", "record"), {"fields": []})

    def test_the_corners_of_http(self):
        self.serve(self.model(COUNTER), HOST)
        for request, status in [
            (b"POST /api/step" + HEAD + b"\r\n", 200),
            (b"GET /healthz HTTP/1.0\r\n\r\n", 200),
            (b"GET /healthz HTTP/1.1\r\n\r\n", 400),
            (b"GET /healthz" + HEAD + b"Host: localhost\r\n\r\n", 400),
            (b"\r\nGET /healthz" + HEAD + b"\r\n", 200),
            (b"GET http://localhost:1/healthz HTTP/1.1\r\nHost: other.example\r\n\r\n", 200),
            (b"GET http://other.example/healthz" + HEAD + b"\r\n", 403),
            (b"GET /healthz" + HEAD + b"Range: rows=1-2\r\n\r\n", 200),
            (b"nonsense\r\n\r\n", 400),
            (b"GET /healthz" + HEAD + b"X: y\r\n" * 9999, 400),
            (b"GET /" + b"x" * 99999, 414),
            (b"POST /api/step" + HEAD + b"Content-Length: -1\r\n\r\n", 400),
            (b"POST /api/step" + HEAD + b"Content-Encoding: gzip\r\n\r\n", 415),
            (b"POST /api/step" + HEAD + b"Expect: 100-continue\r\nContent-Length: 2\r\n\r\n", 100),
        ]:
            with self.subTest(request[:70]):
                self.assertEqual(self.connect(request).recv(12), b"HTTP/1.1 %d" % status)
        plain = self.ask("GET", "/api/fields")
        asked = {"Accept-Encoding": "br, gzip", "Range": "bytes=0-1"}
        self.assertEqual(self.ask("GET", "/api/fields", headers=asked).body, plain.body)
        head = self.connect(b"HEAD /api/fields" + HEAD + b"\r\n").makefile("rb").read()
        self.assertTrue(head.startswith(b"HTTP/1.1 200 OK") and head.endswith(b"\r\n\r\n"), head)
        self.assertIn(b"Content-Length: %d\r\n" % len(plain.body), head)
        self.assertNotIn(b"Accept-Ranges", head)
        sent = email.utils.parsedate_to_datetime(plain.headers["Date"])
        self.assertAlmostEqual(sent.timestamp(), time.time(), delta=600)
        self.assertEqual(self.ask("DELETE", "/api/step").headers["Allow"], "POST")

    def test_other_sites_are_refused(self):
        self.serve(self.model(COUNTER), HOST, "--allow-host=Sim.example")
        own = f"127.0.0.1:{self.port}"
        for headers in [
            {"Host": "other.example"},
            {"Host": "localhost.other.example", "Origin": "http://localhost.other.example"},
            {"Origin": "http://other.example"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
            {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
        ]:
            with self.subTest(headers):
                self.assert_refused(self.ask("POST", "/api/step", headers=headers), 403, "")
        self.assertEqual(self.status()["time"], 0)
        for headers in [
            {"Origin": f"http://{own}", "Sec-Fetch-Site": "same-origin"},
            {"Host": "[::1]:9"},
            {"Host": "sim.example", "Origin": "https://sim.example"},
            {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
        ]:
            self.assertEqual(self.ask("GET", "/", headers=headers).status, 200, headers)

    def test_a_token_is_required_and_never_logged(self):
        token = "s3cret-Token_+/="
        (self.folder / "token").write_text(token + "\n")
        self.serve(self.model(COUNTER), HOST, "--token-file=token", "--verbose=debugger")
        for given in "", "Bearer ", f"Bearer {token[:-1]}", f"Bearer {token * 2}", f"Basic {token}":
            for path in "/", "/api/status", "/metrics", f"/{token}?token={token}":
                answer = self.ask("GET", path, headers={"Authorization": given})
                self.assert_refused(answer, 401, "Authorization: Bearer")
                self.assertEqual(answer.headers["WWW-Authenticate"], "Bearer")
        self.assertEqual(self.ask("GET", "/healthz").status, 200)
        self.credentials = {"Authorization": f"Bearer {token}"}
        self.assertEqual(self.api("POST", "step")["time"], 1)
        said = self.terminate()
        self.assertIn('POST "/api/step": 200', said)
        self.assertNotIn("s3cret", said)

    def test_bad_options(self):
        # The model is missing, so that nothing could listen even if a check let these through.
        self.refused(["serve", "none.pin", "--host=0.0.0.0"], "needs a token")
        self.refused(["serve", "none.pin", "--token=two words"], "a token has")
        self.refused(["serve", "none.pin", "--token-file=lost"], "lost")
        self.refused(["serve", "none.pin", "--port=65536"], "0 to 65535")
        self.serve(self.model(COUNTER), HOST)
        second = self.pinion("serve", "model.pin", HOST, f"--port={self.port}", status=1)
        self.assertIn(f"cannot listen on port {self.port}", second.stderr)

    def test_a_strange_model_name_stays_text(self):
        name = 'a"} 1\nfake\\\udcff.pin'
        (self.folder / name).write_text(COUNTER)
        self.serve(name, HOST)
        self.assertEqual(self.status()["model"], name.replace("\udcff", "\ufffd"))
        (info,) = [sample for sample in self.metrics() if not re.fullmatch(r'[\w{}="]+', sample)]
        self.assertIn('model="a\\"} 1 fake\\\\\ufffd.pin"', info)

    def test_the_openapi_file_matches_the_server(self):
        self.serve(self.model(COUNTER), HOST)
        served = self.ask("GET", "/openapi.yaml").body
        self.assertEqual(served, (ROOT / "docs/reference/openapi.yaml").read_bytes())
        described = yaml.safe_load(served)
        operations = {
            (method.upper(), path): operation
            for path, item in described["paths"].items()
            for method, operation in item.items()
            if method != "parameters"
        }
        routes = re.findall(r'\{"([A-Z]+)", "(/.*?)"', (ROOT / "apps/serve/api.cpp").read_text())
        pages = [("GET", path) for path in ("/", "/healthz", "/openapi.yaml")]
        self.assertCountEqual(operations, routes + pages)

        bodies = {
            "setParam": {"value": 1},
            "writeField": npy(np.ones((40, 50))),
            "paint": {"points": [[0, 0]], "radius": 1, "value": 1},
        }
        for (method, path), operation in operations.items():
            with self.subTest(path):
                concrete = path.format(name="rate" if "params" in path else "u")
                answer = self.ask(method, concrete, bodies.get(operation["operationId"]))
                ((media_type, content),) = operation["responses"]["200"]["content"].items()
                self.assertEqual(
                    (answer.status, answer.headers.get_content_type()), (200, media_type)
                )
                if name := content["schema"].get("$ref", "").rpartition("/")[2]:
                    properties = described["components"]["schemas"][name]["properties"]
                    self.assertCountEqual(json.loads(answer.body), properties)
