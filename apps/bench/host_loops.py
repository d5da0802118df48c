"""The workloads with the host in every step, on a CUDA GPU: the peers, and the right answer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from arrays import Array
from peers import median_us

STEPS = 300


def frames() -> Array:
    return np.random.default_rng(0).integers(0, 256, (8, 1080, 1920, 3), np.uint8)


def plate() -> Array:
    return np.random.default_rng(0).random((256, 256), np.float32)


def heat(xp: Any, u: Array, gain: Array) -> tuple[Array, Array]:
    around = sum(xp.roll(u, by, axis) for axis in (0, 1) for by in (1, -1))
    u = u + 0.2 * (around - 4 * u) + 0.01 * gain
    return u, u.mean()


def subtract_background(xp: Any, background: Array, frame: Array) -> tuple[Array, Array]:
    frame = frame / 255.0
    mask = xp.clip(xp.abs(background - frame).sum(-1), 0, 1) * 255
    return 0.999 * background + 0.001 * frame, mask


def closed_loop_answer() -> Array:
    u, mean = plate().astype(float), 0.0
    for _ in range(STEPS):
        u, mean = heat(np, u, 0.5 - mean)
    return u


def video_answer() -> Array:
    """The last mask, in [0, 1]."""
    import torch

    stack = torch.tensor(frames()).cuda()
    background = torch.zeros(stack.shape[1:], dtype=torch.float64, device="cuda")
    for time in range(STEPS):
        background, mask = subtract_background(torch, background, stack[time % 8].double())
    return (mask / 255).cpu().numpy()


def closed_loop_jax() -> float:
    import jax

    step, start = jax.jit(lambda u, gain: heat(jax.numpy, u, gain)), jax.numpy.asarray(plate())

    def run() -> None:
        u, mean = start, 0.0
        for _ in range(STEPS):
            u, result = step(u, np.float32(0.5 - mean))
            mean = float(result)

    return median_us(run, STEPS)


def closed_loop_torch() -> float:
    """The upload, the step and the download are one CUDA graph."""
    import torch

    step = torch.compile(lambda u, gain: heat(torch, u, gain))
    host_gain, host_mean = torch.zeros((), pin_memory=True), torch.zeros((), pin_memory=True)
    u, gain = torch.tensor(plate()).cuda(), host_gain.cuda()
    step(u, gain)
    graph: Any = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        gain.copy_(host_gain, non_blocking=True)
        next_u, mean = step(u, gain)
        u.copy_(next_u)
        host_mean.copy_(mean, non_blocking=True)
    gain_view, mean_view = host_gain.numpy(), host_mean.numpy()

    def run() -> None:
        for _ in range(STEPS):
            gain_view[...] = 0.5 - mean_view
            graph.replay()
            torch.cuda.synchronize()

    return median_us(run, STEPS)


def video_jax() -> float:
    """JAX takes frames from ordinary memory only."""
    import jax

    def step(background: Array, frame: Array) -> tuple[Array, Array]:
        background, mask = subtract_background(jax.numpy, background, frame)
        return background, mask.astype(np.uint8)

    compiled, stack = jax.jit(step), frames()

    def run() -> None:
        background = jax.numpy.zeros(stack.shape[1:])
        for time in range(STEPS):
            background, mask = compiled(background, stack[time % 8])
            np.asarray(mask)

    return median_us(run, STEPS)


def video_torch(is_pinned: bool) -> float:
    import torch

    def step(background: Array, frame: Array) -> tuple[Array, Array]:
        background, mask = subtract_background(torch, background, frame)
        return background, mask.to(torch.uint8)

    compiled, stack = torch.compile(step), torch.tensor(frames())
    stack = stack.pin_memory() if is_pinned else stack
    each = list(stack)
    host_mask = torch.empty(stack.shape[1:3], dtype=torch.uint8, pin_memory=True)

    def run() -> None:
        background = torch.zeros(stack.shape[1:], device="cuda")
        for time in range(STEPS):
            background, mask = compiled(background, each[time % 8].cuda(non_blocking=True))
            host_mask.copy_(mask)

    return median_us(run, STEPS)


@dataclass(frozen=True)
class HostLoop:
    model: str
    given: tuple[str, Callable[[], Array]]
    """The name of the file that pinion-loops reads, and what goes into it."""
    answer: Callable[[], Array]
    tolerance: float
    peers: dict[str, Callable[[], float]]
    options: tuple[str, ...] = ()


VIDEO = ("apps/bench/models/video.pin", ("frames", frames), video_answer, 0.51 / 255)

HOST_LOOPS = {
    "video": HostLoop(*VIDEO, {"jax": video_jax, "torch": lambda: video_torch(True)}),
    "video-copied": HostLoop(*VIDEO, {"torch": lambda: video_torch(False)}, ("copy=true",)),
    "closed-loop": HostLoop(
        "apps/bench/models/closed_loop.pin",
        ("start", plate),
        closed_loop_answer,
        1e-5,
        {"jax": closed_loop_jax, "torch": closed_loop_torch},
    ),
}
