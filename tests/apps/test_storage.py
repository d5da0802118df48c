"""Fields in 16 and 8 bits. The oracle rounds with NumPy, and the models' arithmetic is exact."""

import json
import re

import h5py
import numpy as np
from harness import DEVICE, HOST, ROOT, CommandTest
from several_devices import POCL, THREE_DEVICES, WorkersTest

WAYS = (
    [HOST],
    [DEVICE, "--schedule=cpu"],
    [DEVICE, "--schedule=gpu"],
)


def to_bf16(x):
    fraction, exponent = np.frexp(x)
    return np.ldexp(np.rint(fraction * 256) / 256, exponent)


def stored(x, kind, scale=1, offset=0):
    """In the precision of `x`."""
    with np.errstate(over="ignore"):
        number = (x - x.dtype.type(offset)) * x.dtype.type(scale)
        if kind in ("u8", "u16"):
            number = np.rint(np.clip(np.nan_to_num(number), 0, 255 if kind == "u8" else 65535))
        else:
            number = number.astype(np.float16) if kind == "f16" else to_bf16(number)
    return number.astype(x.dtype) / x.dtype.type(scale) + x.dtype.type(offset)


FORMATS = (
    ("f16",),
    ("f16", 1024, 0.25),
    ("bf16",),
    ("u16", 4096, -8),
    ("u8", 255),
)


def spelled(kind, scale=1, offset=0):
    return f"{kind},scale={scale},offset={offset}"


WAVE = """
state u = load("start.npy")
state before = u
speed = load("speed.npy")
around = shift(u, [1, 0], "cyclic") + shift(u, [0, -1], "cyclic")
u <== max(0.5 * around - 0.25 * before, speed)
before <== u
probe corner = u[0, :3]
"""
NOISY = """
state u = uniform([48, 37], seed=1)
state v = vector_field([u, 1 - u])
state mean = 0.3
rate = 0.1 + 0.1 * uniform([48, 37], seed=2)
storage(u, "f16", rounding="stochastic")
storage(v, "u8", scale=[255, 100], offset=[0, -0.5], rounding="stochastic")
storage(mean, "bf16")
storage(rate, "u16", scale=65535)
u <== u + rate * laplacian(u, "cyclic") + 0.01 * (vector_element(v, 0) - mean)
v <== 0.9 * shift(v, [1, -1], "reflect") + 0.1 * u
mean <== 0.9 * mean + 0.05
"""
FAR_READS = """
precision "f64"
state u = uniform([12, 20], seed=1)
state count = 3.0
state z = u * (1 + 2j)
c = uniform([12, 20], seed=2)
for narrow in u, count, z, c:
    storage(narrow, "f16")
x = u.copy()
for k in range(count):
    x = 0.5 * shift(x, [1, 0]) + c * u
rows = (12 * c[:, 0]).astype(int)
u <== 0.1 * (x + np.cumsum(u, axis=1) / 9 + field_reduce_median(u) + u[rows])
z <== 0.5 * z + 0.01 * np.fft.fft2(u) + u @ c.T @ c / 60
probe whole = x
"""


class StorageTest(CommandTest):
    def results(self, steps, names, *more, **options):
        saves = [f"--save={name}=out_{name}.npy" for name in names]
        self.pinion("run", "model.pin", f"--steps={steps}", *saves, *more, **options)
        return [self.load(f"out_{name}.npy") for name in names]

    def assert_same(self, found, expected):
        for one, other in zip(found, expected, strict=True):
            np.testing.assert_array_equal(one, other)

    def memory(self, *more):
        self.pinion("run", "model.pin", DEVICE, "--steps=1", "--report=report.json", *more)
        return json.loads((self.folder / "report.json").read_text())["device_bytes"]

    def write_wave(self, shape=(21, 37)):
        random = np.random.default_rng(1)
        start, speed = random.random((2, *shape), np.float32)
        np.save(self.folder / "start.npy", start)
        np.save(self.folder / "speed.npy", speed / 4)
        self.model(WAVE)
        return start, speed / 4

    @staticmethod
    def wave(u, before, speed, steps, of_u, of_before):
        for _ in range(steps):
            around = np.roll(u, 1, 0) + np.roll(u, -1, 1)
            u, before = of_u(np.maximum(around / 2 - before / 4, speed)), of_before(u)
        return u, before


