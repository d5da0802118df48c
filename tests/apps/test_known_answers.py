"""The examples of solvers, against published and exact values."""

import numpy as np
from harness import DEVICE, ROOT, CommandTest
from scipy import optimize, special

# Ghia, Ghia and Shin, J. Comput. Phys. 48 (1982), tables I and II: the velocity across the two
# centre lines, at these of 129 points.
HEIGHTS = np.array([7, 8, 9, 13, 22, 36, 58, 64, 79, 94, 109, 122, 123, 124, 125]) / 128
WIDTHS = np.array([8, 9, 10, 12, 20, 29, 30, 64, 103, 110, 116, 121, 122, 123, 124]) / 128
GHIA = {
    100: (
        """-.03717 -.04192 -.04775 -.06434 -.10150 -.15662 -.21090 -.20581 -.13641 .00332 .23151
        .68717 .73722 .78871 .84123""",
        """.09233 .10091 .10890 .12317 .16077 .17507 .17527 .05454 -.24533 -.22445 -.16914 -.10313
        -.08864 -.07391 -.05906""",
    ),
    1000: (
        """-.18109 -.20196 -.22220 -.29730 -.38289 -.27805 -.10648 -.06080 .05702 .18719 .33304
        .46604 .51117 .57492 .65928""",
        """.27485 .29012 .30353 .32627 .37095 .33075 .32235 .02526 -.31966 -.42665 -.51550 -.39188
        -.33714 -.27669 -.21388""",
    ),
}


def exact_shock_tube(speeds, gamma=1.4):
    """The density of Sod's problem, at each ratio of distance to time."""
    m, sound = (gamma - 1) / (gamma + 1), np.sqrt(gamma)

    def behind_shock(p):
        return (p - 0.1) * np.sqrt((1 - m) / (0.125 * (p + 0.1 * m)))

    def behind_fan(p):
        return 2 * sound / (gamma - 1) * (1 - p ** ((gamma - 1) / (2 * gamma)))

    p = optimize.brentq(lambda p: behind_shock(p) - behind_fan(p), 0.1, 1)
    u, shocked = behind_fan(p), 0.125 * (p + 0.1 * m) / (0.1 + p * m)
    fan = (1 - m - m * speeds / sound) ** (2 / (gamma - 1))
    regions = [speeds < u, speeds < u * shocked / (shocked - 0.125)]
    return np.select(regions, [np.clip(fan, p ** (1 / gamma), 1), shocked], 0.125)


class KnownAnswers(CommandTest):
    def example(self, name, fields, *options):
        saves = [f"--save={field}={field.split('@')[0]}.npy" for field in fields]
        self.pinion("run", ROOT / f"examples/{name}.pin", DEVICE, *saves, *options)
        return [self.load(f"{field.split('@')[0]}.npy") for field in fields]

    def test_the_cavity_has_ghias_profiles(self):
        self.assertLess(len((ROOT / "examples/cavity.pin").read_text().splitlines()), 40)
        n, cells = 128, (np.arange(128) + 0.5) / 128
        for reynolds, steps, tolerance in (100, 8000, 0.01), (1000, 7000, 0.015):
            u, v = self.example("cavity", "uv", f"--set=reynolds={reynolds}", f"--steps={steps}")
            across, down = (np.array(text.split(), float) for text in GHIA[reynolds])
            found = np.interp(HEIGHTS, cells, u[::-1, n // 2]), np.interp(WIDTHS, cells, -v[n // 2])
            np.testing.assert_allclose(found, [across, down], atol=tolerance)
            self.assertLess(np.abs(np.diff(u, axis=1) + np.diff(v, axis=0)).max(), 1e-6)

    def test_the_shock_tube_converges_to_the_exact_solution(self):
        errors = []
        for n in 200, 400:
            (density,) = self.example("sod", ["density"], f"--set=n={n}", f"--steps={n}")
            exact = exact_shock_tube(((np.arange(n) + 0.5) / n - 0.5) / 0.2)
            errors.append(np.abs(density - exact).mean())
        self.assertLess(errors[1], min(2e-3, 0.6 * errors[0]))

    def test_the_plate_cools_as_its_fourier_series(self):
        k, x = np.pi * np.arange(1, 99, 2)[:, None], (np.arange(256) + 0.5) / 256
        line = (4 / k * np.sin(k * x) * np.exp(-200 * 8 / 256**2 * k**2)).sum(0)
        for precision, tolerance in ("f32", 3e-4), ("f64", 3e-5):
            options = ["--steps=200", f"--precision={precision}"]
            (found,) = self.example("adi_heat", ["temperature"], *options)
            np.testing.assert_allclose(found, np.outer(line, line), atol=tolerance)

    def test_the_ising_sweep_has_onsagers_energy_and_yangs_magnetisation(self):
        t = np.array([1.5, 1.8, 2.1, 2.6, 3.2])
        sweep = "--sweep=temperature=" + ",".join(map(str, t))
        series = self.example("ising", ["magnetisation@10", "energy@10"], sweep, "--steps=3000")
        magnetisation, energy = (samples[50:].mean(0) for samples in series)
        b = 2 / t
        modulus = 2 * np.sinh(b) / np.cosh(b) ** 2
        exact = -(1 + 2 / np.pi * (2 * np.tanh(b) ** 2 - 1) * special.ellipk(modulus**2)) / np.tanh(
            b
        )
        np.testing.assert_allclose(energy, exact, atol=5e-3)
        np.testing.assert_allclose(
            magnetisation[:3], (1 - np.sinh(b[:3]) ** -4) ** 0.125, atol=5e-3
        )
        self.assertLess(magnetisation[3:].max(), 0.08)
