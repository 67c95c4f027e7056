#include "runtime/program/options.hpp"

#include <algorithm>
#include <cmath>

#include "extension/fail.hpp"
#include "runtime/lanes/lanes.hpp"
#include "runtime/noise/model.hpp"
#include "runtime/noise/parameters.hpp"
#include "runtime/states/kinds.hpp"
#include "runtime/states/mps/fidelity.hpp"

namespace hugrun {
namespace {

using option::NamedTexts;
using option::Probabilities;
using option::Real;
using option::Switch;
using option::Text;
using option::Texts;
using option::Whole;
using option::Wholes;

/// Returns a member of `RunOptions` or of its `SimulationOptions`.
template <auto kMember>
auto& field(auto& options) {
    if constexpr (std::is_invocable_v<decltype(kMember), RunOptions&>) {
        return options.*kMember;
    } else {
        return options.simulation.*kMember;
    }
}

template <auto kMember, class Value>
void assign(RunOptions& options, Value value) {
    field<kMember>(options) = std::move(value);
}

/// Binds a type of number to its field, which may be optional.
template <auto kMember, class Number>
Number stored_in(Number type) {
    using Value = decltype(type.least);
    type.get = [](const RunOptions& options) { return std::optional<Value>(field<kMember>(options)); };
    type.set = assign<kMember, Value>;
    return type;
}

/// Makes the type of a count whose field holds 0 while it is not set.
template <auto kMember>
Whole count_or_zero(std::uint64_t most) {
    const auto get = [](const RunOptions& options) {
        const std::uint64_t count = field<kMember>(options);
        return count == 0 ? std::nullopt : std::optional(count);
    };
    return {1, most, true, get, assign<kMember, std::uint64_t>};
}

/// Makes the type of an enumeration, from its names in order.
template <auto kMember>
option::Choice choice(std::vector<std::string_view> names) {
    return {std::move(names),
            [](const RunOptions& options) { return static_cast<std::size_t>(field<kMember>(options)); },
            [](RunOptions& options, std::size_t index) {
                auto& chosen = field<kMember>(options);
                chosen = static_cast<std::remove_reference_t<decltype(chosen)>>(index);
            }};
}

template <class Rows>
std::vector<std::string_view> names_of(const Rows& rows) {
    std::vector<std::string_view> names;
    names.reserve(rows.size());
    for (const auto& row : rows) names.push_back(row.name);
    return names;
}

option::Choice simulators() {
    return {names_of(quantum::state_kinds()),
            [](const RunOptions& options) -> std::size_t {
                return &quantum::kind_of(options.simulation.simulator) - quantum::state_kinds().data();
            },
            [](RunOptions& options, std::size_t index) {
                options.simulation.simulator = quantum::state_kinds()[index].simulator;
            }};
}

void set_arguments(RunOptions& options, NamedTexts::Values values) {
    options.arguments = {std::move_iterator(values.begin()), std::move_iterator(values.end())};
}

void set_expectations(RunOptions& options, NamedTexts::Values values) {
    for (auto& [tag, sum] : values) options.expectations.push_back({std::move(tag), std::move(sum)});
}

void set_noise(RunOptions& options, Probabilities::Values values) {
    for (const auto& [index, probability] : values)
        quantum::noise_parameters()[index].set(options.simulation.noise, probability);
}

void set_noise_model(RunOptions& options, std::string source) {
    options.simulation.noise.model = load_noise_model(source);
}

void set_device(RunOptions& options, std::string name) {
    const std::optional<Device> device = parse_device(name);
    if (!device) fail(Code::InvalidOption, "expected {}, found '{}'", kDeviceNames, printable(name));
    options.simulation.device = *device;
}

std::vector<Option> make_table() {
    using Simulation = SimulationOptions;
    // clang-format off
    return {
        {"shots", "--shots N", Topic::Shots, stored_in<&RunOptions::shots>(Whole()),
         "How many times to run the program."},
        {"seed", "--seed S", Topic::Shots, stored_in<&RunOptions::seed>(Whole()),
         "The seed of all random choices. The same seed gives the same results. By default a new one is "
         "drawn."},
        {"shot_offset", "--shot-offset K", Topic::Shots, stored_in<&RunOptions::shot_offset>(Whole()),
         "The index of the first shot. Use it to split a run into parts, or to run one shot again."},
        {"args", "--arg NAME=JSON", Topic::Arguments, NamedTexts{set_arguments},
         "The values of the program's arguments, by name. In Python, a NumPy array with one extra axis "
         "gives each shot its own value.", "Mapping[str, Any]"},

        {"simulator", "--simulator", Topic::Simulation, simulators(),
         "How the quantum state is simulated. With auto, hugrun chooses a simulator that suits the "
         "program."},
        {"precision", "--precision", Topic::Simulation, choice<&Simulation::precision>({"double", "single"}),
         "The floating-point precision of a state vector. Single precision takes half the memory."},
        {"max_bond", "--max-bond N", Topic::Simulation, stored_in<&Simulation::max_bond>(Whole{1, 1 << 16}),
         "Truncates a matrix product state to this bond dimension. The run is then approximate, and "
         "reports its fidelity."},
        {"truncation_fidelity", "--truncation-fidelity F", Topic::Simulation,
         stored_in<&Simulation::truncation_fidelity>(Real{.most = 1, .excludes_least = true}),
         "Truncates a matrix product state, keeping at least this fraction of its weight each time."},
        {"coin_bias", "", {}, stored_in<&Simulation::coin_bias>(Real{0, 1}),
         "The probability that the coinflip simulator measures 1."},
        {"angle_tolerance", "", {}, stored_in<&Simulation::angle_tolerance>(Real{0, 0.5}),
         "How far a rotation may be from a Clifford one on the stabilizer simulator, in radians."},
        {"qubit_limit", "", {}, stored_in<&Simulation::qubit_limit>(Whole()),
         "How many qubits can be allocated at once."},

        {"noise", "--noise NAME=P,...", Topic::Noise, Probabilities{names_of(quantum::noise_parameters()), set_noise},
         "Adds depolarizing noise and leakage with these probabilities, such as p_2q for two-qubit gates "
         "and p_meas for measurements."},
        {"noise_model", "--noise-model FILE.json|helios", Topic::Noise, Text{.set = set_noise_model, .may_name_file = true},
         "A model of the hardware's errors and timing, in place of simple probabilities. Give helios for "
         "the preset, or a HeliosErrorParams as JSON text or a JSON file. In Python it may also be a dict "
         "or the object itself.", "NoiseModel"},
        {"platform", "--platform", Topic::Noise, choice<&Simulation::platform>({"helios", "sol"}),
         "The machine whose native gates the noise acts on."},

        {"tags", "--tag TAG", Topic::Outputs, Texts{assign<&RunOptions::tags>},
         "Keeps only the outputs with these tags."},
        {"expect", "--expect TAG=SUM", Topic::Outputs, NamedTexts{set_expectations, true},
         "Replaces each state output that has this tag by the expectation value of a sum of Paulis, such "
         "as 0.5*Z0*Z1 - 2*X3.", "Mapping[str, Observables]"},
        {"logged_shots", "--log-shot INDEX", Topic::Outputs, Wholes{assign<&RunOptions::logged_shots>},
         "Logs the decoder calls of the shots with these indices, and what each decoder found."},

        {"threads", "--threads N", Topic::Work, count_or_zero<&RunOptions::threads>(1024),
         "How many threads run shots, which never changes a result. By default there is one for each "
         "processor."},
        {"group_size", "--group-size N", Topic::Work, count_or_zero<&RunOptions::group_size>(lanes::Lanes::kMost),
         "How many shots are simulated together as one group. By default hugrun finds the fastest number."},
        {"client", "", Topic::Work, Text(),
         "A Dask client. Its workers then run the shots.", "Any"},

        {"timeout", "--timeout SECONDS", Topic::Time, Real{.excludes_least = true},
         "Stops the run after this many seconds, and keeps what has finished."},
        {"progress", "", Topic::Time, Switch(),
         "Whether a long run reports its progress on standard error. By default it does in terminals and "
         "notebooks.",
         "bool | None"},

        {"entry", "--entry NAME", Topic::Entry, Text(),
         "The name of the function to run. By default that is the program's entry point."},
        {"modules", "--module NAME=PATH", Topic::Modules, NamedTexts(),
         "Supplies the GPU or WebAssembly module that the program calls by this name: a file, or a Python "
         "class as FILE.py:CLASS. In Python, give the class itself, or one object that then serves all "
         "shots in order.", "Mapping[str, object]"},
        {"module_paths", "--module-path DIR", Topic::Modules, Texts(),
         "Folders in which to look for modules, after the program's own folder.", "Iterable[StrPath]"},
        {"configs", "--config NAME=PATH", Topic::Modules, NamedTexts(),
         "The configuration file for the module with this name, in place of the one that the program "
         "names. In Python, cudaq-qec also takes DecoderConfig objects.", "Mapping[str, Config]"},
        {"decoders", "--decoder TYPE=FILE.py:OBJECT", Topic::Modules, NamedTexts(),
         "Adds sinter decoders. A decoder configuration selects one by giving its name as the type.", "Mapping[str, SinterDecoder]"},
        {"wasm_limits", "--wasm-limit NAME=NUMBER", Topic::Modules, NamedTexts(),
         "Limits for WebAssembly modules: seconds for each call (10 by default), and bytes of memory (256 "
         "MiB by default).",
         "Mapping[str, float]"},
        {"resident", "--resident", Topic::Modules, Switch(),
         "Keeps GPU kernels running between calls, which saves the time of launching them."},
        {"device", "--device auto|cpu|cuda[:N]", Topic::Device, Text{set_device, "auto"},
         "Where GPU modules, decoders and state vectors run. With cuda:N, they run on the card with that "
         "index.", "Device"},
        {"extensions", "--extension JSON", Topic::Extensions, Texts(),
         "JSON files with the definitions of extensions that the program uses but does not carry. In "
         "Python they may also be hugr.ext.Extension objects.",
         "Iterable[Definition]"},
        {"plugins", "--plugin LIBRARY|FILE.py", Topic::Extensions, Texts(),
         "Shared libraries or Python plugins that implement your own ops and types.", "Iterable[Plugin | StrPath]"},
    };
    // clang-format on
}

template <class Number>
void check_range(const Option& row, const RunOptions& options) {
    const auto* const type = std::get_if<Number>(&row.type);
    if (type == nullptr || type->get == nullptr) return;
    if (const auto value = type->get(options); value && !type->accepts(*value))
        fail(Code::InvalidOption, "{} must be {}, not {}", row.keyword, type->range(), *value);
}

template <class Number>
std::optional<std::string> default_number(const Number& type) {
    const auto value = type.get != nullptr ? type.get({}) : std::nullopt;
    return value ? std::optional(fmt::format("{}", *value)) : std::nullopt;
}

}  // namespace

std::string Whole::range() const {
    return fmt::format("a whole number from {} to {}", least,
                       most == UINT64_MAX ? "2^64 - 1" : std::to_string(most));
}

std::string Real::range() const {
    if (std::isinf(most))
        return fmt::format("a number {} {}", excludes_least ? "above" : "of at least", least);
    return excludes_least ? fmt::format("a number above {} and at most {}", least, most)
                          : fmt::format("a number from {} to {}", least, most);
}

std::optional<std::string> Option::default_text() const {
    if (const auto* whole = std::get_if<Whole>(&type)) return default_number(*whole);
    if (const auto* real = std::get_if<Real>(&type)) return default_number(*real);
    if (const auto* one = std::get_if<option::Choice>(&type)) return std::string(one->names[one->get({})]);
    const auto* const text = std::get_if<Text>(&type);
    if (text == nullptr || text->default_text.empty()) return std::nullopt;
    return std::string(text->default_text);
}

std::span<const Option> all_options() {
    static const std::vector<Option> table = make_table();
    return table;
}

const Option& option_named(std::string_view keyword) {
    const auto found = std::ranges::find(all_options(), keyword, &Option::keyword);
    if (found == all_options().end()) fail(Code::InvalidOption, "there is no option {}", printable(keyword));
    return *found;
}

std::string_view name_of(Simulator simulator) { return quantum::kind_of(simulator).name; }

void check_options(const RunOptions& options) {
    for (const Option& row : all_options()) {
        check_range<Whole>(row, options);
        check_range<Real>(row, options);
    }
    if (const Simulator simulator = options.simulation.simulator;
        quantum::mps::truncates(options.simulation) && simulator != Simulator::Auto &&
        simulator != Simulator::Mps) {
        fail(Code::InvalidOption, "{} is for the simulator mps, and not for {}",
             options.simulation.max_bond ? "max_bond" : "truncation_fidelity", name_of(simulator));
    }
    quantum::check(options.simulation);
}

}  // namespace hugrun
