#include "graph/validate/constant_checker.hpp"

#include <algorithm>

#include "extension/constant_reader.hpp"
#include "extension/fail.hpp"
#include "extension/sequence_constants.hpp"

namespace hugrun {
namespace {

void check_sequence(const Type& type) {
    if (std::ranges::count(kSequenceConstants, type.text(), &SequenceConstant::type) == 0) {
        fail(Code::InvalidConstant, "{} is not an array or list type", to_string(type));
    }
    if (type.text() != "collections.list.List" && !type.items().back().is_copyable()) {
        fail(Code::InvalidConstant, "the items of a constant array must be copyable, found {}",
             to_string(type));
    }
}

/// The payload must be one that reading a file would accept.
void check_custom(const Constant& constant) {
    const JsonDocument json(
        fmt::format(R"({{"c":{},"v":{}}})", json_quoted(constant.name()), constant.text()),
        Code::InvalidConstant, "the constant " + printable(constant.name()));
    const Type type = read_extension_constant(constant.type(), json.root()).type();
    if (type == constant.type()) return;
    throw Mismatch(Code::InvalidConstant,
                   fmt::format("this {} has the type {}, not {}", printable(constant.name()), to_string(type),
                               to_string(constant.type())),
                   to_string(type), to_string(constant.type()));
}

}  // namespace

void ConstantChecker::check(const Constant& constant) {
    const bool is_custom = constant.kind() == Constant::Kind::Custom;
    if (constant.kind() == Constant::Kind::Sequence) check_sequence(constant.type());
    if ((constant.items().empty() && !is_custom) || !checked_.insert(constant.identity()).second) return;
    if (is_custom) check_custom(constant);
    // An item's type is part of its owner's, so this goes no deeper than a term does.
    for (const Constant& item : constant.items()) check(item);
}

}  // namespace hugrun
