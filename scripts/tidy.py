"""Runs clang-tidy on the sources of a build, but not again on those that passed unchanged.

tidy.py BUILD_FOLDER CACHE_FOLDER

Most of its time goes to the headers, so all sources with the same flags are checked as one.
"""

import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = shutil.which("clang-tidy-16") or "clang-tidy"
ROOT = Path(__file__).resolve().parents[1]

Command = tuple[str, ...]


def sources_by_command(build: Path) -> dict[tuple[Command, str], list[Path]]:
    """For each target, whose folder of objects keeps it apart from others with the same flags."""
    units: dict[tuple[Command, str], list[Path]] = {}
    entries = json.loads((build / "compile_commands.json").read_text())
    for entry in sorted(entries, key=lambda entry: entry["file"]):
        words, file = shlex.split(entry["command"]), Path(entry["file"])
        # clang-tidy takes the package's name in this macro of nanobind for a subtraction.
        words = [word for word in words if not word.startswith("-DNB_BACKEND_PYPI=")]
        output = words.index("-o")
        target = words[output + 1].split(".dir/")[0]
        is_batch = file.parent.name == "Unity"
        files = re.findall(r'#include "(.+)"', file.read_text()) if is_batch else [file]
        units.setdefault((tuple(words[:output]), target), []).extend(map(Path, files))
    return units


def findings_in(command: Command, files: list[Path], cache: Path, settings: bytes) -> str:
    lines, origins = [], []
    for file in files:
        for number, line in enumerate(file.read_text().removesuffix("\n").split("\n"), 1):
            lines.append(line)
            origins.append(f"{file}:{number}")
    # Joined as text, since some checks look at nothing that is included.
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as unit:
        print(*lines, sep="\n", file=unit, flush=True)
        text = subprocess.check_output([*command, "-E", "-P", "-C", unit.name])
        whole = settings + shlex.join(command).encode() + text
        whole = whole.replace(bytes(ROOT), b"").replace(unit.name.encode(), b"")
        stamp = cache / hashlib.sha256(whole).hexdigest()
        if stamp.exists():
            return ""
        tidy = [TIDY, "--quiet", f"--config-file={ROOT}/.clang-tidy", unit.name, "--", *command[1:]]
        result = subprocess.run(tidy, capture_output=True, text=True, check=False)
    if result.returncode == 0:
        stamp.touch()
        return ""
    report = result.stdout or result.stderr or f"{TIDY} ended with {result.returncode}"
    return re.sub(re.escape(unit.name) + r":(\d+)", lambda at: origins[int(at[1]) - 1], report)


def main() -> int:
    build, cache = map(Path, sys.argv[1:])
    cache.mkdir(parents=True, exist_ok=True)
    settings = subprocess.check_output([TIDY, "--version"]) + (ROOT / ".clang-tidy").read_bytes()
    units = sorted(sources_by_command(build).items(), key=lambda unit: -len(unit[1]))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = [pool.submit(findings_in, key[0], files, cache, settings) for key, files in units]
    reports = [report for job in jobs if (report := job.result())]
    print(*reports, sep="\n", end="")
    count = sum(len(files) for _, files in units)
    print(
        f"clang-tidy: {len(units) - len(reports)} of {len(units)} units of {count} files are clean"
    )
    return 1 if reports else 0


if __name__ == "__main__":
    sys.exit(main())
