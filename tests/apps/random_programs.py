"""Writes random functions that are both Python and Pinion's model language."""

import random

import numpy as np

SHAPES = {"a": (6, 7), "b": (6, 7), "c": (3, 6, 7), "d": (7,)}


class Program:
    """A function of the arrays in SHAPES. It returns every array that it has named."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.shapes = dict(SHAPES)
        # Only these are rebound in a loop or a branch, where a view's name cannot be.
        self.whole = list(SHAPES)
        self.counters = 0
        lines = [f"{name} = {name}.copy()" for name in SHAPES]
        for _ in range(self.random.randint(3, 9)):
            lines += self.statement(0)
        self.results = list(self.shapes)
        lines.append(f"return [{', '.join(self.results)}]")
        self.text = f"def f{seed}({', '.join(SHAPES)}):\n" + "\n".join(indented(lines))

    def pick(self, *choices):
        return self.random.choice(choices)

    def number(self):
        return round(self.random.uniform(-0.9, 0.9), 3)

    def slice_of(self, count, length):
        """A slice that takes `count` cells of an axis."""
        step = self.pick(*(s for s in (1, 1, 1, 2, 3) if (count - 1) * s < length))
        low = self.random.randint(0, length - 1 - (count - 1) * step)
        high = low + (count - 1) * step
        if self.random.random() < 0.25:
            return f"{high}:{low - 1 if low else ''}:{-step}"
        stop = self.pick(high + 1, high + 1 - length or "")
        return f"{self.pick(low or '', low - length)}:{stop}:{step}"

    def part(self):
        """A view of a named array, and its shape."""
        name = self.pick(*self.shapes)
        items, shape = [], []
        for axis, length in enumerate(self.shapes[name]):
            if self.random.random() < 0.2 and (shape or axis + 1 < len(self.shapes[name])):
                items.append(str(self.random.randrange(-length, length)))
            else:
                shape.append(self.pick(length, self.random.randint(1, length)))
                items.append(self.slice_of(shape[-1], length))
        text = f"{name}[{', '.join(items)}]"
        return self.pick(*[(text, tuple(shape))] * 4, (text + ".T", tuple(shape[::-1])))

    def operand(self, shape):
        """A part of a named array that broadcasts to a shape."""
        name = self.pick(*self.shapes)
        lengths = list(self.shapes[name])
        items = []
        for count in reversed(shape):
            if lengths and lengths[-1] >= count and self.random.random() < 0.85:
                items.append(self.slice_of(count, lengths.pop()))
            elif lengths:
                items.append(self.pick("None", None) or self.slice_of(1, lengths.pop()))
        items += [str(self.random.randrange(length)) for length in reversed(lengths)]
        return f"{name}[{', '.join(reversed(items))}]"

    def value(self, shape, depth=2):
        """An expression that broadcasts to a shape, and whose size stays near that of its parts."""
        if depth == 0:
            return self.operand(shape)
        x, y = self.value(shape, depth - 1), self.value(shape, self.random.randrange(depth))
        whole = f"np.broadcast_to({x}, {shape})"
        axis = self.random.randrange(len(shape)) if shape else None
        reduction = self.pick("mean", "max", "min")
        return self.pick(
            x,
            f"(0.5 * ({x} {self.pick('+', '-')} {y}))",
            f"({self.number()} + 0.4 * {x})",
            f"np.maximum({x}, {y})",
            f"np.where({x} > {self.number()}, {y}, {self.number()})",
            f"np.roll({whole}, {self.random.randint(-3, 3)}, {axis})",
            f"np.{reduction}({whole}, axis={axis}, keepdims=True)",
            f"(0.1 * np.cumsum({whole}, axis={axis}))" if shape else y,
        )

    def assignment(self):
        target, shape = self.part()
        operator = self.pick("=", "=", "+=", "-=")
        value = self.value(shape) if operator == "=" else f"0.1 * {self.value(shape)}"
        return [f"{target}[...] {operator} {value}"]

    def named_assignment(self):
        name = self.pick(*self.shapes)
        shape = self.shapes[name]
        rows = [self.random.randrange(-shape[0], shape[0]) for _ in range(3)]
        operator = self.pick("=", "+=")
        return [
            self.pick(
                f"{name} *= {self.number()}",
                f"{name} += 0.1 * {self.value(shape)}",
                f"{name}[{name} > {self.number()}] {self.pick('=', '*=')} {self.number()}",
                f"{name}[np.array({rows})] {operator} 0.1 * {self.value((3, *shape[1:]))}",
            )
        ]

    def rebinding(self):
        first, second = self.pick(*self.whole), self.pick(*self.whole)
        shape = self.shapes[first]
        if self.shapes[second] == shape and self.random.random() < 0.7:
            return [self.pick(f"{first}, {second} = {second}, {first}", f"{first} = {second}")]
        return [f"{first} = np.zeros({shape}) + {self.value(shape)}"]

    def new_name(self):
        name = f"v{len(self.shapes)}"
        other = self.pick(*self.whole)
        text, shape = self.pick(self.part(), self.part(), (other, self.shapes[other]))
        is_copy = self.random.random() < 0.25
        if is_copy or text == other:
            self.whole.append(name)
        self.shapes[name] = shape
        return [f"{name} = {text}{'.copy()' * is_copy}"]

    def condition(self):
        return f"{self.value((), 0)} > {self.number() / 2}"

    def block(self, depth):
        return [
            line for _ in range(self.random.randint(1, 3)) for line in self.statement(depth + 1)
        ]

    def counter(self):
        self.counters += 1
        return f"k{self.counters}"

    def branch(self, depth):
        lines = [f"if {self.condition()}:", *indented(self.block(depth))]
        return lines + self.pick([], ["else:", *indented(self.block(depth))])

    def loop(self, depth):
        k, body = self.counter(), self.block(depth)
        if self.random.random() < 0.5:
            jump = [f"if {self.condition()}:", "    " + self.pick("break", "continue")]
            body = self.pick(body + jump, jump + body)
        if self.random.random() < 0.3:
            head = [f"{k} = 0", f"while {k} < 5 and {self.condition()}:", f"    {k} += 1"]
            return head + indented(body)
        return [f"for {k} in range({self.pick(2, 3, 37 if depth == 0 else 4)}):", *indented(body)]

    def sweep(self, _depth):
        name, j = self.pick(*self.shapes), self.counter()
        shape = self.shapes[name]
        axis = self.random.randrange(len(shape))
        rows, other = self.pick((f"1, {shape[axis]}", "- 1"), (f"{shape[axis] - 2}, -1, -1", "+ 1"))

        def row(index):
            return f"{name}[{':, ' * axis}{index}]"

        more = self.value(shape[:axis] + shape[axis + 1 :], 0)
        value = f"{self.number() / 2} * {row(f'{j} {other}')} + 0.1 * {more}"
        return [f"for {j} in range({rows}):", f"    {row(j)} {self.pick('=', '-=')} {value}"]

    def statement(self, depth):
        simple = [self.assignment, self.assignment, self.named_assignment, self.rebinding]
        if depth == 0:
            simple += [self.new_name, self.new_name]
        if depth < 2 and self.random.random() < 0.35:
            return self.pick(self.branch, self.loop, self.loop, self.sweep)(depth)
        return self.pick(*simple)()

    def run_in_numpy(self, arrays):
        names = {"np": np}
        exec(self.text, names)
        return next(value for name, value in names.items() if name[0] == "f")(**arrays)


def indented(lines):
    return ["    " + line for line in lines]
