"""Choosing and configuring devices, and the switches that show what happens inside."""

import json
import os
import re
import subprocess
import time
from pathlib import Path

from harness import DEVICE, PINION, CommandTest

THIRDS = "state u = zeros([4, 64])\nthird = (u + 1) / 3\nu <== third\nprobe first = u[0, 0]"
SCALED = """state x = zeros([4, 64])
x <== gpu_operator("own.cl", "scale", inputs=x, outputs=x)
probe first = x[0, 0]"""
SCALE = """kernel void scale(global const real* x, global real* y) {
  y[get_global_id(1) * 64 + get_global_id(0)] = VALUE;
}"""
POCL = "--platform-filter=portable"
THREE = {"POCL_DEVICES": "pthread pthread pthread"}


class Devices(CommandTest):
    def configure(self, top=None, device=None, env=None):
        """Edits the file that `--write-config` gives, and returns the switch for it."""
        self.pinion("devices", POCL, "--write-config=devices.json", env=env)
        path = self.folder / "devices.json"
        config = json.loads(path.read_text()) | (top or {})
        (entry,) = config["PLATFORMS"]["Portable Computing Language"]["DEVICES"].values()
        del entry["COUNT"]
        entry |= device or {}
        path.write_text(json.dumps(config))
        return "--device-config=devices.json"

    def first(self, text, *switches):
        words = ["run", self.model(text), "--steps=1", "--print=first", "--allow-user-kernels"]
        return self.pinion(*words, *switches).stdout.split(",")[-1].strip()

    def test_a_config_selects_among_devices_of_one_name(self):
        def numbers(*switches):
            listed = self.pinion("devices", "--json", *switches, env=THREE).stdout
            return [device["number"] for device in json.loads(listed)]

        three = numbers(POCL)
        self.assertEqual(len(three), 3)
        self.assertEqual(numbers(self.configure(device={"COUNT": 2}, env=THREE)), three[:2])
        self.assertEqual(numbers(self.configure(device={"SELECT": 2}, env=THREE)), three[2:])
        self.assertEqual(numbers(f"--devices={three[2]},{three[0]}"), [three[2], three[0]])
        none = self.configure(device={"COUNT": 0})
        self.refused(["check", self.model(THIRDS), none], "selects no device", "Portable")

    def test_precision_comes_from_the_switch_the_model_and_then_the_file(self):
        doubles = self.configure({"INTERNAL_PRECISION": "double"})
        self.assertEqual(self.first(THIRDS, doubles), repr(1 / 3))
        self.assertEqual(self.first(THIRDS, doubles, "--precision=f32"), "0.33333334")
        self.assertEqual(self.first("precision 'f32'\n" + THIRDS, doubles), "0.33333334")

    def test_flags_and_local_size_reach_a_users_kernel(self):
        (self.folder / "own.cl").write_text(SCALE)
        top = {"OPTIMIZATION_FLAGS": "-DVALUE=7"}
        self.assertEqual(self.first(SCALED, self.configure(top)), "7")
        own = {"OPTIMIZATION_FLAGS": "-DVALUE=get_local_size(0)", "LOCAL_SIZE": 16}
        self.assertEqual(self.first(SCALED, self.configure(top, {"KERNELS": {"scale": own}})), "16")
        odd = self.configure(top, {"KERNELS": {"scale": own | {"LOCAL_SIZE": 48}}})
        self.refused(["check", "model.pin", "--allow-user-kernels", odd], "LOCAL_SIZE", "64")

    def test_local_size_retiles_a_generated_kernel(self):
        model = self.model("state u = zeros([512, 512])\nu <== laplacian(u)")
        for size in (128, 256):
            config = self.configure(device={"KERNELS": {"step_*": {"LOCAL_SIZE": size}}})
            words = ["run", model, "--steps=1", "--schedule=gpu", "--steps-per-launch=1", config]
            shown = self.pinion(*words, "--verbose=code-generator").stderr
            self.assertRegex(shown, rf"run_step_\d+:.* of {size} work-items")

    def test_source_is_written_and_reused(self):
        self.first(THIRDS, self.configure(device={"KERNELS": {"step_*": {"WRITE_SOURCE": True}}}))
        (written,) = self.folder.glob("pinion_step_*.cl")
        written.write_text(written.read_text().replace("3.0f", "4.0f"))
        reuse = self.configure(device={"KERNELS": {"step_*": {"REUSE_SOURCE": True}}})
        self.assertEqual(self.first(THIRDS, reuse), "0.25")
        written.unlink()
        result = self.pinion("run", "model.pin", "--steps=1", reuse, status=1)
        self.assertIn(f"REUSE_SOURCE: cannot read {written.name}", result.stderr)

    def test_build_logs_show_the_flags(self):
        config = self.configure({"SHOW_BUILD_LOG": True, "ENABLE_OPTIMIZATIONS": False})
        shown = self.pinion("run", self.model(THIRDS), "--steps=0", config).stderr
        self.assertIn("-cl-opt-disable'; the compiler's log", shown)

    def test_an_unregistered_nvidia_driver_is_pointed_out(self):
        maps = Path("/proc/self/maps").read_text()
        (self.folder / "libnvidia-opencl.so.1").symlink_to(re.search(r"/\S+/libm\.so\S*", maps)[0])
        path = f"{self.folder}:{os.environ.get('LD_LIBRARY_PATH', '')}"
        env = {"OCL_ICD_VENDORS": str(self.folder), "LD_LIBRARY_PATH": path}
        self.assertIn("vendors/nvidia.icd", self.pinion("devices", env=env).stderr)

    def test_modes_are_tried_in_order_and_reported(self):
        run = ["run", self.model(THIRDS), "--steps=1"]
        self.assertEqual(self.pinion(*run, "--execution-mode=ACC,JTP").stderr, "")
        report = self.pinion(*run, "--execution-mode=acc,seq,cpu", "--report-execution-mode").stderr
        self.assertRegex(report, r"step_\d+ runs on the host's interpreter \(1 thread\) \(seq\)")
        self.refused([*run, "--execution-mode=acc"], "no device suits", "0: ")
        self.assertIn("ignored", self.pinion(*run, "--execution-mode=seq", "--devices=0").stderr)

    def test_threads_is_parallel_and_seq_is_not(self):
        def threads_started(mode):
            model = self.model("state u = zeros([512, 512])\nu <== laplacian(u)")
            words = [PINION, "run", model, "--print=u@1e9", f"--execution-mode={mode}"]
            with subprocess.Popen(
                words, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            ) as process:
                process.stdout.readline()
                process.stdout.readline()
                seen = [set(os.listdir(f"/proc/{process.pid}/task"))]
                for _ in range(500):
                    time.sleep(0.002)
                    seen.append(set(os.listdir(f"/proc/{process.pid}/task")))
                process.kill()
            return len(set.union(*seen) - seen[0])

        self.assertLess(threads_started("seq"), 3)
        if os.cpu_count() > 1:
            self.assertGreaterEqual(threads_started("threads"), 3)

    def test_enable_switches_put_their_pragmas_before_user_kernels(self):
        (self.folder / "own.cl").write_text("#define VALUE 1\n" + SCALE)
        names = ["doubles", "atomic32", "atomic64", "byte-writes"]
        run = ["run", self.model(SCALED), "--steps=1", "--allow-user-kernels", "--print-source"]
        pragmas = re.compile(r"EXTENSION (\w+) : enable")
        self.assertEqual(pragmas.findall(self.pinion(*run).stderr), [])
        shown = self.pinion(
            *run, *[f"--enable-{name}" for name in names], "--verbose=user-operators"
        ).stderr
        self.assertEqual(len(set(pragmas.findall(shown))), 8)
        self.assertIn("as scale of own.cl, with the global size [64, 4]", shown)


