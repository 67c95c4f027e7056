#pragma once

#include <span>
#include <string_view>

#include "runtime/lanes/draws.hpp"

namespace hugrun::lanes {

/// The loops of `Draws` that work on several tiles at once, for one instruction set. They give the same draws
/// as its loops over single tiles.
struct DrawKernels {
    /// `hits` takes up to this many tiles.
    static constexpr std::size_t kTiles = 8;
    /// A tile has more faults than this with a probability below 2^-64.
    static constexpr std::size_t kMostHits = 52;
    /// Up to this many faults in a tile are counted without a branch.
    static constexpr std::size_t kUsualHits = 12;

    /// The draws of one fault in some consecutive tiles.
    struct Faults {
        Word seed;
        Word position;
        Word first_shot;
        /// These two are those of the `Rate`. A tile has at most 2^16 shots.
        unsigned tile_bits;
        const Word* thresholds;
        Word first_tile;
        std::size_t tile_count;
        /// Whether the mask is known to hold every shot of these tiles.
        bool is_mask_full = false;
    };

    std::string_view name;
    /// Writes the two words of `random_block` for consecutive tiles, whose number is a multiple of `kTiles`.
    void (*blocks)(Word seed, Word position, Word first_tile, std::size_t tile_count, Word* first_words,
                   Word* second_words);
    /// Writes the mask's lanes whose number is below `threshold` / 2^64. Word i of the mask is the tile
    /// `first_tile + i`.
    void (*below)(Word seed, Word position, Word first_tile, Word threshold, const Mask& mask, Word* out);
    /// Writes the hits in the mask's lanes to `out`, which has room for `kTiles * kMostHits`, and returns
    /// their end. Returns null if a tile picked a shot twice, since it then needs further picks.
    Draws::Hit* (*hits)(const Faults& faults, const Mask& mask, Draws::Hit* out);
};

/// Returns the kernels that this processor can run, the fastest first.
std::span<const DrawKernels> available_draw_kernels();

}  // namespace hugrun::lanes
