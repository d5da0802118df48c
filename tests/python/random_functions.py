"""Writes random NumPy functions from a seed. `python random_functions.py SEED` prints one.

The writer runs each line on example values, which tells it shapes and dtypes and lets it drop the
lines that NumPy rejects. A function is kept only if plain NumPy runs it with short dyadic values
throughout, so that no precision rounds them. Pinion has no say in that choice.
"""

import contextlib
import copy
import io
import itertools
import linecache
import random
import sys
import warnings

import numpy as np

STEP_COUNTS = (0, 1, 2, 5)
INTEGERS = ("int8", "uint8", "int16", "int32", "int64")
DTYPES = ("bool", *INTEGERS, "complex64", "complex128", *("float32", "float64", "float64") * 2)
GRIDS = ("a", "b", "c")
RANGES = (
    *["range(steps)"] * 6,
    *("range(1, steps + 1)", "range(2, 2 * steps + 1, 2)", "range(1, 2 * steps, 3)"),
    *("range(steps, -1, -1)", "range(steps, 0, -2)", "reversed(range(steps))"),
    *("range(-2, steps)", "range(2)", "range(1, 4)"),
)
# The length of the arrays that a step indexes, which is enough for k + 1 in any of the ranges.
TIMES = 12
REJECTED = (ArithmeticError, IndexError, TypeError, ValueError, Warning)


