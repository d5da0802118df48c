"""Runs clang-tidy on each source file of a build, but not again on one that passed unchanged.

tidy.py BUILD_FOLDER CACHE_FOLDER
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = "clang-tidy-16"
ROOT = Path(__file__).resolve().parents[1]


def fingerprint(entry: dict[str, str], settings: bytes) -> str:
    """Covers the flags, and the text of the file with all that it includes, comments too."""
    command = shlex.split(entry["command"])
    del command[command.index("-o") : command.index("-o") + 2]
    text = subprocess.check_output([*command, "-E", "-P", "-C"], cwd=entry["directory"])
    whole = settings + entry["command"].encode() + text
    return hashlib.sha256(whole.replace(bytes(ROOT), b"")).hexdigest()


def main() -> int:
    build, cache = map(Path, sys.argv[1:])
    cache.mkdir(parents=True, exist_ok=True)
    settings = subprocess.check_output([TIDY, "--version"]) + (ROOT / ".clang-tidy").read_bytes()

    def passes(entry: dict[str, str]) -> bool:
        stamp = cache / fingerprint(entry, settings)
        if not stamp.exists():
            command = [TIDY, "--quiet", "-p", str(build), entry["file"]]
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            if result.returncode != 0:
                print(result.stdout or result.stderr, flush=True)
                return False
            stamp.touch()
        return True

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(passes, json.loads((build / "compile_commands.json").read_text())))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
