#include "runtime/gpu/manifest/manifest.hpp"

#include <algorithm>
#include <bit>
#include <filesystem>
#include <set>

#include "extension/base64.hpp"
#include "extension/files.hpp"
#include "extension/listing.hpp"
#include "runtime/gpu/manifest/operators.hpp"
#include "runtime/modules/linker.hpp"

namespace hugrun::gpu {
namespace {

using Function = Manifest::Function;
using Kind = Function::Kind;
using Names = std::vector<std::string_view>;

constexpr std::size_t kMostOperatorState = 4096;

struct KindRow {
    std::string_view name;
    std::string_view keys;
};

/// The rows are in the order of `Kind`.
constexpr KindRow kKinds[] = {
    {"public", "kind id inputs outputs temporaries steps unit template data"},
    {"cuda_kernel", "kind unit template inputs outputs grid block shared_bytes min_blocks"},
    {"cuda_internal", "kind unit template"},
    {"cpu_kernel", "kind unit template inputs outputs"},
    {"cpu_internal", "kind unit"},
};

/// These are in prelude/algorithms.cuh, where the operator is each one's first template argument.
constexpr std::string_view kBuiltInKernels = R"json({
  "hugrun.reduce": {"kind": "cuda_kernel", "inputs": ["input: T[n]", "initial: T"], "outputs": ["output: T"],
    "template": ["T", "n", "min(256, 32 * ceil_div(n, 32))"], "block": ["min(256, 32 * ceil_div(n, 32))"]},
  "hugrun.inclusive_scan": {"kind": "cuda_kernel", "inputs": ["input: T[n]", "initial: T"],
    "outputs": ["output: T[n]"],
    "template": ["T", "n", "min(256, 32 * ceil_div(n, 32))"], "block": ["min(256, 32 * ceil_div(n, 32))"]},
  "hugrun.exclusive_scan": {"kind": "cuda_kernel", "inputs": ["input: T[n]", "initial: T"],
    "outputs": ["output: T[n]"],
    "template": ["T", "n", "min(256, 32 * ceil_div(n, 32))"], "block": ["min(256, 32 * ceil_div(n, 32))"]},
  "hugrun.transform": {"kind": "cuda_kernel", "inputs": ["input: T[n]"], "outputs": ["output: U[n]"],
    "template": ["T", "U", "n"], "grid": ["ceil_div(n, 256)"], "block": ["min(256, 32 * ceil_div(n, 32))"]},
  "hugrun.binary_transform": {"kind": "cuda_kernel", "inputs": ["left: T[n]", "right: S[n]"],
    "outputs": ["output: U[n]"],
    "template": ["T", "S", "U", "n"], "grid": ["ceil_div(n, 256)"], "block": ["min(256, 32 * ceil_div(n, 32))"]}
})json";

std::string listed(const Names& names) {
    return names.empty() ? "none" : with_commas(names, [](std::string_view name) { return printable(name); });
}

void allow_keys(const JsonView& object, std::string_view keys) {
    Names allowed;
    for (std::size_t first = 0, end = 0; end != std::string_view::npos; first = end + 1) {
        end = keys.find(' ', first);
        allowed.push_back(keys.substr(first, end - first));
    }
    for (const auto& [key, value] : object.members()) {
        if (std::ranges::count(allowed, key) == 0)
            value.reject("no such key belongs here, only " + listed(allowed));
    }
}

std::vector<JsonView> items(const JsonView& object, std::string_view key) {
    const std::optional<JsonView> list = object.find(key);
    return list ? list->items() : std::vector<JsonView>();
}

void check_name(const JsonView& place, std::string_view name) {
    if (!is_identifier(name)) place.reject(fmt::format("\"{}\" is not a C identifier", printable(name)));
}

Manifest::Size read_size(const JsonView& place) {
    if (!place.is_string()) return {place, {.number = place.integer()}};
    return {place, at_place(place, [&] { return parse_expression(place.string()); })};
}

std::vector<Manifest::Size> read_sizes(const JsonView& object, std::string_view key) {
    std::vector<Manifest::Size> sizes;
    for (const JsonView& item : items(object, key)) sizes.push_back(read_size(item));
    if (key != "template" && sizes.size() > 3) object[key].reject("there are at most 3 dimensions");
    return sizes;
}

