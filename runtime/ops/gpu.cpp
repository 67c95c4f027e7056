// tket.gpu. A module is its number in the program, a func that and the number of its lookup, and a context
// or a pending result a handle in the thread's `gpu::Contexts`.

#include "runtime/ops/gpu.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "runtime/gpu/contexts.hpp"
#include "runtime/gpu/data_type.hpp"
#include "runtime/ops/built_in.hpp"
#include "runtime/ops/flat_values.hpp"
#include "runtime/vm/group.hpp"

namespace hugrun::ops {
namespace {

constexpr std::string_view kExtension = "tket.gpu";
constexpr std::string_view kModuleConstant = "ConstGpuModule";

/// One op's operands and results, as `gpu::Contexts` has them.
struct Call {
    /// The context and, for a call, the module and the lookup.
    std::array<Word, 3> heads;
    std::vector<gpu::Lane> lanes;
    std::vector<Word> arguments;
    std::vector<Word> results;

    void gather(const lanes::Lanes& group, std::span<const vm::Cell> cells, std::size_t result_count) {
        lanes.clear();
        group.active.for_each_lane([&](gpu::Lane lane) { lanes.push_back(lane); });
        arguments.resize(lanes.size() * cells.size());
        results.resize(lanes.size() * result_count);
        for (Word* word = arguments.data(); const gpu::Lane lane : lanes) {
            for (const vm::Cell& cell : cells) *word++ = cell.at(lane);
        }
    }

    void scatter(const lanes::Lanes& group, std::span<vm::Cell> cells) const {
        for (std::size_t i = 0; i < cells.size(); ++i) {
            std::size_t row = 0;
            cells[i] = lanes.size() == 1 ? vm::Cell{results[i]} : group.for_each_lane([&](gpu::Lane) {
                return results[row++ * cells.size() + i];
            });
        }
    }
};

/// Learns which functions the program looks up, and loads their modules before the first shot.
class GpuCalls : public lower::Service {
  public:
    explicit GpuCalls(Lowering& lowering)
        : lowering_(lowering), resources_(lowering.executable.resources.size()) {
        lowering.executable.resources.emplace_back();
    }

    gpu::Linker linker;

    /// `run` gets the active lanes, and the operands from the first `uniform` on lane by lane. It fills the
    /// results in the same way.
    template <class Run>
    Values call_native(Emitter& emit, std::string name, Values operands, std::size_t uniform,
                       std::span<const Slot> results, Run run) const {
        const auto wide = [run, uniform, index = resources_](vm::Group& group, std::span<const vm::Cell> in,
                                                             std::span<vm::Cell> out) {
            Call& call = group.shared<Call>();
            for (std::size_t i = 0; i < uniform; ++i) call.heads[i] = group.uniform(in[i]);
            call.gather(group.lanes(), in.subspan(uniform), out.size());
            run(group, static_cast<gpu::Contexts&>(group.resources(index)), call);
            call.scatter(group.lanes(), out);
        };
        return emit.call_native({.name = std::move(name), .effect = Effect::External, .run_wide = wide},
                                std::move(operands), results);
    }

    void finish() override {
        auto linked = std::make_shared<const gpu::Linked>(
            linker.link(lowering_.options.modules, lowering_.executable.notes));
        lowering_.executable.most_lanes =
            static_cast<std::uint32_t>(std::min<std::size_t>(linked->most_lanes(), UINT32_MAX));
        lowering_.executable.resources[resources_] = [linked](const gpu::StopFlag& stop) {
            return std::make_unique<gpu::Contexts>(linked, stop);
        };
    }

