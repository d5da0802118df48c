"""Runs a model file."""

from __future__ import annotations

import functools
import math
import os
import reprlib
import sys
import threading
import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pinion import _native
from pinion._callbacks import (
    Callback,
    CpuKernel,
    KernelCallback,
    KernelFunction,
    SensorCallback,
    SensorFunction,
)
from pinion._conversions import (
    StrPath,
    as_count,
    as_field_values,
    as_format,
    as_literal,
    as_path,
    as_sweep,
    by_name,
    float_type,
)
from pinion._errors import Error, InputError
from pinion._metadata import Metadata, provenance
from pinion._process import SLICE_SECONDS, Closing, Config, process
from pinion._progress import Progress
from pinion._recording import Recording
from pinion._server import Server
from pinion._watching import GradientReport, Memory, Watcher, as_bytes, watched

T = TypeVar("T")

# `record` asks for about this much at a time, since a reply is copied while Ctrl-C must wait.
_REPLY_BYTES = 32 << 20
# The memory that a sample needs in a reply, besides its numbers.
_SAMPLE_BYTES = 256


def load(
    path: StrPath,
    overrides: Mapping[str, object] | None = None,
    /,
    *,
    config: Config | None = None,
    sensors: Mapping[str, SensorFunction] | None = None,
    kernels: Mapping[str, KernelFunction | CpuKernel] | None = None,
    sweep: Mapping[str, ArrayLike] | None = None,
    storage: Mapping[str, str] | None = None,
    **values: object,
) -> Simulation:
    """Loads a model file, and returns its simulation at time 0.

    Args:
        path: The model file.
        overrides: The same as `values`, as a dict. It can have any name, such as "config".
        config: Switches by name, such as {"precision": "f64", "thread-sharing": True}. They
            override the `PINION_` variables of the environment.
        sensors: For sensors of the model, a function that takes the time and returns the frame,
            or None if there are no more.
        kernels: Pure functions of NumPy arrays, which the model can call by these names. A result
            has the shape and type of the first argument, unless a `CpuKernel` declares others.
        sweep: For some params, the values to run together, as the members of an ensemble. There is
            one for each combination, and the states and probes get a first axis of members.
        storage: For some states, sensors and constant fields, the format in which a device keeps
            them, such as "f16" or "u8,scale=255". It wins over the model's own `storage` lines.
        values: Replacements for consts and params: numbers, strings, lists or NumPy values.

    Raises:
        InputError: The model or an argument has a mistake.
    """
    given = by_name("the argument after the path", overrides) | values
    # A model may have a const or a param with one of these names, whose value is never a dict.
    if sweep is not None and not isinstance(sweep, Mapping):
        given, sweep = given | {"sweep": sweep}, None
    if storage is not None and not isinstance(storage, Mapping):
        given, storage = given | {"storage": storage}, None
    sweeps = {name: as_sweep(name, one) for name, one in by_name("sweep", sweep).items()}
    if twice := sweeps.keys() & given.keys():
        raise InputError(f"'{twice.pop()}' is both set and swept")
    try:
        return Simulation(
            as_path(path),
            {name: as_literal(name, value) for name, value in given.items()},
            process().runtime(by_name("config", config)),
            {
                name: SensorCallback(name, read)
                for name, read in by_name("sensors", sensors).items()
            },
            {name: KernelCallback(name, one) for name, one in by_name("kernels", kernels).items()},
            sweeps,
            {name: as_format(name, one) for name, one in by_name("storage", storage).items()},
        )
    except InputError as error:
        if str(error).startswith("cannot set 'storage'"):
            raise InputError(f'{error}; formats are given as in storage={{"u": "f16"}}') from None
        raise


