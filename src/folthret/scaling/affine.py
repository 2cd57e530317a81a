"""Affine maps of signals."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from folthret.errors import FolthretError
from folthret.spec.fixed import Array

#: Beyond this, solving for the weights would cost more than 6 of float64's 16 digits.
MAX_CONDITION = 1e6
#: A relative difference below this is rounding.
EXACT = 1e-12


@dataclass(frozen=True, eq=False)
class Affine:
    """x → matrix @ x + shift. A `matrix` of one dimension is a diagonal."""

    matrix: Array
    shift: Array

    @classmethod
    def identity(cls, width: int) -> "Affine":
        return cls(np.ones(width), np.zeros(width))

    @classmethod
    def checked(cls, size: int, matrix: ArrayLike = 1.0, shift: ArrayLike = 0.0) -> "Affine":
        """An invertible map. `matrix` may be one number or a diagonal, and `shift` one number."""
        square = f"{size} by {size} numbers, {size} for a diagonal, or one"
        outer = _numbers("matrix", matrix, ((size,), (size, size)), square)
        added = _numbers("shift", shift, ((size,),), f"{size} numbers, or one")
        if outer.ndim == 2 and np.count_nonzero(outer) == np.count_nonzero(outer.diagonal()):
            outer = outer.diagonal()
        stretch = np.abs(outer) if outer.ndim == 1 else np.linalg.svd(outer, compute_uv=False)
        if not stretch.max() < MAX_CONDITION * stretch.min():
            singular = stretch.min() <= stretch.max() * 1e-14
            fault = "singular" if singular else "ill-conditioned"
            raise FolthretError(
                f"the input map is {fault}: it loses a direction of the inputs, which no weights"
                f" can bring back. Give a matrix whose condition number is below {MAX_CONDITION:g}"
            )
        return cls(outer, added)

    @property
    def is_diagonal(self) -> bool:
        return self.matrix.ndim == 1

    @property
    def is_identity(self) -> bool:
        return self.is_diagonal and bool((self.matrix == 1).all()) and not self.shift.any()

    @property
    def full(self) -> Array:
        return np.diag(self.matrix) if self.is_diagonal else self.matrix

    @property
    def stretch(self) -> Array:
        """r, the length of each row."""
        return np.abs(self.matrix) if self.is_diagonal else np.linalg.norm(self.matrix, axis=1)

    @property
    def has_orthogonal_rows(self) -> bool:
        if self.is_diagonal:
            return True
        rows = self.matrix / self.stretch[:, None]
        return bool(np.abs(rows @ rows.T - np.eye(len(rows))).max() < EXACT)

    def __call__(self, rows: ArrayLike) -> Array:
        rows = np.asarray(rows, np.float64)
        return (rows * self.matrix if self.is_diagonal else rows @ self.matrix.T) + self.shift

    def then(self, outer: "Affine") -> "Affine":
        """This map, followed by `outer`."""
        if self.is_diagonal:
            matrix = outer.matrix * self.matrix
        elif outer.is_diagonal:
            matrix = outer.matrix[:, None] * self.matrix
        else:
            matrix = outer.matrix @ self.matrix
        return Affine(matrix, outer(self.shift))

    def inverse(self) -> "Affine":
        """Of a diagonal map."""
        return Affine(1 / self.matrix, -self.shift / self.matrix)

    def undone(self, weights: Array) -> Array:
        """A⁻ᵀ w for each row w."""
        if self.is_diagonal:
            return weights / self.matrix
        return np.linalg.solve(self.matrix.T, weights.T).T

    def scaled(self, factor: Array | float, shift: Array | float = 0.0) -> "Affine":
        """This map, followed by y → factor y + shift."""
        zeros = np.zeros_like(self.shift)
        return self.then(Affine(zeros + factor, zeros + shift))


def _numbers(
    name: str, given: ArrayLike, shapes: tuple[tuple[int, ...], ...], wanted: str
) -> Array:
    """Finite numbers in one of the shapes; a single number fills the first."""
    try:
        array = np.asarray(given, np.float64)
    except (ValueError, TypeError):
        array = np.array(np.nan)
    if array.size == 1:
        array = np.full(shapes[0], array.item())
    if array.shape not in shapes or not np.isfinite(array).all():
        raise FolthretError(f"the {name} of the input map must be {wanted}, all finite")
    return array
