"""The fits in examples/python find the truth that plain NumPy has made their data from."""

import os
import re
import unittest

from model_case import ROOT, ModelCase

FOLDER = ROOT / "examples/python"


class Examples(ModelCase):
    def output_of(self, name, **options):
        return self.python(str(FOLDER / name), **options).stdout

    def assert_right_to(self, percentage, output):
        self.assertLess(float(re.search(r"is right to (\S+)%", output)[1]), percentage)

    def test_the_rates_of_gray_scott(self):
        self.assertEqual(self.output_of("gray_scott_rates.py"), "feed = 0.0370, kill = 0.0600\n")

    def test_waveform_inversion(self):
        self.assert_right_to(2, self.output_of("waveform_inversion.py"))

    @unittest.skipUnless("TEST_PEERS_PYTHON" in os.environ, ".ci/run installs PyTorch")
    def test_a_layer_in_torch(self):
        python = os.environ["TEST_PEERS_PYTHON"]
        self.assert_right_to(2, self.output_of("torch_layer.py", program=python))

    def test_the_guide_quotes_them(self):
        guide = (ROOT / "docs/how-to/fitting.md").read_text(encoding="utf-8")
        sources = "".join(path.read_text(encoding="utf-8") for path in FOLDER.glob("*.py"))
        blocks = re.findall(r"(?ms)^```python\n(.*?)^```", guide)
        self.assertTrue(blocks)
        for block in blocks:
            for paragraph in block.split("\n\n"):
                self.assertIn(paragraph.strip("\n"), sources)
