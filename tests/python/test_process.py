"""Pinion in a Python process: threads, Ctrl-C, progress, forks, the exit, and no driver."""

import concurrent.futures
import contextlib
import io
import signal
import textwrap
import time

from model_case import COUNTER, POLICIES, ROOT, SUM_OF_FRAMES, WITH_KERNEL, ModelCase

import pinion

PREAMBLE = """
import os, signal, sys, threading, time
import numpy as np
import pinion

def interrupt(call, after=0.3):
    "Presses Ctrl-C during a call, and checks how soon that is answered."
    pressed = []
    def press():
        time.sleep(after)
        pressed.append(time.monotonic())
        os.kill(os.getpid(), signal.SIGINT)
    threading.Thread(target=press, daemon=True).start()
    try:
        call()
    except KeyboardInterrupt:
        delay = time.monotonic() - pressed[0]
        assert delay < 0.2, delay
    else:
        raise AssertionError("the call ended before Ctrl-C")

def block(*_):
    threading.Event().wait()
"""

SPREADING = """
import pinion

@pinion.jit
def spread(steps, u):
    for _ in range(steps):
        u[1:] += 0.5 * (u[:-1] - u[1:])

@pinion.jit
def spread_and_record(steps, u):
    record = []
    for k in range(steps):
        u[1:] += 0.5 * (u[:-1] - u[1:])
        if k % 1000 == 0:
            record.append(u[5, 5])
    return record
"""

# Without PoCL's cache, this builds kernels at its launch, and others for its first long run.
SLOW_BUILD = (
    f"pinion.load({str(ROOT / 'examples/cylinder.pin')!r}, config={{'cache-dir': 'cache'}})"
)


class ProcessCase(ModelCase):
    def setUp(self):
        super().setUp()
        self.write(COUNTER, "counter.pin")
        self.write(SUM_OF_FRAMES, "sensor.pin")
        self.write(WITH_KERNEL, "kernel.pin")
        self.write(SPREADING, "spreading.py")

    def script(self, text, **keywords):
        return self.python("-c", PREAMBLE + textwrap.dedent(text), **keywords)


class Threads(ModelCase):
    def test_threads_share_a_simulation_and_have_their_own(self):
        for config in POLICIES:
            shared = self.load(COUNTER, config=config)
            path = self.write(WITH_KERNEL, "kernel.pin")

            def work(number, shared=shared, path=path, config=config):
                own = pinion.load(path, kernels={"change": lambda u: u + number}, config=config)
                for _ in range(50):
                    shared.step(2)
                    own.step()
                    recording = shared.record(1, "total")
                    self.assertEqual(recording["total"][0], 12 * recording.steps[0])
                return own["u"][1]

            with concurrent.futures.ThreadPoolExecutor(4) as pool:
                self.assertEqual(list(pool.map(work, range(4))), [1, 51, 101, 151])
            self.assertEqual(shared.time, 600)

    def test_other_threads_read_during_a_long_call_and_may_close(self):
        sim = self.load(COUNTER)
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            stepping = pool.submit(sim.step, 1e15)
            while sim["total"] < 1000:
                pass
            self.assertGreater(sim.time, 0)
            sim.close()
            self.assertIsInstance(stepping.exception(), pinion.Error)


