"""Past a limit on models or memory, the refusal is clear, and needs little time and memory."""

import resource

from harness import HOST, CommandTest, limited

LONG_TEXT = "s = 'ab'\nfor i in range(20):\n    s = s + s\n"


class ModelLimits(CommandTest):
    def test_models(self):
        self.refused_cheaply(["check", "/dev/zero"], "limit of 64.0 MiB")
        for text, mention in [
            ("x = " + "(" * 100_000 + "1" + ")" * 100_000, "nest"),
            ("def f(x):\n    return f(x)\nf(1)", "nest too deeply"),
            ("x = range(1e12)", "4000000"),
            ("x = [1]\nfor i in range(60):\n    x = [x, x]\nconst c = x", "inner lists"),
            ("state u = [[0] * 1e6] * 1e6", "inner lists"),
            ("x = [0] * 1e6\nfor i in x:\n    y = 1 in x", "steps of evaluation"),
            (
                "def f(a, b):\n    return lambda: a\nfor i in range(4e6):\n    f(i, [f(i, i)])",
                "steps of evaluation",
            ),
            (LONG_TEXT + "x = [s] * 1e6", "inner lists"),
            (LONG_TEXT + "for i in range(1e6):\n    t = s", "steps of evaluation"),
        ]:
            with self.subTest(text[:40]):
                self.refused_cheaply(["check", self.model(text)], mention)

    def test_long_models(self):
        for text, mention in [
            ("x = [" + "1," * 30_000_000 + "]", "4000000 words"),
            (
                "x = zeros([2])\nfor i in list(range(1e6)):\n    x = x + [i, 1]",
                "1000000 operations",
            ),
            ("row = [0] * 900\nfor i in [0] * 1e6:\n    x = field(row)", "steps of evaluation"),
        ]:
            with self.subTest(text[:40]):
                self.refused_cheaply(["check", self.model(text)], mention)

    def test_a_model_too_large_for_ulimit_is_refused_with_the_sizes(self):
        model = self.model("const n = 16000\nstate u = zeros([n, n])\nu <== laplacian(u)")
        # Threads take address space too, so their number must not depend on the machine.
        env = {"POCL_MAX_PTHREAD_COUNT": "2", "POCL_CPU_MAX_CU_COUNT": "2"}
        for kind in resource.RLIMIT_AS, resource.RLIMIT_DATA:
            for mode in "--execution-mode=cpu", HOST:
                run = ["run", model, "--steps=1", mode]
                said = self.pinion(*run, status=2, env=env, **limited(kind, 2 << 30)).stderr
                self.assertRegex(said, r"needs [\d.]+ GiB.*ulimit.*2\.0 GiB")
                self.pinion(*run, "--set=n=2000", env=env, **limited(kind, 2 << 30))
        # The interpreter needs room for each intermediate value, and a driver for its compiler.
        for mode, n, mebibytes in (HOST, 6000, 1200), ("--execution-mode=cpu", 64, 700):
            run = ["run", model, "--steps=1", f"--set=n={n}", mode]
            limit = limited(resource.RLIMIT_AS, mebibytes << 20)
            self.assertIn("ulimit -v", self.pinion(*run, status=2, env=env, **limit).stderr)
