"""Gradients through loops, branches, sweeps, solvers and a model's own rules.

NumPy runs the same text as the model, with dense solves in place of the solver library, and its
central differences are the oracle.
"""

import textwrap

import numpy as np
from harness import DEVICE, HOST, CommandTest

SHAPE = (6, 7)
rng = np.random.default_rng(4)
START = {"u": rng.uniform(-1, 1, SHAPE), "c": rng.uniform(0.5, 1.5, SHAPE), "k": 0.3}
WEIGHTS = rng.uniform(0.5, 1.5, SHAPE)

# Each is the body of step(u, c, k), which may change u.
LOOPS = {
    "short": "for _ in range(3):\n    u = u + k * np.sin(c * np.roll(u, 1, 0))",
    "long": "for i in range(70):\n    u[1:] += 0.02 * k * np.sin(c[1:] * u[:-1] + i)",
    "long and linear": "for _ in range(400):\n    u[:, 1:] += 0.001 * (u[:, :-1] + k * c[:, 1:])",
    "a few that are not unrolled": """
        for i in range(8 + (k > 0)):
            u = u + 0.1 * k * np.cos(c * u + i)""",
    "no iterations": "for _ in range(3 * (k < 0)):\n    u = np.sin(c * u)\nu = u * k",
    "a NaN in a body that never runs": """
        u = u * c * k
        while k > 1:
            u = u * (c * np.sqrt(c - 5))""",
    "two carried fields": """
        v = 0 * u
        for _ in range(40):
            u[:-1] += 0.05 * v[1:]
            u, v = u, v - 0.05 * k * c * np.sin(u)""",
    "a swap": "v = c * u\nfor _ in range(20 + (k > 0)):\n    u, v = v, u + 0.1 * k * np.sin(v)",
    "a carried number": """
        total = k
        for _ in range(10 + (k > 0)):
            total = total + 0.1 * np.mean(np.sin(total * u) * c)
        u = u * total""",
    "to a tolerance": """
        x = c + u**2
        while np.max(np.abs(x - np.cos(k * x * c) - u)) > 1e-3:
            x = 0.7 * x + 0.3 * (np.cos(k * x * c) + u)
        u = x""",
    "with a break": """
        for _ in range(500):
            u = 0.9 * u + 0.1 * k * np.tanh(c * np.roll(u, 1, 1))
            if np.max(np.abs(u)) < 0.3:
                break
        u = 3 * u""",
    "with a continue": """
        for i in range(11 + (k > 0)):
            if i % 3 == 1:
                continue
            u = u + 0.1 * k * np.sin(c * u)""",
    "nested": """
        for i in range(3 + (k > 0)):
            for j in range(i + 1):
                u = u + 0.1 * k * np.sin(c * np.roll(u, 1, 0) + j)""",
    "complex": """
        z = u + 0j
        for _ in range(9 + (k > 0)):
            z = np.fft.ifft2(np.fft.fft2(z) * np.exp(0.1j * c)) * np.exp(1j * k * np.abs(z) ** 2)
        u = z.real + z.imag""",
}
BRANCHES = {
    "cheap": "u = k * u * c if np.sum(u) > 0 else -u * c - k",
    "costly": """
        if np.sum(u) > 0:
            u = -np.abs(np.fft.fft(k * u * c)) / 3
        else:
            u = np.cumsum(u * u * c, axis=0) * k""",
    "with a NaN in the other": """
        if np.min(u) > 5:
            u = np.real(np.fft.fft(np.sqrt(u - 5) * c)) * k
        u = u * c + k""",
    "a return": "if k * np.sum(u) < 0:\n    return -np.cumsum(c * u, axis=1) * k\nu = -c * u - k",
}
SWEEPS = {
    "sums": "u = k * np.cumsum(c * u, axis=0) + 0.1 * np.cumsum(u).reshape(u.shape)",
    "products": "u = k * np.cumprod(c + 0.1 * u, axis=1)",
    "a recursive filter": """
        x = np.tile(u, (1, 6))
        for j in range(2, 42):
            x[:, j] += k * np.sin(x[:, j - 1]) * c[:, 0] - 0.2 * x[:, j - 2]
        u = x[:, ::6] + x[:, 35:]""",
    "backward, with a carried row": """
        x, last = np.tile(u, (7, 1)), k
        for j in range(41, -1, -1):
            last = 0.5 * np.tanh(last * c[0]) + x[j]
            x[j] = last * last
        u = x[::7] + last""",
    "rows that need their neighbours": """
        x = np.tile(u, (7, 1))
        for j in range(1, 42):
            x[j] += k * np.sin(np.roll(x[j - 1], 1)) * c[1]
        u = x[6::7]""",
    "tridiagonal": "u = tridiagonal(k * c, 3 + c, -c * u, u, 0) + tridiagonal(k, 2, c, u, 1, True)",
    "long and tridiagonal": """
        wide = np.tile(c, (1, 6))
        u = tridiagonal(-k, 2 + wide, 0.5 * wide, np.tile(u, (1, 6)))[:, 3::6]""",
}
SOLVERS = {
    "cg": """
        apply = lambda v: (3 + c) * v - k * (np.roll(v, 1, 0) + np.roll(v, -1, 0))
        u = cg(apply, np.sin(u), u, 1e-12)[0]""",
    "cg with a preconditioner": """
        apply = lambda v: c * v - k * laplacian(v)
        u = cg(apply, u, None, 1e-12, 99, lambda r: r / (c + 4 * k))[0]""",
    "complex cg": """
        apply = lambda v: (2 + c) * v + 1j * k * (np.roll(v, 1, 1) - np.roll(v, -1, 1))
        z = cg(apply, u + 1j * c, None, 1e-12)[0]
        u = z.real + 2 * z.imag""",
    "cg in a loop": """
        for _ in range(9 + (k > 0)):
            u = cg(lambda v: v * (1 + 0.1 * c) - 0.1 * k * laplacian(v), u, None, 1e-12)[0]""",
    "cg of 0": "u = u + cg(lambda v: c * v - k * laplacian(v), (k - 0.3) * u, None, 1e-12)[0]",
} | {
    f"{solver} {name}": f"u = {solver}(c * u, u, {arguments}, tolerance=1e-12)[0]"
    for solver in ("poisson", "multigrid")
    for name, arguments in {
        "with screening": "'zero', 0.5, k",
        "with an open level": "'cyclic'",
        "with values at the walls": "[[dirichlet(c[0]), neumann(k)], 'clamp']",
        "with a conductance": "[robin(k, 1, c[0]), robin(c[:, 0], 1, k)]",
    }.items()
}


