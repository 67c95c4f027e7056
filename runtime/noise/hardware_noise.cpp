// Reads the JSON of `--noise-model`, and holds the preset.

#include "runtime/noise/hardware_noise.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "extension/fail.hpp"
#include "extension/files.hpp"
#include "extension/json.hpp"
#include "extension/spelling.hpp"
#include "runtime/noise/attached_channels.hpp"

namespace hugrun {
namespace {

using Model = HardwareNoise;

/// docs/hardware-noise.md derives each of these from a published figure for one component.
constexpr std::string_view kHelios = R"({
    "p_prep": 8.1e-4, "p_prep_leak_ratio": 0.8, "p_meas_0": 1e-6, "p_meas_1": 1e-6,
    "p1": 2.8e-5, "p1_emission_ratio": 0.7, "p1_seepage_prob": 0.3333,
    "p2": 9.3e-4, "p2_emission_ratio": 0.52, "p2_seepage_prob": 0.3333,
    "p_meas_crosstalk": 1.44e-4,
    "p_idle_leak_rate": 8e-3, "p_idle_linear_rate": 2.5e-3, "p_idle_quadratic_rate": 0.059,
    "coherent_dephasing": false, "coherent_to_incoherent_factor": 1
})";
constexpr std::string_view kPresetName = "helios";

bool names_preset(std::string_view text) { return lower_case(trimmed(text)) == kPresetName; }

struct Range {
    double least;
    double most;
    std::string_view description;
    bool is_whole = false;
};

