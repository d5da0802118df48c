"""Random losses through a run, which NumPy and JAX can both compute.

As a program it writes JAX's values and gradients for a range of seeds to an .npz file.
"""

import linecache
import random
import sys

import numpy as np

SHAPE = (8, 12)
MODES = ["constant", "edge", "wrap", "reflect", "symmetric"]
# Each form takes fields of moderate size to one of moderate size.
FORMS = [
    "({a} + {b})",
    "({a} * {b})",
    "({a} - k[0] * {b})",
    "({a} / (1.5 + {b} ** 2))",
    "xp.sin(k[1] * {a})",
    "xp.exp(-{a} ** 2)",
    "xp.sqrt(1 + {a} ** 2)",
    "xp.log1p(xp.abs({a}))",
    "xp.arctan2({a}, 2 + {b} ** 2)",
    "(1 + {a} ** 2) ** k[2]",
    "xp.maximum({a}, 0.1)",
    "xp.clip({a}, -0.3, k[2])",
    "xp.where({a} > 0.05, {b}, {a} ** 2)",
    "xp.roll({a}, {shift}, {axis})",
    "xp.pad({a}, 2, mode={mode!r})[{i}:{i} + 8, {j}:{j} + 12]",
    "xp.pad({a}[1:-1, 2:-2], ((1, 1), (2, 2)), mode={mode!r})",
    "xp.flip({a}, {axis})",
    "xp.concatenate([{a}[3:], {b}[:3]])",
    "xp.repeat({a}[::2], 2, 0)",
    "{a}.T.reshape(8, 12)",
    "({a} - {b}.mean())",
    "({a} * {b}.sum(axis={axis}, keepdims=True) / 8)",
    "({a} + {b}.max(axis={axis}, keepdims=True))",
    "({a} * {b}[{i}, {j}])",
    "({a} + {b}[{i}])",
    "(xp.cumsum({a}, {axis}) / 8)",
    "({a} @ {b}.T @ c / 50)",
    "xp.fft.irfft2(xp.fft.rfft2({a}) * xp.exp(1j * c[:, :7]))",
    "(xp.abs(xp.fft.fft({a}, axis={axis}) + 3j) / 8)",
    "xp.gradient({a}, axis={axis})",
    "{a}[xp.array([3, 3, 0, 7, 1, 1, 1, 5])]",
]
SOURCE = """
def step(xp, u, v, c, k, drive):
    return xp.tanh(0.5 * u + 0.5 * {0}) + 0.1 * drive, xp.tanh(0.5 * v + 0.5 * {1})

def loss(u, v, c, k, series, xp):
    total = 0.0
    for drive in series:
        u, v = step(xp, u, v, c, k, drive)
        total = total + (v[2] ** 2).sum()
    return total + (c * {2}).sum()
"""


def generate(seed):
    """Returns a source text, its function `loss`, and the arguments before `xp`."""
    rng = random.Random(seed)

    def field(depth):
        if depth == 0:
            return rng.choice("uuvvc")
        return rng.choice(FORMS).format(
            a=field(depth - 1),
            b=field(rng.randrange(depth)),
            shift=rng.choice([-3, -1, 1, 2]),
            axis=rng.randrange(2),
            mode=rng.choice(MODES),
            i=rng.randrange(5),
            j=rng.randrange(5),
        )

    source, names = SOURCE.format(field(3), field(2), field(2)), {}
    file = f"<random loss {seed}>"
    linecache.cache[file] = len(source), None, source.splitlines(True), file
    exec(compile(source, file, "exec"), names)
    numbers = np.random.default_rng(seed)
    fields = [numbers.uniform(-1, 1, SHAPE) for _ in range(3)]
    series = numbers.uniform(-1, 1, rng.choice([1, 5, 26]))
    return source, names["loss"], (*fields, numbers.uniform(0.2, 0.8, 3), series)


def flat(value, gradients):
    return np.concatenate([np.ravel(part) for part in (value, *gradients)])


if __name__ == "__main__":
    import jax

    jax.config.update("jax_enable_x64", True)
    path, first, end = sys.argv[1:]
    found = {}
    for seed in range(int(first), int(end)):
        _, loss, args = generate(seed)
        both = jax.value_and_grad(loss, range(len(args)))
        found[str(seed)] = flat(*both(*args, jax.numpy))
    np.savez(path, **found)