class Rounding(StorageTest):
    def test_every_format_rounds_as_numpy_does_on_the_host_and_on_the_device(self):
        random = np.random.default_rng(1)
        ties = [2049, 2051, 257, 259, 0.5, 1.5, 2.5 / 255, 2**-25, 3 * 2**-25, 65519.99, 65520]
        special = [0, -0.0, 1e-7, 1e6, -1e6, np.inf, -np.inf, np.nan, 2049 + 1e-9, 257 + 1e-9]
        x = np.concatenate([ties, special, random.normal(size=200) * np.logspace(-8, 5, 200)])
        np.save(self.folder / "x.npy", x)
        lines = ["state x = load('x.npy')"]
        for k, (kind, *scaling) in enumerate(FORMATS):
            lines += [f"state a{k} = load('x.npy')", f"state b{k} = 0 * x", f"b{k} <== x"]
            lines += [f"storage({name}{k}, '{kind}', *{scaling})" for name in "ab"]
        self.model("\n".join(lines))
        names = [f"{name}{k}" for k in range(len(FORMATS)) for name in "ab"]
        for dtype, precision in (np.float32, "f32"), (np.float64, "f64"):
            expected = [stored(x.astype(dtype), *one) for one in FORMATS for _ in "ab"]
            for way in WAYS:
                with self.subTest(precision=precision, way=way):
                    found = self.results(1, names, f"--precision={precision}", *way)
                    self.assert_same(found, expected)

    def test_a_state_is_rounded_at_every_step_of_a_time_block(self):
        start, speed = self.write_wave()
        for k, one in enumerate(FORMATS):
            other = FORMATS[k if k % 2 == 0 else 0]
            flags = [f"--storage={name}={spelled(*one)}" for name in ("u", "speed")]
            flags += [f"--storage=before={spelled(*other)}", "--steps-per-launch=4"]
            first = stored(start, *one)
            expected = self.wave(
                first,
                stored(first, *other),
                stored(speed, *one),
                11,
                lambda x, one=one: stored(x, *one),
                lambda x, other=other: stored(x, *other),
            )
            for way in WAYS[k % 2], WAYS[2]:
                with self.subTest(format=one, way=way):
                    self.assert_same(self.results(11, ["u", "before"], *flags, *way), expected)
        large = "state u = uniform([4096, 4096], 1)\nu <== u + 0.2 * laplacian(u)"
        plan = self.pinion("check", self.model(large), DEVICE, "--storage=u=f16").stdout
        self.assertRegex(plan, r"time blocking: \d+ steps a launch")
        self.assertIn("[4096, 4096], stored as f16", plan)

    def test_schedules_splits_and_resumes_give_the_same_bits(self):
        self.model(NOISY)
        names = ["u", "v", "mean"]
        expected = self.results(23, names, DEVICE, "--steps-per-launch=1", "--optimize=false")
        for more in (
            ["--schedule=cpu"],
            ["--schedule=gpu", "--steps-per-launch=3"],
            ["--check-finite"],
            ["--devices=all", "--partition=slabs", POCL],
        ):
            with self.subTest(more):
                found = self.results(23, names, DEVICE, *more, env=THREE_DEVICES)
                self.assert_same(found, expected)
        self.pinion("run", "model.pin", DEVICE, "--steps=10", "--checkpoint=c.h5")
        self.assert_same(self.results(23, names, DEVICE, "--resume=c.h5"), expected)

    def test_stochastic_rounding_is_unbiased_where_nearest_freezes(self):
        kinds = {"f16": 2**-10, "bf16": 2**-7, "u16,scale=1000": 1e-3, "u8,scale=100": 1e-2}
        self.model("param rise = 0\nstate u = full([100, 100], 1)\nu <== u + rise")
        for kind, gap in kinds.items():
            # Below 1, the numbers of f16 and bf16 are half as far apart.
            for rise in gap / 10, -gap / 10:
                words = [DEVICE, f"--set=rise={rise}"]
                (u,) = self.results(50, "u", *words, f"--storage=u={kind},rounding=stochastic")
                self.assertAlmostEqual(u.mean(dtype=float), 1 + 50 * rise, delta=0.1 * gap)
                self.assertLess(u.std(), 3 * gap)
            np.testing.assert_array_equal(self.results(50, "u", *words, f"--storage=u={kind}"), 1)

    def test_stochastic_rounding_takes_one_of_the_two_neighbours(self):
        x = (np.random.default_rng(1).normal(size=4000) * np.logspace(-8, 4, 4000)).astype("f4")
        np.save(self.folder / "x.npy", x)
        self.model(
            "state u = zeros([4000])\nu <== load('x.npy')\nstorage(u, 'f16', rounding='stochastic')"
        )
        nearest = x.astype(np.float16)
        other = np.nextafter(nearest, np.where(x > nearest, np.inf, -np.inf).astype(np.float16))
        (u,) = self.results(1, "u", DEVICE)
        self.assertTrue(np.all((u == nearest) | (u == other)))
        self.assertAlmostEqual(np.mean(u == other), 0.25, delta=0.03)
        self.assert_same(self.results(1, "u", HOST), [u])

    def test_components_and_states_are_rounded_independently(self):
        self.model(
            "state v = zeros([200, 200], [5])\nstate w = zeros([200, 200])\nv <== 0.3\nw <== 0.3\n"
            "for narrow in v, w:\n    storage(narrow, 'u8', rounding='stochastic')"
        )
        v, w = self.results(1, "vw", DEVICE)
        ups = np.column_stack([v.reshape(-1, 5), w.ravel()])
        np.testing.assert_allclose(ups.mean(axis=0), 0.3, atol=0.01)
        np.testing.assert_allclose(np.corrcoef(ups.T), np.eye(6), atol=0.02)

    def test_each_member_of_a_sweep_has_the_bits_of_its_own_run(self):
        self.model(NOISY.replace("0.01 *", "gain *").replace("state u", "param gain = 0\nstate u"))
        swept = self.results(5, ["u", "v"], DEVICE, "--sweep=gain=0.5,0.25")
        own = self.results(5, ["u", "v"], DEVICE, "--set=gain=0.25")
        self.assert_same([field[1] for field in swept], own)

    def test_transforms_loops_sweeps_and_lookups_read_narrow_fields(self):
        self.model(FAR_READS)
        expected = self.results(3, ["u", "z", "whole"], HOST)
        np.testing.assert_array_equal(expected[0], expected[0].astype(np.float16))
        for way in WAYS[1:]:
            found = self.results(3, ["u", "z", "whole"], *way)
            for one, other in zip(found, expected, strict=True):
                np.testing.assert_allclose(one, other, rtol=1e-12)

    def test_sensors_and_recordings(self):
        for shape in (3, 5), (130, 131):
            frames = np.random.default_rng(1).random((5, *shape), np.float32)
            np.save(self.folder / "frames.npy", frames)
            self.model(
                f"sensor s = zeros({list(shape)})\nstate u = zeros({list(shape)})\n"
                "u <== u / 2 + s\nstorage(s, 'u8', scale=255)\nstorage(u, 'f16')"
            )
            expected = [np.zeros(shape, np.float32)]
            for frame in stored(frames, "u8", 255)[:-1]:
                expected.append(stored(expected[-1] / 2 + frame, "f16"))
            for way in WAYS[:2]:
                saves = ["--save=u@1=u.npy", "--save=s@1=s.npy"]
                self.pinion("run", "model.pin", "--sensor=s=frames.npy", *saves, *way)
                np.testing.assert_array_equal(self.load("u.npy"), expected)
                np.testing.assert_array_equal(self.load("s.npy"), stored(frames, "u8", 255))

    def test_a_gradient_passes_through_the_rounding_unchanged(self):
        start = np.random.default_rng(1).random((6, 9), np.float32)
        np.save(self.folder / "start.npy", start)
        self.model(
            "param a = 0.75\nstate u = load('start.npy')\nu <== a * u\n"
            "probe loss = field_reduce_sum(u * u)"
        )
        for rounding in "nearest", "stochastic":
            flag = f"--storage=u=bf16,rounding={rounding}"
            self.pinion("run", "model.pin", HOST, "--steps=30", flag, "--save=u@1=u.npy")
            u = self.load("u.npy").astype(float)
            of_a = sum(np.sum(2 * u[-1] * 0.75 ** (29 - k) * u[k]) for k in range(30))
            for way in WAYS[:2]:
                wanted = ["--wrt=a=a.npy", "--wrt=u=du.npy", "--loss=loss", "--steps=30"]
                self.pinion("grad", "model.pin", *wanted, flag, *way)
                np.testing.assert_allclose(self.load("du.npy"), 2 * u[-1] * 0.75**30, rtol=1e-5)
                np.testing.assert_allclose(self.load("a.npy"), of_a, rtol=1e-5)


