"""Starts `pinion serve` on a free port of loopback, and talks to it."""

import http.client
import io
import json
import re
import signal
import socket
import time
from collections import namedtuple

import numpy as np
from harness import CommandTest

PATIENCE = 60

Answer = namedtuple("Answer", "status headers body")


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


class ServeTest(CommandTest):
    def serve(self, model, *words, token=None):
        self.server = self.start("serve", model, "--port=0", *words)
        said = ""
        while not (found := re.search(r" at (http://127.0.0.1:(\d+)/)\n", said)):
            line = self.server.stderr.readline().decode(errors="replace")
            self.assertTrue(line, said)
            said += line
        self.url, self.port = found[1], int(found[2])
        self.credentials = {"Authorization": f"Bearer {token}"} if token else {}

    def terminate(self, status=0):
        """Returns the rest of its standard error."""
        self.server.send_signal(signal.SIGTERM)
        output, said = self.server.communicate(timeout=PATIENCE)
        self.assertEqual((self.server.returncode, output), (status, b""), said)
        return said.decode()

    def ask(self, method, path, body=None, headers=None):
        if isinstance(body, dict):
            body = json.dumps(body)
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request(method, path, body, self.credentials | (headers or {}))
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())
        finally:
            connection.close()

    def api(self, method, path, body=None):
        answer = self.ask(method, "/api/" + path, body)
        self.assertEqual(answer.status, 200, answer.body)
        return json.loads(answer.body)

    def status(self):
        return self.api("GET", "status")

    def snapshot(self, name, index=""):
        answer = self.ask("GET", f"/api/fields/{name}.npy?index={index}")
        self.assertEqual(answer.status, 200, answer.body)
        return int(answer.headers["Pinion-Time"]), np.load(io.BytesIO(answer.body))

    def read(self, name, index=""):
        return self.snapshot(name, index)[1]

    def connect(self, data):
        """A connection that has sent these bytes, and ends with the test."""
        connection = self.enterContext(socket.create_connection(("127.0.0.1", self.port), PATIENCE))
        connection.sendall(data)
        return connection

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            self.assertLess(time.monotonic(), deadline, "it never happened")
            time.sleep(0.02)
        return result

    def serve_with_fragile_sensor(self, file_name, *words):
        """Returns functions that remove the source, so that a reset fails, and put it back."""
        source = self.folder / file_name
        source.write_bytes(frames := npy(np.arange(5.0)))
        self.serve(self.model("sensor x = 0"), f"--sensor=x={file_name}", *words)
        return source.unlink, lambda: source.write_bytes(frames)
