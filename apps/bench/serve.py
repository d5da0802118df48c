"""Measures `pinion serve`, with only the standard library. Other options go to the server.

serve.py load PINION           many clients poll a 512 by 512 field during a run
serve.py viewer PINION MODEL   a run's speed, with and without a viewer's requests
"""

import argparse
import http.client
import json
import math
import re
import statistics
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# As in apps/serve/viewer/.
STATUS_PAUSE = 0.5
MOST_FETCHES_AT_ONCE = 4
LEAST_FRAME_PAUSE, MOST_FRAME_PAUSE, PAUSE_FOR_EACH_BUSY = 0.06, 5.0, 4
MOST_POINTS, MOST_REALS, MOST_SIDE = 512**2, 2**20, 2048
LEAST_SURVEY_PAUSE, MOST_SURVEY_PAUSE, PAUSE_FOR_EACH_SURVEY = 0.5, 60.0, 30

CLOCK_MODEL = Path(__file__).parent / "models/clock.pin"
CLOCK_PERIOD = 2**20


@dataclass
class Server:
    pid: int
    port: int

    def fetch(self, method: str, path: str, body: Any = None) -> tuple[bytes, int]:
        """The body, and the time of a snapshot."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            connection.request(method, "/api/" + path, body and json.dumps(body))
            response = connection.getresponse()
            body = response.read()
        finally:
            connection.close()
        if response.status != 200:
            raise OSError(f"{path}: {response.status} {body!r}")
        return body, int(response.headers.get("Pinion-Time", 0))

    def call(self, method: str, path: str) -> Any:
        return json.loads(self.fetch(method, path)[0])

    def speed(self, seconds: float) -> float:
        """Waits, and gives the steps a second meanwhile."""
        first, start = int(self.call("GET", "status")["time"]), time.perf_counter()
        time.sleep(seconds)
        return (int(self.call("GET", "status")["time"]) - first) / (time.perf_counter() - start)

    def resident_mib(self) -> int:
        return int(Path(f"/proc/{self.pid}/status").read_text().split("VmRSS:")[1].split()[0]) >> 10


@contextmanager
def running(pinion: str, model: str, options: list[str]) -> Iterator[Server]:
    command = [pinion, "serve", model, "--port=0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            for line in process.stderr or []:
                if found := re.search(r"http://127.0.0.1:(\d+)/", line):
                    break
                print(line, end="", file=sys.stderr)
            else:
                sys.exit("the server did not start")
            server = Server(process.pid, int(found[1]))
            print("on", ", ".join(server.call("POST", "run")["devices"]))
            yield server
        finally:
            process.terminate()


@contextmanager
def repeating(tasks: list[Callable[[], float]]) -> Iterator[None]:
    """Repeats each task on a thread of its own. A task returns the seconds to pause for."""
    is_over = threading.Event()

    def repeat(task: Callable[[], float]) -> None:
        while not is_over.wait(task()):
            pass

    with ThreadPoolExecutor(len(tasks)) as pool:
        threads = [pool.submit(repeat, task) for task in tasks]
        try:
            yield
        finally:
            is_over.set()
    for thread in threads:
        thread.result()


@dataclass
class Pollers:
    server: Server
    latencies: list[float] = field(default_factory=list)
    errors: list[Exception] = field(default_factory=list)
    torn_times: list[int] = field(default_factory=list)

    def poll(self) -> float:
        start = time.perf_counter()
        try:
            body, at = self.server.fetch("GET", "fields/clock.npy")
        except (OSError, http.client.HTTPException) as error:
            self.errors.append(error)
            return 0
        self.latencies.append(time.perf_counter() - start)
        if not body.endswith(struct.pack("<f", at % CLOCK_PERIOD) * 512**2):
            self.torn_times.append(at)
        return 0


def measure_load(server: Server, clients: int, seconds: float) -> int:
    pollers = Pollers(server)
    speeds, memory = [], []
    with repeating([pollers.poll] * clients):
        for _ in range(6):
            speeds.append(server.speed(seconds / 6))
            memory.append(server.resident_mib())
    cuts = statistics.quantiles(pollers.latencies, n=100)
    print(f"{clients} clients, {seconds:g} s: {len(pollers.latencies)} snapshots")
    print(f"errors: {len(pollers.errors)} {pollers.errors[:3]}; torn: {len(pollers.torn_times)}")
    print(f"latency: median {1e3 * cuts[49]:.0f} ms, 99th percentile {1e3 * cuts[98]:.0f} ms")
    print(f"resident MiB after each sixth: {memory}")
    print(f"steps a second: {statistics.mean(speeds):.0f}, and {server.speed(3):.0f} unwatched")
    return 1 if pollers.errors or pollers.torn_times else 0


def path_for_card(info: dict[str, Any]) -> str:
    reals = math.prod(info["tensor"]) * (2 if info["element"] == "complex" else 1)
    shape = info["shape"]
    points = min(max(MOST_REALS / reals, 1), MOST_POINTS)
    shorter = min(*shape[-2:], math.sqrt(points)) if len(shape) > 1 else 1
    side = int(min(points / shorter, MOST_SIDE) if len(shape) > 1 else points)
    index = [f"::{math.ceil(length / side)}" for length in shape]
    if len(shape) == 3:
        index[0] = str(shape[0] // 2)
    return f"fields/{info['name']}.npy?index={','.join(index)}"


def is_partial(info: dict[str, Any]) -> bool:
    return len(info["shape"]) > 2 or math.prod(info["shape"]) > MOST_POINTS


def measure_viewer(server: Server, rounds: int, seconds: float, skipped: list[str]) -> int:
    cards = [one for one in server.call("GET", "fields") if one["role"] != "param"]
    recorded = [] if "recording" in skipped else [one["name"] for one in cards if not one["shape"]]
    surveyed = [] if "surveys" in skipped else [one["name"] for one in cards if is_partial(one)]
    paths = [*map(path_for_card, cards), *(f"fields/{name}/history" for name in recorded)]
    frame_seconds = []
    next_survey = 0.0

    def fetch_frame() -> float:
        start = time.perf_counter()
        with ThreadPoolExecutor(MOST_FETCHES_AT_ONCE) as pool:
            list(pool.map(lambda path: server.fetch("GET", path), paths))
        frame_seconds.append(time.perf_counter() - start)
        return min(
            max(PAUSE_FOR_EACH_BUSY * min(frame_seconds[-2:]), LEAST_FRAME_PAUSE), MOST_FRAME_PAUSE
        )

    def fetch_status() -> float:
        server.fetch("GET", "status")
        server.fetch("POST", "record", {"fields": recorded, "seconds": 1})
        return STATUS_PAUSE

    def survey() -> float:
        nonlocal next_survey
        start = time.perf_counter()
        if start >= next_survey:
            for name in surveyed:
                server.fetch("GET", f"fields/{name}/summary")
            pause = PAUSE_FOR_EACH_SURVEY * (time.perf_counter() - start)
            next_survey = time.perf_counter() + min(pause, MOST_SURVEY_PAUSE)
        return LEAST_SURVEY_PAUSE

    # The first frame builds the probes' kernels.
    fetch_status()
    fetch_frame()
    server.speed(1)
    frame_seconds.clear()
    alone, watched = [], []
    for _ in range(rounds):
        while server.call("POST", "record")["fields"]:
            time.sleep(0.1)
        alone.append(server.speed(seconds))
        with repeating([fetch_frame, fetch_status, survey]):
            watched.append(server.speed(seconds))
    costs = sorted(100 * (1 - seen / unseen) for seen, unseen in zip(watched, alone, strict=True))
    print(f"{len(cards)} fields, {len(frame_seconds) / rounds / seconds:.1f} frames a second")
    print(f"steps a second: {statistics.median(alone):.1f} alone, ", end="")
    print(f"{statistics.median(watched):.1f} watched")
    print(f"cost: median {statistics.median(costs):.1f}%, from {costs[0]:.1f}% to {costs[-1]:.1f}%")
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__, allow_abbrev=False)
    commands = parser.add_subparsers(dest="command", required=True)
    load = commands.add_parser("load", allow_abbrev=False)
    load.add_argument("pinion")
    load.add_argument("--clients", type=int, default=32)
    load.add_argument("--seconds", type=float, default=60)
    viewer = commands.add_parser("viewer", allow_abbrev=False)
    viewer.add_argument("pinion")
    viewer.add_argument("model")
    viewer.add_argument("--rounds", type=int, default=7)
    viewer.add_argument("--seconds", type=float, default=3, help="of each half of a round")
    viewer.add_argument("--skip", action="append", default=[], choices=["recording", "surveys"])
    given, options = parser.parse_known_args()
    if given.command == "load":
        with running(given.pinion, str(CLOCK_MODEL), options) as server:
            return measure_load(server, given.clients, given.seconds)
    with running(given.pinion, given.model, options) as server:
        return measure_viewer(server, given.rounds, given.seconds, given.skip)


if __name__ == "__main__":
    sys.exit(main())