class Memory(StorageTest):
    def test_states_and_constants_take_a_half_or_a_quarter(self):
        self.write_wave((512, 512))
        whole = self.memory()
        for kind, fraction in ("f16", 0.5), ("u8", 0.25):
            flags = [f"--storage={name}={kind}" for name in ("u", "before", "speed")]
            self.assertAlmostEqual(self.memory(*flags) / whole, fraction, delta=0.01)

    def test_halos_travel_narrow(self):
        self.model("state u = uniform([96, 1024], 1)\nu <== u + 0.2 * laplacian(u, 'cyclic')")
        words = ["check", "model.pin", DEVICE, POCL, "--devices=all", "--partition=slabs"]
        words.append("--steps-per-launch=1")
        for kind, size in ("f32", "8.0 KiB"), ("f16", "4.0 KiB"), ("u8", "2.0 KiB"):
            plan = self.pinion(*words, f"--storage=u={kind}", env=THREE_DEVICES).stdout
            self.assertEqual(re.findall(r"receives ([\d.]+ \w+)", plan), [size] * 3, plan)


class Workers(WorkersTest, StorageTest):
    def test_a_worker_gives_the_same_bits(self):
        self.model(NOISY)
        expected = self.results(9, ["u", "v"], DEVICE)
        switches = self.on([self.worker()])[2:]
        self.assert_same(self.results(9, ["u", "v"], *switches), expected)


