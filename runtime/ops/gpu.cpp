// tket.gpu and tket.wasm. A module is its number in the program, a func that and the number of its lookup,
// and a context or a pending result a handle in the thread's `modules::Contexts`.

#include "runtime/ops/gpu.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "runtime/base/handles.hpp"
#include "runtime/lower/flat_values.hpp"
#include "runtime/modules/contexts.hpp"
#include "runtime/modules/data_type.hpp"
#include "runtime/modules/python_hooks.hpp"
#include "runtime/ops/built_in.hpp"
#include "runtime/ops/latency.hpp"
#include "runtime/ops/link_modules.hpp"
#include "runtime/vm/native_context.hpp"

namespace hugrun::ops {
namespace {

using modules::Dialect;

using lower::flat_slots;
using lower::flatten;
using lower::unflatten;
using Role = Native::Role;

constexpr std::string_view kModuleConstant = "ConstGpuModule";

/// One op's operands and results, as `modules::Contexts` has them.
struct Call {
    /// The context and, for a call, the module and the lookup.
    std::array<Word, 3> heads;
    std::vector<modules::Lane> lanes;
    std::vector<Word> arguments;
    std::vector<Word> results;

    void gather(const lanes::Lanes& group, std::span<const lanes::Cell> cells, std::size_t result_count) {
        lanes.clear();
        group.active.for_each_lane([&](modules::Lane lane) { lanes.push_back(lane); });
        arguments.resize(lanes.size() * cells.size());
        results.resize(lanes.size() * result_count);
        for (Word* word = arguments.data(); const modules::Lane lane : lanes) {
            for (const lanes::Cell& cell : cells) *word++ = cell.at(lane);
        }
    }

    void scatter(const lanes::Lanes& group, std::span<lanes::Cell> cells) const {
        for (std::size_t i = 0; i < cells.size(); ++i) {
            std::size_t row = 0;
            cells[i] = lanes.size() == 1 ? lanes::Cell{results[i]} : group.for_each_lane([&](modules::Lane) {
                return results[row++ * cells.size() + i];
            });
        }
    }
};

/// Gives a call its declared latency, which the program waits for when it reads the result.
void keep_time(vm::NativeContext& group, Role role, const modules::Linked& linked, const Call& call,
               std::span<const lanes::Cell> operands) {
    const auto [context, module, lookup] = call.heads;
    quantum::Clocks& clocks = group.processor().clocks();
    if (role == Role::ReadsGpuResult || role == Role::ReadsWasmResult)
        finish_latency(clocks, linked.dialect, context);
    if (role != Role::CallsGpuModule && role != Role::CallsWasmModule) return;
    start_latency(group.simulation().noise, clocks, {linked, context, module, lookup},
                  [&] { return group.uniform(operands[call.heads.size()]); });
}

/// Learns which functions the program looks up, and loads their modules before the first shot.
class ModuleCalls : public lower::Service {
  public:
    ModuleCalls(Lowering& lowering, Dialect dialect)
        : linker(dialect), lowering_(lowering), resources_(lowering.executable.resources.size()) {
        lowering.executable.resources.emplace_back();
    }

    modules::Linker linker;

    /// `run` gets the active lanes, and the operands from the first `uniform` on lane by lane. It fills the
    /// results in the same way. `row` has the types of the results or, if there are none, of those operands.
    template <class Run>
    Values call_native(Emitter& emit, std::string name, Role role, Values operands, std::size_t uniform,
                       std::span<const Slot> results, Run run, std::span<const Type> row = {}) const {
        const auto wide = [run, role, uniform, index = resources_](vm::NativeContext& group,
                                                                   std::span<const lanes::Cell> in,
                                                                   std::span<lanes::Cell> out) {
            Call& call = group.shared<Call>();
            for (std::size_t i = 0; i < uniform; ++i) call.heads[i] = group.uniform(in[i]);
            auto& contexts = static_cast<modules::Contexts&>(group.resources(index));
            if (group.processor().clocks()) keep_time(group, role, contexts.linked(), call, in);
            call.gather(group.lanes(), in.subspan(uniform), out.size());
            run(group, contexts, call);
            call.scatter(group.lanes(), out);
        };
        return emit.call_native(
            {.name = std::move(name),
             .effect = Effect::External,
             .run_wide = wide,
             .role = role,
             .decode_arguments = lower::flat_decoder(emit, results.empty() ? row : std::span<const Type>()),
             .decode_results = lower::flat_decoder(emit, results.empty() ? std::span<const Type>() : row)},
            std::move(operands), results);
    }