/// Adds a name to `taken`, which holds the names that are in scope and the key that declared each.
void take_name(const JsonView& place, const std::string& name, std::string_view key,
               std::map<std::string, std::string_view>& taken) {
    check_name(place, name);
    if (const auto [other, is_new] = taken.try_emplace(name, key); !is_new)
        place.reject(fmt::format("{} is in \"{}\" already, and a name has one role", name, other->second));
}

std::vector<Manifest::Declaration> read_declarations(const JsonView& object, std::string_view key,
                                                     bool needs_types,
                                                     std::map<std::string, std::string_view>& taken) {
    std::vector<Manifest::Declaration> declarations;
    for (const JsonView& item : items(object, key)) {
        const std::string_view text = item.string();
        const std::size_t colon = text.find(':');
        std::string name(text.substr(0, colon));
        name.erase(name.find_last_not_of(' ') + 1);
        take_name(item, name, key, taken);
        Manifest::Declaration& made = declarations.emplace_back(Manifest::Declaration{item, name, {}});
        if (colon != std::string_view::npos) {
            made.type = at_place(item, [&] { return parse_pattern(text.substr(colon + 1)); });
        } else if (needs_types) {
            item.reject(fmt::format("{0} needs a type, as in \"{0}: f64[4]\"", name));
        }
    }
    return declarations;
}

class Reader {
  public:
    explicit Reader(Manifest& manifest) : manifest_(manifest), root_(manifest.document->root()) {}

    void read() {
        allow_keys(root_, "$schema units state data operators functions");
        for (const JsonView& item : items(root_, "units")) read_unit(item);
        manifest_.state = read_declarations(root_, "state", true, module_names_);
        declare_data();
        if (const std::optional<JsonView> operators = root_.find("operators")) {
            for (const auto& [name, place] : operators->members()) read_operator(name, place);
        }
        static const JsonDocument built_in(kBuiltInKernels, Code::InvalidManifest, "hugrun's kernels");
        for (const auto& [name, place] : built_in.root().members()) read_function(name, place);
        for (const auto& [name, place] : root_["functions"].members()) {
            check_name(place, name);
            read_function(name, place);
        }
        for (auto& [name, function] : manifest_.functions) {
            for (const JsonView& step : items(function.place, "steps"))
                function.steps.push_back(read_step(step));
        }
    }

  private:
    void declare_data() {
        const std::optional<JsonView> data = root_.find("data");
        if (!data) return;
        for (const auto& [name, place] : data->members()) {
            take_name(place, std::string(name), "data", module_names_);
            allow_keys(place, "type file tensor stored_as");
            if (const std::optional<JsonView> file = place.find("file")) {
                manifest_.data_files.push_back(std::filesystem::path(manifest_.path).parent_path() /
                                               file->string());
            } else {
                manifest_.takes_config = true;
            }
        }
    }

    std::string read_data_name(const JsonView& item) const {
        Names known;
        for (const auto& [name, role] : module_names_) {
            if (role == "data") known.push_back(name);
        }
        if (std::ranges::count(known, item.string()) == 0)
            item.reject("expected the name of some data; the module has: " + listed(known));
        return std::string(item.string());
    }

    void read_unit(const JsonView& item) {
        const std::string name(item.string());
        if (std::ranges::count(manifest_.units, name, &Unit::name) > 0)
            item.reject("this unit is listed twice");
        const std::string path = std::filesystem::path(manifest_.path).parent_path() / name;
        manifest_.units.push_back(at_place(item, [&] { return Unit(name, path); }));
    }

    /// The unit that `owner` names, which it need not where only one can hold it.
    template <class Suits>
    const Unit* unit_of(const JsonView& owner, Suits suits) const {
        const std::optional<JsonView> given = owner.find("unit");
        Names suitable;
        for (const Unit& unit : manifest_.units) {
            if (suits(unit.kind)) suitable.push_back(unit.name);
        }
        if (given ? std::ranges::count(suitable, given->string()) == 0 : suitable.size() != 1)
            given.value_or(owner).reject("\"unit\" must name a unit that can hold this: " + listed(suitable));
        return &*std::ranges::find(manifest_.units, given ? given->string() : suitable[0], &Unit::name);
    }