class Checkpoints(StorageTest):
    def test_a_run_resumes_with_other_formats(self):
        start, speed = self.write_wave()

        def half(x):
            return stored(x, "f16")

        def byte(x):
            return stored(x, "u8", 255)

        narrow = ["--storage=u=f16", "--storage=before=f16"]
        self.pinion("run", "model.pin", DEVICE, "--steps=3", "--checkpoint=c.h5", *narrow)
        u, before = self.wave(half(start), half(start), speed, 3, half, half)
        with h5py.File(self.folder / "c.h5") as file:
            self.assertEqual(file["states/u"].dtype, np.float32)
        expected = self.wave(byte(u), before, speed, 2, byte, np.asarray)
        for way in WAYS[:2]:
            resumed = ["--resume=c.h5", "--storage=u=u8,scale=255", *way]
            self.assert_same(self.results(5, ["u", "before"], *resumed), expected)

    def test_a_checkpoint_of_format_1_resumes_into_narrow_states(self):
        fixtures = ROOT / "tests/fixtures"
        np.save(self.folder / "in.npy", np.arange(6.0))
        run = ["run", fixtures / "checkpoint-1.pin", DEVICE, "--sensor=s=in.npy", "--steps=5"]
        run += ["--storage=total=u8", "--storage=z=f16", "--storage=c=u8,scale=255"]
        run += [f"--print={name}" for name in ("total", "z", "c")]
        resumed = self.pinion(*run, f"--resume={fixtures / 'checkpoint-1.h5'}").stdout
        self.assertEqual(resumed.split()[1], "5,20,22,0+1j,0.2,0.4,1")


