// arithmetic.int. Registers hold integers zero-extended, and the opcodes work on 64 bits: narrower ops
// sign-extend their operands and truncate their results, which folds away at full width.

#include "runtime/ops/built_in.hpp"
#include "runtime/vm/results.hpp"

namespace hugrun::ops {

Value sign_extended(Emitter& emit, Value value, unsigned width) {
    if (width == 64) return value;
    return emit.with_constant(Opcode::ShrS, emit.with_constant(Opcode::Shl, value, 64 - width), 64 - width);
}

namespace {

constexpr std::string_view kExtension = "arithmetic.int";

Value truncated(Emitter& emit, Value value, unsigned width) {
    return width == 64 ? value : emit.with_constant(Opcode::And, value, low_bits(width));
}

/// One use of an op whose first input is an integer.
struct Integers {
    Integers(const OpUse& use) : use(use), emit(use.emit), width(width_of(use.input_type(0))) {}

    Value operand(std::size_t index, bool is_signed) const {
        return is_signed ? sign_extended(emit, use[index], width) : use[index];
    }
    Values wrapped(Value value) const { return {truncated(emit, value, width)}; }

    const OpUse& use;
    Emitter& emit;
    unsigned width;
};

struct BinaryOp {
    std::string_view name;
    Opcode opcode;
    bool is_signed = false;
};

constexpr BinaryOp kBinaryOps[] = {
    {"iadd", Opcode::Add},        {"isub", Opcode::Sub},        {"imul", Opcode::Mul},
    {"iand", Opcode::And},        {"ior", Opcode::Or},          {"ixor", Opcode::Xor},
    {"ishl", Opcode::Shl},        {"ishr", Opcode::ShrU},       {"ieq", Opcode::Eq},
    {"ine", Opcode::Ne},          {"ilt_u", Opcode::LtU},       {"ile_u", Opcode::LeU},
    {"igt_u", Opcode::GtU},       {"ige_u", Opcode::GeU},       {"ilt_s", Opcode::LtS, true},
    {"ile_s", Opcode::LeS, true}, {"igt_s", Opcode::GtS, true}, {"ige_s", Opcode::GeS, true},
};

/// The first operand if it compares so with the second, else the second.
constexpr BinaryOp kExtremes[] = {
    {"imin_u", Opcode::LtU},
    {"imax_u", Opcode::GtU},
    {"imin_s", Opcode::LtS, true},
    {"imax_s", Opcode::GtS, true},
};

Value compute(const BinaryOp& op, const Integers& ints) {
    return ints.emit.scalar(op.opcode, ints.operand(0, op.is_signed), ints.operand(1, op.is_signed));
}

Word power(Word base, Word exponent) {
    Word result = 1;
    for (; exponent != 0; exponent /= 2, base *= base) result *= exponent % 2 == 1 ? base : 1;
    return result;
}

Values rotate(const Integers& ints, Opcode towards, Opcode back) {
    Emitter& emit = ints.emit;
    const Value count = emit.with_constant(Opcode::And, ints.use[1], ints.width - 1);
    const Value rest = emit.scalar(Opcode::Sub, emit.constant(ints.width), count);
    return ints.wrapped(emit.scalar(Opcode::Or, emit.scalar(towards, ints.use[0], count),
                                    emit.scalar(back, ints.use[0], rest)));
}

struct Division {
    std::string_view name;
    bool quotient;
    bool remainder;
};

constexpr Division kDivisions[] = {{"idiv", true, false}, {"imod", false, true}, {"idivmod", true, true}};

/// The divisor is unsigned, even where the dividend is signed.
Values divide(const Integers& ints, const Division& wanted, bool is_signed, bool checked) {
    constexpr std::string_view kMessage = "Attempted division by 0";
    const OpUse& use = ints.use;
    const auto results = [&] {
        const Value dividend = ints.operand(0, is_signed);
        Values values;
        if (wanted.quotient)
            values =
                ints.wrapped(ints.emit.scalar(is_signed ? Opcode::DivS : Opcode::DivU, dividend, use[1]));
        if (wanted.remainder)
            values.push_back(ints.emit.scalar(is_signed ? Opcode::ModS : Opcode::ModU, dividend, use[1]));
        return values;
    };
    if (checked) {
        return ints.emit.fallible(use.output_type(0), ints.emit.with_constant(Opcode::Ne, use[1], 0), results,
                                  ints.emit.error(kMisuse, kMessage));
    }
    ints.emit.panic_if(ints.emit.with_constant(Opcode::Eq, use[1], 0), kMisuse, kMessage);
    return results();
}

Values narrow(const Integers& ints, bool is_signed) {
    Emitter& emit = ints.emit;
    const unsigned width = 1U << ints.use.argument(1).number();
    const Value result = truncated(emit, ints.use[0], width);
    const Value restored = is_signed ? sign_extended(emit, result, width) : result;
    return emit.fallible(
        ints.use.output_type(0), emit.scalar(Opcode::Eq, restored, ints.operand(0, is_signed)),
        [&] { return Values{result}; }, emit.error(kMisuse, "Can't narrow into bounds"));
}

lower::OpHandler require_top_bit_clear(std::string_view message) {
    return [message](const Integers& ints) {
        ints.emit.panic_if(ints.emit.with_constant(Opcode::LtS, ints.operand(0, true), 0), kMisuse, message);
        return ints.use.slots;
    };
}

}  // namespace

void add_integers(Library& library) {
    library.types["arithmetic.int.types.int"] = [](Lowering&, const Type& type) {
        const unsigned width = width_of(type);
        return scalar_layout(width == 1 ? Slot::Bit : Slot::Data,
                             [width](Word word) { return vm::sign_extend(word, width); });
    };
    const auto add = [&](std::string_view name, lower::OpHandler handler) {
        library.add_op(kExtension, name, std::move(handler));
    };
    for (const BinaryOp& op : kBinaryOps) {
        add(op.name, [&op](const Integers& ints) {
            return bytecode::is_comparison(op.opcode) ? Values{compute(op, ints)}
                                                      : ints.wrapped(compute(op, ints));
        });
    }
    for (const BinaryOp& op : kExtremes) {
        add(op.name, [&op](const OpUse& use) {
            return use.emit.emit(Opcode::Select, {compute(op, use), use[0], use[1]}, use.output_slots());
        });
    }
    for (const bool is_signed : {false, true}) {
        const std::string suffix = is_signed ? "_s" : "_u";
        for (const Division& division : kDivisions) {
            for (const bool checked : {false, true}) {
                add(std::string(division.name) + (checked ? "_checked" : "") + suffix,
                    [=](const Integers& ints) { return divide(ints, division, is_signed, checked); });
            }
        }
        add("inarrow" + suffix, [=](const Integers& ints) { return narrow(ints, is_signed); });
    }
    add("iwiden_u", pass_through);
    add("iwiden_s", [](const Integers& ints) {
        return Values{truncated(ints.emit, ints.operand(0, true), width_of(ints.use.output_type(0)))};
    });
    add("is_to_u", require_top_bit_clear("is_to_u called on negative value"));
    add("iu_to_s", require_top_bit_clear("iu_to_s argument out of bounds"));
    add("ipow",
        [](const Integers& ints) { return ints.wrapped(ints.emit.apply(power, ints.use[0], ints.use[1])); });
    add("irotl", [](const Integers& ints) { return rotate(ints, Opcode::Shl, Opcode::ShrU); });
    add("irotr", [](const Integers& ints) { return rotate(ints, Opcode::ShrU, Opcode::Shl); });
    add("inot", [](const Integers& ints) {
        return Values{ints.emit.with_constant(Opcode::Xor, ints.use[0], low_bits(ints.width))};
    });
    add("ineg", [](const Integers& ints) {
        return ints.wrapped(ints.emit.scalar(Opcode::Sub, ints.emit.constant(0), ints.use[0]));
    });
    add("iabs", [](const Integers& ints) {
        const auto magnitude = [](Word a, Word) { return as_signed(a) < 0 ? -a : a; };
        return ints.wrapped(ints.emit.apply(magnitude, ints.operand(0, true)));
    });
}

}  // namespace hugrun::ops
