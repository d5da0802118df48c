"""`Simulation.serve`, on the loopback interface."""

import contextlib
import gc
import io
import json
import threading
import urllib.error
import urllib.parse
import urllib.request

from IPython.core.formatters import DisplayFormatter
from model_case import COUNTER, ModelCase

import pinion

WITHOUT_PROXY = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def ask(server, path, body=None, **headers):
    headers = {"Authorization": f"Bearer {server.token}"} | headers
    data = None if body is None else json.dumps(body).encode()
    with WITHOUT_PROXY.open(urllib.request.Request(server.address + path, data, headers)) as answer:
        return answer.read().decode()


def port_of(server):
    return urllib.parse.urlsplit(server.address).port


class Serving(ModelCase):
    def serve(self, sim, *arguments, **keywords):
        with contextlib.redirect_stderr(io.StringIO()) as printed:
            server = sim.serve(*arguments, **keywords)
        self.addCleanup(server.close)
        self.printed = printed.getvalue()
        return server

    def test_clients_and_python_share_the_simulation(self):
        sim = self.load(COUNTER)
        with self.serve(sim) as server:
            self.assertIn(server.url, self.printed)
            self.assertIn("<html", ask(server, ""))
            sim.step(2)
            ask(server, "api/step", {"count": 3})
            self.assertEqual(sim["total"], 60)
            ask(server, "api/run", {})
            while sim.time < 100:
                sim["u"]
        self.assertEqual(sim.time + 1, sim.step())
        self.assertEqual(self.serve(sim, port_of(server)).address, server.address)

    def test_a_token_is_always_needed_and_a_given_one_is_not_printed(self):
        server = self.serve(self.load(COUNTER), token="secret", allow_hosts="lab")
        self.assertNotIn("secret", self.printed)
        self.assertIn('"time"', ask(server, "api/status", Host="lab"))
        with self.assertRaisesRegex(urllib.error.HTTPError, "401"):
            ask(server, "api/status", Authorization="Bearer guess")

    def test_a_server_keeps_its_simulation_and_ends_with_it(self):
        server = self.serve(pinion.load(self.write(COUNTER)))
        gc.collect()
        self.assertIn('"time"', ask(server, "api/status"))
        sim = self.load(COUNTER)
        server = self.serve(sim)
        closer = threading.Timer(0.1, sim.close)
        closer.start()
        server.wait()
        closer.join()
        with self.assertRaisesRegex(urllib.error.URLError, "refused"):
            ask(server, "api/status")

    def test_a_notebook_shows_it(self):
        server = self.serve(self.load(COUNTER))
        self.assertIn(
            f'<iframe src="{server.url}"', DisplayFormatter().format(server)[0]["text/html"]
        )
        server.close()
        self.assertEqual(
            DisplayFormatter().format(server)[0], {"text/plain": "<pinion.Server closed>"}
        )

    def test_another_site_may_frame_the_page_but_not_use_the_api(self):
        server = self.serve(self.load(COUNTER))
        headers = {
            "Sec-Fetch-Site": "cross-site",
            "Sec-Fetch-Dest": "iframe",
            "Accept": "text/html",
        }
        # A frame has no token until the page has taken it from its address.
        with self.assertRaisesRegex(urllib.error.HTTPError, "401") as page:
            ask(server, "", Authorization="", **headers)
        self.assertIn(b"<html", page.exception.read())
        self.assertNotIn("frame-ancestors", page.exception.headers["Content-Security-Policy"])
        with self.assertRaisesRegex(urllib.error.HTTPError, "403"):
            ask(server, "api/status", **headers)

    def test_mistakes_are_named(self):
        sim = self.load(COUNTER)
        with self.assertRaisesRegex(pinion.Error, "in use"):
            sim.serve(port_of(self.serve(sim)))
        with self.refuses("the port must be"):
            sim.serve(65536)
        with self.refuses("a token has"):
            sim.serve(token="")
        with self.refuses("must be a string"):
            sim.serve(token=3)
