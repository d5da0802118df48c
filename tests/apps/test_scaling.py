"""Several devices, and worker processes on loopback."""

import json
import os
import random
import signal
import socket
import ssl
import time
from pathlib import Path

import numpy as np
from harness import PINION
from several_devices import POCL, THREE_DEVICES, WAVES, ScalingTest, WorkersTest


class Devices(ScalingTest):
    def test_a_checkpoint_resumes_on_any_number_of_devices(self):
        self.pinion(*self.words("--steps=12", "--save=u=whole.npy"))
        for steps, devices in (4, "all"), (8, "2,0"), (12, "1"):
            words = [f"--steps={steps}", f"--devices={devices}", "--partition=slabs"]
            words += ["--checkpoint=c.h5", "--save=u=u.npy", "--report=r.json"]
            self.pinion(*self.words(*words, *["--resume=c.h5"] * (steps > 4)), env=THREE_DEVICES)
            report = json.loads((self.folder / "r.json").read_text())
            self.assertEqual(len(report["devices"]), 4 - steps // 4)
        self.assertEqual(self.load("u.npy").tobytes(), self.load("whole.npy").tobytes())

    def test_check_explains_the_partition(self):
        self.model(WAVES + "probe middle = field_reduce_median(u)\n")
        words = ["check", "model.pin", POCL, "--devices=all"]
        text = self.pinion(*words, "--partition=slabs", env=THREE_DEVICES).stdout
        self.assertIn("rows 32 to 63 of [96, 64]", text)
        self.assertRegex(text, r"\(model.pin:8\) in probe_middle cannot be split, and is gathered")
        self.assertIn("partition: none", self.pinion(*words, env=THREE_DEVICES).stdout)


class Workers(WorkersTest):
    def test_lost_workers_cost_no_result(self):
        outputs = ["--steps=3000", "--print=energy@10", "--save=u=u.npy"]
        expected = self.pinion(*self.words(*outputs, "--save=u@50=whole.npy")).stdout
        final = self.load("u.npy")
        workers = [self.worker() for _ in range(3)]
        more = ["--save=u@50=series.npy", "--checkpoint=c.h5", "--checkpoint-every=70"]
        process = self.start(*self.on(workers, *outputs, *more, "--worker-timeout=3"), text=True)

        chance = random.Random(int(os.environ.get("TEST_SEEDS", "1").split(":")[0]))
        chance.shuffle(workers)
        printed = self.wait_for_step(process, 10 * chance.randrange(1, 30))
        workers[0][0].kill()
        self.assertIn(workers[0][1], process.stderr.readline())
        self.assertIn("going on from step", process.stderr.readline())
        time.sleep(chance.random() / 20)
        workers[1][0].send_signal(signal.SIGSTOP)
        printed += process.stdout.read()
        messages = process.stderr.read()
        self.assertEqual(process.wait(), 0, messages)
        self.assertRegex(messages, f"{workers[1][1]} was lost: .*silent for the worker-timeout")
        self.assertEqual(printed, expected)
        np.testing.assert_array_equal(self.load("series.npy"), self.load("whole.npy"))
        np.testing.assert_array_equal(self.load("u.npy"), final)

    def test_without_a_checkpoint_a_loss_ends_the_run_and_strangers_do_not(self):
        workers = [self.worker() for _ in range(2)]
        process = self.start(*self.on(workers, "--devices=0", "--print=energy@20"), text=True)
        self.wait_for_step(process, 20)

        self.pinion("certificates", "other")
        stranger = self.on(workers[:1], "--steps=1")
        stranger[stranger.index("--certificates=keys")] = "--certificates=other"
        self.assertIn("same certificates", self.pinion(*stranger, status=1).stderr)
        # These trust the worker, so it is the worker that refuses.
        host, port = workers[0][1].split(":")
        for keys in None, self.folder / "other":
            context = ssl.create_default_context(cafile=self.folder / "keys/authority.pem")
            context.check_hostname = False
            if keys:
                context.load_cert_chain(keys / "certificate.pem", keys / "key.pem")
            with self.assertRaises(OSError), socket.create_connection((host, port)) as plain:
                with context.wrap_socket(plain) as secured:
                    self.assertEqual(secured.recv(1), b"")
                raise ConnectionResetError
        for _ in range(20):
            with socket.create_connection((host, port)) as plain:
                plain.sendall(b"GET / HTTP/1.0\r\n\r\n")
        time.sleep(0.5)

        workers[1][0].send_signal(signal.SIGTERM)
        messages = process.communicate()[1]
        self.assertEqual(process.returncode, 1)
        self.assertRegex(messages, f"the worker {workers[1][1]} was lost.*with --checkpoint")
        self.assertEqual(workers[1][0].wait(), 0)
        self.assertIn("cannot be reached", self.pinion(*self.on(workers), status=1).stderr)
        self.pinion(*self.on(workers[:1], "--steps=1"))

    def test_a_caller_that_stalls_in_the_handshake_is_dropped_and_a_run_is_not(self):
        worker = self.worker("--worker-timeout=3")
        process = self.start(*self.on([worker], "--print=energy@20"), text=True)
        self.wait_for_step(process, 20)
        address = tuple(worker[1].split(":"))
        with socket.create_connection(address, timeout=60) as silent:
            with socket.create_connection(address, timeout=60) as hesitant:
                hesitant.sendall(b"\x16\x03\x01")
                # At most an alert comes before the end.
                self.assertLess(len(hesitant.makefile("rb").read()), 8)
            self.assertLess(len(silent.makefile("rb").read()), 8)
        process.send_signal(signal.SIGINT)
        messages = process.communicate()[1]
        self.assertEqual(process.returncode, 130, messages)

    def test_another_protocol_version_or_another_caf_is_refused(self):
        program = Path(PINION).read_bytes()
        own = b"8 (Pinion {}, CAF {})"
        self.assertIn(own, program)
        for number, (other, named) in enumerate(
            [(b"9 (Pinion {}, CAF {})", r"9 \(Pinion"), (b"8 (Pinion {}, CAF 77)", r"8 .*CAF 77\)")]
        ):
            patched = self.folder / f"patched{number}"
            patched.write_bytes(program.replace(own, other))
            patched.chmod(0o700)
            message = self.pinion(*self.on([self.worker(program=patched)]), status=1).stderr
            self.assertRegex(
                message, rf"protocol version {named}.*this program 8 \(Pinion .*CAF (0.17|1.1)\)"
            )

    def test_mistakes_are_named(self):
        self.assertEqual((self.folder / "keys/key.pem").stat().st_mode & 0o077, 0)
        self.refused(["certificates", "keys"], "exists")
        self.refused(["worker", "--certificates=none"], "pinion certificates")
        self.refused(["worker", "--certificates=keys", "--listen=localhost"], "HOST:PORT")
        self.refused(self.words("--workers=127.0.0.1"), "workers: '127.0.0.1' is no address")
        self.pinion("certificates", "other")
        for name, cause in ("authority", "is not valid under"), ("key", "is not the key"):
            (self.folder / f"other/{name}.pem").replace(self.folder / f"keys/{name}.pem")
            self.refused(["worker", "--certificates=keys"], cause)
        (self.folder / "keys/key.pem").write_text("nothing")
        self.refused(["worker", "--certificates=keys"], "key.pem is damaged")
