"""OpenCL C from a model file."""

import numpy as np
from harness import DEVICE, CommandTest

ALLOW = "--allow-user-kernels"
SOURCE = """// Two outputs: the components of each point in reverse, and their sum times a gain.
kernel void turn(global const real* x, global const real* gain,
                 global real* turned, global real* sum) {
  const int at = get_global_id(1) * INPUT0_COLUMNS + get_global_id(0);
  sum[at] = 0;
  for (int k = 0; k < INPUT0_COMPONENTS; ++k) {
    turned[(INPUT0_COMPONENTS - 1 - k) * INPUT0_POINTS + at] = x[k * INPUT0_POINTS + at];
    sum[at] += gain[0] * x[k * INPUT0_POINTS + at];
  }
}

kernel void slow(global const real* x, global real* y) {
  real wasted = x[get_global_id(0)];
  for (int k = 0; k < 100000; ++k) wasted = sin(wasted);
  y[get_global_id(0)] = wasted > 2 ? wasted : 1;
}

kernel void quick(global const real* x, global real* y) { y[get_global_id(0)] = 2; }
kernel void single(global const float* x, global float* y) { y[0] = x[0]; }
"""


class UserKernels(CommandTest):
    def setUp(self):
        super().setUp()
        (self.folder / "mine.cl").write_text(SOURCE)

    def test_a_kernel_in_the_feedback_loop(self):
        start = np.arange(3 * 5 * 3).reshape(3, 5, 3)
        np.save(self.folder / "start.npy", start)
        model = self.model(
            "param gain = 2\nstate x = load('start.npy', 1)\n"
            "turned, total = gpu_operator('mine.cl', 'turn', [x, gain], [x, zeros(shape(x))])\n"
            "x <== turned + 1\nprobe total"
        )
        for precision in "f32", "f64":
            saves = ["--save=x=x.npy", "--save=total=total.npy", f"--precision={precision}"]
            self.pinion("run", model, DEVICE, ALLOW, "--steps=3", *saves)
            np.testing.assert_array_equal(np.load(self.folder / "x.npy"), start[..., ::-1] + 3)
            np.testing.assert_array_equal(
                np.load(self.folder / "total.npy"), 2 * (start + 3).sum(-1)
            )
        self.refused(["run", model, "--steps=1"], "model.pin:3", "mine.cl", ALLOW)
        self.refused(["run", model, ALLOW, "--execution-mode=seq"], "'turn' needs an OpenCL device")

    def test_the_fastest_variant_that_fits_is_kept(self):
        model = self.model(
            "x = zeros([16])\nprobe y = gpu_operator('mine.cl', ['slow', 'quick', 'quick'], x, x,"
            " global_size=[[16], [2**20], [16]], local_size=[[4], [2**20], None])[0]"
        )
        result = self.pinion("run", model, DEVICE, ALLOW, "--steps=0", "--print=y")
        self.assertEqual(result.stdout, "step,y\n0,2\n")

    def test_mistakes_are_refused_before_the_run(self):
        (self.folder / "broken.cl").write_text(
            "kernel void k(global real* y) {\n\n  y[0] = oops;\n}"
        )
        for arguments, *mentions in [
            ("'broken.cl', 'k', x, x", "broken.cl:3:", "oops"),
            ("'absent.cl', 'k', x, x", "absent.cl", "No such file"),
            ("'mine.cl', 'quikc', x, x", "did you mean 'quick'"),
            ("'mine.cl', 'quick', [x, x], x", "takes 2 arguments", "needs 3"),
            ("'mine.cl', 'single', x, x", "argument 1", "float", "f64"),
            ("'mine.cl', 'quick', x, x, local_size=[5]", "divide", "[5]", "[16]"),
        ]:
            model = self.model(
                f"precision 'f64'\nx = zeros([16])\nprobe y = gpu_operator({arguments})"
            )
            self.refused(["check", model, DEVICE, ALLOW], *mentions)
