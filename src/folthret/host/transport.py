"""What a driver needs of a simulator or a link."""

from abc import ABC, abstractmethod

from folthret.spec.fixed import Array


class Transport(ABC):
    """Register accesses and the two streams of one core."""

    @abstractmethod
    def read(self, address: int, count: int) -> Array:
        """Read one register `count` times; returns uint32 words."""

    @abstractmethod
    def write(self, address: int, words: Array) -> None:
        """Write each of the uint32 `words` to one register."""

    @abstractmethod
    def stream(self, frames: Array, outputs: int) -> tuple[Array, float | None]:
        """Send each row of int32 words as a frame, and collect `outputs` words for each.

        Also returns the cycles between results at full rate, if the transport could count them.
        """

    def close(self) -> None:  # noqa: B027 (only some transports hold anything)
        """Release the simulator or port."""
