#include "runtime/ops/flat_values.hpp"

#include "runtime/gpu/data_type.hpp"
#include "runtime/ops/array.hpp"

namespace hugrun::ops {
namespace {

void add_slots(Emitter& emit, const Type& type, Slots& slots) {
    if (gpu::is_array(type)) {
        for (std::uint64_t i = 0; i < type[0].number(); ++i) add_slots(emit, type[1], slots);
    } else if (gpu::is_tuple(type)) {
        for (const Type& field : type[0].items()) add_slots(emit, field, slots);
    } else {
        slots.push_back(emit.lowering.layout(type).slots[0]);
    }
}

void take_apart(Emitter& emit, const Type& type, const Value*& slot, Values& words) {
    if (gpu::is_array(type)) {
        const Array array(emit, type);
        const Value handle = *slot++;
        array.require_all(handle, false);
        for (std::uint32_t i = 0; i < array.length(); ++i) {
            const Values element = array.read(Opcode::Load, handle, emit.constant(i));
            const Value* first = element.data();
            take_apart(emit, type[1], first, words);
        }
        array.free(handle);
    } else if (gpu::is_tuple(type)) {
        for (const Type& field : type[0].items()) take_apart(emit, field, slot, words);
    } else {
        words.push_back(*slot++);
    }
}

void put_together(Emitter& emit, const Type& type, const Value*& word, Values& slots) {
    if (gpu::is_array(type)) {
        const Array array(emit, type);
        const Value handle = array.allocate();
        for (std::uint32_t i = 0; i < array.length(); ++i) {
            Values element;
            put_together(emit, type[1], word, element);
            array.write(Opcode::Store, handle, emit.constant(i), element);
        }
        slots.push_back(handle);
    } else if (gpu::is_tuple(type)) {
        for (const Type& field : type[0].items()) put_together(emit, field, word, slots);
    } else {
        slots.push_back(*word++);
    }
}

}  // namespace

Slots flat_slots(Emitter& emit, std::span<const Type> row) {
    Slots slots;
    for (const Type& type : row) add_slots(emit, type, slots);
    return slots;
}

Values flatten(Emitter& emit, std::span<const Type> row, std::span<const Value> slots) {
    Values words;
    const Value* slot = slots.data();
    for (const Type& type : row) take_apart(emit, type, slot, words);
    return words;
}

Values unflatten(Emitter& emit, std::span<const Type> row, std::span<const Value> words) {
    Values slots;
    const Value* word = words.data();
    for (const Type& type : row) put_together(emit, type, word, slots);
    return slots;
}

}  // namespace hugrun::ops
