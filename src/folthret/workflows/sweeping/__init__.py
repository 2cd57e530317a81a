"""Trials over a grid of settings, on many cores."""
