// The binary form. Inputs are envelopes.

#include <algorithm>
#include <random>

#include "fuzz/exercise.hpp"
#include "graph/io/capnp.hpp"
#include "graph/io/envelope.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t capacity);

namespace {

/// The packed message with one 16-bit field changed, and then whatever followed it.
kj::Array<kj::byte> mutate_unpacked(kj::ArrayPtr<const kj::byte> payload, std::minstd_rand& random) {
    kj::ArrayInputStream input(payload);
    capnp::PackedMessageReader message(input, {.traversalLimitInWords = 1 << 16});
    // Segments are read lazily. Any that were left would make the destructor throw, and the result leak.
    for (unsigned segment = 0; segment < 512; ++segment) message.getSegment(segment);
    std::vector<kj::ArrayPtr<const capnp::word>> segments;
    while (message.getSegment(segments.size()).size() > 0)
        segments.push_back(message.getSegment(segments.size()));
    if (segments.empty()) return {};

    auto& segment = segments[random() % segments.size()];
    kj::Array<capnp::word> words = kj::heapArray<capnp::word>(segment.size());
    std::ranges::copy(segment.asBytes(), words.asBytes().begin());
    segment = words;
    // Indices and tags are small, so most new values are too.
    const std::size_t field = 2 * (random() % (words.asBytes().size() / 2));
    words.asBytes()[field] = random() % 2 == 0 ? random() % 64 : words.asBytes()[field] + random() % 5 - 2;
    if (random() % 16 == 0) words.asBytes()[field + 1] = random();

    kj::VectorOutputStream output;
    capnp::writePackedMessage(output, {segments.data(), segments.size()});
    const kj::ArrayPtr<const kj::byte> rest = input.tryGetReadBuffer();
    output.write(rest.begin(), rest.size());
    return kj::heapArray(output.getArray());
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    hugrun::fuzz::exercise(hugrun::fuzz::as_text(data, size));
    return 0;
}

/// Most changes to packed bytes shift all that follows and never pass Cap'n Proto. So three times in four
/// this changes the unpacked words instead, which reaches the importer and the validator.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t capacity,
                                               unsigned seed) {
    constexpr std::size_t kHeader = hugrun::kEnvelopeHeaderSize;
    std::minstd_rand random(seed);
    try {
        if (size > kHeader && random() % 4 != 0) {
            const kj::Array<kj::byte> payload = mutate_unpacked({data + kHeader, size - kHeader}, random);
            if (payload.size() > 0 && kHeader + payload.size() <= capacity) {
                return std::ranges::copy(payload, data + kHeader).out - data;
            }
        }
    } catch (const kj::Exception&) {
        // It was no message to begin with.
    }
    return LLVMFuzzerMutate(data, size, capacity);
}
