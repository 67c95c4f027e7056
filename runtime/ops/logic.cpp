// logic, and the types that stand for a value that may arrive late on hardware: tket.bool, tket.measurement
// and tket.futures. Here every value is there at once, and reading one only tells the noise model's clocks.

#include "runtime/ops/built_in.hpp"

namespace hugrun::ops {
namespace {

struct LogicOp {
    std::string_view name;
    std::string_view opaque_name;
    Opcode opcode;
};

constexpr LogicOp kLogicOps[] = {
    {"And", "and", Opcode::And},
    {"Or", "or", Opcode::Or},
    {"Xor", "xor", Opcode::Xor},
    {"Eq", "eq", Opcode::Eq},
};

Values negate(const OpUse& use) { return {use.emit.with_constant(Opcode::Xor, use[0], 1)}; }

Values read_result(const OpUse& use) {
    use.emit.emit(Opcode::Await, {});
    return use.slots;
}

}  // namespace

void add_logic(Library& library) {
    for (const LogicOp& op : kLogicOps) {
        library.add_op("logic", op.name, binary_op(op.opcode));
        library.add_op("tket.bool", op.opaque_name, binary_op(op.opcode));
    }
    library.add_op("logic", "Not", negate);
    library.add_op("tket.bool", "not", negate);
    library.add_op("tket.bool", "read", pass_through);
    library.add_op("tket.bool", "make_opaque", pass_through);
    library.add_op("tket.measurement", "Read", read_result);

    const Layout bit = scalar_layout(Slot::Bit, [](Word word) { return word != 0; });
    library.add_type("tket.bool.bool", bit);
    library.add_type("tket.measurement.Measurement", bit);
    library.custom_constants["ConstBool"] = [](Emitter& emit, const Constant& constant) {
        return Values{emit.constant(checked_payload(constant, "tket.bool.bool").root().boolean() ? 1 : 0)};
    };

    library.types["tket.futures.Future"] = [](Lowering& lowering, const Type& type) {
        if (!type[0].is_copyable()) {
            throw Error(Code::Unsupported,
                        "hugrun cannot run a future of the linear type " + to_string(type[0]));
        }
        return lowering.layout(type[0]);
    };
    library.add_op("tket.futures", "Read", read_result);
    library.add_op("tket.futures", "Dup", [](const OpUse& use) { return joined(use.slots, use.slots); });
    library.add_op("tket.futures", "Free", [](const OpUse&) { return Values(); });
}

}  // namespace hugrun::ops
