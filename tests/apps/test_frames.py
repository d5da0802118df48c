"""The layers of a convolutional net, and the switches that merge them."""

import json

import numpy as np
from harness import DEVICE, CommandTest
from operands import MODES
from scipy import ndimage, signal

rng = np.random.default_rng(3)


def planes(shape, count):
    return rng.uniform(-1, 1, (*shape, count)).astype(np.float32).astype(float)


def filtered(x, k, border, flips, up=1, down=1):
    spread = np.zeros(np.multiply(x.shape, up))
    spread[::up, ::up] = x
    if border in MODES:
        y = (ndimage.convolve if flips else ndimage.correlate)(spread, k, mode=MODES[border])
    else:
        y = (signal.convolve if flips else signal.correlate)(spread, k, border, "direct")
    return y[::down, ::down]


def layer(batch, channels, outputs, size, taps, stride, is_padded):
    """Expressions for a layer's output and its two gradients, unsummed, with their right values."""
    x, w = planes(size, batch * channels), planes(taps, outputs * channels)
    forward, back = ("zero", "zero") if is_padded else ("valid", "full")
    bs, cs, ks = range(batch), range(channels), range(outputs)
    y = [
        filtered(x[..., b * channels + c], w[..., k * channels + c], forward, False, down=stride)
        for b in bs
        for k in ks
        for c in cs
    ]
    g = planes(y[0].shape, batch * outputs)
    dx = [
        filtered(g[..., b * outputs + k], w[..., k * channels + c], back, True, up=stride)
        for b in bs
        for c in cs
        for k in ks
    ]
    margins = [[n // 2 * is_padded] * 2 for n in taps]
    wide, dilated = (
        np.pad(x, [*margins, (0, 0)]),
        np.kron(g, np.eye(stride**2)[0].reshape(stride, stride, 1)),
    )
    dw, flipped = (
        [
            filtered(wide[..., b * channels + c], dilated[..., b * outputs + k], "valid", flips)
            for k in ks
            for c in cs
            for b in bs
        ]
        for flips in (False, True)
    )
    adjoint = f"filter_adjoint(pad(x, {margins}), g, upsample={stride}, batch={batch})"
    parts = [
        (f"project_frame(x, w, '{forward}', downsample={stride}, batch={batch})", y, channels),
        (f"back_project_frame(g, w, '{back}', upsample={stride}, batch={batch})", dx, outputs),
        (f"cross_correlate_{adjoint}", dw, batch),
        (f"convolve_{adjoint}", flipped, batch),
    ]
    operands = dict(x=(x, 1), w=(w, 1), g=(g, 1))
    return operands, [(text, np.stack(values, -1), factor) for text, values, factor in parts]


def reduced(parts, kind):
    return {
        f"block_reduce_{kind}({text}, {factor})": getattr(np, kind)(
            values.reshape(*values.shape[:2], -1, factor), -1
        )
        for text, values, factor in parts
    }


class Frames(CommandTest):
    def test_layers_and_their_adjoint_identities(self):
        for shape, switches in [
            ((2, 3, 2, (9, 12), (3, 5), 1, True), [DEVICE]),
            ((3, 11, 17, (10, 22), (3, 3), 2, True), [DEVICE, "--schedule=gpu"]),
            ((3, 11, 17, (8, 37), (3, 2), 1, False), [DEVICE, "--schedule=cpu"]),
            ((4, 2, 9, (11, 8), (3, 3), 3, False), [DEVICE, "--fast-project-frame=false"]),
            ((2, 3, 7, (10, 8), (3, 3), 2, True), ["--execution-mode=seq"]),
        ]:
            operands, parts = layer(*shape)
            rows = reduced(parts, "sum") | {text: values for text, values, _ in parts[:3:2]}
            self.check_rows(rows, operands, *switches, tolerance=1e-4)
            y, dx, dw = (np.load(self.folder / f"y{i}.npy") for i in range(3))
            x, w, g = (array for array, _ in operands.values())
            np.testing.assert_allclose([np.vdot(dx, x), np.vdot(dw, w)], np.vdot(y, g), atol=1e-2)

    def test_every_border_of_a_merged_layer(self):
        x, w = planes((5, 19), 2), planes((3, 4), 4)
        rows = {
            f"block_reduce_sum(project_frame(x, w, '{border}'), 2)": np.stack(
                [
                    sum(filtered(x[..., c], w[..., 2 * k + c], border, False) for c in (0, 1))
                    for k in (0, 1)
                ],
                -1,
            )
            for border in ("clamp", "cyclic", "reflect", "full")
        }
        self.check_rows(rows, dict(x=(x, 1), w=(w, 1)), DEVICE)

    def test_each_switch_changes_the_kernels_and_keeps_the_answer(self):
        operands, parts = layer(3, 12, 12, (8, 16), (3, 3), 1, False)
        names = ["project-frame-merging", "back-project-frame-merging", "filter-adjoint-merging"]
        for part, name in zip(parts, names, strict=False):
            rows, sizes = reduced([part], "sum"), []
            for value in "true", "false":
                self.check_rows(
                    rows, operands, DEVICE, f"--{name}={value}", "--report=r.json", tolerance=1e-4
                )
                sizes.append(json.loads((self.folder / "r.json").read_text())["device_bytes"])
            self.assertGreaterEqual(sizes[1] - sizes[0], 4 * part[1].size, name)

        check = ["check", self.write_rows(reduced(parts[:1], "sum"), operands), DEVICE]
        self.assertIn("project_frame:", self.pinion(*check).stdout)
        self.assertNotIn("project_frame:", self.pinion(*check, "--fast-project-frame=false").stdout)

    def test_a_block_maximum_or_another_factor_is_never_merged_into_the_sum(self):
        operands, parts = layer(2, 4, 3, (6, 7), (3, 3), 1, True)
        other_factor = [(text, values, 6) for text, values, _ in parts[:1]]
        rows = reduced(parts[:2], "max") | reduced(parts[2:3], "min") | reduced(other_factor, "sum")
        self.check_rows(rows, operands, DEVICE)
