"""The graph of a trace, and the objects that stand for numbers and arrays in it."""
