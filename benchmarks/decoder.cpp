// A decoder's rate in batches, and the latency of a single decode. The syndromes are drawn from the
// configuration's own priors.

#include <fmt/core.h>

#include <random>

#include "benchmarks/timing.hpp"
#include "extension/files.hpp"
#include "hugrun/extension/error.hpp"
#include "runtime/decoders/config/config.hpp"

namespace hugrun::decoders {
namespace {

BitMatrix sample(const Entry& entry, std::size_t shots, std::mt19937_64& random) {
    const Problem& problem = entry.problem;
    const std::vector<double> priors =
        read_reals(entry.source["decoder_custom_args"]["error_rate_vec"], problem.faults(), 0, 1);
    BitMatrix syndromes(shots, problem.detectors());
    for (Index fault = 0; fault < priors.size(); ++fault) {
        std::geometric_distribution<std::size_t> gap(priors[fault]);
        for (std::size_t shot = gap(random); shot < shots; shot += 1 + gap(random))
            problem.detectors_of.add_rows_to(syndromes[shot], {&fault, 1});
    }
    return syndromes;
}

void measure(const Entry& entry, std::string_view name, Device device) {
    const std::unique_ptr<Decoder> decoder = make_decoder(entry, device, nullptr);
    const StopFlag stop = false;
    const Worker worker = decoder->start(stop);
    std::mt19937_64 random(1);
    const BitMatrix batch = sample(entry, device == Device::Cuda ? 100'000 : work_size(2000), random);
    const double each = medians({timer(static_cast<std::int64_t>(batch.rows()), [&] { worker(batch); })})[0];

    const BitMatrix singles = sample(entry, work_size(5000), random);
    BitMatrix single(1, singles.columns());
    std::vector<double> times;
    for (std::size_t shot = 0; shot < singles.rows(); ++shot) {
        std::ranges::copy(singles[shot], single[0].begin());
        times.push_back(timer(1, [&] { worker(single); })());
    }
    std::ranges::sort(times);
    fmt::print(
        "  {}  {:.0f} decodes a second in batches; one takes {:.0f} us, or {:.0f} us at the 99th "
        "percentile\n",
        name, 1e6 / each, times[times.size() / 2], times[times.size() * 99 / 100]);
}

void measure(const std::string& config) {
    std::vector<std::string> notes;
    const Entry entry = read_config(read_file(config), config, notes).at(0);
    for (const auto& [name, device] : {std::pair("host", Device::Cpu), std::pair("CUDA", Device::Cuda)}) {
        try {
            measure(entry, name, device);
        } catch (const Error& error) {
            if (error.code() != Code::DeviceUnavailable) throw;
            fmt::print("  {}  NOT MEASURED, since {}\n", name, error.what());
        }
    }
}

}  // namespace
}  // namespace hugrun::decoders

/// The argument is a configuration file with `error_rate_vec`.
int main(int argc, char** argv) {
    if (argc != 2) return 2;
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    hugrun::decoders::measure(argv[1]);
}
