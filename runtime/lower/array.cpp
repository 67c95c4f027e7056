#include "runtime/lower/array.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "runtime/bytecode/panic.hpp"
#include "runtime/vm/native_context.hpp"

namespace hugrun::lower {
namespace {

using bytecode::Effect;
using bytecode::Native;

/// Elements with no slots still get a plane, so that Get, Set, Take and Put need no special case.
std::uint32_t planes_for(const Layout& element) {
    return 1 + std::max<std::uint32_t>(1, static_cast<std::uint32_t>(element.slots.size()));
}

std::uint32_t checked_length(const Type& type, const Layout& element) {
    if (type[0].number() > vm::Heap::kMostWords / planes_for(element)) {
        fail(Code::LimitExceeded, "{} takes more than 8 GiB", to_string(type));
    }
    return static_cast<std::uint32_t>(type[0].number());
}

}  // namespace

Array::Array(Emitter& emit, const Type& type)
    : emit_(emit),
      element_(emit.lowering.layout(type[1])),
      planes_(planes_for(element_)),
      length_(checked_length(type, element_)),
      can_lend_(type.text().ends_with(".borrow_array")),
      is_shared_(type.is_copyable()) {}

Value Array::allocate() const {
    return emit_.emit(Opcode::Alloc, {}, Slot::Handle, emit_.lowering.array_size(planes_ * length_));
}

void Array::free(Value array) const {
    if (is_shared_) return;
    emit_.emit(Opcode::Free, {array}, Slots(), emit_.lowering.array_size(planes_ * length_));
}

Value Array::copy(Value source, const Array& source_type, std::uint32_t first) const {
    const auto run = [planes = planes_, length = length_, stride = source_type.length_, first](
                         vm::NativeContext& group, const Word* arrays, Word*) {
        for (std::size_t plane = 0; plane < planes; ++plane)
            group.heap().copy(arrays[0] + plane * stride + first, length, arrays[1] + plane * length);
    };
    const Value result = allocate();
    emit_.call_native({.name = "copy_array",
                       .effect = Effect::Classical,
                       .run = run,
                       .role = Native::Role::IgnoresElements},
                      {source, result});
    return result;
}

Values Array::read(Opcode access, Value array, Value index) const {
    Values slots;
    for (std::uint32_t plane = 1; plane < planes_; ++plane) {
        const Slot slot = element_.slots.empty() ? Slot::Data : element_.slots[plane - 1];
        slots.push_back(
            emit_.emit(plane == 1 ? access : Opcode::Load, {array, index}, slot, plane * length_));
    }
    slots.resize(element_.slots.size());
    return slots;
}

void Array::write(Opcode access, Value array, Value index, std::span<const Value> slots) const {
    for (std::uint32_t plane = 1; plane < planes_; ++plane) {
        const Value slot = slots.empty() ? ir::Function::kUndefined : slots[plane - 1];
        emit_.emit(plane == 1 ? access : Opcode::Store, {array, index, slot}, Slots(), plane * length_);
    }
}

void Array::borrow_all(Value array) const {
    const auto run = [length = length_](vm::NativeContext& group, const Word* operands, Word*) {
        group.heap().fill(operands[0], length, 1);
    };
    emit_.call_native({.name = "borrow_all",
                       .effect = Effect::Classical,
                       .run = run,
                       .role = Native::Role::IgnoresElements},
                      {array});
}

void Array::require_all(Value array, bool borrowed) const {
    if (!can_lend_) return;
    const auto run = [length = length_, borrowed](vm::NativeContext& group, const Word* operands, Word*) {
        if (!group.heap().holds(operands[0], length, borrowed ? 0 : 1)) return;
        throw bytecode::Panic{bytecode::kMisusePanic,
                              borrowed ? "Array contains non-borrowed elements and cannot be discarded"
                                       : "Some array elements have been borrowed"};
    };
    const char* const name = borrowed ? "require_all_borrowed" : "require_none_borrowed";
    emit_.call_native(
        {.name = name, .effect = Effect::Classical, .run = run, .role = Native::Role::IgnoresElements},
        {array});
}

Layout Array::layout(Lowering& lowering, const Type& type) {
    const Layout& element = lowering.layout(type[1]);
    Layout layout{{Slot::Handle}};
    layout.decode = [length = checked_length(type, element), width = element.slots.size(),
                     decode = element.decode](vm::NativeContext& group, const Word* handle) {
        Datum::List items;
        std::vector<Word> slots(width);
        for (std::size_t i = 0; i < length; ++i) {
            const Word flag = *handle + i;
            for (std::size_t slot = 0; slot < width; ++slot)
                slots[slot] = group.read(flag + (slot + 1) * length);
            items.push_back(group.read(flag) != 0 ? Datum{std::string("borrowed")}
                                                  : decode(group, slots.data()));
        }
        return Datum{std::move(items)};
    };
    if (type.is_copyable()) return layout;

    if (element.find_qubits) {
        layout.find_qubits =
            lower::shared_finder([length = checked_length(type, element), planes = planes_for(element),
                                  find = element.find_qubits](vm::NativeContext& group, Word* handle,
                                                              std::size_t, std::vector<Word*>& found) {
                if (!group.heap().is_uniform(*handle, std::size_t{planes} * length)) throw lanes::TooWide();
                Word* const flags = group.heap().words() + *handle;
                for (std::size_t i = 0; i < length; ++i) {
                    if (flags[i] == 0) (*find)(group, flags + length + i, length, found);
                }
            });
    }

    layout.drop = [type](Emitter& emit, std::span<const Value> handle) {
        const Array array(emit, type);
        const auto drop_element = [&](Value index, const Values&) {
            return emit.choose(array.is_borrowed(handle[0], index), 2, {}, [&](std::size_t borrowed) {
                if (borrowed == 0) array.element().drop(emit, array.read(Opcode::Load, handle[0], index));
                return Values();
            });
        };
        if (array.element().drop) emit.repeat(emit.constant(array.length()), {}, {}, drop_element);
        array.free(handle[0]);
    };
    return layout;
}

}  // namespace hugrun::lower
