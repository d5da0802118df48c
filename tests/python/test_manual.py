"""The Python examples of the manual run, and print what their comments say."""

import re

from model_case import ROOT, ModelCase


def blocks_of(page):
    return re.findall(r"(?ms)^```python\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"))


class Manual(ModelCase):
    def check(self, blocks):
        (self.folder / "examples").symlink_to(ROOT / "examples")
        script = ""
        for block in blocks:
            if model := re.match(r"# (\w+\.pin)\n", block):
                self.write(block, model[1])
            else:
                script += block
        printed = re.findall(r"(?m)^print\(.*\)  # (.*)", script)
        self.assertTrue(printed)
        result = self.python(str(self.write(script, "script.py")))
        self.assertEqual(result.stdout.splitlines(), printed)

    def test_the_guide_to_models(self):
        self.check(blocks_of("docs/how-to/python-models.md"))

    def test_the_tutorial(self):
        self.check(blocks_of("docs/start/numpy-tutorial.md"))

    def test_the_reference_for_gradients(self):
        self.check(blocks_of("docs/reference/gradients.md"))

    def test_the_readme_has_the_plate_that_is_measured(self):
        comparison = f"""
import sys
sys.path.append({str(ROOT / "apps/bench")!r})
import numpy_programs
# Heat has not yet come far from the hot wall, and is the same in every column.
strip = np.zeros((200, 3), np.float32)
numpy_programs.plate(1000, strip)
print(np.allclose(t[-200:], strip[:, :1], atol=1e-5))  # True
"""
        self.check([blocks_of("README.md")[0], comparison])
