// prelude and tket.guppy.

#include "extension/constant_reader.hpp"
#include "runtime/ops/built_in.hpp"
#include "runtime/plugins/emit.hpp"
#include "runtime/vm/native_context.hpp"

namespace hugrun::ops {
namespace {

Datum decode_string(vm::NativeContext& group, const Word* slots) { return {group.string(*slots)}; }

Datum decode_error(vm::NativeContext& group, const Word* slots) {
    return {Datum::List{{slots[0]}, decode_string(group, slots + 1)}};
}

lower::OpHandler stop(Opcode panic_or_exit) {
    return [panic_or_exit](const OpUse& use) {
        use.emit.stop(panic_or_exit, use.input(0)[0], use.input(0)[1]);
        return Values(use.output_slots().size(), ir::Function::kUndefined);
    };
}

}  // namespace

void add_prelude(Library& library) {
    library.add_type("prelude.usize", scalar_layout(Slot::Data, std::identity{}));
    library.add_type("prelude.string", {{Slot::Data}, decode_string});
    library.add_type("prelude.error", {{Slot::Data, Slot::Data}, decode_error});
    library.custom_constants["ConstError"] = [](Emitter& emit, const Constant& constant) {
        const JsonDocument payload = checked_payload(constant, "prelude.error");
        return emit.error(payload.root()["signal"].nat(), payload.root()["message"].string());
    };
    library.custom_constants["ConstExternalSymbol"] = [](Emitter& emit, const Constant& constant) {
        return plugins::load_symbol(emit, payload_of(constant).root()["symbol"].string(), constant.type());
    };

    for (const std::string_view name : {"MakeTuple", "UnpackTuple", "Noop", "Barrier", "MakeError"}) {
        library.add_op("prelude", name, pass_through);
    }
    // As in Selene, the text goes nowhere.
    library.add_op("prelude", "print", [](const OpUse&) { return Values(); });
    library.add_op("prelude", "panic", stop(Opcode::Panic));
    library.add_op("prelude", "exit", stop(Opcode::Exit));
    library.add_op("prelude", "load_nat",
                   [](const OpUse& use) { return Values{use.emit.constant(use.argument(0).number())}; });
    library.add_op("tket.guppy", "drop", [](const OpUse& use) {
        const Layout& layout = use.emit.lowering.layout(use.input_type(0));
        if (layout.drop) layout.drop(use.emit, use.slots);
        return Values();
    });
}

}  // namespace hugrun::ops
