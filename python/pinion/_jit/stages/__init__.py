"""Turns a trace into circuits and host code, and runs them."""
