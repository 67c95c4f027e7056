#include "runtime/ops/latency.hpp"

#include "runtime/decoders/cudaq_qec.hpp"
#include "runtime/noise/hardware_noise.hpp"
#include "runtime/noise/helios_model.hpp"

namespace hugrun::ops {
namespace {

Word key_of(modules::Dialect dialect, Word context) { return mix(context, static_cast<Word>(dialect)); }

}  // namespace

std::string latency_name(const modules::Lookup& lookup) {
    const auto* const name = std::get_if<std::string>(&lookup.key);
    return name != nullptr ? *name : std::to_string(std::get<std::uint64_t>(lookup.key));
}

void start_latency(const Noise& noise, quantum::Clocks& clocks, const TimedCall& call,
                   const std::function<Word()>& first_argument) {
    if (!clocks) return;
    const HardwareNoise& model = *noise.model;
    const modules::Lookup& lookup = call.linked.lookups[call.lookup];
    const Word key = key_of(call.linked.dialect, call.context);
    const bool is_decoder = call.linked.dialect == modules::Dialect::Gpu &&
                            call.linked.modules[call.module].name == decoders::kModuleName;
    // A decoder works from its last syndromes on, while the program may do other things.
    if (is_decoder && (model.decoder_latency > 0 || !model.latency_by_decoder.empty())) {
        const decoders::Function function = decoders::function_of(lookup).function;
        const Word decoder = first_argument();
        const auto own = model.latency_by_decoder.find(decoder);
        const double seconds = own != model.latency_by_decoder.end() ? own->second : model.decoder_latency;
        if (function == decoders::Function::Enqueue)
            clocks.expect_answer(mix(key, decoder), quantum::nanoseconds(seconds));
        if (function == decoders::Function::GetCorrections) clocks.wait_for_answer(mix(key, decoder));
    }
    if (model.function_latency.empty()) return;
    if (const auto found = model.function_latency.find(latency_name(lookup));
        found != model.function_latency.end())
        clocks.expect_answer(key, quantum::nanoseconds(found->second));
}

void finish_latency(quantum::Clocks& clocks, modules::Dialect dialect, Word context) {
    if (clocks) clocks.wait_for_answer(key_of(dialect, context));
}

}  // namespace hugrun::ops
