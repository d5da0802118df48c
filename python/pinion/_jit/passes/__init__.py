"""Analyses and rewrites a finished trace."""