class Diagnostics(CommandTest):
    def test_each_switch_and_topic_prints_on_standard_error(self):
        run = ["run", self.model(THIRDS), "--steps=1", "--print=first", DEVICE]
        self.assertEqual(self.pinion(*run).stderr, "")
        for switch, pattern in [
            ("--print-source", "out_third_0"),
            ("--print-assembly", r"\.entry run_step|binary of \d+ bytes.*\n[0-9a-f]{96}"),
            ("--print-optimized", r"= divide\("),
            ("--profile", r"step_\d+ +device +1 +[\d.]+ +100.0% +[\d.]+ +model.pin:2\n"),
            ("--dump-profiles-on-exit", r"compile OpenCL +[\d.]+ ms"),
            ("--verbose=optimizer", r"(?s)simplify leaves circuit with \d+ nodes.*time blocking"),
            ("--verbose=kernel-merging", r"step_\d+ merges \d+ nodes \[third\] model.pin:2"),
            ("--verbose=code-generator", r"generated \d+ lines"),
            ("--verbose=opencl-platform", r"(?s)found the platform .*built a program from"),
            ("--verbose=opencl-devices", r"(?s)leads to .*released"),
            ("--verbose=opencl-resources", r"buffer \d: 1.0 KiB"),
            ("--verbose=user-expressions", r"value third: scalar field \[4, 64\].*model.pin:2"),
            ("--verbose=debugger", "at time 1: read first"),
        ]:
            with self.subTest(switch):
                result = self.pinion(*run, switch)
                self.assertEqual(result.stdout, "step,first\n1,0.33333334\n")
                self.assertRegex(result.stderr, pattern)
        rebuilt = self.pinion(*run, "--cache-dir=cache", "--delete-program-cache")
        self.assertIn("from source", rebuilt.stderr)

    def test_bad_switches_get_a_suggestion_from_every_source(self):
        check = ["check", self.model(THIRDS)]
        for line, mentions in [
            ("profil = true", ["my.conf", "did you mean 'profile'"]),
            ("verbose = optimiser", ["did you mean 'optimizer'"]),
            ("precision = “f64”", ["typographic quote"]),
            ("profile-size = 0", ["1 or more"]),
            ("devices = first", ["pinion devices"]),
            ("trace = no/folder.json", ["no/folder.json"]),
        ]:
            (self.folder / "my.conf").write_text(line)
            self.refused([*check, "--config=my.conf"], *mentions)
        result = self.pinion(*check, env={"PINION_BUFFER_SHARIN": "0"})
        self.assertIn("did you mean PINION_BUFFER_SHARING?", result.stderr)
        result = self.pinion(*check, env={"PINION_CHECKPOINT": "k.h5"})
        self.assertIn("give --checkpoint", result.stderr)
        ends = "SERVICE_HOST", "SERVICE_PORT", "PORT", "PORT_80_TCP_ADDR", "WORKER_PORT"
        self.assertEqual(self.pinion(*check, env={f"PINION_{end}": "1" for end in ends}).stderr, "")

    def test_a_trace_has_no_overlap_on_any_track(self):
        lines = [f"state s{n} = zeros([256, {n}])\ns{n} <== flip(s{n}) + 1" for n in (256, 512)]
        switches = ["--trace=t.json", "--out-of-order-execution", DEVICE]
        self.pinion("run", self.model("\n".join(lines)), "--steps=20", *switches)
        events = json.loads((self.folder / "t.json").read_text())["traceEvents"]
        tracks = {one["tid"]: one["args"]["name"] for one in events if one["name"] == "thread_name"}
        spans = [one for one in events if one["ph"] == "X"]
        launches = [one for one in spans if one["name"].startswith("step_")]
        self.assertEqual(len(launches), 40)
        self.assertTrue(all("out-of-order queue" in tracks[one["tid"]] for one in launches))
        for track in tracks:
            own = sorted((one["ts"], one["dur"]) for one in spans if one["tid"] == track)
            for (start, length), (next_start, _) in zip(own, own[1:], strict=False):
                self.assertLessEqual(start + length, next_start + 1e-3)
        # The device's clock has been set against the host's.
        handled = [one["ts"] for one in spans if tracks[one["tid"]] == "supervisor"]
        self.assertTrue(all(min(handled) < one["ts"] < max(handled) + 1e4 for one in launches))

    def test_graphviz_draws_what_check_prints(self):
        graph = self.pinion("check", self.model(THIRDS), "--graphviz").stdout
        drawn = subprocess.check_output(["dot", "-Tplain"], input=graph, text=True)
        self.assertEqual(len(re.findall("^node", drawn, re.M)), 4)
        self.assertEqual(len(re.findall("^edge.*dashed", drawn, re.M)), 1)
