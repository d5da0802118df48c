"""The benchmark's table: each model, its sizes, and the same step as array code."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import loop_solvers
import numpy as np
import solvers
import stencils
from arrays import Array, Arrays, State, Step


def as_planes(field: Array) -> list[Array]:
    return list(np.moveaxis(field, -1, 0)) if field.shape[-1:] in ((9,), (19,)) else [field]


def as_channels(field: Array) -> list[Array]:
    """NCHW for images, and OIHW for filters."""
    return [np.moveaxis(field, -1, 0).reshape(-1, 64, *field.shape[:2])]


@dataclass(frozen=True)
class Size:
    n: int
    steps: int
    """In each timed run."""


@dataclass(frozen=True)
class Workload:
    model: str
    states: tuple[str, ...]
    build: Callable[[Arrays, int], Step]
    gpu: Size
    cpu: Size
    has_clock: bool = False
    """Whether the state ends with the time."""
    recorded: tuple[str, Callable[[State], Array]] | None = None
    """A probe that is kept at every step, and the same as array code."""
    arrange: Callable[[Array], list[Array]] = as_planes
    """The arrays that the peers keep a state in."""
    is_one_call: bool = False
    """Whether a step is one call of a library, to which torch.compile only adds transposes."""
    is_compiled_in_parts: bool = False
    """Whether torch.compile would take minutes over the whole step."""
    has_loop: bool = False
    """Whether a step has a loop that torch.compile cannot hold, so that JAX is the only peer."""
    other_builds: tuple[Callable[[Arrays, int], Step], ...] = ()
    """Further ways to write the step in JAX, of which the fastest counts."""
    switches: tuple[str, ...] = ()
    checked_steps: int = 31
    """Enough for the longest block of steps, and a remainder."""


def receivers(s: State) -> Array:
    return s[0][45, 40:-40:8]


MODELS = "apps/bench/models"
GRAY_SCOTT = (f"{MODELS}/gray_scott.pin", ("u", "v"), stencils.gray_scott)
SEISMIC = (
    "examples/seismic.pin",
    ("p", "vy", "vx"),
    stencils.seismic,
    Size(8192, 240),
    Size(2048, 48),
)

WORKLOADS = {
    "gray-scott": Workload(*GRAY_SCOTT, Size(8192, 240), Size(2048, 48)),
    "gray-scott-small": Workload(*GRAY_SCOTT, Size(256, 4000), Size(256, 1000)),
    "lbm": Workload(f"{MODELS}/lbm.pin", ("f",), stencils.lbm, Size(4096, 240), Size(1024, 48)),
    "wave3d": Workload(
        f"{MODELS}/wave3d.pin", ("p", "previous"), stencils.wave3d, Size(512, 120), Size(192, 24)
    ),
    "poisson-cg": Workload(
        f"{MODELS}/poisson_cg.pin",
        ("x", "r", "p", "rr"),
        stencils.poisson_cg,
        Size(4096, 200),
        Size(1024, 100),
    ),
    "lenia": Workload(
        f"{MODELS}/lenia.pin",
        ("a",),
        stencils.lenia,
        Size(2048, 400),
        Size(512, 60),
        checked_steps=7,
    ),
    "conv-layer": Workload(
        f"{MODELS}/conv_layer.pin",
        ("x", "filters"),
        stencils.conv_layer,
        Size(56, 100),
        Size(16, 10),
        arrange=as_channels,
        is_one_call=True,
        checked_steps=3,
    ),
    "cylinder": Workload(
        "examples/cylinder.pin", ("f",), stencils.cylinder, Size(2048, 240), Size(512, 48)
    ),
    "seismic": Workload(*SEISMIC, has_clock=True),
    "seismogram": Workload(*SEISMIC, has_clock=True, recorded=("receivers", receivers)),
    "spiral": Workload(
        "examples/spiral.pin",
        ("excitation", "recovery"),
        stencils.spiral,
        Size(7919, 240),
        Size(1999, 48),
    ),
    "cahn-hilliard": Workload(
        "examples/cahn_hilliard.pin",
        ("c",),
        stencils.cahn_hilliard,
        Size(8192, 240),
        Size(2048, 48),
    ),
}


def solver(name: str, states: str, gpu: Size, cpu: Size, **others: Any) -> Workload:
    build = getattr(solvers, name)
    return Workload(f"{MODELS}/{name}.pin", tuple(states.split()), build, gpu, cpu, **others)


def line_of_receivers(s: State) -> Array:
    return s[1][len(s[1]) // 4, len(s[1]) // 2]


EULER = solver("euler", "rho my mx energy", Size(2048, 40), Size(256, 48), checked_steps=7)
PROJECTION = solver(
    "projection", "v u p", Size(4096, 10), Size(1024, 4), checked_steps=7, is_compiled_in_parts=True
)
MULTIGRID = solver("multigrid", "b x", Size(4096, 40), Size(1024, 20), checked_steps=3)

SOLVERS = {
    "acoustic3d": solver(
        "acoustic3d",
        "courant2 p previous",
        Size(512, 60),
        Size(160, 48),
        has_clock=True,
        recorded=("receivers", line_of_receivers),
    ),
    "fdtd3d": solver("fdtd3d", "gain ez ey ex hz hy hx", Size(384, 60), Size(128, 60)),
    "lbm3d": solver("lbm3d", "f", Size(256, 60), Size(96, 48)),
    "euler": EULER,
    "euler-fast-division": replace(EULER, switches=("--fast-division",)),
    "projection": PROJECTION,
    "projection-small": replace(PROJECTION, gpu=Size(256, 100), cpu=Size(128, 40)),
    "multigrid": MULTIGRID,
    "multigrid-small": replace(MULTIGRID, gpu=Size(256, 200), cpu=Size(128, 100)),
    "cg-small": replace(WORKLOADS["poisson-cg"], gpu=Size(256, 300), cpu=Size(128, 200)),
    "ensemble": solver("ensemble", "u v", Size(4096, 480), Size(256, 96)),
    "walls": solver(
        "walls", "t", Size(8192, 240), Size(2048, 48), recorded=("mean", lambda s: s[0].mean())
    ),
}
WORKLOADS |= SOLVERS


def to_tolerance(name: str, gpu: Size, cpu: Size) -> Workload:
    model, build = f"{MODELS}/{name}.pin", getattr(loop_solvers, name)
    return Workload(model, ("b", "x"), build, gpu, cpu, has_loop=True, checked_steps=2)


WORKLOADS |= {
    "jacobi-loop": to_tolerance("jacobi_loop", Size(4096, 4), Size(1024, 2)),
    "cg-loop": to_tolerance("cg_loop", Size(4096, 4), Size(1024, 2)),
    "cg-loop-small": to_tolerance("cg_loop", Size(256, 20), Size(128, 10)),
    "multigrid-loop": to_tolerance("multigrid_loop", Size(4096, 8), Size(1024, 4)),
    "multigrid-loop-small": to_tolerance("multigrid_loop", Size(256, 40), Size(128, 20)),
    "adi": Workload(
        "examples/adi_heat.pin",
        ("temperature",),
        loop_solvers.adi_by_scan,
        Size(4096, 8),
        Size(1024, 8),
        has_loop=True,
        other_builds=(loop_solvers.adi_by_library,),
        checked_steps=2,
    ),
}
