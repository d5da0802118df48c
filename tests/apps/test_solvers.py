"""The solver library: its answers, its orders of convergence, and its reports."""

import numpy as np
from harness import DEVICE, HOST, CommandTest

HEAD = "from pinion import cg, multigrid, poisson, tridiagonal, rk4, ssprk3, weno5\n"
rng = np.random.default_rng(3)


def orders(errors):
    """For sizes that double."""
    return np.log2(np.divide(errors[:-1], errors[1:]))


class Solvers(CommandTest):
    def values(self, text, expressions, *switches, **arrays):
        lines = [f"{name} = load('{name}.npy')" for name in arrays]
        lines += [text, *(f"state y{k} = {one}" for k, one in enumerate(expressions))]
        for name, array in arrays.items():
            np.save(self.folder / name, array)
        saves = [f"--save=y{k}=y{k}.npy" for k in range(len(expressions))]
        model = self.model(HEAD + "\n".join(lines))
        self.pinion("run", model, "--steps=0", *saves, *(switches or [HOST, "--precision=f64"]))
        return [self.load(f"y{k}.npy") for k in range(len(expressions))]

    def test_runge_kutta_steps_have_their_orders(self):
        text = """
def error(method, count):
    y, dt = [1.0, 0.0], 2 / count
    for k in range(count):
        y = method(lambda t, y: [-2 * t * y[1], 2 * t * y[0]], y, dt, k * dt)
    return np.hypot(y[0] - np.cos(4), y[1] - np.sin(4))"""
        for method, order in ("rk4", 4), ("ssprk3", 3):
            errors = self.values(text, [f"error({method}, {count})" for count in (40, 80, 160)])
            np.testing.assert_allclose(orders(errors), order, atol=0.1)

    def test_weno5_has_order_five_and_does_not_overshoot(self):
        errors = []
        for n in 40, 80, 160:
            faces = 2 * np.pi * np.arange(n + 1) / n
            means = np.diff(-np.cos(faces)) / faces[1]
            (found,) = self.values(
                "", ["np.array(weno5(u, 0, 'cyclic'))[..., 0]"], u=means[:, None]
            )
            errors.append(np.abs(found - np.sin(faces)).mean())
        np.testing.assert_allclose(orders(errors), 5, atol=0.15)
        (step,) = self.values("", ["np.array(weno5(1.0 * (np.arange(12) > 5)))"])
        np.testing.assert_allclose(step, np.clip(step, 0, 1), atol=1e-9)

    def test_poisson_and_multigrid_have_order_two_with_each_border(self):
        # The solution is exp(x) * sin(2y + 1), times cos(2πz) with a third axis.
        text = """
def solved(solver, n, has_depth):
    h = 1 / n
    y, x = np.meshgrid((np.arange(n) + 0.5) * h, (np.arange(n) + 0.5) * h, indexing="ij")
    depth = np.cos(2 * np.pi * y[:, 0]) if has_depth else 1
    spread = lambda f: f[..., None] * depth if has_depth else f
    u = lambda y, x: spread(np.exp(x) * np.sin(2 * y + 1))
    top, bottom = dirichlet(u(0, x[0])), neumann(h * spread(2 * np.exp(x[0]) * np.cos(3)))
    left, right = neumann(-h * u(y[:, 0], 0)), robin(2, 1 / h, 3 * u(y[:, 0], 1))
    border = [[top, bottom], [left, right]] + ["periodic"] * has_depth
    b = (-3 - has_depth * 4 * np.pi**2) * u(y, x)
    found, residual, iterations = solver(b, border=border, spacing=h, tolerance=1e-10)
    return np.array([np.abs(found - u(y, x)).max(), residual, iterations])"""
        for solver, most in ("poisson", 20), ("multigrid", 40):
            for has_depth, sizes in (False, (13, 26, 52)), (True, (11, 22)):
                rows = self.values(text, [f"solved({solver}, {n}, {has_depth})" for n in sizes])
                errors, residuals, iterations = np.transpose(rows)
                np.testing.assert_allclose(orders(errors), 2, atol=0.15)
                self.assertLessEqual(residuals.max(), 1e-10)
                self.assertLessEqual(iterations.max(), most)

    def test_the_residual_is_the_true_one_on_grids_of_any_size(self):
        cases = [
            ((37, 50), "'zero'", 0),
            ((33, 65), "neumann(0)", 0),
            ((3, 100), "['periodic', dirichlet(1)]", 0),
            ((9, 14, 11), "'periodic'", 0),
            ((40, 24), "'clamp'", 0.01),
        ]
        for solver in "poisson", "multigrid":
            for shape, border, screening in cases:
                b = rng.normal(size=shape)
                text = f"x, residual, count = {solver}(b, None, {border}, 1, {screening}, 1e-7)"
                left = f"laplacian(x, {border}) - {screening} * x"
                found, residual, count = self.values(
                    text, [left, "residual", "count"], b=b - b.mean()
                )
                with self.subTest(solver, border=border):
                    self.assertLess(np.abs(found - b + b.mean()).max(), 2e-6)
                    self.assertTrue(0 < residual <= 1e-7 and count < 30, (residual, count))

    def test_cg_converges_at_the_rate_of_its_condition_number(self):
        diagonal, b = np.geomspace(1, 400, 500), rng.normal(size=500)
        for preconditioner, most in ("None", 10 * np.log(2 * 20 / 1e-8)), ("lambda r: r / d", 1):
            text = f"x, residual, count = cg(lambda v: d * v, b, None, 1e-8, 999, {preconditioner})"
            x, residual, count = self.values(text, ["x", "residual", "count"], d=diagonal, b=b)
            true = np.linalg.norm(b - diagonal * x) / np.linalg.norm(b)
            np.testing.assert_allclose(residual, true, atol=1e-14)
            self.assertTrue(true <= 1e-8 and 1 <= count <= most, (true, count))
        limited = "cg(lambda v: d * v, b, max_iterations=7)[2]"
        nothing = "np.array(cg(lambda v: d * v, 0 * b)[1:])"
        found = self.values("", [limited, nothing], d=diagonal, b=b)
        np.testing.assert_array_equal(np.hstack(found), [7, 0, 0])

    def test_tridiagonal_agrees_with_a_dense_solve(self):
        arrays = {name: rng.uniform(-1, 1, (5, 70, 6)) for name in ["lower", "upper", "b"]}
        arrays["d"] = rng.uniform(3, 4, (5, 70, 6))
        cases = [(axis, cyclic) for axis in range(3) for cyclic in (False, True)]
        rows = [f"tridiagonal(lower, d, upper, b, {axis}, {cyclic})" for axis, cyclic in cases]
        for switches in [HOST], [DEVICE], [DEVICE, "--schedule=gpu"]:
            results = self.values("", rows, *switches, **arrays)
            for (axis, cyclic), x in zip(cases, results, strict=True):
                lower, upper, b, d = (np.moveaxis(one, axis, -1) for one in arrays.values())
                n = b.shape[-1]
                below = np.eye(n, k=-1) + cyclic * np.eye(n, k=n - 1)
                matrix = (
                    d[..., None] * np.eye(n) + lower[..., None] * below + upper[..., None] * below.T
                )
                expected = np.linalg.solve(matrix, b[..., None])[..., 0]
                np.testing.assert_allclose(np.moveaxis(x, axis, -1), expected, atol=1e-6)

    def test_a_file_beside_the_model_comes_before_the_library(self):
        (self.folder / "pinion.pin").write_text("def cg(x):\n    return x + 1")
        model = self.model("from pinion import cg\nprobe y = cg(zeros([]))")
        self.assertEqual(
            self.pinion("run", model, "--steps=0", "--print=y", HOST).stdout.split()[1], "0,1"
        )

    def test_a_wrong_argument_is_reported_with_the_models_line(self):
        for call, mention in [
            ("tridiagonal(1, np.ones(3), 1, b)", "needs one number, or 6 along the axis"),
            ("poisson(b, spacing=0)[0]", "the spacing must be positive"),
            ("multigrid(b, screening=b)[0]", "must be one number"),
            ("multigrid(b, screening=-1)[0]", "must not be negative"),
            ("poisson(b, border='mirror')[0]", "mirror"),
            ("rk4(lambda y: [y, y], b, 0.1)", "one slope for each field"),
        ]:
            model = self.model(f"{HEAD}b = np.ones((4, 6))\nprobe y = {call}")
            self.refused(["check", model, HOST], "model.pin:3", mention)
