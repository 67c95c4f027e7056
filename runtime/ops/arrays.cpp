// collections.array, collections.borrow_arr and the older collections.value_array.

#include "runtime/ops/built_in.hpp"

namespace hugrun::ops {
namespace {

/// One use of an op whose first input is an array.
struct OnArray {
    OnArray(const OpUse& use) : use(use), emit(use.emit), type(use.emit, use.input_type(0)), array(use[0]) {}

    const OpUse& use;
    Emitter& emit;
    Array type;
    Value array;
};

Values new_array(const OpUse& use) {
    const Array type(use.emit, use.output_type(0));
    const Value array = type.allocate();
    for (std::uint32_t i = 0; i < type.length(); ++i)
        type.write(Opcode::Store, array, use.emit.constant(i), use.input(i));
    return {array};
}

Values load_constant(Emitter& emit, const Constant& constant) {
    const Array type(emit, constant.type());
    const Value array = type.allocate();
    for (std::uint32_t i = 0; i < type.length(); ++i) {
        type.write(Opcode::Store, array, emit.constant(i), emit.load(constant.items()[i]));
    }
    return {array};
}

Values unpack(const OnArray& on) {
    on.type.require_all(on.array, false);
    Values slots;
    for (std::uint32_t i = 0; i < on.type.length(); ++i) {
        slots = joined(std::move(slots), on.type.read(Opcode::Load, on.array, on.emit.constant(i)));
    }
    on.type.free(on.array);
    return slots;
}

Values get(const OnArray& on) {
    const auto element = [&] { return on.type.read(Opcode::Get, on.array, on.use[1]); };
    return joined(on.emit.fallible(on.use.output_type(0), on.type.in_range(on.use[1]), element),
                  Values{on.array});
}

Values set(const OnArray& on) {
    const Values array = {on.type.owned(on.array)};
    const auto exchange = [&] {
        Values old = on.type.read(Opcode::Load, array[0], on.use[1]);
        on.type.write(Opcode::Set, array[0], on.use[1], on.use.input(2));
        return joined(std::move(old), array);
    };
    return on.emit.fallible(on.use.output_type(0), on.type.in_range(on.use[1]), exchange,
                            joined(copied(on.use.input(2)), array));
}

Values swap(const OnArray& on) {
    const Value array = on.type.owned(on.array);
    const auto exchange = [&] {
        const Values first = on.type.read(Opcode::Get, array, on.use[1]);
        const Values second = on.type.read(Opcode::Get, array, on.use[2]);
        on.type.write(Opcode::Store, array, on.use[1], second);
        on.type.write(Opcode::Store, array, on.use[2], first);
        return Values{array};
    };
    const Value in_range =
        on.emit.scalar(Opcode::And, on.type.in_range(on.use[1]), on.type.in_range(on.use[2]));
    return on.emit.fallible(on.use.output_type(0), in_range, exchange, {array});
}

Values pop(const OnArray& on, bool left) {
    const Type& option = on.use.output_type(0);
    Values fields = on.type.read(Opcode::Get, on.array, on.emit.constant(left ? 0 : on.type.length() - 1));
    fields.push_back(Array(on.emit, option[1][1]).copy(on.array, on.type, left ? 1 : 0));
    on.type.free(on.array);
    return on.emit.make_sum(option, 1, fields);
}

Values clone(const OnArray& on) {
    on.type.require_all(on.array, false);
    return {on.array, on.type.copy(on.array, on.type, 0)};
}

Values discard(const OnArray& on) {
    on.type.free(on.array);
    return {};
}

Values repeat(const OpUse& use) {
    const Array type(use.emit, use.output_type(0));
    const Value array = type.allocate();
    use.emit.repeat(use.emit.constant(type.length()), {}, {}, [&](Value index, const Values&) {
        type.write(Opcode::Store, array, index, use.emit.call_value(use.input(0), {}, type.element().slots));
        return Values();
    });
    return {array};
}

Values scan(const OnArray& on) {
    on.type.require_all(on.array, false);
    const Array mapped(on.emit, on.use.output_type(0));
    const Value result = mapped.allocate();
    const Slots& carried = on.emit.lowering.layout(on.use.argument(3).items()).slots;
    const std::size_t width = mapped.element().slots.size();
    const auto step = [&](Value index, const Values& accumulators) {
        const Values outputs = on.emit.call_value(
            on.use.input(1), joined(on.type.read(Opcode::Load, on.array, index), accumulators),
            joined(mapped.element().slots, carried));
        mapped.write(Opcode::Store, result, index, std::span(outputs).first(width));
        return copied(std::span(outputs).subspan(width));
    };
    const Values accumulators =
        on.emit.repeat(on.emit.constant(on.type.length()), on.use.inputs_from(2), carried, step);
    on.type.free(on.array);
    return joined(Values{result}, accumulators);
}

Values to_array(const OnArray& on) {
    on.type.require_all(on.array, false);
    return {on.type.owned(on.array)};
}

void add_borrowing(Library& library) {
    constexpr std::string_view kExtension = "collections.borrow_arr";
    library.add_op(kExtension, "borrow", [](const OnArray& on) {
        return joined(Values{on.array}, on.type.read(Opcode::Take, on.array, on.use[1]));
    });
    library.add_op(kExtension, "return", [](const OnArray& on) {
        on.type.write(Opcode::Put, on.array, on.use[1], on.use.input(2));
        return Values{on.array};
    });
    library.add_op(kExtension, "is_borrowed", [](const OnArray& on) {
        on.emit.panic_if(on.emit.with_constant(Opcode::GeU, on.use[1], on.type.length()), kMisuse,
                         "Index out of bounds");
        return Values{on.array, on.type.is_borrowed(on.array, on.use[1])};
    });
    library.add_op(kExtension, "new_all_borrowed", [](const OpUse& use) {
        const Array type(use.emit, use.output_type(0));
        const Value array = type.allocate();
        type.borrow_all(array);
        return Values{array};
    });
    library.add_op(kExtension, "discard_all_borrowed", [](const OnArray& on) {
        on.type.require_all(on.array, true);
        return discard(on);
    });
}

}  // namespace

void add_arrays(Library& library) {
    for (const std::string type : {"collections.array.array", "collections.borrow_arr.borrow_array",
                                   "collections.value_array.value_array"}) {
        library.types[type] = Array::layout;
        library.sequences[type] = load_constant;
        const std::string_view extension = extension_of(type);
        library.add_op(extension, "new_array", new_array);
        library.add_op(extension, "unpack", unpack);
        library.add_op(extension, "get", get);
        library.add_op(extension, "set", set);
        library.add_op(extension, "swap", swap);
        library.add_op(extension, "pop_left", [](const OnArray& on) { return pop(on, true); });
        library.add_op(extension, "pop_right", [](const OnArray& on) { return pop(on, false); });
        library.add_op(extension, "repeat", repeat);
        library.add_op(extension, "scan", scan);
        library.add_op(extension, "discard_empty", discard);
        if (!type.ends_with("value_array")) {
            library.add_op(extension, "clone", clone);
            library.add_op(extension, "discard", discard);
        }
        if (!type.ends_with(".array")) {
            library.add_op(extension, "from_array", pass_through);
            library.add_op(extension, "to_array", to_array);
        }
    }
    add_borrowing(library);
}

}  // namespace hugrun::ops
