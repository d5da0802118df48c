"""The viewer and HTTP API of a simulation."""

from __future__ import annotations

import html
import threading
from typing import ClassVar

from pinion import _native
from pinion._process import SLICE_SECONDS, process


class Server:
    """A server that `Simulation.serve` has started. It runs until it or its simulation is closed.

    Attributes:
        address: The root of the viewer and the HTTP API, such as "http://127.0.0.1:40123/".
        token: What clients must send, in the header `Authorization: Bearer TOKEN`.
    """

    # A caller need not keep the server or its simulation, so this does.
    _running: ClassVar[set[Server]] = set()

    def __init__(self, native: _native.Server, token: str, simulation: object) -> None:
        self.address, self.token = native.url, token
        self._native = native
        self._simulation = simulation
        self._has_closed = threading.Event()
        self._running.add(self)

    @property
    def url(self) -> str:
        """The address for a browser, which includes the token."""
        return f"{self.address}#token={self.token}"

    def wait(self) -> None:
        """Waits for Ctrl-C, or until another thread closes the server."""
        while not self._has_closed.is_set():
            process().check()
            self._has_closed.wait(SLICE_SECONDS)

    def close(self) -> None:
        """Frees the port, and stops any steps in progress. The simulation stays usable."""
        if process().is_forked or self._has_closed.is_set():
            return
        self._has_closed.set()
        try:
            if process().has_ended:
                self._native.close()
            else:
                # Stopping the simulation waits for any kernels that are being built.
                process().interruptibly(self._native.close)
        finally:
            self._running.discard(self)
            self._simulation = None

    def __enter__(self) -> Server:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<pinion.Server {'closed' if self._has_closed.is_set() else f'at {self.url}'}>"

    def _repr_html_(self) -> str | None:
        if self._has_closed.is_set():
            return None
        url = html.escape(self.url)
        return (
            f'<iframe src="{url}" title="Pinion" width="100%" height="640" style="border: 0">'
            f'</iframe><a href="{url}" target="_blank">Open the viewer in a tab</a>'
        )
