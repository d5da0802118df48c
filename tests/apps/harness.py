"""Runs the pinion command in a scratch folder. TEST_PINION names the program."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PINION = os.environ.get("TEST_PINION", str(ROOT / "build/bin/pinion"))


class CommandTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def model(self, text):
        (self.folder / "model.pin").write_text(text)
        return "model.pin"

    def pinion(self, *words, status=0, env=None):
        result = subprocess.run(
            [PINION, *map(str, words)],
            cwd=self.folder,
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
        )
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def refused(self, words, *mentions):
        result = self.pinion(*words, status=2)
        self.assertEqual(result.stdout, "")
        for mention in mentions:
            self.assertIn(mention, result.stderr)