constexpr double kHuge = 1e100;
constexpr Range kProbability{0, 1, "a probability, from 0 to 1"};
constexpr Range kFactor{0, kHuge, "a number from 0 to 1e100"};
constexpr Range kAny{-kHuge, kHuge, "a number from -1e100 to 1e100"};
constexpr Range kSeconds{0, 3600, "a number of seconds, from 0 to 3600"};
constexpr Range kQubitCount{1, 65'536, "a whole number from 1 to 65536", true};

struct Field {
    std::string_view name;
    double Model::*number;
    Range range = kProbability;
    /// Its other spelling in `HeliosErrorParams`.
    std::string_view alias = {};
    /// Takes the place of `number`.
    bool Model::*flag = nullptr;
};

constexpr Field kFields[] = {
    {"p_prep", &Model::p_prep, kProbability, "p_init"},
    {"p_prep_leak_ratio", &Model::p_prep_leak_ratio},
    {"p_meas_0", &Model::p_meas_0},
    {"p_meas_1", &Model::p_meas_1},
    {"p1", &Model::p1},
    {"p1_emission_ratio", &Model::p1_emission_ratio},
    {"p1_seepage_prob", &Model::p1_seepage_prob},
    {"p2", &Model::p2},
    {"p2_emission_ratio", &Model::p2_emission_ratio},
    {"p2_seepage_prob", &Model::p2_seepage_prob},
    {"p2_idle", &Model::p2_idle, kFactor},
    {"przz_a", &Model::przz_a, kAny},
    {"przz_b", &Model::przz_b, kAny},
    {"przz_c", &Model::przz_c, kAny},
    {"przz_d", &Model::przz_d, kAny},
    {"przz_power", &Model::przz_power, kAny},
    {"p_meas_crosstalk", &Model::p_meas_crosstalk, kProbability, "p_crosstalk_meas"},
    {"p_prep_crosstalk", &Model::p_prep_crosstalk, kProbability, "p_crosstalk_init"},
    {"p_idle_linear_rate", &Model::p_idle_linear_rate, kFactor, "linear_dephasing_rate"},
    {"p_idle_quadratic_rate", &Model::p_idle_quadratic_rate, kFactor, "quadratic_dephasing_rate"},
    {"coherent_to_incoherent_factor", &Model::coherent_to_incoherent_factor, kAny},
    {.name = "coherent_dephasing", .number = nullptr, .flag = &Model::coherent_dephasing},
    {.name = "leak2depolar", .number = nullptr, .flag = &Model::leak2depolar},
    {.name = "crosstalk_per_gate", .number = nullptr, .flag = &Model::crosstalk_per_gate},
    {"scale", &Model::scale, kFactor},
    {"prep_scale", &Model::prep_scale, kFactor, "init_scale"},
    {"meas_scale", &Model::meas_scale, kFactor},
    {"p1_scale", &Model::p1_scale, kFactor},
    {"p2_scale", &Model::p2_scale, kFactor},
    {"emission_scale", &Model::emission_scale, kFactor},
    {"memory_scale", &Model::memory_scale, kFactor},
    {"p_meas_crosstalk_scale", &Model::p_meas_crosstalk_scale, kFactor},
    {"p_prep_crosstalk_scale", &Model::p_prep_crosstalk_scale, kFactor},
    {"p_idle_leak_rate", &Model::p_idle_leak_rate, kFactor},
    {"one_qubit_seconds", &Model::one_qubit_seconds, kSeconds},
    {"two_qubit_seconds", &Model::two_qubit_seconds, kSeconds},
    {"qubits_per_batch", &Model::qubits_per_batch, kQubitCount},
    {"measure_seconds", &Model::measure_seconds, kSeconds},
    {"reset_seconds", &Model::reset_seconds, kSeconds},
};
constexpr std::string_view kOtherKeys[] = {"preset", "function_latency", "decoder_latency", "channels"};

double number_in(const Range& range, const JsonView& value) {
    const double number = value.real();
    if (!(number >= range.least && number <= range.most) || (range.is_whole && number != std::floor(number)))
        value.reject(fmt::format("expected {}, found {}", range.description, value.dump()));
    // This turns -0 into 0, so that equal models get equal texts.
    return number + 0.0;
}

[[noreturn]] void reject_key(const JsonView& root, std::string_view key) {
    std::string known;
    for (const Field& field : kFields) known += fmt::format("{}, ", field.name);
    for (const std::string_view other : kOtherKeys) known += fmt::format("{}, ", other);
    root.reject(
        fmt::format("there is no key {}; there are {}and their other spellings", json_quoted(key), known));
}

void read_decoder_latency(const JsonView& value, Model& model) {
    if (!value.is_object()) {
        model.decoder_latency = number_in(kSeconds, value);
        return;
    }
    for (const auto& [key, seconds] : value.members()) {
        std::uint64_t id = 0;
        const auto [end, error] = std::from_chars(key.data(), key.data() + key.size(), id);
        if (error != std::errc() || end != key.data() + key.size())
            value.reject(fmt::format("expected the id of a decoder, found {}", json_quoted(key)));
        if (!model.latency_by_decoder.emplace(id, number_in(kSeconds, seconds)).second)
            value.reject(fmt::format("decoder {} is given twice", id));
    }
}

void read_into(const JsonView& root, Model& model) {
    if (const std::optional<JsonView> preset = root.find("preset")) {
        if (!names_preset(preset->string()))
            preset->reject(fmt::format("expected \"{}\", found {}", kPresetName, preset->dump()));
        read_into(JsonDocument(kHelios, Code::InvalidOption, "the preset").root(), model);
    }
    std::map<std::string_view, std::string_view> spelled;  // By the name of a field that is set.
    for (const auto& [key, value] : root.members()) {
        const auto* const field = std::ranges::find_if(kFields, [key = key](const Field& each) {
            return key == each.name || (!key.empty() && key == each.alias);
        });
        const bool is_field = field != std::end(kFields);
        if (!is_field && std::ranges::count(kOtherKeys, key) == 0) reject_key(root, key);
        if (value.is_null()) continue;
        if (const auto [first, is_new] = spelled.emplace(is_field ? field->name : key, key); !is_new) {
            root.reject(first->second == key
                            ? fmt::format("{} is given twice", key)
                            : fmt::format("{} and {} are one parameter; give only one", first->second, key));
        }
        if (is_field && field->flag != nullptr) {
            model.*field->flag = value.boolean();
        } else if (is_field) {
            model.*field->number = number_in(field->range, value);
        } else if (key == "decoder_latency") {
            read_decoder_latency(value, model);
        } else if (key == "function_latency") {
            for (const auto& [name, seconds] : value.members()) {
                if (!model.function_latency.emplace(name, number_in(kSeconds, seconds)).second)
                    value.reject(json_quoted(name) + " is given twice");
            }
        } else if (key == "channels") {
            model.channels = quantum::read_attached_channels(value);
        }
    }
    constexpr std::string_view kTogether[] = {"przz_a", "przz_b", "przz_c", "przz_d"};
    const auto is_set = [&](std::string_view name) { return spelled.contains(name); };
    if (std::ranges::any_of(kTogether, is_set) && !std::ranges::all_of(kTogether, is_set)) {
        root.reject(fmt::format("{} is missing; set all four of przz_a to przz_d, or none",
                                *std::ranges::find_if_not(kTogether, is_set)));
    }
}

/// Writes each value that is not the default under its one name, so that equal models get equal texts.
std::string canonical_json(const Model& model, const JsonView& root) {
    const Model defaults;
    const bool has_angle_terms =
        model.przz_a != 0 || model.przz_b != 1 || model.przz_c != 0 || model.przz_d != 1;
    const auto join = [](std::string& members, std::string_view key, const auto& value) {
        members += fmt::format("{}{}:{}", members.empty() ? "" : ",", json_quoted(key), value);
    };
    std::string members;
    for (const Field& field : kFields) {
        const bool is_angle_term = field.name.starts_with("przz_") && field.number != &Model::przz_power;
        if (field.flag != nullptr) {
            if (model.*field.flag != defaults.*field.flag) join(members, field.name, model.*field.flag);
        } else if (is_angle_term ? has_angle_terms : model.*field.number != defaults.*field.number) {
            join(members, field.name, model.*field.number);
        }
    }
    std::string functions;
    for (const auto& [name, seconds] : model.function_latency) join(functions, name, seconds);
    if (!functions.empty()) join(members, "function_latency", "{" + functions + "}");
    std::string decoders;
    for (const auto& [id, seconds] : model.latency_by_decoder) join(decoders, std::to_string(id), seconds);
    if (!decoders.empty()) join(members, "decoder_latency", "{" + decoders + "}");
    if (model.decoder_latency > 0) join(members, "decoder_latency", model.decoder_latency);
    if (!model.channels.empty()) join(members, "channels", root["channels"].dump());
    return "{" + members + "}";
}

std::shared_ptr<const Model> parse(std::string_view text, std::string subject) {
    const JsonDocument document(text, Code::InvalidOption, std::move(subject));
    auto model = std::make_shared<Model>();
    read_into(document.root(), *model);
    model->json = canonical_json(*model, document.root());
    return model;
}

}  // namespace

std::shared_ptr<const HardwareNoise> load_noise_model(const std::string& source) {
    if (names_preset(source)) return parse(kHelios, "the preset");
    if (trimmed(source).starts_with('{')) return parse(source, "the noise model");
    constexpr std::uint64_t kMostBytes = 1 << 24;
    return parse(read_file(source, kMostBytes), "the noise model " + printable(source));
}

std::string to_json(const HardwareNoise& model) { return model.json; }

}  // namespace hugrun
