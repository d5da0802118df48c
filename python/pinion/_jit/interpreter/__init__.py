"""Runs a function's syntax on traced values."""
