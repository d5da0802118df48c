from collections.abc import Callable, Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

version: str

class Error(Exception): ...
class InputError(Error): ...

def is_forked() -> bool: ...
def check_not_forked() -> None: ...

class StoredArray:
    @staticmethod
    def borrow(values: NDArray[Any]) -> StoredArray: ...
    @property
    def is_on_device(self) -> bool: ...
    def component(self, number: int, /) -> StoredArray: ...
    def read(self, into: NDArray[Any]) -> None: ...

class Border: ...

class Field:
    @property
    def shape(self) -> list[int]: ...
    @property
    def tensor(self) -> list[int]: ...
    @property
    def is_complex(self) -> bool: ...
    def get(self, at: tuple[Any, ...], /) -> Field: ...
    def assign(self, at: tuple[Any, ...], value: Field, /) -> Field: ...

class State(Field):
    def set_next(self, next: Field, /) -> None: ...

class Circuit:
    def call(self, name: str, /, *args: Any, **kwargs: Any) -> Any: ...
    def constant(self, values: NDArray[Any], /) -> Field: ...
    def param(self, name: str, value: NDArray[Any], /) -> Field: ...
    def state(self, name: str, initial: Field, /) -> State: ...
    def sensor(self, name: str, initial: Field, /) -> Field: ...
    def probe(self, name: str, value: Field, /) -> None: ...
    def set_precision(self, is_double: bool, /) -> None: ...
    def set_place(self, place: str, /) -> None: ...
    def expect_recordings(self, intervals: Mapping[str, int], /) -> None: ...
    def with_members(self, members: int, /) -> Circuit: ...

_Body = Callable[[Field, list[Field]], list[Field]]

def repeat(count: Field, initial: Sequence[Field], body: _Body, /) -> list[Field]: ...
def repeat_while_last(
    count: Field | None, initial: Sequence[Field], body: _Body
) -> list[Field]: ...
def operators() -> dict[str, str]: ...

_ArrayType = tuple[list[int], bool]

_Axis = tuple[str, list[float], str]
member_axis: str

class FieldInfo:
    name: str
    role: str
    array_type: _ArrayType

class CallQueue:
    def next(self) -> tuple[int, list[NDArray[Any]], list[_ArrayType]] | None: ...
    def answer(self, results: Sequence[NDArray[Any]], /) -> None: ...
    def fail(self, reason: str, /) -> None: ...
    def close(self) -> None: ...

def load_model(
    path: str,
    overrides: Mapping[str, str],
    kernels: Mapping[str, tuple[CallQueue, Sequence[_ArrayType]]],
    sensors: Mapping[str, CallQueue],
    sweeps: Sequence[tuple[str, Sequence[float]]],
    /,
) -> tuple[Circuit, dict[str, str]]: ...

class Checkpoint:
    notes: dict[str, str]
    @staticmethod
    def load(path: str, /) -> Checkpoint: ...
    def save(self, path: str, /) -> None: ...

class DeviceInfo:
    number: int
    kind: str
    name: str
    platform: str
    driver: str
    compute_units: int
    memory_bytes: int
    has_doubles: bool

def list_devices() -> list[DeviceInfo]: ...
def driver_advice() -> str: ...
def switches() -> dict[str, str]: ...

class Status:
    time: int
    device: str
    is_double: bool
    device_bytes: int
    steps_per_launch: int
    build_seconds: float
    is_building: bool

_Reply = tuple[int, list[NDArray[Any]], list[NDArray[Any]], list[StoredArray]]

class Pending:
    def wait(self, seconds: float, /) -> bool: ...
    def take(self) -> _Reply: ...
    def take_checkpoint(self) -> Checkpoint: ...

class Simulation:
    def submit(
        self,
        sets: Mapping[str, NDArray[Any]] = ...,
        reset: bool = False,
        writes: Mapping[str, NDArray[Any]] = ...,
        copies: Mapping[str, StoredArray] = ...,
        steps: int = 0,
        recordings: Sequence[tuple[str, int]] = ...,
        reads: Sequence[str] = ...,
        keeps: Sequence[str] = ...,
    ) -> Pending: ...
    def checkpoint(self) -> Pending: ...
    def restore(self, checkpoint: Checkpoint, /) -> Pending: ...
    def fields(self) -> list[FieldInfo]: ...
    def metadata(
        self,
    ) -> tuple[
        list[_Axis],
        tuple[str, str, bool] | None,
        list[_Axis],
        dict[str, tuple[list[str], str, str]],
    ]: ...
    def stop(self) -> None: ...
    def status(self) -> Status: ...
    def close(self) -> None: ...

class Runtime:
    def __init__(self, settings: Mapping[str, str], /) -> None: ...
    def launch(self, circuit: Circuit, /) -> Simulation: ...
    def describe(self, circuit: Circuit, /) -> str: ...
    def close(self) -> None: ...

class Server:
    def __init__(
        self,
        runtime: Runtime,
        simulation: Simulation,
        model: str,
        host: str,
        port: int,
        token: str,
        other_names: Sequence[str],
        /,
    ) -> None: ...
    @property
    def url(self) -> str: ...
    def close(self) -> None: ...

class Watch:
    def stop(self) -> None: ...
    @property
    def progress(self) -> tuple[int, int]: ...

class GradientReport:
    snapshots: int
    snapshot_bytes: int
    device_bytes: int
    recomputed_steps: int
    steps_per_block: int
    build_seconds: float
    seconds: float

_Rows = Mapping[str, tuple[Sequence[int], NDArray[Any]]]

class Pullback:
    def __init__(
        self,
        runtime: Runtime,
        circuit: Circuit,
        outputs: Sequence[str],
        recorded: Sequence[str],
        wrt: Sequence[str],
        given: Sequence[str],
        series: Sequence[str],
        follows_branches: bool,
        /,
    ) -> None: ...
    def plan(self, steps: int, memory: int | None) -> GradientReport: ...
    def run(
        self,
        steps: int,
        params: Mapping[str, NDArray[Any]],
        given: Mapping[str, StoredArray],
        series: _Rows,
        outputs: Mapping[str, StoredArray],
        recorded: _Rows,
        memory: int | None,
        watch: Watch,
    ) -> tuple[list[StoredArray], GradientReport]: ...
    def close(self) -> None: ...

def loss_gradient(
    simulation: Simulation,
    steps: int,
    loss: str,
    wrt: Sequence[str],
    memory: int | None,
    watch: Watch,
) -> tuple[NDArray[Any], dict[str, NDArray[Any]], GradientReport]: ...
def parse_size(text: str, /) -> int | None: ...
