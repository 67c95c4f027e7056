#include "runtime/vm/random.hpp"

#include <Random123/philox.h>

namespace hugrun::vm {

double keyed_uniform(std::uint64_t seed, std::uint64_t position, std::uint64_t shot) {
    const auto low = [](std::uint64_t word) { return static_cast<std::uint32_t>(word); };
    // One block of Philox is 128 bits, which serve an aligned tile of two shots.
    const std::uint64_t tile = shot / 2;
    const philox4x32_ctr_t counter = {{low(position), low(position >> 32), low(tile), low(tile >> 32)}};
    const philox4x32_key_t key = {{low(seed), low(seed >> 32)}};
    const philox4x32_ctr_t block = philox4x32(counter, key);
    const std::uint64_t bits = std::uint64_t{block.v[2 * (shot % 2) + 1]} << 32 | block.v[2 * (shot % 2)];
    return static_cast<double>(bits >> 11) * 0x1p-53;
}

}  // namespace hugrun::vm
