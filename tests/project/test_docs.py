"""The manual's links work, in the checkout and as installed. TEST_DOCS_ROOT names its folder."""

import os
import re
import subprocess
import unittest
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

CHECKOUT = Path(__file__).resolve().parents[2]
ROOT = Path(os.environ.get("TEST_DOCS_ROOT", CHECKOUT)).resolve()
INDEX = ROOT / "docs/README.md"
# What cmake/Package.cmake puts in share/doc/Pinion.
INSTALLED = [ROOT / name for name in ("README.md", "CONTRIBUTING.md", "docs", "examples")]


def prose(text):
    """The text without its fenced blocks of code."""
    return re.sub(r"(?ms)^ *```.*?^ *```", "", text)


def links(text):
    """The destinations of the links and pictures, inline or by reference."""
    text = re.sub(r"`[^`]*`", "code", prose(text))
    return re.findall(r"\]\(([^)\s]+)", text) + re.findall(r"(?m)^\[[^\]]+\]: +(\S+)", text)


def anchors(text):
    """The names that GitHub gives to the headings."""
    counts = Counter(
        re.sub(r"[^\w -]", "", re.sub(r"\]\([^)]*\)", "", heading).lower()).replace(" ", "-")
        for heading in re.findall(r"(?m)^#+ +(.*\S)", prose(text))
    )
    return {f"{name}-{k}" if k else name for name, count in counts.items() for k in range(count)}


def read(path):
    return path.read_text(encoding="utf-8")


def relative_links(page):
    """Each link that is not to another site, with the file and the anchor that it names."""
    for link in links(read(page)):
        url = urlsplit(link)
        if not url.scheme and not url.netloc:
            target = (page.parent / unquote(url.path)).resolve() if url.path else page
            yield link, target, unquote(url.fragment)


class Docs(unittest.TestCase):
    def test_links_and_headings_are_found_outside_code(self):
        text = (
            "# The `run` command\n[a](a.md#b) ![c\nd](c.png) `x[0](y)` [`e`](e.md)\n\n[f]: f.md\n"
            "```sh\n# comment [g](g.md)\n```\n## SG++, [again](h.md)\n## The run command\n"
        )
        self.assertEqual(links(text), ["a.md#b", "c.png", "e.md", "h.md", "f.md"])
        self.assertEqual(anchors(text), {"the-run-command", "sg-again", "the-run-command-1"})

    def test_the_installed_files_exist(self):
        self.assertEqual([path.name for path in INSTALLED if not path.exists()], [])

    def test_links_resolve_within_the_installed_files(self):
        for page in [*filter(Path.is_file, INSTALLED), *sorted(ROOT.glob("docs/**/*.md"))]:
            for link, target, anchor in relative_links(page):
                with self.subTest(f"{page.relative_to(ROOT)}: {link}"):
                    self.assertTrue(any(map(target.is_relative_to, INSTALLED)), "not installed")
                    self.assertTrue(target.exists(), "no such file")
                    if anchor:
                        self.assertIn(anchor, anchors(read(target)))

    def test_every_page_is_in_the_index(self):
        listed = {INDEX} | {target for _, target, _ in relative_links(INDEX)}
        self.assertEqual(set(ROOT.glob("docs/**/*.md")) - listed, set())

    @unittest.skipUnless((ROOT / ".git").exists(), "needs a git checkout")
    def test_pages_that_the_source_mentions_exist(self):
        names = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True).split("\0")
        missing = [
            f"{name}: {page.decode()}"
            for name in names
            if (ROOT / name).is_file()
            for page in re.findall(rb"(?<![\w.-])docs/[\w/-]+\.md\b", (ROOT / name).read_bytes())
            if not (ROOT / page.decode()).is_file()
        ]
        self.assertFalse(missing, "\n".join(["no such pages:", *missing]))
