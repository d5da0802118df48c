"""Times a workload in JAX and in torch.compile, each at its best, in microseconds a step."""

import statistics
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from arrays import Array, Arrays, State, Step
from workloads import Size, Workload


def as_cuda_graph(loop: Callable[[], None]) -> Callable[[], None]:
    """Returns a function that replays a loop's launches, and waits for them."""
    import torch

    graph: Any = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        loop()

    def replay() -> None:
        graph.replay()
        torch.cuda.synchronize()

    return replay


def median_us(run: Callable[[], object], steps: int) -> float:
    """The median of five runs, after one to warm up."""
    run()
    seconds = []
    for _ in range(5):
        start = time.perf_counter()
        run()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds) / steps * 1e6


def torch_arrays(precision: str) -> Arrays:
    import torch

    device = "cuda" if torch.cuda.is_available() else "cpu"
    dtype = getattr(torch, precision)
    return Arrays(
        torch, lambda a: torch.as_tensor(np.asarray(a), device=device).to(dtype).contiguous()
    )


def time_jax(work: Workload, size: Size, start: State) -> float:
    """The whole loop is one program. The best of three unroll factors counts."""
    import jax

    ar = Arrays(jax.numpy, lambda a: jax.numpy.asarray(np.asarray(a, np.float32)))
    state = tuple(map(ar.put, start))

    def body(step: Step, s: State, _: None) -> tuple[State, Array]:
        s = step(s)
        return s, work.recorded[1](s) if work.recorded else None

    def timed(step: Step, unroll: int) -> float:
        loop = jax.jit(
            lambda s: jax.lax.scan(partial(body, step), s, None, size.steps, unroll=unroll)
        )
        return median_us(lambda: loop(state)[0][0].block_until_ready(), size.steps)

    steps = [build(ar, size.n) for build in (work.build, *work.other_builds)]
    return min(timed(step, k) for step in steps for k in ((1,) if work.has_loop else (1, 2, 4)))


def time_torch(work: Workload, size: Size, start: State) -> float | None:
    """One step is compiled. On a GPU, the whole loop is replayed as a CUDA graph."""
    import torch

    if work.has_loop:
        return None
    torch.compiler.reset()
    torch.backends.cudnn.allow_tf32, torch.backends.cudnn.benchmark = False, True
    ar = torch_arrays("float32")
    state = tuple(map(ar.put, start))
    compiled = partial(torch.compile, dynamic=False, disable=work.is_one_call)
    if work.is_compiled_in_parts:
        step = work.build(replace(ar, compile_part=compiled), size.n)
    else:
        step = compiled(work.build(ar, size.n))

    def loop() -> None:
        s, kept = state, []
        for _ in range(size.steps):
            s = step(s)
            if work.recorded:
                kept.append(work.recorded[1](s).clone())

    if not torch.cuda.is_available():
        return median_us(loop, size.steps)
    loop()
    return median_us(as_cuda_graph(loop), size.steps)
