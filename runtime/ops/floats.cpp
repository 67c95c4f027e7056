// arithmetic.float, arithmetic.conversions and tket.rotation.

#include <cmath>

#include "runtime/ops/built_in.hpp"
#include "runtime/vm/native_context.hpp"

namespace hugrun::ops {
namespace {

constexpr Word kSignBit = Word{1} << 63;

constexpr std::pair<std::string_view, Opcode> kOpcodes[] = {
    {"fadd", Opcode::FAdd}, {"fsub", Opcode::FSub}, {"fmul", Opcode::FMul}, {"fdiv", Opcode::FDiv},
    {"feq", Opcode::FEq},   {"fne", Opcode::FNe},   {"flt", Opcode::FLt},   {"fle", Opcode::FLe},
    {"fgt", Opcode::FGt},   {"fge", Opcode::FGe},
};

Word rounded_towards_zero(Word a, Word /*unused*/) { return from_real(std::trunc(as_real(a))); }

/// Returns the low bits of the whole part of any float within 2^64 of zero.
Word whole_part(Word a, Word /*unused*/) {
    const double magnitude = std::fabs(as_real(a));
    const Word bits = magnitude < 0x1p64 ? static_cast<Word>(magnitude) : 0;
    return as_real(a) < 0 ? -bits : bits;
}

Values truncate(const OpUse& use, bool is_signed) {
    Emitter& emit = use.emit;
    const int width = 1 << use.argument(0).number();
    const double limit = std::ldexp(1, is_signed ? width - 1 : width);
    const Value whole = emit.apply(rounded_towards_zero, use[0]);
    const Value fits =
        emit.scalar(Opcode::And, emit.with_constant(Opcode::FGe, whole, from_real(is_signed ? -limit : 0)),
                    emit.with_constant(Opcode::FLt, whole, from_real(limit)));
    const auto convert = [&] {
        return Values{emit.with_constant(Opcode::And, emit.apply(whole_part, use[0]), low_bits(width))};
    };
    return emit.fallible(use.output_type(0), fits, convert,
                         emit.error(kMisuse, "Float value too big to convert to int of given width (" +
                                                 std::to_string(width) + ")"));
}

/// The text is the number as an output would show it.
template <class Number>
Values to_text(Emitter& emit, Value word) {
    const auto run = [](vm::NativeContext& group, const Word* in, Word* out) {
        *out = group.add_string(to_json(Datum{std::bit_cast<Number>(*in)}));
    };
    return emit.call_native({"to_string", Effect::Reads, run, Native::Lifting::ByShot}, {word},
                            Slots{Slot::Data});
}

void add_conversions(Library& library) {
    constexpr std::string_view kExtension = "arithmetic.conversions";
    for (const std::string_view name : {"bytecast_float64_to_int64", "bytecast_int64_to_float64", "ifrombool",
                                        "itobool", "ifromusize", "itousize"}) {
        library.add_op(kExtension, name, pass_through);
    }
    library.add_op(kExtension, "itostring_u",
                   [](const OpUse& use) { return to_text<Word>(use.emit, use[0]); });
    library.add_op(kExtension, "itostring_s", [](const OpUse& use) {
        return to_text<std::int64_t>(use.emit, sign_extended(use.emit, use[0], width_of(use.input_type(0))));
    });
    library.add_op(kExtension, "trunc_s", [](const OpUse& use) { return truncate(use, true); });
    library.add_op(kExtension, "trunc_u", [](const OpUse& use) { return truncate(use, false); });
    library.add_op(kExtension, "convert_u", [](const OpUse& use) {
        return Values{use.emit.apply([](Word a, Word) { return from_real(static_cast<double>(a)); }, use[0])};
    });
    library.add_op(kExtension, "convert_s", [](const OpUse& use) {
        const auto convert = [](Word a, Word) { return from_real(static_cast<double>(as_signed(a))); };
        return Values{use.emit.apply(convert, sign_extended(use.emit, use[0], width_of(use.input_type(0))))};
    });
}

Value is_finite(const OpUse& use) {
    return use.emit.with_constant(Opcode::LtU, use.emit.with_constant(Opcode::And, use[0], ~kSignBit),
                                  from_real(INFINITY));
}

void add_rotations(Library& library) {
    constexpr std::string_view kExtension = "tket.rotation";
    library.add_type("tket.rotation.rotation", scalar_layout(Slot::Data, as_real));
    library.custom_constants["ConstRotation"] = [](Emitter& emit, const Constant& constant) {
        const JsonDocument payload = checked_payload(constant, "tket.rotation.rotation");
        return Values{emit.constant(from_real(payload.root()["half_turns"].real()))};
    };
    library.add_op(kExtension, "to_halfturns", pass_through);
    library.add_op(kExtension, "radd", binary_op(Opcode::FAdd));
    library.add_op(kExtension, "from_halfturns", [](const OpUse& use) {
        return Values{is_finite(use), use[0]};
    });
    library.add_op(kExtension, "from_halfturns_unchecked", [](const OpUse& use) {
        use.emit.panic_if(use.emit.with_constant(Opcode::Xor, is_finite(use), 1), 1,
                          "tket.rotation.from_halfturns_unchecked failed");
        return use.slots;
    });
}

}  // namespace

void add_floats(Library& library) {
    library.add_type("arithmetic.float.types.float64", scalar_layout(Slot::Data, as_real));
    for (const auto& [name, opcode] : kOpcodes) library.add_op("arithmetic.float", name, binary_op(opcode));
    library.add_op("arithmetic.float", "fneg", [](const OpUse& use) {
        return Values{use.emit.with_constant(Opcode::Xor, use[0], kSignBit)};
    });
    library.add_op("arithmetic.float", "ftostring",
                   [](const OpUse& use) { return to_text<double>(use.emit, use[0]); });
    add_conversions(library);
    add_rotations(library);
}

}  // namespace hugrun::ops
