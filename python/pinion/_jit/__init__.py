"""The compiler behind `pinion.jit`. docs/internals/jit.md describes its parts."""