def robin(of_value, of_slope, total):
    """Returns the function from a last cell to the one beyond its face."""
    return lambda last: (total + last * (of_slope - of_value / 2)) / (of_slope + of_value / 2)


def laplacian(x, border="zero"):
    rules = {"zero": lambda last: 0 * last, "clamp": lambda last: last}
    total = -4 * x
    for axis, ends in enumerate(border if isinstance(border, list) else [border] * 2):
        rows = np.moveaxis(x, axis, 0)
        low, high = (
            rules.get(end, end) for end in (ends if isinstance(ends, list) else [ends] * 2)
        )
        first, last = (rows[-1], rows[0]) if ends == "cyclic" else (low(rows[0]), high(rows[-1]))
        padded = np.array([first, *rows, last])
        total = total + np.moveaxis(padded[2:] + padded[:-2], 0, axis)
    return total


def solved(apply, b, *settings):
    """For an affine function. Where a constant is left open, the solution has the mean 0."""
    offset = apply(np.zeros(b.shape))
    columns = [(apply(unit.reshape(b.shape)) - offset).ravel() for unit in np.eye(b.size)]
    return [np.linalg.lstsq(np.transpose(columns), (b - offset).ravel(), 1e-12)[0].reshape(b.shape)]


def poisson(b, guess, border, spacing=1, screening=0, tolerance=None):
    return solved(lambda x: laplacian(x, border) / spacing**2 - screening * x, b)