    void check_mentioned(const JsonView& place, const Unit& unit, std::string_view name) const {
        if (unit.is_source() && !unit.mentions(name, manifest_.units))
            place.reject(fmt::format("{} defines no function named {}", printable(unit.name), name));
    }

    void read_operator(std::string_view name, const JsonView& place) {
        check_name(place, name);
        allow_keys(place, "unit state state_alignment");
        if (find_well_known(name) != nullptr) place.reject("this is the name of a well-known operator");
        Manifest::Operator made{unit_of(place, [](Unit::Kind kind) { return kind != Unit::Kind::Cpu; })};
        check_mentioned(place, *made.unit, name);
        if (const std::optional<JsonView> state = place.find("state")) {
            made.state = decode_base64(state->string());
            if (!made.state || made.state->empty() || made.state->size() > kMostOperatorState)
                state->reject(fmt::format("expected 1 to {} bytes in base64", kMostOperatorState));
            made.state_alignment = place["state_alignment"].nat();
            if (!std::has_single_bit(made.state_alignment) || made.state_alignment > 256)
                place["state_alignment"].reject("expected a power of 2, up to 256");
        } else if (place.find("state_alignment")) {
            place.reject("\"state\" is missing");
        }
        if (!manifest_.operators.emplace(name, std::move(made)).second) place.reject("this is given twice");
    }

    static Kind read_kind(const JsonView& place) {
        Names names;
        for (const KindRow& row : kKinds) names.push_back(row.name);
        const auto found = std::ranges::find(names, place["kind"].string());
        if (found == names.end()) place["kind"].reject("expected one of " + listed(names));
        allow_keys(place, kKinds[found - names.begin()].keys);
        return static_cast<Kind>(found - names.begin());
    }

    void read_function(std::string_view name, const JsonView& place) {
        Function made{place, std::string(name), read_kind(place)};
        if (place.find("steps")) {
            allow_keys(place, "kind id inputs outputs temporaries steps");
            if (items(place, "steps").empty()) place["steps"].reject("expected at least one step");
        } else if (!made.is_built_in()) {
            if (place.find("temporaries")) place.reject("\"steps\" is missing");
            const Unit::Kind wanted = made.is_on_cpu() ? Unit::Kind::Cpu : Unit::Kind::Cuda;
            made.unit = unit_of(place, [&](Unit::Kind kind) { return kind == wanted; });
            check_mentioned(place, *made.unit, name);
        }
        std::map<std::string, std::string_view> taken;
        if (made.kind == Kind::Public) taken = module_names_;
        made.has_parameters = place.find("inputs") || place.find("outputs") || place.find("steps");
        made.inputs = read_declarations(place, "inputs", made.is_kernel(), taken);
        made.outputs = read_declarations(place, "outputs", made.is_kernel(), taken);
        made.temporaries = read_declarations(place, "temporaries", false, taken);
        for (const JsonView& item : items(place, "data")) made.data.push_back(read_data_name(item));
        made.template_arguments = read_sizes(place, "template");
        made.grid = read_sizes(place, "grid");
        made.block = read_sizes(place, "block");
        if (const std::optional<JsonView> size = place.find("shared_bytes"))
            made.shared_bytes = read_size(*size);
        if (const std::optional<JsonView> size = place.find("min_blocks")) made.min_blocks = read_size(*size);
        if (const std::optional<JsonView> id = place.find("id")) {
            made.id = id->nat();
            if (!ids_.insert(*made.id).second) id->reject("another function has this id");
        }
        if (made.kind == Kind::CudaInternal && find_well_known(name) != nullptr)
            place.reject("this is the name of a well-known operator");
        if (manifest_.operators.contains(name) || !manifest_.functions.emplace(name, std::move(made)).second)
            place.reject("this name is given twice");
    }

