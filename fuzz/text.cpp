// The text form. Inputs are envelopes.

#include "fuzz/exercise.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    hugrun::fuzz::exercise(hugrun::fuzz::as_text(data, size));
    return 0;
}