class Simulation(Closing):
    """A running model, which `pinion.load` returns.

    `sim[name]` is a copy of a param, state, sensor or probe, and assigning to it changes any but a
    probe. Any thread may call the simulation. Ctrl-C cancels the steps that remain, and leaves it
    usable. After a failure, it needs `reset` or `restore`.
    """

    def __init__(
        self,
        path: str,
        overrides: dict[str, str],
        runtime: _native.Runtime,
        sensors: dict[str, SensorCallback],
        kernels: dict[str, KernelCallback],
        sweeps: dict[str, list[float]],
        storage: dict[str, str],
    ) -> None:
        self._path = path
        self._runtime = runtime
        self._callbacks: list[Callback] = [*sensors.values(), *kernels.values()]
        self._servers: weakref.WeakSet[Server] = weakref.WeakSet()
        self._watchers: weakref.WeakSet[Watcher] = weakref.WeakSet()
        # How the latest gradient was computed.
        self.gradient_report: GradientReport | None = None
        self._launched: _native.Simulation | None = None
        # The time of the latest reply, from which progress is counted.
        self._known_time = 0
        # The request that Ctrl-C has cut short, whose last steps may still be on the device.
        self._interrupted: _native.Pending | None = None
        super().__init__()
        read = functools.partial(
            _native.load_model,
            path,
            overrides,
            {name: (kernel.queue, kernel.results) for name, kernel in kernels.items()},
            {name: sensor.queue for name, sensor in sensors.items()},
            list(sweeps.items()),
            storage,
            runtime.uses_mpi,
        )
        try:
            circuit, self._consts = _with_notice(f"reading {path}", read)
            for callback in self._callbacks:
                callback.thread.start()
            launch = functools.partial(runtime.launch, circuit)
            self._launched = self._checked(lambda: _with_notice("building kernels", launch))
            self._fields = {field.name: field for field in self._handle.fields() if field.name}
            self._metadata = Metadata.of(self._handle, provenance(path, self._consts))
            self._is_double = self._handle.status().is_double
        except BaseException:
            self.close()
            raise

    @property
    def time(self) -> int:
        """The number of steps since the reset. It rises while another thread steps."""
        native = self._handle
        while (pending := self._interrupted) and not pending.wait(SLICE_SECONDS):
            pass
        return native.status().time

    @property
    def device(self) -> str:
        """The name of the device that the simulation runs on."""
        return self._handle.status().device

    def step(self, count: int = 1) -> int:
        """Takes `count` steps, or fewer if a sensor ends, and returns the time reached."""
        count = as_count("the number of steps", count, 0)
        with Progress(count) as progress:
            return self._request(progress, self._known_time, steps=count)[0]

    def reset(self) -> None:
        """Returns to time 0, with initial values that are computed from the present params."""
        self._ask(reset=True)

    def record(self, steps: int, names: str | Iterable[str], every: int = 1) -> Recording:
        """Takes `steps` steps, and samples fields at each multiple of `every` that they reach.

        The present time is not sampled, so the recordings of successive calls can be joined.
        """
        steps = as_count("the number of steps", steps, 0)
        every = as_count("every", every, 1)
        listed = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
        types = {name: self._field(name).array_type for name in listed}
        if not types:
            raise InputError("record needs the name of at least one field")
        asked_for, clock = list(types), self._metadata.clock
        if clock is not None:
            types[clock.name] = self._field(clock.name).array_type
        params = self._unswept_params()
        most = -(-steps // every)
        arrays = {
            name: np.empty((most, *shape), float_type(self._is_double, is_complex))
            for name, (shape, is_complex) in types.items()
        }
        times = np.empty(most, np.int64)
        sample_bytes = sum(
            array.itemsize * math.prod(array.shape[1:]) + _SAMPLE_BYTES for array in arrays.values()
        )
        part = every * max(_REPLY_BYTES // sample_bytes, 1)
        wanted = [(name, every) for name in arrays]
        count, reached = 0, self.time
        origin = reached
        with Progress(steps) as progress:
            for done in range(0, steps, part):
                before, asked = reached, min(part, steps - done)
                reached, _, samples, _ = self._request(
                    progress, origin, steps=asked, recordings=wanted
                )
                start, count = count, count + len(samples[0])
                if count > start:
                    for array, values in zip(arrays.values(), samples, strict=True):
                        array[start:count] = values
                    times[start:count] = (reached // every - np.arange(count - start)[::-1]) * every
                if reached < before + asked:
                    break
                if progress.is_due():
                    progress.draw(reached - origin)
        clock_times = None
        if clock is not None:
            clock_times = arrays[clock.name][:count].astype(np.float64)
            if clock_times.ndim > 1 and not clock.differs_by_member:
                clock_times = clock_times[:, 0]
        fields = {name: arrays[name][:count] for name in asked_for}
        return Recording(fields, times[:count], clock_times, self._metadata, params)

    def gradient(
        self, steps: int, loss: str, wrt: str | Iterable[str], *, memory: Memory = None
    ) -> tuple[Any, dict[str, Any]]:
        """Returns the 0-D field `loss` after `steps` more steps, and its gradients by name.

        The simulation stays as it is. At time 0, the states that have not been assigned to take
        their initial values from the present params, and the gradients include that effect.

        Args:
            wrt: Params, states for their present values, and sensors for their frames.
            memory: The most memory for snapshots, in bytes or as in "8GiB".
        """
        steps = as_count("the number of steps", steps, 0)
        listed = wrt if isinstance(wrt, Iterable) and not isinstance(wrt, str) else [wrt]
        names = [self._field(name).name for name in listed]
        watcher = Watcher()
        self._watchers.add(watcher)
        work = functools.partial(
            _native.loss_gradient,
            self._handle,
            steps,
            self._field(loss).name,
            names,
            as_bytes(memory),
        )
        value, gradients, report = self._checked(lambda: watched(work, watcher))
        self.gradient_report = GradientReport.of(report)
        return value[()], {name: gradients[name][()] for name in names}

    def checkpoint(self, path: StrPath) -> None:
        """Writes the time, params, states and sensors to an HDF5 file.

        `restore` and `pinion run --resume` read it. It replaces an earlier file only when
        it is complete.
        """
        path = as_path(path)
        if self._runtime.uses_mpi:
            checkpoint = self._checked(self._handle.checkpoint_in_place)
        else:
            with Progress(None) as progress:
                pending = self._wait(self._handle.checkpoint, progress, self._known_time)
            checkpoint = self._checked(pending.take_checkpoint)
        checkpoint.notes = {f"const {name}": value for name, value in self._consts.items()}
        _with_notice(f"writing {path}", functools.partial(checkpoint.save, path))

    def restore(self, path: StrPath) -> None:
        """Returns to the time and values of a checkpoint, including its params."""
        path = as_path(path)
        restore = self._handle.restore
        read = _native.Checkpoint.open if self._runtime.uses_mpi else _native.Checkpoint.load
        checkpoint = _with_notice(f"reading {path}", functools.partial(read, path))
        notes = checkpoint.notes
        with Progress(None) as progress:
            pending = self._wait(lambda: restore(checkpoint), progress, self._known_time)
        self._known_time = self._checked(pending.take)[0]
        for name, now in self._consts.items():
            if (then := notes.get(f"const {name}", now)) != now:
                warnings.warn(
                    f"the const {name} was {then:.80} in the run that wrote {path}, and is "
                    f"{now:.80} now",
                    RuntimeWarning,
                    stacklevel=2,
                )

    def serve(
        self,
        port: int = 0,
        *,
        host: str = "127.0.0.1",
        token: str | None = None,
        allow_hosts: Iterable[str] = (),
    ) -> Server:
        """Starts the viewer and HTTP API of `pinion serve` in the background.

        A notebook shows the result. Elsewhere the address is printed on standard error, and a
        script can call the result's `wait`.

        Args:
            port: The port to listen on. 0 picks a free one.
            host: The address to listen on.
            token: What clients must send. The default is a random one.
            allow_hosts: Other names by which clients may reach the server.
        """
        port = as_count("the port", port, 0, 65535)
        secret = os.urandom(24).hex() if token is None else token
        names = [allow_hosts] if isinstance(allow_hosts, str) else list(allow_hosts)
        if not all(isinstance(text, str) for text in [host, secret, *names]):
            raise InputError("the host, the token and each of allow_hosts must be a string")
        title = os.path.basename(self._path).encode(errors="replace").decode()
        native = _native.Server(self._runtime, self._handle, title, host, port, secret, names)
        server = Server(native, secret, self)
        self._servers.add(server)
        if "ipykernel" not in sys.modules:
            shown = server.url if token is None else server.address
            print(f"pinion: serving {self._path} at {shown}", file=sys.stderr)
        return server

    def close(self) -> None:
        """Ends the simulation and its servers, and frees its device memory.

        The end of a `with` block, the loss of the last reference and the exit do this too.
        """
        if process().is_forked:
            return
        for watcher in list(self._watchers):
            watcher.close()
        # The simulation waits for its callbacks, so they end first.
        for callback in self._callbacks:
            callback.queue.close()
        if self._launched is not None:
            self._launched.close()
        for server in list(self._servers):
            server.close()

    def __getitem__(self, name: str) -> Any:
        values = self._ask(reads=[self._field(name).name])[1][0]
        return values if values.ndim else values[()]

    def __setitem__(self, name: str, value: ArrayLike) -> None:
        field = self._field(name)
        if field.role == "probe":
            raise InputError(f"'{name}' is a probe, which is computed and so cannot be assigned to")
        values = {name: as_field_values(f"the value for '{name}'", value, field.array_type)}
        self._ask(**{"sets" if field.role == "param" else "writes": values})

    def __iter__(self) -> Iterator[str]:
        """Gives the names of the fields, in the order of their declarations."""
        return iter(self._fields)

    def __enter__(self) -> Simulation:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        # A call of the class with the wrong arguments leaves an object without attributes.
        if vars(self):
            self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a simulation cannot be copied or pickled; load its model, and restore a checkpoint"
        )

    def __repr__(self) -> str:
        return f"<pinion.Simulation of {self._path}, with {', '.join(self)}>"

    @property
    def _handle(self) -> _native.Simulation:
        if any(callback.thread is threading.current_thread() for callback in self._callbacks):
            raise InputError(
                "a sensor or CPU kernel cannot use its own simulation, which is waiting for it"
            )
        assert self._launched is not None
        return self._launched

    def _field(self, name: str) -> _native.FieldInfo:
        if not isinstance(name, str):
            raise InputError(f"a field is named by a string, but got {reprlib.repr(name)}")
        if name in self._consts and name not in self._fields:
            raise InputError(
                f"'{name}' is a const and not a field; set it with pinion.load(..., {name}=...)"
            )
        if name not in self._fields:
            # This read fails, with a message that suggests a similar name.
            self._ask(reads=[name])
        return self._fields[name]

    def _unswept_params(self) -> dict[str, NDArray[Any]]:
        swept = [sweep.name for sweep in self._metadata.sweeps]
        names = [n for n, field in self._fields.items() if field.role == "param" and n not in swept]
        return dict(zip(names, self._ask(reads=names)[1], strict=True)) if names else {}

    def _ask(self, **request: Any) -> _native._Reply:
        with Progress(None) as progress:
            return self._request(progress, 0, **request)

    def _request(self, progress: Progress, origin: int, **request: Any) -> _native._Reply:
        submit = functools.partial(self._handle.submit, **request)
        reply = self._checked(self._wait(submit, progress, origin).take)
        self._known_time = reply[0]
        return reply

    def _wait(
        self, submit: Callable[[], _native.Pending], progress: Progress, origin: int
    ) -> _native.Pending:
        """Sends a request and waits for it. Whatever a signal's handler raises stops the steps."""
        native, pending = self._handle, None
        try:
            pending = submit()
            progress.wait(native, pending, origin)
        except Error:
            raise
        except BaseException:
            native.stop()
            self._interrupted = pending
            raise
        return pending

    def _checked(self, call: Callable[[], T]) -> T:
        """Makes a call, and raises a callback's own exception if that is why it fails."""
        try:
            return call()
        except Error as failure:
            causes = (callback.take_cause(failure) for callback in self._callbacks)
            cause = next((one for one in causes if one is not None), None)
            if cause is None:
                raise
        raise cause


def _with_notice(activity: str, work: Callable[[], T]) -> T:
    """Calls a function that blocks, and shows what it is doing if it takes long."""
    with Progress(None) as progress:
        return process().interruptibly(work, lambda: progress.announce(activity))
