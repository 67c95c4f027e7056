// tket.qsystem.random and tket.qsystem.utils. A generator is PCG32 (XSH-RR), whose state and increment are
// two words of plain data, so generators are independent of each other and of the run's seed.

#include "runtime/ops/built_in.hpp"
#include "runtime/vm/native_context.hpp"

namespace hugrun::ops {
namespace {

constexpr std::string_view kExtension = "tket.qsystem.random";
constexpr Word kMultiplier = 6364136223846793005;

struct Pcg32 {
    Word state;
    Word increment;

    std::uint32_t next() {
        const Word old = std::exchange(state, state * kMultiplier + increment);
        return std::rotr(static_cast<std::uint32_t>(((old >> 18) ^ old) >> 27), static_cast<int>(old >> 59));
    }

    std::uint32_t below(std::uint32_t bound) {
        std::uint32_t drawn = next();
        while (drawn < -bound % bound) drawn = next();
        return drawn % bound;
    }

    /// The step is affine, so its powers come by squaring.
    void advance(Word steps) {
        for (Word factor = kMultiplier, offset = increment; steps != 0; steps /= 2) {
            if (steps % 2 == 1) state = state * factor + offset;
            offset *= factor + 1;
            factor *= factor;
        }
    }
};

/// `draw` takes the generator and the op's other input, if any. Returns its result and the generator after
/// it.
template <class Draw>
Values step(const OpUse& use, Draw draw) {
    const auto run = [draw](vm::NativeContext&, const Word* operands, Word* results) {
        Pcg32 generator{operands[0], operands[1]};
        results[0] = draw(generator, operands + 2);
        results[1] = generator.state;
    };
    const Values results = use.emit.call_native(
        {std::string(unqualified(use.op.qualified_name)), Effect::None, run, Native::Lifting::ByShot},
        use.slots, Slots(2, Slot::Data));
    return joined(results, use.input(0).subspan(1));
}

Values create(const OpUse& use) {
    Emitter& emit = use.emit;
    // The seed selects the stream; every stream starts from the state 42.
    const Value increment = emit.with_constant(Opcode::Or, emit.with_constant(Opcode::Shl, use[0], 1), 1);
    const Value scaled =
        emit.with_constant(Opcode::Mul, emit.with_constant(Opcode::Add, increment, 42), kMultiplier);
    return {emit.constant(1), emit.scalar(Opcode::Add, scaled, increment), increment};
}

}  // namespace

void add_random(Library& library) {
    library.add_type("tket.qsystem.random.context", {{Slot::Data, Slot::Data}});
    library.add_op(kExtension, "NewRNGContext", create);
    library.add_op(kExtension, "DeleteRNGContext", [](const OpUse&) { return Values(); });
    library.add_op(kExtension, "RandomInt", [](const OpUse& use) {
        return step(use, [](Pcg32& generator, const Word*) { return generator.next(); });
    });
    library.add_op(kExtension, "RandomFloat", [](const OpUse& use) {
        return step(use, [](Pcg32& generator, const Word*) { return from_real(generator.next() * 0x1p-32); });
    });
    library.add_op(kExtension, "RandomIntBounded", [](const OpUse& use) {
        use.emit.panic_if(use.emit.with_constant(Opcode::Eq, use[1], 0), kMisuse,
                          "A random integer cannot be below 0");
        return step(use, [](Pcg32& generator, const Word* bound) { return generator.below(*bound); });
    });
    library.add_op(kExtension, "RandomAdvance", [](const OpUse& use) {
        const Values results = step(use, [](Pcg32& generator, const Word* steps) {
            generator.advance(*steps);
            return Word{0};
        });
        return Values(results.begin() + 1, results.end());
    });
    library.add_op("tket.qsystem.utils", "GetCurrentShot", [](const OpUse& use) {
        const auto run = [](vm::NativeContext& group, const Word*, Word* result) { *result = group.shot(); };
        return use.emit.call_native({"GetCurrentShot", Effect::Reads, run, Native::Lifting::AlwaysByShot}, {},
                                    use.output_slots());
    });
}

}  // namespace hugrun::ops
