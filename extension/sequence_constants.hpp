#pragma once

#include <string_view>

namespace hugrun {

/// A constant of `Constant::Kind::Sequence`: its name in JSON, and its type's. A type's first name is the
/// one that is written.
struct SequenceConstant {
    std::string_view name;
    std::string_view type;
};

inline constexpr SequenceConstant kSequenceConstants[] = {
    {"ArrayValue", "collections.array.array"},
    {"BArrayValue", "collections.borrow_arr.borrow_array"},
    {"BorrowArrayValue", "collections.borrow_arr.borrow_array"},  // As upstream's Python library spells it.
    {"VArrayValue", "collections.value_array.value_array"},
    {"ListValue", "collections.list.List"},
    {"StaticArrayValue", "collections.static_array.static_array"},
};

}  // namespace hugrun