class Writer:
    def __init__(self, rng):
        self.rng = rng
        axes = self.pick(1, 2, 2, 3)
        self.shape = tuple(rng.randint(3, (40, 9, 4)[axes - 1]) for _ in range(axes))
        usual = self.pick(*DTYPES)
        shapes = dict.fromkeys(GRIDS, self.shape) | {"rows": (TIMES, *self.shape), "line": (TIMES,)}
        self.arrays = {
            name: (shape, usual if self.chance(0.7) else self.pick(*DTYPES))
            for name, shape in shapes.items()
        }
        self.scalar_type = self.pick("float32", "float64", "int16", "int32", "int64")
        self.examples = {"np": np, "t": 0.0, "n": 0, "shots": []} | self.arguments(2)
        self.views, self.helpers, self.counters, self.returned = [], [], [], []
        self.in_helper = False

    def arguments(self, steps):
        """Returns fresh values for a call."""
        rng = np.random.default_rng(self.rng.getrandbits(32))

        def values(shape, dtype):
            kind = np.dtype(dtype).kind
            whole, other = rng.integers(*{"b": (0, 2), "u": (0, 7)}.get(kind, (-4, 5)), (2, *shape))
            return {"f": whole / 2, "c": whole / 2 + 1j * other}.get(kind, whole).astype(dtype)

        return {
            "steps": steps,
            **{name: values(*form) for name, form in self.arrays.items()},
            "picks": rng.permutation(3)[:2] - rng.integers(2),
            "s": self.pick(-1.0, 0.5, 1.5, 2.0),
            "g": values((), self.scalar_type)[()],
        }

    def pick(self, *choices):
        return self.rng.choice(choices)

    def chance(self, probability):
        return self.rng.random() < probability

    def example(self, code):
        return np.asarray(eval(code, self.examples))

    def kind(self, code):
        return self.example(code).dtype.kind

    def real(self, code):
        return f"{code}.{self.pick('real', 'imag')}" if self.kind(code) == "c" else code

    def number(self, code):
        return f"({code} * 1)" if self.kind(code) == "b" else code

    def fitted(self, code, dtype):
        """Makes a value safe to store: C leaves a real beyond an integer's range undefined."""
        code = code if dtype.kind == "c" else self.real(code)
        return f"({code} % 64)" if dtype.name in INTEGERS[:2] and self.kind(code) == "f" else code

    def cast(self, code, dtype):
        if self.example(code).dtype == dtype:
            return code
        return f"{self.fitted(code, dtype)}.astype({'' if dtype.kind == 'b' else 'np.'}{dtype})"

    # Expressions

    def cut(self, length, count):
        """Returns a slice that takes `count` of `length` items."""
        step = self.pick(*(x for x in (1, 1, 1, 1, -1, 2, -2, 3) if abs(x) * (count - 1) < length))
        span = abs(step) * (count - 1) + 1
        low = self.rng.randint(0, length - span)
        first, end = (low, low + span) if step > 0 else (low + span - 1, low - 1)
        start = "" if first == (0 if step > 0 else length - 1) else first
        stop = "" if end in (-1, length) else self.pick(end, end - length)
        return f"{start}:{stop}" + (f":{step}" if step != 1 else "")

    def time(self):
        if not self.counters:
            return self.pick("0", "-1", "steps")
        return self.pick(*self.counters) + self.pick("", "", "", " - 1", " + 1", " % 2", " // 2")

    def whole(self):
        if self.chance(0.12):
            return f"rows[{self.time()}]"
        return self.pick(*GRIDS, *GRIDS, *self.views)

    def view(self, shape):
        """Returns a view with this shape, of any array that is large enough."""
        for _ in range(30):
            base = self.whole()
            if self.example(base).ndim > 1 and self.chance(0.15):
                base = self.pick(f"{base}.T", f"np.swapaxes({base}, 0, 1)")
            lengths = self.example(base).shape
            axes = sorted(self.rng.sample(range(len(lengths)), min(len(shape), len(lengths))))
            counts = dict(zip(axes, shape, strict=False))
            if len(axes) < len(shape) or any(lengths[x] < counts[x] for x in axes):
                continue
            index = [
                self.cut(size, counts[x]) if x in counts else str(self.rng.randrange(-1, size))
                for x, size in enumerate(lengths)
            ]
            return base if set(index) == {":"} else f"{base}[{', '.join(index)}]"
        raise ValueError("no array is large enough")

    def target(self):
        if self.chance(0.35):
            return self.whole()
        lengths = [x for x in self.shape if self.chance(0.8)] or self.shape[-1:]
        return self.view([self.pick(x, x - 1, x - 2, (x + 1) // 2) for x in lengths])

    def reduction(self):
        array = self.real(self.target())
        return self.pick(
            *(f"{array}.{name}()" for name in ("sum", "max", "min")),
            f"np.abs({array}).max()",
            f"np.count_nonzero({array} > 0)",
            f"{array}[{self.mask(self.example(array).shape)}].sum()",
        )

    def scalar(self):
        return self.pick(
            lambda: self.pick("1", "2", "3", "(-1)", "0.5", "1.5", "(-0.25)", "True"),
            lambda: self.pick("1", "2", "np.float32(0.5)", "np.float64(2)", "np.int8(3)", "1j"),
            lambda: self.pick("s", "g", "t", "n", "steps"),
            lambda: self.pick("s", *self.counters * 3),
            lambda: self.pick(f"line[{self.time()}]", self.view(())),
            lambda: self.pick("2", "s", f"({self.reduction()} % 4)"),
        )()

    def mask(self, shape):
        def simple():
            array = self.real(self.view(shape))
            if self.kind(array) == "b":
                return self.pick(array, f"(~{array})")
            bound = self.real(self.pick("0", "1", self.scalar(), self.view(shape)))
            return f"({array} {self.pick('<', '>', '<=', '>=', '==', '!=')} {bound})"

        return f"({simple()} {self.pick(*'&|^')} {simple()})" if self.chance(0.2) else simple()

    def operand(self, shape, depth=1):
        """Returns a value that broadcasts to this shape."""
        if not shape or self.chance(0.3):
            return self.scalar()
        if len(shape) > 1 and self.chance(0.2):
            return self.pick(self.array(shape[1:], 0), f"{self.array(shape[:-1], 0)}[..., None]")
        return self.array(shape, depth)

    def array(self, shape, depth=2):
        if depth == 0 or self.chance(0.2):
            return self.view(shape)
        x, y = self.array(shape, depth - 1), self.operand(shape, depth - 1)
        axis, shift = self.rng.randrange(len(shape)), self.pick(1, -1, 2)
        along = f"{self.pick('sum', 'max', 'min')}(axis={axis}, keepdims=True)"
        order = [self.rng.randrange(-1, shape[0]) for _ in range(min(shape[0], 9))]
        return self.pick(
            *[lambda: f"({x} + {y})", lambda: f"({y} - {self.number(x)})"] * 3,
            lambda: f"({x} * {self.scalar()})",
            lambda: f"({x} * {self.pick('2', '0.5', self.mask(shape))})",
            lambda: f"({self.real(x)} % 3 * {y})",
            lambda: f"({self.real(x)} {self.pick('//', '%', '/')} {self.pick(2, 4)})",
            lambda: f"({x} {self.pick(*'&|^')} {y})" if self.kind(x) in "biu" else f"(-{x})",
            lambda: f"np.{self.pick('minimum', 'maximum')}({self.real(x)}, {self.real(y)})",
            lambda: f"np.{self.pick('abs', 'sign', 'floor')}({self.number(self.real(x))})",
            lambda: f"np.clip({self.real(x)}, 0, 3)",
            lambda: f"np.where({self.mask(shape)}, {x}, {y})",
            lambda: f"np.roll({x}, {shift}, {self.pick(axis, axis, None)})",
            lambda: f"({self.view(shape)} + {self.real(x)}.{along})",
            lambda: f"{x}[{order}]" if len(order) == shape[0] else f"np.flip({x})",
            lambda: self.cast(x, np.dtype(self.pick(*DTYPES))),
            lambda: self.pick(f"{x}.copy()", self.mask(shape)),
        )()

    def condition(self):
        k = self.pick(*self.counters or ["steps"])
        simple = self.pick(
            *[lambda: self.pick(f"{k} % 2 == 0", f"{k} % 3 == 1", f"{k} % 2", f"not {k} % 3")] * 2,
            lambda: f"{k} {self.pick('<', '>', '==', '>=')} {self.pick(0, 1, 2, 3, 'steps - 1')}",
            lambda: f"{self.pick('s', 'g', 't', 'n')} {self.pick(*'<>')} {self.pick(0.5, 1, 2)}",
            lambda: f"{self.reduction()} {self.pick(*'<>')} {self.pick(0, 1, 2, 4)}",
            lambda: f"{self.real(self.view(()))} > {self.pick(0, 0.5)}",
            lambda: f"{self.mask(self.example(self.target()).shape)}.{self.pick('any', 'all')}()",
        )()
        if self.chance(0.15):
            return f"{simple} {self.pick('and', 'or')} {self.condition()}"
        return simple

    # Statements of one line

    def store(self, target, value):
        dtype = self.example(target).dtype
        if self.chance(0.5):
            whole = self.pick("[:]", "[...]") if not target.endswith("]") else ""
            return f"{target}{whole} = {self.fitted(value, dtype)}"
        if dtype.kind in "biu" and self.kind(value) in "biu" and self.chance(0.3):
            return f"{target} {self.pick(*'&|^')}= {value}"
        if self.chance(0.2):
            return f"{target} {self.pick('*= 2', '*= -1', '/= 2', '//= 2', '%= 4')}"
        return f"{target} {self.pick(*'++-')}= {value}"

    def assignment(self):
        target = self.view(()) if self.chance(0.1) else self.target()
        return self.store(target, self.operand(self.example(target).shape, 2))

    def with_out(self):
        target = self.target()
        shape = self.example(target).shape
        where = f", where={self.mask(shape)}" if self.chance(0.3) else ""
        x, y = self.array(shape, 1), self.operand(shape)
        if self.chance(0.2):
            return f"np.copyto({target}, {x}{where})"
        if self.chance(0.3):
            return f"np.maximum({self.real(x)}, {self.real(y)}, out={target}{where})"
        return f"np.{self.pick('add', 'subtract')}({x}, {y}, out={target}{where})"

    def masked(self):
        target = self.target()
        shape = self.example(target).shape
        mask = self.mask(shape)
        picked = f"{self.array(shape, 1)}[{mask}]"
        value = self.pick(self.scalar(), picked, f"({picked} + {self.scalar()})")
        return self.store(f"{target}[{mask}]", value)

    def indexed(self):
        indices = ("[picks]", "[[2, 0]]", "[picks, picks]", "[..., picks]", "[picks[0]]")
        index = self.pick(*indices)
        value = self.pick(self.scalar(), self.whole() + self.pick(index, *indices))
        return self.store(self.whole() + index, value)

    def by_step(self):
        row, other = f"rows[{self.time()}]", f"rows[{self.time()}]"
        return self.pick(
            lambda: self.store(row, self.array(self.shape, 1)),
            lambda: self.store(row, f"({other} + {self.operand(self.shape, 0)})"),
            lambda: self.store(f"line[{self.time()}]", self.pick(self.reduction(), self.scalar())),
        )()

    def rebinding(self):
        name, value = self.pick(*GRIDS), self.array(self.shape)
        if self.chance(0.85 if self.counters else 0.4):
            value = self.cast(value, self.examples[name].dtype)
        return f"{name} = {value}"

    def renaming(self):
        x, y, z = self.rng.sample(GRIDS, 3)
        if self.examples[x].dtype != self.examples[y].dtype and self.chance(0.8):
            raise TypeError("most names keep their dtype")
        return self.pick(
            *[f"{x}, {y} = {y}, {x}"] * 3,
            f"{x}, {y}, {z} = {y}, {z}, {x}",
            f"{x} = {y}",
            f"{x} = {y}.copy()",
            f"{x}, {y} = {y}, {self.cast(self.array(self.shape, 1), self.examples[y].dtype)}",
        )

    def bookkeeping(self):
        return self.pick(
            *("t += 0.25", "t = t + s", "n += 1", f"n = (n + {self.time()}) % 3", "s, t = t, s"),
            f"s = float({self.reduction()}) % 4",
            f"s = {self.pick('min', 'max')}(s, {self.pick('t', '1.0')}) - 0.5",
            f"n = int({self.real(self.scalar())})",
            f"g = np.{self.scalar_type}({self.reduction()} % 8)",
            f"{self.pick('g', 's')} += {self.real(self.scalar())}",
        )

    def output(self):
        return self.pick(
            f"shots.append({self.target()}.copy())",
            f"shots.append({self.pick(self.reduction(), '(t, n)', f'{self.whole()} * 2')})",
            f"print({self.time()}, {self.reduction()})",
            f'print(f"at {{t:.2f}}: {{{self.real(self.scalar())}}}")',
        )

    def call(self):
        if not self.helpers:
            raise ValueError("there is no helper")
        x, y = self.rng.choices(GRIDS, k=2)
        y = self.pick(y, y, f"{y}[::-1]", self.array(self.shape, 1))
        return f"{self.pick('', f'{x} = ')}{self.pick(*self.helpers)}({x}, {y})"

    def simple(self):
        kinds = [self.assignment] * 5 + [self.with_out, self.masked, self.indexed]
        kinds += [self.by_step, self.by_step, self.output]
        if not self.in_helper:
            kinds += [self.rebinding, self.renaming, self.bookkeeping, self.call] * 2
        while True:
            with contextlib.suppress(*REJECTED):
                line = self.pick(*kinds)()
                exec(line, self.examples)
                if "shots" in line and self.counters and self.chance(0.6):
                    return [f"if {self.counters[-1]} % {self.pick(2, 3)} == 0:", f"    {line}"]
                return [line]

    # Blocks

    def block(self, depth, most=3):
        lines = []
        for _ in range(self.rng.randint(1, most)):
            if depth and self.chance(0.25):
                lines += self.branch(depth - 1)
            elif depth and len(self.counters) < 2 and not self.in_helper and self.chance(0.12):
                lines += self.loop(depth - 1)
            else:
                lines += self.simple()
        return lines

    def branch(self, depth):
        lines = [f"if {self.condition()}:"]
        if self.chance(0.4 if self.counters else 0.15):
            jumps = ["break", "continue"] * 2 * bool(self.counters)
            jump = "return a" if self.in_helper else self.pick(*jumps, self.result())
            return lines + indent([*(self.simple() if self.chance(0.4) else []), jump])
        lines += indent(self.block(depth, 2))
        if self.chance(0.25):
            lines += [f"elif {self.condition()}:", *indent(self.block(0, 2))]
        if self.chance(0.4):
            lines += ["else:", *indent(self.block(0, 2))]
        return lines

    def loop(self, depth):
        k = "kj"[len(self.counters)]
        count = f"    {k} += 1"
        lines = self.pick(
            *[[f"for {k} in {self.pick(*RANGES)}:"]] * 12,
            [f"for {k}, s in enumerate([0.5, 2.0, 1.0, -1.0, 1.5][:steps]):"],
            [f"{k} = 0", f"while {k} < steps:", count],
            [f"{k} = 0", f"while {k} < steps and ({self.condition()}):", count],
            [f"{k} = 0", "while t < 0.5 * steps:", count, "    t += 0.5"],
            [f"{k} = 0", "while True:", count, f"    if {k} > steps:", "        break"],
        )
        self.examples[k] = 1
        self.counters.append(k)
        lines += indent(self.block(depth, 4))
        self.counters.pop()
        return lines + (["else:", *indent(self.simple())] if self.chance(0.12) else [])

    def helper(self, name):
        """Returns a closure that changes its arguments, and what it sees of the function."""
        self.in_helper = True
        body = self.block(1, 2)
        self.in_helper = False
        # An augmented assignment would make these names local.
        shared = [x for x in ("c", *self.views) if any(y.split()[0] == x for y in body)]
        result = self.cast(self.array(self.shape, 1), self.examples["a"].dtype)
        body = [*(f"nonlocal {x}" for x in shared), *body, f"return {self.pick('a', result)}"]
        self.examples[name] = lambda a, b: a
        self.helpers.append(name)
        return [f"def {name}(a, b):", *indent(body)]

    def result(self):
        """Most returns of a function give the same names."""
        names = [*GRIDS, *self.views, "s", "g", "t", "n", "shots"]
        if not self.returned or self.chance(0.05):
            self.returned = [x for x in names if self.chance(0.75) or x == "a"]
        return "return " + ", ".join(self.returned)

    def source(self):
        lines = ["t, n, shots = 0.0, 0, []"]
        for name in GRIDS:
            if self.chance(0.15):
                lines += [f"{name} = {self.pick(f'{name}.copy()', f'np.ones_like({name})')}"]
        for name in ("v", "w"):
            if self.chance(0.25):
                lines += [f"{name} = {self.target()}"]
                exec(lines[-1], self.examples)
                self.views.append(name)
        if self.chance(0.3):
            lines += self.helper("helper")
        for _ in range(self.pick(1, 1, 1, 2)):
            lines += self.block(1, 2) if self.chance(0.35) else []
            lines += self.loop(2)
        lines += self.block(1, 2) if self.chance(0.35) else []
        head = f"def function({', '.join(self.arguments(0))}):"
        return "\n".join([head, *indent([*lines, self.result()])]) + "\n"


def indent(lines):
    return [f"    {line}" for line in lines]


def define(source, name):
    """Returns the function in `source`, whose lines `inspect` then finds."""
    filename, names = f"<{name}>", {"np": np}
    linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
    exec(compile(source, filename, "exec"), names)
    return names["function"]


def is_tame(function, args):
    """Says whether the plain call ends soon, with every variable a small multiple of 1/64."""
    lines = itertools.count()

    def watch(frame, event, _):
        if frame.f_code.co_filename != function.__code__.co_filename:
            return None
        found = [x for x in frame.f_locals.values() if not isinstance(x, list) and not callable(x)]
        parts = 64 * np.concatenate([np.ravel(x) for x in found], dtype=complex).view(float)
        if next(lines) > 1000 or np.abs(parts).max() > 2**16 or (parts % 1).any():
            raise OverflowError
        return watch

    earlier, args = sys.gettrace(), copy.deepcopy(args)
    sys.settrace(watch)
    try:
        with quietly():
            function(*args)
    except (*REJECTED, NameError):
        return False
    finally:
        sys.settrace(earlier)
    return True


@contextlib.contextmanager
def quietly():
    with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
        warnings.simplefilter("error")
        yield


def generate(seed):
    """Returns the source of a function, the function, and the arguments of its calls."""
    rng = random.Random(seed)
    while True:
        writer = Writer(rng)
        try:
            with quietly():
                source = writer.source()
        except REJECTED:
            continue
        function = define(source, f"random function {seed}")
        counts = rng.sample(STEP_COUNTS, len(STEP_COUNTS))
        calls = [tuple(writer.arguments(steps).values()) for steps in counts]
        if all(is_tame(function, args) for args in calls):
            return source, function, calls


if __name__ == "__main__":
    print(generate(int(sys.argv[1]))[0])