class CtrlC(ProcessCase):
    def test_steps_stop_and_the_simulation_goes_on(self):
        self.script(f"""
            for config in {POLICIES}:
                sim = pinion.load("counter.pin", n=3000, config=config)
                for call in [lambda: sim.step(1e15), lambda: sim.record(1e9, "total", every=1000)]:
                    sim.reset()
                    interrupt(call)
                    reached = sim.time
                    assert sim["u"][0, 0] == reached and sim.step(2) == reached + 2
            interrupt(sim.serve().wait)
            """)

    def test_a_blocked_callback_does_not_delay_it(self):
        self.script(f"""
            for config in {POLICIES}:
                sensors = dict(frame=lambda time: time if time < 3 else block())
                sim = pinion.load("sensor.pin", sensors=sensors, config=config)
                sim.step(2)
                interrupt(sim.step)
                assert sim.time == 2 and sim["u"][0] == 1
                sensors = dict(frame=block)
                interrupt(lambda: pinion.load("sensor.pin", sensors=sensors, config=config))
                sim = pinion.load("kernel.pin", kernels=dict(change=block), config=config)
                interrupt(sim.step)
            """)

    def test_a_jitted_loop_stops_with_its_arguments_unchanged(self):
        self.script("""
            from spreading import spread, spread_and_record
            for function in spread, spread_and_record:
                u = np.eye(64)
                function(100, u)
                before = u.copy()
                interrupt(lambda: function(10**12, u))
                np.testing.assert_array_equal(u, before)
                function(3, u)
                function.__wrapped__(3, before)
                np.testing.assert_allclose(u, before)
            """)

    def test_while_kernels_build(self):
        self.script(
            f"""
            pinion.devices()
            interrupt(lambda: {SLOW_BUILD}, after=0.1)
            sim = {SLOW_BUILD}
            interrupt(lambda: sim.step(1e9), after=0.1)
            assert sim._handle.status().is_building
            reached = sim.time
            assert sim.step() == reached + 1
            """,
            POCL_KERNEL_CACHE="0",
        )

    def test_a_script_ends_by_the_signal_even_during_a_build(self):
        result = self.script(
            f"""
            pinion.devices()
            threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
            {SLOW_BUILD}.step(1e15)
            """,
            status=-signal.SIGINT,
            POCL_KERNEL_CACHE="0",
        )
        self.assertTrue(result.stderr.endswith("KeyboardInterrupt\n"), result.stderr)


class Progress(ProcessCase):
    def printed_on(self, stream):
        sim = self.load(SUM_OF_FRAMES, sensors={"frame": lambda _: time.sleep(0.01) or 0})
        sim.step()
        with contextlib.redirect_stderr(stream):
            sim.step(150)
        return stream.getvalue()

    def test_a_terminal_and_a_notebook_show_it_and_a_file_does_not(self):
        terminal = type("Terminal", (io.StringIO,), {"isatty": lambda _: True})
        # ipykernel's class for the output of a cell has this name.
        notebook = type("OutStream", (io.StringIO,), {})
        for stream in [terminal(), notebook()]:
            self.assertRegex(self.printed_on(stream), r"(?s)^\rpinion: step \d+ of 150 .*\r +\r$")
        self.assertEqual(self.printed_on(io.StringIO()), "")

    def test_a_jitted_loop_shows_it(self):
        result = self.script("""
            import io
            from spreading import spread, spread_and_record

            class Terminal(io.StringIO):
                def isatty(self):
                    return True

                def write(self, text):
                    if " of " in text and not self.tell():
                        print(text.strip())
                        os.kill(os.getpid(), signal.SIGINT)
                    return super().write(text)

            for function in spread, spread_and_record:
                function(100, np.eye(64))
                sys.stderr = Terminal()
                try:
                    function(10**12, np.eye(64))
                except KeyboardInterrupt:
                    pass
            """)
        self.assertRegex(result.stdout, r"^(pinion: step [\d,]+ of 1[0,]{12,} .*\n){2}$")


class Forks(ProcessCase):
    def test_a_child_gets_errors_and_can_drop_what_it_inherits_or_exit_with_it(self):
        self.script("""
            import gc
            from spreading import spread

            sims = [pinion.load("sensor.pin", sensors={"frame": float}) for _ in range(2)]
            server = sims[0].serve()
            stored = pinion.to_device(np.ones(99))
            spread(2, stored)
            busy = pinion.load("counter.pin")
            threading.Thread(target=lambda: [busy.step(1000) for _ in range(300)]).start()

            for drops in (True, False):
                child = os.fork()
                if child == 0:
                    signal.alarm(60)
                    for use in [
                        sims[0].step, lambda: sims[0]["u"], lambda: busy.time, sims[0].serve,
                        lambda: sims[0].checkpoint("a.h5"), server.wait, pinion.devices,
                        lambda: pinion.load("counter.pin"), lambda: np.asarray(stored),
                        lambda: spread(2, stored), lambda: spread(2, np.ones(7)),
                    ]:
                        try:
                            use()
                        except pinion.Error as error:
                            assert '"spawn"' in str(error), error
                        else:
                            raise AssertionError(use)
                    if drops:
                        server.close()
                        sims[0].close()
                        del sims, server, stored, use
                        gc.collect()
                    sys.exit(7)
                assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
            assert sims[0].step(2) == 2
            """)

    def test_a_fork_before_the_first_use_and_a_spawn_after_it_work(self):
        script = """
            import multiprocessing
            import pinion

            def total(steps):
                sim = pinion.load("counter.pin")
                sim.step(steps)
                return int(sim["total"])

            if __name__ == "__main__":
                for method in ["fork", "spawn"]:
                    with multiprocessing.get_context(method).Pool(2) as pool:
                        print(pool.map(total, [1, 2]), total(3))
            """
        result = self.python(str(self.write(script, "pool.py")))
        self.assertEqual(result.stdout, "[12, 24] 36\n" * 2)


