"""Ensembles: each member is the run that it would be alone."""

import itertools

import numpy as np
import rows_basic
import rows_spatial
import rows_tensors
from harness import DEVICE, HOST
from operands import DATA, TYPES
from several_devices import POCL, THREE_DEVICES, ScalingTest

MODEL = """
from pinion import cg, tridiagonal
param rate = 0.1
param gain = 1
param unswept = 3
state u = rate * uniform([12, 20], seed=1)
state count = 0
x, _, iterations = cg(lambda v: v - rate * laplacian(v), u + 0.01 * noise([12, 20], 2))
if gain > 1.5:
    x = tridiagonal(-rate, 2, -rate, x)
u <== gain * (x - np.mean(x))
count <== iterations
probe peak = np.max(u)
probe is_late = time() >= 10 * rate
"""
SWEEPS = ["--sweep=rate=0.1:0.7:3", "--sweep=gain=1,2"]


class Ensembles(ScalingTest):
    def fields(self, *options, names=("u", "count", "peak", "unswept"), steps=3, **more):
        saves = [f"--save={name}={name}.npy" for name in names]
        self.pinion("run", self.model(MODEL), f"--steps={steps}", *saves, *options, **more)
        return [self.load(f"{name}.npy") for name in names]

    def test_each_member_of_a_sweep_is_its_own_run(self):
        values = itertools.product(np.linspace(0.1, 0.7, 3), [1, 2])
        alone = [self.fields(HOST, f"--set=rate={a}", f"--set=gain={b}") for a, b in values]
        self.assertGreater(len({float(fields[1]) for fields in alone}), 1)
        for switches in [HOST], [DEVICE], [DEVICE, "--schedule=gpu", "--precision=f64"]:
            for k, found in enumerate(self.fields(*SWEEPS, *switches)):
                expected = np.array([fields[k] for fields in alone])
                self.assertEqual(found.shape, expected.shape)
                np.testing.assert_allclose(found, expected, atol=1e-6)

    def test_every_operator_stays_within_its_member(self):
        lines = ["param scale = 1"]
        for name, (_, tensor) in TYPES.items():
            np.save(self.folder / name, DATA[name])
            factor = "" if name in ("k", "k3", "kvec", "tap") else "scale * "
            lines.append(f"{name} = {factor}load('{name}.npy', {len(tensor)})")
        for rows in rows_basic.ROWS, rows_tensors.ROWS, rows_spatial.ROWS:
            model = self.model(
                "\n".join(lines + [f"state y{k} = {row}" for k, row in enumerate(rows)])
            )
            results = []
            for option in "--set=scale=0.5", "--set=scale=1", "--sweep=scale=0.5,1":
                saves = [f"--save=y{k}=y{k}.npy" for k in range(len(rows))]
                self.pinion("run", model, "--steps=0", HOST, "--precision=f64", option, *saves)
                results.append([self.load(f"y{k}.npy") for k in range(len(rows))])
            for row, half, whole, both in zip(rows, *results, strict=True):
                np.testing.assert_allclose(both, [half, whole], 1e-9, 1e-9, err_msg=row)

    def test_members_draw_their_own_random_values(self):
        u, rate = self.fields(
            HOST, "--sweep=rate=0.1,0.2", "--members=3", names=("u", "rate"), steps=0
        )
        np.testing.assert_allclose(rate, [0.1] * 3 + [0.2] * 3)
        draws = (u / rate[:, None, None]).reshape(6, -1)
        self.assertLess(np.abs(np.corrcoef(draws) - np.eye(6)).max(), 0.25)
        (on_device,) = self.fields(
            DEVICE, "--sweep=rate=0.1,0.2", "--members=3", names="u", steps=0
        )
        np.testing.assert_array_equal(on_device, u)

    def test_checkpoints_and_several_devices_keep_the_bits(self):
        whole = self.fields(*SWEEPS, DEVICE, POCL)
        slabs = self.fields(
            *SWEEPS, DEVICE, POCL, "--devices=all", "--partition=slabs", env=THREE_DEVICES
        )
        self.fields(*SWEEPS, DEVICE, POCL, "--checkpoint=c.h5", steps=1)
        resumed = self.fields(*SWEEPS, DEVICE, POCL, "--resume=c.h5", "--check-finite")
        for one, *others in zip(whole, slabs, resumed, strict=True):
            np.testing.assert_array_equal(others, [one, one])
        self.refused(["run", "model.pin", "--steps=3", "--resume=c.h5", "--members=2", HOST], "[6")

    def test_printing_loading_and_until(self):
        words = ["run", self.model(MODEL), HOST, "--sweep=rate=0.15,0.35"]
        result = self.pinion(*words, "--until=is_late", "--print=is_late@1", "--print=unswept@4")
        self.assertEqual(
            result.stdout.split()[1:], ["0,0,0,3,3", "1,0,0,,", "2,1,0,,", "3,1,0,,", "4,1,1,3,3"]
        )
        for start in np.full((12, 20), 2.0), np.arange(480.0).reshape(2, 12, 20):
            np.save(self.folder / "start.npy", start)
            self.pinion(*words, "--steps=0", "--load=u=start.npy", "--save=u=u.npy")
            np.testing.assert_array_equal(self.load("u.npy"), np.broadcast_to(start, (2, 12, 20)))

    def test_a_wrong_sweep_is_refused(self):
        model = self.model(MODEL + "const n = 1\nparam wind = [1, 2]\nassert gain > 0, 'no gain'")
        for options, mention in [
            ("--sweep=rat=1,2", "did you mean 'rate'"),
            ("--sweep=n=1,2", "declare it with param"),
            ("--sweep=wind=1,2", "a sweep needs a real number"),
            ("--sweep=rate=1,,2", "is not a number"),
            ("--sweep=rate=1:2", "START:STOP:COUNT"),
            ("--sweep=rate=1 --sweep=rate=2", "swept twice"),
            ("--sweep=rate=1 --set=rate=2", "both"),
            ("--sweep=gain=1,-1", "no gain"),
            ("--members=0", "--members"),
            ("--sweep=rate=0:1:100000 --members=100000", "at most"),
        ]:
            with self.subTest(options):
                self.refused(["run", model, "--steps=1", HOST, *options.split()], mention)