class Checks(StorageTest):
    def test_check_finite_sees_overflow_saturation_and_hidden_nan(self):
        spike = "where(time() == 7, {}, 1) * (coordinates([4, 40], 1) == 9)"
        for kind, value, words in (
            ("f16", "70000", "is infinity at [0, 9]; it overflows its storage as f16"),
            ("u8,scale=10", "25.6", "is infinity at [0, 9]; it would saturate its storage as u8"),
            ("u16", "-0.6", "is -infinity at [0, 9]; it would saturate"),
            ("u8,rounding=stochastic", "300", "which holds 0 to 255"),
            ("u8", "sqrt(-time())", "is NaN at [0, 0]"),
        ):
            self.model(f"state u = zeros([4, 40])\nu <== {spike.format(value)}")
            run = ["run", "model.pin", "--steps=40", f"--storage=u={kind}"]
            self.pinion(*run, DEVICE)
            for way in WAYS[:2]:
                message = self.pinion(*run, "--check-finite", *way, status=1).stderr
                self.assertIn("at step 8, the state 'u'", message)
                self.assertIn(words, message)
        self.model("state u = field([0, 255.4, -0.4])\nstorage(u, 'u8')\nu <== u + 0.4")
        self.assert_same(self.results(3, "u", DEVICE, "--check-finite"), [[0, 255, 0]])

    def test_check_finite_names_a_constant_or_a_sensor_even_if_no_state_shows_it(self):
        np.save(self.folder / "s.npy", np.outer([1, 1, 1, 7e4, 1, 1, 1, 1], [1.0, 1, 1]))
        self.model(
            "const top = 2\nk = np.array([1, 2, top])\nsensor s = zeros([3])\n"
            "state u = zeros([3])\nu <== u + 1 / k + np.clip(s, 0, 5)"
        )
        run = ["run", "model.pin", "--sensor=s=s.npy", "--check-finite", "--print=u"]
        for flags, words in (
            (["--storage=k=u8", "--set=top=256"], "0, the constant field 'k' has saturated"),
            (["--storage=k=u8,rounding=stochastic", "--set=top=256"], "'k' has saturated"),
            (["--storage=k=f16", "--set=top=7e4"], "'k' has overflowed its storage as f16"),
            (["--storage=s=u8", "--members=2"], "3, the sensor 's' has saturated"),
            (["--storage=s=f16"], "3, the sensor 's' has overflowed"),
        ):
            for way in WAYS[:2]:
                self.assertIn(words, self.pinion(*run, *flags, *way, status=1).stderr)
        fitting = ["--storage=k=u8,rounding=stochastic", "--storage=s=u16,scale=0.75"]
        run += [*fitting, "--set=top=254.5", DEVICE]
        self.pinion(*run, "--steps=2", "--checkpoint=c.h5")
        unchecked = [word for word in run if word != "--check-finite"]
        for words in run, unchecked:
            resumed = self.pinion(*words, "--resume=c.h5")
            self.assertEqual(resumed.stdout, self.pinion(*unchecked).stdout)

    def test_check_finite_reports_a_frame_at_its_own_step_even_the_last(self):
        frames = np.outer([1, 1, 7e4, 1, 1, 1], [1, 1]).astype(np.float32)
        np.save(self.folder / "s.npy", frames)
        frames.tofile(self.folder / "s.raw")
        self.model(
            "param bad = 9\nsensor s = zeros([2])\nstate u = zeros([2])\n"
            "u <== u + np.clip(s, 0, 5) / (time() + 1 != bad)"
        )
        run = ["run", "model.pin", "--check-finite", "--checkpoint=c.h5", "--print=u@1", DEVICE]
        # Standard input cannot be replayed, so the check works in another way there.
        for source, kind in ("s.npy", "u8"), ("s.npy", "f16"), ("-", "u8"):
            for flags, words, last in (
                (["--steps=2"], "at step 2, the sensor 's'", "2,2,2"),
                (["--steps=5"], "at step 2, the sensor 's'", "2,2,2"),
                (["--steps=2", "--set=bad=1"], "at step 1, the state 'u'", "1,inf,inf"),
            ):
                with self.subTest(source=source, kind=kind, flags=flags):
                    more = [f"--sensor=s={source}", f"--storage=s={kind}", *flags]
                    with (self.folder / "s.raw").open("rb") as raw:
                        result = self.pinion(*run, *more, stdin=raw, status=1)
                    self.assertIn(words, result.stderr)
                    self.assertEqual(result.stdout.split()[-1], last)
                    self.assertFalse((self.folder / "c.h5").exists())

    def test_a_format_stays_with_its_array_under_any_name(self):
        head = "def narrow(x):\n    storage(x, 'u8')\na = np.full(2, 0.3)\nb = np.full(2, 0.3)\n"
        for lines, flags, expected in (
            ("narrow(a)", [], [0, 0.3]),
            (
                "both = [a, b]\nstorage(both[0], 'u8')\nstorage(both[1], 'u8', scale=4)",
                [],
                [0, 0.25],
            ),
            ("c = a\nprobe p = c", ["--storage=p=u8"], [0, 0.3]),
            ("probe p = np.full(2, 0.3)\na = p", ["--storage=p=u8"], [0, 0.3]),
        ):
            with self.subTest(lines):
                self.model(f"{head}{lines}\nprobe y = np.array([a[0], b[0]])")
                self.assert_same(self.results(0, "y", HOST, *flags), [np.float32(expected)])

    def test_the_flag_finds_the_field_that_the_model_has_stored(self):
        made = (
            "def make():\n    a = np.full(2, 0.3)\n    storage(a, 'u8')\n    return a\nc = make()"
        )
        for lines, name in (
            (made, "a"),
            (made, "c"),
            ("c = storage(np.full(2, 0.3), 'u8')", "c"),
            ("probe c = storage(np.full(2, 0.3), 'u8')", "c"),
            ("c = np.full(2, 0.15)\nstorage(c, 'u8')\nc = 2 * c", "c"),
        ):
            with self.subTest(lines, name=name):
                self.model(f"{lines}\nprobe y = c")
                self.assert_same(self.results(0, "y", HOST), [[0, 0]])
                wide = self.results(0, "y", HOST, f"--storage={name}=f32")
                self.assert_same(wide, [np.float32([0.3, 0.3])])

    def test_a_number_that_is_taken_at_build_time_is_exact(self):
        self.model(
            "a = np.array([0.25, 1.75])\nstorage(a, 'u8')\nassert np.min(a) > 0\n"
            "probe y = np.array([np.max(a), float(np.max(a))])"
        )
        self.assert_same(self.results(0, "y", HOST), [[2, 1.75]])

    def test_a_format_belongs_to_one_constant_field_and_all_of_its_uses(self):
        text = (
            "a = np.full(4, 0.3)\nb, c = a.copy(), np.full(4, 0.3)\nstate u = np.full(4, 0.3)\n"
            "line = np.linspace(0.3, 0.3, 4)\nwide = np.broadcast_to(line, (2, 4)).copy()\n"
            "unnamed = storage(np.full(4, 0.3), 'u8', scale=5)\n"
            "probe y = np.array([a[0], b[1:][0], c[0], u[0], wide[1, 2], line[0], unnamed[0]])\n"
        )
        expected = [np.float32([0.3, 0.25, 0.5, 0.3, 0.25, 0.3, 0.4])]
        scales = {"b": 4, "c": 2, "wide": 8}
        calls = "".join(f"storage({name}, 'u8', scale={k})\n" for name, k in scales.items())
        flags = [f"--storage={name}=u8,scale={k}" for name, k in scales.items()]
        for model, more in (text + calls, []), (text, flags):
            self.model(model)
            for way in WAYS[:2]:
                self.assert_same(self.results(0, "y", *way, *more), expected)
            plan = self.pinion("check", "model.pin", HOST, *more).stdout
            self.assertIn("  b, stored as u8, scale 4", plan)

    def test_the_flag_wins_and_a_model_may_have_its_own_storage(self):
        self.model("state u = full([2], 0.1)\nstorage(u, 'u8', scale=4)")
        self.assert_same(self.results(0, "u", HOST), [[0, 0]])
        self.assert_same(self.results(0, "u", HOST, "--storage=u=f16"), [np.float16([0.1] * 2)])
        self.assert_same(self.results(0, "u", HOST, "--storage=u=f32"), [np.float32([0.1] * 2)])
        self.model("state storage = 2\nstorage <== 2 * storage")
        self.assert_same(self.results(2, ["storage"], HOST, "--storage=storage=u8"), [8])

    def test_mistakes_are_named(self):
        head = "param a = 1\nstate u = zeros([4])\nstate v = zeros([4], [2])\nw = u + 1\n"
        for line, mention in {
            "storage(u, 'half')": "'half' is not a storage format; the choices are",
            "storage(u)": "format",
            "storage('u', 'f16')": "takes a state, a sensor or a constant field",
            "storage(a, 'f16')": "'a' is a param",
            "storage(w, 'f16')": "computed at each step",
            "storage(u[1:], 'f16')": "only a whole state",
            "storage(u.copy(), 'f16')": "only has the values of the state 'u'",
            "state x = storage(zeros([4]), 'f16')": "write storage(x, ...) on a line after",
            "sensor s = zeros([4])\nstorage(s, 'u8', rounding='stochastic')": "'s' is a sensor",
            "k = np.ones(4)\nstorage(k, 'u8')\nk[0] = 2": "call storage after the last assignment",
            "k = [np.ones(4)]\nu <== u * k[0]\nstorage(k[0], 'u8')": "has been used already",
            "storage(u, np.float16)": 'write storage(u, "f16")',
            "storage(2 * a, 'f16')": "a constant without axes",
            "storage(u, 'u8', scale=0)": "the scale must be between",
            "storage(u, 'u8', offset=np.nan)": "the offset must be between",
            "storage(v, 'u8', scale=[1, 2, 3])": "one for each component",
            "storage(u, 'u8', rounding='up')": "'up' is not a way of rounding",
            "storage(u, 'f64')": "'u' is to be stored as f64, but the run's precision is f32",
        }.items():
            with self.subTest(line):
                self.refused(["check", self.model(head + line), HOST], mention)
        self.model(head)
        for flag, mention in {
            "u": "--storage FIELD=FORMAT",
            "uu=f16": "there is no field called 'uu'",
            "u=": "--storage",
            "u=u8,scale": "the scale needs a value",
            "u=u8,scale=x": "the scale must be a number",
            "u=u8,scale=2,scale=3": "given twice",
            "v=u8,scale=[1,2]": "call storage in the model",
            "u=u8,size=2": "'size' is not an option",
        }.items():
            with self.subTest(flag):
                self.refused(["check", "model.pin", HOST, f"--storage={flag}"], mention)


class Duct(CommandTest):
    def test_the_friction_factor_is_exact_in_f32_and_as_good_in_f16(self):
        odd = np.arange(1, 200, 2)
        exact = 24 / (1 - 192 / np.pi**5 * np.sum(np.tanh(odd * np.pi / 2) / odd**5.0))
        self.assertAlmostEqual(exact, 56.91, places=2)
        run = ["run", ROOT / "examples/duct.pin", DEVICE, "--set=length=16", "--steps=4000"]
        whole, narrow = (
            float(self.pinion(*run, "--print=friction", *more).stdout.split(",")[-1])
            for more in (["--storage=f=f32"], [])
        )
        self.assertAlmostEqual(whole / exact, 1, delta=0.003)
        self.assertAlmostEqual(narrow / whole, 1, delta=0.003)
        self.assertNotEqual(narrow, whole)
