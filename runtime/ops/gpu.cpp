// tket.gpu. A module is its number in the program, a func that and the number of its lookup, and a context
// or a pending result a handle in the thread's `gpu::Contexts`.

#include "extension/fail.hpp"
#include "runtime/gpu/contexts.hpp"
#include "runtime/gpu/linker.hpp"
#include "runtime/ops/built_in.hpp"
#include "runtime/vm/group.hpp"

namespace hugrun::ops {
namespace {

constexpr std::string_view kExtension = "tket.gpu";

/// Learns which functions the program looks up, and loads their modules before the first shot.
class GpuCalls : public lower::Service {
  public:
    explicit GpuCalls(Lowering& lowering)
        : lowering_(lowering), resources_(lowering.executable.resources.size()) {
        lowering.executable.resources.emplace_back();
    }

    gpu::Linker linker;

    template <class Run>
    Values call_native(Emitter& emit, std::string name, Values operands, std::span<const Slot> results,
                       Run run) const {
        const auto native = [run, index = resources_](vm::Group& group, const Word* in, Word* out) {
            run(static_cast<gpu::Contexts&>(group.resources(index)), in, out);
        };
        return emit.call_native({std::move(name), Effect::External, native}, std::move(operands), results);
    }

    void finish() override {
        auto linked = std::make_shared<const gpu::Linked>(
            linker.link(lowering_.options.modules, lowering_.executable.notes));
        lowering_.executable.resources[resources_] = [linked] {
            return std::make_unique<gpu::Contexts>(linked);
        };
    }

  private:
    Lowering& lowering_;
    std::size_t resources_;
};

GpuCalls& calls(Emitter& emit) { return emit.lowering.service<GpuCalls>(); }

void dispose(Emitter& emit, std::span<const Value> context) {
    calls(emit).call_native(emit, "dispose_context", copied(context), {},
                            [](gpu::Contexts& contexts, const Word* in, Word*) { contexts.dispose(in[0]); });
}

Values lookup(const OpUse& use) {
    const Term& key = use.argument(0);
    gpu::Lookup wanted = gpu::make_lookup(key, use.argument(1).items(), use.argument(2).items());
    const std::optional<Word> module =
        use.emit.function().is_computed(use[0]) || use[0] == ir::Function::kUndefined
            ? std::nullopt
            : use.emit.function().known(use[0]);
    return {use[0], use.emit.constant(calls(use.emit).linker.add_lookup(std::move(wanted), module))};
}

Values get_context(const OpUse& use) {
    const Values context = calls(use.emit).call_native(
        use.emit, "get_context", {}, Slots{Slot::Handle},
        [](gpu::Contexts& contexts, const Word*, Word* out) { out[0] = contexts.open(); });
    return use.emit.make_sum(use.output_type(0), 1, context);
}

Values call(const OpUse& use) {
    const auto run = [count = use.slots.size() - 3](gpu::Contexts& contexts, const Word* in, Word*) {
        contexts.call(in[0], in[1], in[2], {in + 3, count});
    };
    calls(use.emit).call_native(use.emit, "call", use.slots, {}, run);
    return {use[0]};
}

Values read_result(const OpUse& use) {
    const Slots& slots = use.emit.lowering.layout(use.argument(0).items()).slots;
    const auto run = [count = slots.size()](gpu::Contexts& contexts, const Word* in, Word* out) {
        contexts.wait(in[0], {out, count});
    };
    return joined(use.slots, calls(use.emit).call_native(use.emit, "read_result", use.slots, slots, run));
}

}  // namespace

void add_gpu(Library& library) {
    library.add_type("tket.gpu.module", {{Slot::Data}});
    library.add_type("tket.gpu.func", {{Slot::Data, Slot::Data}});
    library.add_type("tket.gpu.context", {.slots = {Slot::Handle}, .drop = dispose});
    library.add_type("tket.gpu.result", {.slots = {Slot::Handle}, .drop = dispose});
    library.custom_constants["ConstGpuModule"] = [](Emitter& emit, const Constant& constant) {
        const JsonDocument payload = checked_payload(constant, "tket.gpu.module");
        return Values{
            emit.constant(calls(emit).linker.add_module(payload.root()["module_filename"].string()))};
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