def tridiagonal(lower, diagonal, upper, b, axis=-1, cyclic=False):
    place = np.indices(b.shape)[axis]
    lower, upper = lower * (cyclic | (place > 0)), upper * (cyclic | (place < place.max()))
    return solved(
        lambda x: lower * np.roll(x, 1, axis) + diagonal * x + upper * np.roll(x, -1, axis), b
    )[0]


LIBRARY = {
    "np": np,
    "robin": robin,
    "dirichlet": lambda value: robin(1, 0, value),
    "neumann": lambda slope: robin(0, 1, slope),
    "laplacian": laplacian,
    "cg": solved,
    "poisson": poisson,
    "multigrid": poisson,
    "tridiagonal": tridiagonal,
}


def as_function(body):
    return f"def step(u, c, k):\n{textwrap.indent(textwrap.dedent(body), '    ')}\n    return u\n"


def loss_in_numpy(body, steps, u, c, k):
    names = dict(LIBRARY)
    exec(as_function(body), names)
    for _ in range(steps + 1):
        u = names["step"](u.copy(), c, k)
    return np.sum(WEIGHTS * np.sin(u))


class RuleTest(CommandTest):
    def write_step(self, body):
        """The loss takes one more step, so the body is differentiated in a probe too."""
        for name, array in (START | {"weights": WEIGHTS}).items():
            np.save(self.folder / name, array)
        return self.model(
            "precision 'f64'\nfrom pinion import cg, multigrid, poisson, tridiagonal\n"
            f"param k = {START['k']}\nstate u = load('u.npy')\nstate c = load('c.npy')\n"
            f"{as_function(body)}u <== step(u.copy(), c, k)\n"
            "probe loss = np.sum(load('weights.npy') * np.sin(step(u.copy(), c, k)))"
        )

    def check(self, body, *switches, steps=2, oracle=None):
        """`oracle` is a body for NumPy, if the model's own would not have the wanted slopes."""
        wrt = [f"--wrt={name}=d_{name}.npy" for name in START]
        result = self.pinion(
            "grad", self.write_step(body), f"--steps={steps}", "--loss=loss", *wrt, *switches
        )
        for name, start in START.items():
            way = np.random.default_rng(7).uniform(0.2, 1, np.shape(start))
            ahead, behind = (
                loss_in_numpy(oracle or body, steps, **START | {name: start + step * way})
                for step in (1e-6, -1e-6)
            )
            found = np.vdot(self.load(f"d_{name}.npy"), way)
            np.testing.assert_allclose(found, (ahead - behind) / 2e-6, 2e-6, 1e-7, err_msg=name)
        return result.stdout + result.stderr

    def check_all(self, bodies):
        for name, body in bodies.items():
            with self.subTest(name):
                self.check(body, HOST)


class Control(RuleTest):
    def test_loops(self):
        self.check_all(LOOPS)

    def test_branches(self):
        self.check_all(BRANCHES)

    def test_sweeps(self):
        self.check_all(SWEEPS)

    def test_on_the_device(self):
        self.assertIn("_of_loop", self.check(LOOPS["to a tolerance"], DEVICE, "--print-optimized"))
        self.check(BRANCHES["costly"], DEVICE)

    def test_a_sweep_goes_back_as_a_sweep(self):
        kernels = self.check(SWEEPS["a recursive filter"], DEVICE, "--print-optimized")
        self.assertNotIn("_of_loop", kernels)


class Solvers(RuleTest):
    def test_in_the_interpreter(self):
        self.check_all(SOLVERS)

    def test_on_the_device(self):
        self.check(SOLVERS["cg"], DEVICE)

    def test_the_iterations_are_not_differentiated(self):
        """A first guess that is the solution leaves no iterations, but the same gradient."""
        self.check("u = cg(lambda v: (c + k) * v, u, u / (c + k), 1e-12)[0]", HOST)