    void finish() override {
        auto linked = std::make_shared<const modules::Linked>(
            link_modules(linker, lowering_.options.modules, lowering_.executable.notes));
        std::uint32_t& most = lowering_.executable.most_lanes;
        most = static_cast<std::uint32_t>(std::min<std::size_t>(linked->most_lanes(), most));
        lowering_.executable.has_side_effects |= modules::Contexts::has_side_effects(*linked);
        lowering_.executable.resources[resources_] = [linked](const StopFlag& stop) {
            return std::make_unique<modules::Contexts>(linked, stop);
        };
    }

  private:
    Lowering& lowering_;
    std::size_t resources_;
};

template <Dialect kDialect>
struct CallsOf : ModuleCalls {
    explicit CallsOf(Lowering& lowering) : ModuleCalls(lowering, kDialect) {}
};

ModuleCalls& calls(Emitter& emit, Dialect dialect) {
    if (dialect == Dialect::Gpu) return emit.lowering.service<CallsOf<Dialect::Gpu>>();
    const ModuleOptions& options = emit.lowering.options.modules;
    if (options.are_loaded && !detail::PythonHooks::of(options).load_wasm)
        fail(Code::Unsupported,
             "tket.wasm needs hugrun's Python package; pip install 'hugrun[wasm]' brings it, and a hugrun "
             "command that uses it");
    return emit.lowering.service<CallsOf<Dialect::Wasm>>();
}

Dialect dialect_of(const ExtensionOp& op) {
    return extension_of(op.qualified_name) == "tket.gpu" ? Dialect::Gpu : Dialect::Wasm;
}
ModuleCalls& calls(const OpUse& use) { return calls(use.emit, dialect_of(use.op)); }

/// Gives for each handle the number that each open context of `tket.wasm` was asked for by.
using WasmNumbers = std::vector<std::optional<Word>>;

template <Dialect kDialect>
void dispose(Emitter& emit, std::span<const Value> context) {
    const auto run = [](vm::NativeContext& group, modules::Contexts& contexts, const Call& call) {
        contexts.dispose(call.heads[0], call.lanes);
        if (kDialect == Dialect::Gpu) return group.local<Handles>().release(call.heads[0]);
        auto& numbers = group.local<WasmNumbers>();
        numbers[call.heads[0]].reset();
        while (!numbers.empty() && !numbers.back()) numbers.pop_back();
    };
    const Role role = kDialect == Dialect::Gpu ? Role::DisposesGpuContext : Role::DisposesWasmContext;
    calls(emit, kDialect).call_native(emit, "dispose_context", role, copied(context), 1, {}, run);
}

std::size_t add_module(modules::Linker& linker, const Constant& constant,
                       std::string_view type = "tket.gpu.module") {
    const JsonDocument payload = checked_payload(constant, type);
    const std::optional<JsonView> config = payload.root().find("config_filename");
    return linker.add_module(payload.root()["module_filename"].string(),
                             config ? std::optional(config->string()) : std::nullopt);
}

modules::Lookup lookup_of(const ExtensionOp& op) {
    const Term& key = op.arguments[0];
    const Signature signature(Term::function(op.arguments[1], op.arguments[2]));
    // The name of an export may be any text.
    if (dialect_of(op) == Dialect::Wasm && key.is(Form::String)) return {std::string(key.text()), signature};
    return modules::make_lookup(key, signature.inputs(), signature.outputs());
}

Values lookup(const OpUse& use) {
    const std::optional<Word> module =
        use.emit.function().is_computed(use[0]) || use[0] == ir::Function::kUndefined
            ? std::nullopt
            : use.emit.function().known(use[0]);
    return {use[0], use.emit.constant(calls(use).linker.add_lookup(lookup_of(use.op), module))};
}

Values get_gpu_context(const OpUse& use) {
    const auto run = [](vm::NativeContext& group, const Word*, Word* context) {
        *context = group.local<Handles>().take();
        if (*context == modules::Contexts::kMostOpen)
            fail(Code::DeviceFailure, "more than {} GPU contexts are open", modules::Contexts::kMostOpen);
    };
    const Values context =
        use.emit.call_native({"get_context", Effect::External, run}, {}, Slots{Slot::Handle});
    return use.emit.make_sum(use.output_type(0), 1, context);
}

/// Gives none for a number that is held.
Values get_wasm_context(const OpUse& use) {
    const auto run = [](vm::NativeContext& group, const Word* number, Word* results) {
        // Each has an instance, with a memory of its own.
        constexpr std::size_t kMostOpen = 64;
        auto& numbers = group.local<WasmNumbers>();
        results[0] = std::ranges::count(numbers, std::optional(*number)) == 0 ? 1 : 0;
        results[1] = std::ranges::find(numbers, std::optional<Word>()) - numbers.begin();
        if (results[0] == 0) return;
        if (results[1] == kMostOpen)
            fail(Code::DeviceFailure, "more than {} WebAssembly contexts are open", kMostOpen);
        if (results[1] == numbers.size()) numbers.emplace_back();
        numbers[results[1]] = *number;
    };
    const Values got = use.emit.call_native({"get_wasm_context", Effect::External, run}, use.slots,
                                            Slots{Slot::Bit, Slot::Handle});
    return use.emit.fallible(use.output_type(0), got[0], [&] { return Values{got[1]}; });
}

Values call(const OpUse& use) {
    const std::span<const Type> row = use.argument(0).items();
    const auto run = [](vm::NativeContext&, modules::Contexts& contexts, const Call& call) {
        contexts.call(call.heads[0], call.heads[1], call.heads[2], call.lanes, call.arguments);
    };
    const Values words = flatten(use.emit, row, use.inputs_from(2));
    const bool is_gpu = dialect_of(use.op) == Dialect::Gpu;
    calls(use).call_native(use.emit, is_gpu ? "call" : "call_wasm",
                           is_gpu ? Role::CallsGpuModule : Role::CallsWasmModule,
                           joined(copied(std::span(use.slots).first(3)), words), 3, {}, run, row);
    return {use[0]};
}

Values read_result(const OpUse& use) {
    const std::span<const Type> row = use.argument(0).items();
    const auto run = [](vm::NativeContext&, modules::Contexts& contexts, Call& call) {
        contexts.wait(call.heads[0], call.lanes, call.results);
    };
    const bool is_gpu = dialect_of(use.op) == Dialect::Gpu;
    const Values words = calls(use).call_native(use.emit, is_gpu ? "read_result" : "read_wasm_result",
                                                is_gpu ? Role::ReadsGpuResult : Role::ReadsWasmResult,
                                                use.slots, 1, flat_slots(use.emit, row), run, row);
    return joined(use.slots, unflatten(use.emit, row, words));
}

bool is_module(const Op& op) { return op.value() && op.value().name() == kModuleConstant; }

bool is_lookup(const Op& op) {
    return op.kind() == OpKind::Extension && op.name().starts_with("tket.gpu.lookup_by_") &&
           std::ranges::none_of(op.arguments(), &Term::has_variables) &&
           Registry::find_built_in(op.extension_op()) != nullptr;
}

/// Returns the module that a lookup is given, if that comes straight from a constant.
std::optional<std::size_t> module_at(modules::Linker& linker, const Graph& graph, Node lookup) {
    const auto source = [&](Node node) {
        const bool is_fed = graph.input_count(node) > 0 && !graph.sources({node, 0}).empty();
        return is_fed ? graph.sources({node, 0}).front().node : node;
    };
    const Op& op = graph.op(source(source(lookup)));
    return is_module(op) ? std::optional(add_module(linker, op.value())) : std::nullopt;
}

template <Dialect kDialect>
void add_dialect(Library& library, const std::string& extension, std::string_view constant_name) {
    library.add_type(extension + ".module", {{Slot::Data}});
    library.add_type(extension + ".func", {{Slot::Data, Slot::Data}});
    library.add_type(extension + ".context", {.slots = {Slot::Handle}, .drop = dispose<kDialect>});
    library.add_type(extension + ".result", {.slots = {Slot::Handle}, .drop = dispose<kDialect>});
    library.custom_constants[std::string(constant_name)] = [extension](Emitter& emit,
                                                                       const Constant& constant) {
        return Values{
            emit.constant(add_module(calls(emit, kDialect).linker, constant, extension + ".module"))};
    };
    library.add_op(extension, "get_context", kDialect == Dialect::Gpu ? get_gpu_context : get_wasm_context);
    library.add_op(extension, "lookup_by_id", lookup);
    library.add_op(extension, "lookup_by_name", lookup);
    library.add_op(extension, "call", call);
    library.add_op(extension, "read_result", read_result);
    library.add_op(extension, "dispose_context", [](const OpUse& use) {
        dispose<kDialect>(use.emit, use.slots);
        return Values();
    });
}

}  // namespace

const modules::Linker& gpu_linker(Lowering& lowering) {
    return lowering.service<CallsOf<Dialect::Gpu>>().linker;
}

void scan_for_gpu_calls(const Graph& graph, modules::Linker& linker) {
    for (Node node; node.index < graph.node_count(); ++node.index) {
        const Op& op = graph.op(node);
        try {
            if (is_module(op)) add_module(linker, op.value());
            if (is_lookup(op))
                linker.add_lookup(lookup_of(op.extension_op()), module_at(linker, graph, node));
        } catch (const Error&) {
            continue;  // No module could meet this need.
        }
    }
}

void add_gpu(Library& library) {
    add_dialect<Dialect::Gpu>(library, "tket.gpu", kModuleConstant);
    add_dialect<Dialect::Wasm>(library, "tket.wasm", "ConstWasmModule");
}

}  // namespace hugrun::ops
