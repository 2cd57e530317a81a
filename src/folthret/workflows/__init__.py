"""The jobs that commands do, as Python functions."""
