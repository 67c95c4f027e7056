// Decoder configurations. What follows a tilde is the error model in model.dem.

#include "runtime/decoders/config/config.hpp"

#include <atomic>
#include <future>

#include "extension/temporary_folder.hpp"
#include "fuzz/exercise.hpp"
#include "hugrun/extension/error.hpp"
#include "runtime/states/vector/amplitudes.hpp"

namespace hugrun::fuzz {
namespace {

/// Larger ones are allowed to be slow.
constexpr std::size_t kMostIndices = 500;

void decode(const decoders::Entry& entry) {
    if (entry.problem.faults() + entry.problem.detectors() > kMostIndices) return;
    const auto decoder = make_decoder(entry, Device::Cpu, nullptr);
    decoders::BitMatrix syndromes(6, entry.problem.detectors());
    for (std::size_t row = 1; row < syndromes.rows(); ++row) {
        for (std::size_t bit = row / 2; bit < syndromes.columns(); bit += row)
            decoders::flip_bit(syndromes[row], bit);
    }
    StopFlag stop = false;
    auto done = std::async(std::launch::async, [&] { decoder->start(stop)(syndromes); });
    stop = done.wait_for(std::chrono::milliseconds(100)) == std::future_status::timeout;
    try {
        done.get();
    } catch (const Stopped&) {
        // It was asked for a great many iterations.
    }
}

}  // namespace
}  // namespace hugrun::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
    using namespace hugrun;
    static const TemporaryFolder folder;
    const std::string_view text = fuzz::as_text(data, size);
    const std::size_t tilde = std::min(text.find('~'), text.size());
    folder.write("model.dem", text.substr(std::min(tilde + 1, text.size())));
    std::vector<std::string> notes;
    for (const decoders::Entry& entry :
         decoders::read_config(std::string(text.substr(0, tilde)), folder.path() + "/config.yaml", notes))
        fuzz::decode(entry);
    return 0;
} catch (const hugrun::Error&) {
    return 0;
}