KERNELS = """
kernel void cube(global const real* x, global real* y) {
  const int at = get_global_id(1) * INPUT0_COLUMNS + get_global_id(0);
  y[at] = x[at] * x[at] * x[at];
}
kernel void back(global const real* x, global const real* gradient, global real* y) {
  const int at = get_global_id(1) * INPUT0_COLUMNS + get_global_id(0);
  y[at] = 3 * x[at] * x[at] * gradient[at];
}
"""
ON_KERNELS = DEVICE, "--allow-user-kernels"
CUBE = "x = c * u + k\ny = gpu_operator('mine.cl', 'cube', x, x)\n"


class OwnRules(RuleTest):
    def setUp(self):
        super().setUp()
        (self.folder / "mine.cl").write_text(KERNELS)

    def test_a_rule_replaces_the_derivative(self):
        hidden = "stop_gradient(np.sin(c * u) * k)"
        rule = "lambda g: [g * k * np.cos(c * u), np.sum(g * np.sin(c * u))]"
        one = f"u = with_gradient({hidden}, [c * u, k], lambda g: back(g, u))"
        one = f"back = {rule.replace('g:', 'g, u:')}\n{one}"
        plain = "u = np.sin(c * u) * k"
        self.check(one, HOST, oracle=plain)
        looped = "for _ in range(9 + (k > 0)):\n{}\n    u = 3 * u".format
        self.check(
            looped(textwrap.indent(one, "    ")), HOST, oracle=looped(f"    {plain}"), steps=1
        )

    def test_a_rule_of_several_values_and_of_complex_ones(self):
        body = """
            z = u + 1j * c
            back = lambda g, h, unused: [g * 2 * z, h * np.cos(k), None]
            square, sine, unused = with_gradient([z * z, np.sin(k), c], [z, k, c], back)
            u = sine * (square.real + 0.5 * square.imag)"""
        self.check(body, HOST, oracle="u = np.sin(k) * (u * u - c * c + u * c)")

    def test_a_user_kernel_with_a_rule(self):
        rule = "lambda g: gpu_operator('mine.cl', 'back', [x, g], x)"
        body = f"{CUBE}u = 0.2 * with_gradient(y, x, {rule})"
        self.check(body, *ON_KERNELS, oracle="u = 0.2 * (c * u + k) ** 3")

    def test_a_user_kernel_without_a_rule_is_named(self):
        for use in "u = y", "for _ in range(k > 0):\n    u = y":
            grad = ["grad", self.write_step(CUBE + use), "--steps=1", "--loss=loss", "--wrt=k"]
            self.refused([*grad, *ON_KERNELS], "model.pin:8", "'cube'", "with_gradient")

    def test_stop_gradient_cuts_one_path(self):
        model = self.model(
            "param k = 3\nstate u = 2.0\nu <== u * stop_gradient(u * k) + k\nprobe loss = u"
        )
        grad = ["grad", model, "--steps=2", "--loss=loss", "--wrt=k", "--wrt=u", HOST]
        # u is 2, 15 and 678, and the factors that are held are 6 and 45.
        self.assertEqual(self.pinion(*grad).stdout.split()[1], "2,678,46,270")

    def test_stop_gradient_spares_a_user_kernel_its_rule(self):
        body = f"{CUBE}u = c * u + k + (stop_gradient(y) - stop_gradient(x**3))"
        self.check(body, *ON_KERNELS, oracle="u = c * u + k")

    def test_a_wrong_rule_is_refused(self):
        for rule, *mentions in [
            ("3", "must be a function"),
            ("lambda g: [g, g]", "1 input", "returned 2"),
            ("lambda g: np.ones(5)", "[6, 7]", "[5]"),
        ]:
            model = self.write_step(f"u = with_gradient(u * u, u, {rule})")
            self.refused(["check", model, HOST], "model.pin:7", "with_gradient", *mentions)
