"""The `cudaq-qec` decoder module, for Guppy 1.2. A program that uses it needs nothing else of hugrun's."""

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
    """Up to 64 of the bits, with `bits[first]` in bit 0."""
    word = 0
    for place in range(_in_word(int(n) - first)):
        word |= int(bits[first + place]) << place
    return word


@guppy
def unpack(word: int, size: nat @ comptime) -> "array[bool, size]":  # noqa: F821
    """The lowest `size` bits, from bit 0 on."""
    if size > 64:
        panic("a word has only 64 bits to unpack")
    return array((word >> place) & 1 == 1 for place in range(size))


@gpu_module("cudaq-qec", None)
class CudaQDecoder:
    """A context of the module, with a buffer and running corrections for each decoder. `discard` ends it."""

    @gpu(3644577968)
    def enqueue_syndromes(self, decoder_id: int, syndrome_size: int, syndrome: int, tag: int) -> None:
        """Appends 1 to 64 bits, from bit 0 on. A full buffer is decoded. `tag` is only logged."""

    @gpu(3961730203)
    def get_corrections(self, decoder_id: int, return_size: int, reset: int) -> int:
        """A bit for each of `return_size` observables, from bit 0 on. Unless `reset` is 0, it clears them."""

    @gpu(228606885)
    def reset_decoder(self, decoder_id: int) -> None:
        """Clears the buffer and the corrections."""

    @guppy
    def enqueue(self, decoder_id: int, bits: array[bool, n]) -> None:
        """Appends any number of bits, in order. Each call's tag is the index of its first bit."""
        for first in range(0, int(n), 64):
            self.enqueue_syndromes(decoder_id, _in_word(int(n) - first), pack(bits, first), first)

    @guppy
    def corrections(self, decoder_id: int, size: nat @ comptime) -> "array[bool, size]":  # noqa: F821
        """Takes the corrections of `size` observables, and clears them."""
        return unpack(self.get_corrections(decoder_id, int(size), 1), size)
