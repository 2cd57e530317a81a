"""The errors that reach users. Each message names the cause and the way out."""


class FolthretError(Exception):
    """Bad input, or a tool that is missing or broke. Commands exit with status 2."""

    exit_status = 2


class VerificationError(FolthretError):
    """Hardware disagreed with the model, or a check failed. Commands exit with status 1."""

    exit_status = 1
