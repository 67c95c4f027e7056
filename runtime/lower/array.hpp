#pragma once

#include "runtime/lower/lowering.hpp"

namespace hugrun::lower {

/// Emits the work on arrays of one type. All three kinds of array lie in the heap alike: a plane of borrow
/// flags, then a plane per slot of the elements.
class Array {
  public:
    /// Throws `Error` for an array too large for the heap.
    Array(Emitter& emit, const Type& type);

    std::uint32_t length() const { return length_; }
    const Layout& element() const { return element_; }

    /// Emits a new array. No element is borrowed, and each must be stored before it is read.
    Value allocate() const;
    void free(Value array) const;
    /// Returns an array that may be changed or freed: this one or, if arrays of this type can be shared, a
    /// copy.
    Value owned(Value array) const { return is_shared_ ? copy(array, *this, 0) : array; }
    /// Emits a new array of `length()` elements of `source`, from `first` on.
    Value copy(Value source, const Array& source_type, std::uint32_t first) const;

    /// `access` is Load, Get or Take.
    Values read(Opcode access, Value array, Value index) const;
    /// `access` is Store, Set or Put.
    void write(Opcode access, Value array, Value index, std::span<const Value> slots) const;
    Value in_range(Value index) const { return emit_.with_constant(Opcode::LtU, index, length_); }
    Value is_borrowed(Value array, Value index) const {
        return emit_.emit(Opcode::Load, {array, index}, Slot::Bit);
    }

    void borrow_all(Value array) const;
    /// Panics unless all elements are borrowed, or unless none is.
    void require_all(Value array, bool borrowed) const;

    static Layout layout(Lowering& lowering, const Type& type);

  private:
    Emitter& emit_;
    const Layout& element_;
    std::uint32_t planes_;
    std::uint32_t length_;
    bool can_lend_;
    /// A copyable `value_array` has no single owner, so it is never changed and lasts until the shot ends.
    bool is_shared_;
};

}  // namespace hugrun::lower
