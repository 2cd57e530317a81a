"""How the model's functions reach Numba. With NUMBA_DISABLE_JIT=1 they stay plain Python."""

import hashlib
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit, types
from numba.extending import overload, register_jitable

import folthret.pymodel.vectors  # noqa: F401 (registers blocks with Numba)

F = TypeVar("F", bound=Callable[..., Any])

# Nothing allocates, so nothing needs to count references.
_OPTIONS: Any = {"_nrt": False, "error_model": "numpy"}
_INLINE: Any = {**_OPTIONS, "forceinline": True}


def equation(function: F) -> F:
    """Let compiled code call this function. It is compiled into each caller."""
    return cast(F, register_jitable(**_INLINE)(function))


def unless_real(real: Callable[..., Any]) -> Callable[[F], F]:
    """An `equation` on a block of words, for which `real` stands in on a block of floats."""

    def decorate(words: F) -> F:
        @wraps(words)
        def either(block: Any, *rest: Any) -> Any:
            return (real if block.dtype.kind == "f" else words)(block, *rest)

        @overload(either, jit_options=_INLINE, strict=False)
        def choose(block: Any, *_: Any) -> Any:
            return real if block.dtype == types.float64 else words

        return cast(F, either)

    return decorate


def kernel(function: F, variant: str) -> F:
    """Compile an entry point on its first call, and keep the machine code on disk.

    Numba's cache sees edits to the function's own file only, and processes that compile two
    variants of one function at once can mix up its entries. A name of its own mends both.
    """
    function.__qualname__ = f"{function.__name__}_{variant}_{_source_digest()}"
    return cast(F, njit(cache=True, nogil=True, **_OPTIONS)(function))


@cache
def _source_digest() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