  private:
    Lowering& lowering_;
    std::size_t resources_;
};

GpuCalls& calls(Emitter& emit) { return emit.lowering.service<GpuCalls>(); }

void dispose(Emitter& emit, std::span<const Value> context) {
    const auto run = [](vm::Group& group, gpu::Contexts& contexts, const Call& call) {
        contexts.dispose(call.heads[0], call.lanes);
        group.local<vm::Handles>().release(call.heads[0]);
    };
    calls(emit).call_native(emit, "dispose_context", copied(context), 1, {}, run);
}

std::size_t add_module(gpu::Linker& linker, const Constant& constant) {
    const JsonDocument payload = checked_payload(constant, "tket.gpu.module");
    const std::optional<JsonView> config = payload.root().find("config_filename");
    return linker.add_module(payload.root()["module_filename"].string(),
                             config ? std::optional(config->string()) : std::nullopt);
}

gpu::Lookup lookup_of(const ExtensionOp& op) {
    return gpu::make_lookup(op.arguments[0], op.arguments[1].items(), op.arguments[2].items());
}

Values lookup(const OpUse& use) {
    const std::optional<Word> module =
        use.emit.function().is_computed(use[0]) || use[0] == ir::Function::kUndefined
            ? std::nullopt
            : use.emit.function().known(use[0]);
    return {use[0], use.emit.constant(calls(use.emit).linker.add_lookup(lookup_of(use.op), module))};
}

Values get_context(const OpUse& use) {
    const auto run = [](vm::Group& group, const Word*, Word* context) {
        *context = group.local<vm::Handles>().take();
        if (*context == gpu::Contexts::kMostOpen)
            fail(Code::DeviceFailure, "more than {} GPU contexts are open", gpu::Contexts::kMostOpen);
    };
    const Values context =
        use.emit.call_native({"get_context", Effect::External, run}, {}, Slots{Slot::Handle});
    return use.emit.make_sum(use.output_type(0), 1, context);
}

Values call(const OpUse& use) {
    const std::span<const Type> row = use.argument(0).items();
    const auto run = [](vm::Group&, gpu::Contexts& contexts, const Call& call) {
        contexts.call(call.heads[0], call.heads[1], call.heads[2], call.lanes, call.arguments);
    };
    const Values words = flatten(use.emit, row, use.inputs_from(2));
    calls(use.emit).call_native(use.emit, "call", joined(copied(std::span(use.slots).first(3)), words), 3, {},
                                run);
    return {use[0]};
}

Values read_result(const OpUse& use) {
    const std::span<const Type> row = use.argument(0).items();
    const auto run = [](vm::Group&, gpu::Contexts& contexts, Call& call) {
        contexts.wait(call.heads[0], call.lanes, call.results);
    };
    const Values words =
        calls(use.emit).call_native(use.emit, "read_result", use.slots, 1, flat_slots(use.emit, row), run);
    return joined(use.slots, unflatten(use.emit, row, words));
}

bool is_module(const Op& op) { return op.value() && op.value().name() == kModuleConstant; }

bool is_lookup(const Op& op) {
    return op.kind() == OpKind::Extension && op.name().starts_with("tket.gpu.lookup_by_") &&
           std::ranges::none_of(op.arguments(), &Term::has_variables) &&
           Registry::find_built_in(op.extension_op()) != nullptr;
}

/// The module that a lookup is given, if that comes straight from a constant.
std::optional<std::size_t> module_at(gpu::Linker& linker, const Graph& graph, Node lookup) {
    const auto source = [&](Node node) {
        const bool is_fed = graph.input_count(node) > 0 && !graph.sources({node, 0}).empty();
        return is_fed ? graph.sources({node, 0}).front().node : node;
    };
    const Op& op = graph.op(source(source(lookup)));
    return is_module(op) ? std::optional(add_module(linker, op.value())) : std::nullopt;
}

}  // namespace

const gpu::Linker& gpu_linker(Lowering& lowering) { return lowering.service<GpuCalls>().linker; }

void scan_for_gpu_calls(const Graph& graph, gpu::Linker& linker) {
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
    library.add_type("tket.gpu.module", {{Slot::Data}});
    library.add_type("tket.gpu.func", {{Slot::Data, Slot::Data}});
    library.add_type("tket.gpu.context", {.slots = {Slot::Handle}, .drop = dispose});
    library.add_type("tket.gpu.result", {.slots = {Slot::Handle}, .drop = dispose});
    library.custom_constants[std::string(kModuleConstant)] = [](Emitter& emit, const Constant& constant) {
        return Values{emit.constant(add_module(calls(emit).linker, constant))};
    };
    library.add_op(kExtension, "get_context", get_context);
    library.add_op(kExtension, "lookup_by_id", lookup);
    library.add_op(kExtension, "lookup_by_name", lookup);
    library.add_op(kExtension, "call", call);
    library.add_op(kExtension, "read_result", read_result);
    library.add_op(kExtension, "dispose_context", [](const OpUse& use) {
        dispose(use.emit, use.slots);
        return Values();
    });
}

}  // namespace hugrun::ops