    const Function& read_callee(const JsonView& call) const {
        const std::string_view name = call.string();
        if (const auto found = manifest_.functions.find(name); found != manifest_.functions.end()) {
            if (found->second.is_kernel()) return found->second;
            call.reject(fmt::format("{} is {}, and a step calls only kernels", name,
                                    found->second.place["kind"].string()));
        }
        const bool is_unit = std::ranges::count(manifest_.units, name, &Unit::name) > 0;
        Names kernels;
        for (const auto& [other, function] : manifest_.functions) {
            if (function.is_kernel() &&
                (!is_unit || (function.unit != nullptr && function.unit->name == name)))
                kernels.push_back(other);
        }
        if (is_unit && kernels.size() == 1) return manifest_.functions.find(kernels[0])->second;
        call.reject(fmt::format("{}; the kernels are: {}",
                                is_unit ? "only a unit with one kernel can stand for it"
                                        : "there is no kernel " + printable(name),
                                listed(kernels)));
    }

    std::string read_operator_name(const JsonView& place) const {
        Names known;
        for (const auto& [name, function] : manifest_.functions) {
            if (function.kind == Kind::CudaInternal) known.push_back(name);
        }
        for (const auto& [name, ignored] : manifest_.operators) known.push_back(name);
        for (const WellKnownOperator& row : kWellKnownOperators) known.push_back(row.name);
        if (std::ranges::count(known, place.string()) == 0) place.reject("expected one of " + listed(known));
        return std::string(place.string());
    }

    Manifest::Step read_step(const JsonView& place) const {
        const Function& kernel = read_callee(place["call"]);
        allow_keys(place, kernel.is_built_in() ? "call operator bind" : "call bind");
        Manifest::Step step{
            place, &kernel, kernel.is_built_in() ? read_operator_name(place["operator"]) : "", {}};
        Names parameters;
        for (const auto* side : {&kernel.inputs, &kernel.outputs}) {
            for (const Manifest::Declaration& parameter : *side) parameters.push_back(parameter.name);
        }
        if (parameters.empty() && !place.find("bind")) return step;
        for (const auto& [name, binding] : place["bind"].members()) {
            if (std::ranges::count(parameters, name) > 0) continue;
            binding.reject(fmt::format("{} has no argument {}; it has: {}", kernel.name, printable(name),
                                       listed(parameters)));
        }
        for (const std::string_view name : parameters) {
            if (!place["bind"].find(name))
                place["bind"].reject(fmt::format("the argument {} of {} is not bound", name, kernel.name));
            step.bindings.push_back(place["bind"][name]);
        }
        return step;
    }

    Manifest& manifest_;
    JsonView root_;
    /// The names of the state and the data, which every public function can use.
    std::map<std::string, std::string_view> module_names_;
    std::set<std::uint64_t> ids_;
};

}  // namespace

Manifest::Manifest(const std::string& path, WithoutData /*tag*/) : path(path) {
    if (has_ending(path, ".cu")) {
        units.emplace_back(path, path);
        return;
    }
    document.emplace(read_file(path, std::uint64_t{1} << 20), Code::InvalidManifest, printable(path));
    Reader(*this).read();
}

Manifest::Manifest(const std::string& path, const std::optional<std::string>& config)
    : Manifest(path, WithoutData()) {
    if (!takes_config) {
        modules::refuse_config(path, config,
                               document ? R"(only an entry of "data" that has no "file" would read it)"
                                        : R"(a .cu file needs a manifest with "data" to load a file)");
    }
    if (const std::optional<JsonView> entries = document ? document->root().find("data") : std::nullopt)
        data = read_data(*entries, std::filesystem::path(path).parent_path(), config);
}

const Manifest::Function* Manifest::find(const Lookup& lookup) const {
    if (!document) return nullptr;
    const auto* const wanted = std::get_if<std::string>(&lookup.key);
    Names public_names;
    for (const auto& [name, function] : functions) {
        if (function.kind == Kind::Public) public_names.push_back(name);
        if (wanted != nullptr ? name != *wanted : function.id != std::get<std::uint64_t>(lookup.key))
            continue;
        if (function.kind == Kind::Public) return &function;
        fail(Code::UndefinedFunction, "{}: {} is {}, and a program can look up only public functions",
             function.place.place(), name, function.place["kind"].string());
    }
    fail(Code::UndefinedFunction, "{} has no function {}; its public ones are: {}", printable(path),
         wanted != nullptr ? "named " + *wanted
                           : fmt::format("with the id {}", std::get<std::uint64_t>(lookup.key)),
         listed(public_names));
}

}  // namespace hugrun::gpu
