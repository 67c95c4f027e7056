"""Guppy declarations for calling the `cudaq-qec` decoder module. They need Guppy 1.2."""

from guppylang import guppy
from guppylang.std.builtins import array, comptime, nat, panic
from guppylang_internals.decorator import gpu, gpu_module

__all__ = ["CudaQDecoder", "pack", "unpack"]

n = guppy.nat_var("n")


@guppy
def _in_word(left: int) -> int:
    return left if left < 64 else 64


@guppy
def pack(bits: array[bool, n], first: int) -> int:
    """Packs up to 64 bits into an integer, starting with `bits[first]` as its lowest bit."""
    word = 0
    for place in range(_in_word(int(n) - first)):
        word |= int(bits[first + place]) << place
    return word


@guppy
def unpack(word: int, size: nat @ comptime) -> "array[bool, size]":  # noqa: F821
    """Returns the lowest `size` bits of an integer, starting with the lowest."""
    if size > 64:
        panic("a word has only 64 bits to unpack")
    return array((word >> place) & 1 == 1 for place in range(size))


@gpu_module("cudaq-qec", None)
class CudaQDecoder:
    """A connection to the module, which keeps a buffer and running corrections for each decoder.

    Make one with `CudaQDecoder()` in a Guppy function, and call its `discard` method when you are done.
    """

    @gpu(3644577968)
    def enqueue_syndromes(self, decoder_id: int, syndrome_size: int, syndrome: int, tag: int) -> None:
        """Appends the lowest `syndrome_size` bits of `syndrome` to a decoder's buffer.

        The size is from 1 to 64. The decoder runs once its buffer is full. `tag` is only logged.
        """

    @gpu(3961730203)
    def get_corrections(self, decoder_id: int, return_size: int, reset: int) -> int:
        """Returns the corrections of `return_size` observables, with the first as the lowest bit.

        Unless `reset` is 0, it also clears them.
        """

    @gpu(228606885)
    def reset_decoder(self, decoder_id: int) -> None:
        """Clears a decoder's buffer and its corrections."""

    @guppy
    def enqueue(self, decoder_id: int, bits: array[bool, n]) -> None:
        """Appends any number of bits to a decoder's buffer. The decoder runs once its buffer is full."""
        for first in range(0, int(n), 64):
            self.enqueue_syndromes(decoder_id, _in_word(int(n) - first), pack(bits, first), first)

    @guppy
    def corrections(self, decoder_id: int, size: nat @ comptime) -> "array[bool, size]":  # noqa: F821
        """Returns the corrections of `size` observables, and clears them."""
        return unpack(self.get_corrections(decoder_id, int(size), 1), size)
