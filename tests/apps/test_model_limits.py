"""Past a limit on models, the refusal is clear, and needs little time and memory."""

from harness import CommandTest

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
            ("x = zeros([2])\nfor i in range(1e6):\n    x = x + [i, 1]", "1000000 operations"),
            ("row = [0] * 900\nfor i in range(1e6):\n    x = field(row)", "steps of evaluation"),
        ]:
            with self.subTest(text[:40]):
                self.refused_cheaply(["check", self.model(text)], mention)
