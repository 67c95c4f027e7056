#include "runtime/decoders/cudaq_qec.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "extension/files.hpp"
#include "extension/listing.hpp"
#include "runtime/decoders/config/config.hpp"
#include "runtime/modules/data_type.hpp"
#include "runtime/modules/python_hooks.hpp"

namespace hugrun::decoders {
namespace {

/// What the buffers of one context's shots may take.
constexpr std::size_t kMostBufferBits = std::size_t{1} << 31;

ConfiguredDecoder configure_decoder(Entry entry, bool is_in_memory, const ModuleOptions& options,
                                    std::vector<std::string>& notes) {
    const std::size_t observables = entry.problem.observables();
    if (observables > 64)
        entry.source.reject(
            fmt::format("it has {} observables, and get_corrections can give 64", observables));
    Word flippable = 0;
    for (const Index observable : entry.problem.observables_of.ones) flippable |= Word{1} << observable;
    if (static_cast<std::size_t>(std::popcount(flippable)) != observables) {
        notes.push_back(fmt::format(
            "{}: no fault flips observable {}. CUDA-Q QEC would leave it out of the corrections, and hugrun "
            "does if they are asked for with a size of {}",
            entry.source.place(), std::countr_one(flippable), std::popcount(flippable)));
    }
    std::unique_ptr<Decoder> decoder =
        make_decoder(entry, options.device, detail::PythonHooks::of(options).decoders.get());
    // Only a file can be given to CUDA-Q QEC as well.
    const std::optional<Windows> windows = is_in_memory ? std::nullopt : windows_of(entry);
    EnqueueCheck enqueue_check =
        windows ? EnqueueCheck(entry.problem, entry.bits_of, *windows, entry.is_saved_by_hugrun)
                : EnqueueCheck();
    return {std::move(decoder), std::move(entry.bits_of), observables, flippable, std::move(enqueue_check)};
}

class CudaqQec : public modules::Module {
  public:
    CudaqQec(std::vector<Function> functions, std::vector<ConfiguredDecoder> configured_decoders)
        : functions_(std::move(functions)), configured_decoders_(std::move(configured_decoders)) {}

    std::unique_ptr<modules::Session> open(const StopFlag& stop) const override {
        return open_session(functions_, configured_decoders_, stop);
    }

    std::size_t most_lanes() const override {
        std::size_t most = modules::kMostLanes;
        std::size_t bits = 1;
        for (const ConfiguredDecoder& configured : configured_decoders_) {
            most = std::min(most, configured.decoder->batch_size());
            bits += configured.bits_of.columns;
        }
        return std::clamp<std::size_t>(std::bit_floor(kMostBufferBits / bits), 1, most);
    }

    /// A verdict depends only on its syndrome, and the counts go with the group's results.
    bool has_side_effects() const override { return false; }

    std::span<const ConfiguredDecoder> configured_decoders() const { return configured_decoders_; }

  private:
    std::vector<Function> functions_;
    std::vector<ConfiguredDecoder> configured_decoders_;
};

}  // namespace

const FunctionRow& function_of(const modules::Lookup& lookup) {
    for (const FunctionRow& row : kFunctions) {
        const std::string name(row.name);
        using Key = decltype(lookup.key);
        if (std::ranges::count(std::vector<Key>{name, name + "_ui64", row.id, row.ui64_id}, lookup.key) == 0)
            continue;
        const Type word = types::integer(6);
        const Signature signature(std::vector(row.arguments, word), std::vector(row.results, word));
        if (lookup.signature == signature) return row;
        fail(Code::WrongPrototype, "the program calls {} of {} as {}, but it is {}", name, kModuleName,
             modules::c_prototype(lookup.signature), modules::c_prototype(signature));
    }
    const std::string known = with_commas(kFunctions, [](const FunctionRow& row) {
        return fmt::format("{}_ui64 ({})", row.name, row.ui64_id);
    });
    fail(Code::UndefinedFunction, "the GPU module {} has no {}; it has {}", kModuleName, to_string(lookup),
         known);
}

std::unique_ptr<const modules::Module> load_cudaq_qec(const std::optional<std::string>& config,
                                                      std::span<const modules::Lookup> lookups,
                                                      const ModuleOptions& options,
                                                      std::vector<std::string>& notes) {
    std::vector<Function> functions;
    for (const modules::Lookup& lookup : lookups) functions.push_back(function_of(lookup).function);
    if (!config) {
        fail(Code::InvalidConfig,
             "the program calls {0} and names no configuration; supply one with --config {0}=FILE, or "
             "configs= in Python",
             kModuleName);
    }
    const PythonHooks* const python_hooks = detail::PythonHooks::of(options).decoders.get();
    const bool is_in_memory = python_hooks != nullptr && python_hooks->config;
    std::vector<std::string> more_notes;
    std::vector<ConfiguredDecoder> configured_decoders;
    for (Entry& entry :
         read_config(is_in_memory ? *python_hooks->config : read_file(*config, Yaml::kMostBytes), *config,
                     more_notes))
        configured_decoders.push_back(configure_decoder(std::move(entry), is_in_memory, options, more_notes));
    // The linker may load a module several times.
    for (std::string& note : more_notes) {
        if (std::ranges::count(notes, note) == 0) notes.push_back(std::move(note));
    }
    return std::make_unique<CudaqQec>(std::move(functions), std::move(configured_decoders));
}

std::span<const ConfiguredDecoder> decoders_of(const modules::Module& module) {
    const auto* const built_in = dynamic_cast<const CudaqQec*>(&module);
    return built_in != nullptr ? built_in->configured_decoders() : std::span<const ConfiguredDecoder>();
}

}  // namespace hugrun::decoders