class Exit(ProcessCase):
    def test_whatever_is_running_ends(self):
        for config in POLICIES:
            self.script(f"""
                from spreading import spread
                config = {config}
                spread(2, np.eye(8))

                def in_background(work):
                    def repeat():
                        while True:
                            try:
                                work()
                            except pinion.Error:
                                pass
                    threading.Thread(target=repeat, daemon=True).start()

                long = pinion.load("counter.pin", config=config)
                short = pinion.load("sensor.pin", sensors=dict(frame=float), config=config)
                stuck = pinion.load("kernel.pin", kernels=dict(change=block))
                stuck.serve()
                in_background(lambda: long.step(1e15))
                in_background(short.step)
                in_background(lambda: spread(10**12, np.eye(8)))
                in_background(stuck.step)
                in_background(lambda: pinion.load("sensor.pin", sensors=dict(frame=block)))
                in_background(lambda: pinion.load("counter.pin"))
                while short.time < 10 or long.time < 10:
                    time.sleep(0.01)
                """)

    def test_a_daemon_thread_may_be_inside_the_module(self):
        self.script("""
            from pinion import _native
            values = np.ones(1000)
            stored = _native.StoredArray.borrow(values)

            def read():
                while True:
                    stored.read(np.empty(1000))

            threading.Thread(target=read, daemon=True).start()
            time.sleep(0.1)
            """)

    def test_a_handler_of_the_exit_can_write_a_checkpoint(self):
        self.script("""
            import atexit
            atexit.register(lambda: sim.checkpoint("last.h5"))
            sim = pinion.load("counter.pin")
            """)
        self.assertTrue((self.folder / "last.h5").exists())


class Start(ProcessCase):
    def test_without_a_driver_it_runs_and_says_so_once(self):
        (self.folder / "no-drivers").mkdir()
        result = self.script(
            """
            import warnings
            warnings.simplefilter("always")
            assert pinion.devices() == []
            for config in [{}, {"thread-sharing": True}]:
                sim = pinion.load("counter.pin", config=config)
                assert sim.step(2) == 2 and sim["total"] == 24 and "host" in sim.device
            from spreading import spread
            u = np.eye(2)
            spread(1, u)
            assert u.tolist() == [[1, 0], [0.5, 0.5]]
            """,
            OCL_ICD_VENDORS=str(self.folder / "no-drivers"),
        )
        self.assertRegex(result.stderr, r"^<string>:\d+: RuntimeWarning: .*no OpenCL driver.*")
        self.assertEqual(result.stderr.count("no OpenCL driver"), 1)

    def test_the_import_is_quick_and_starts_no_thread(self):
        script = """
            import os, sys, time
            # An installed package has its bytecode, which the first run writes here.
            sys.dont_write_bytecode, sys.pycache_prefix = False, os.path.abspath("bytecode")
            import numpy
            threads, start = len(os.listdir("/proc/self/task")), time.thread_time()
            import pinion
            assert len(os.listdir("/proc/self/task")) == threads
            print(time.thread_time() - start)
            """
        self.assertLess(min(float(self.python("-c", script).stdout) for _ in range(3)), 0.3)
