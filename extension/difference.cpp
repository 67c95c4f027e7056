#include "extension/difference.hpp"

namespace hugrun {
namespace {

bool same_meaning(const TypeDef& a, const TypeDef& b) {
    return a.parameters == b.parameters && a.bound == b.bound && a.bound_from == b.bound_from;
}

bool same_meaning(const OpDef& a, const OpDef& b) {
    return a.scheme == b.scheme && a.needs_hook == b.needs_hook;
}

/// A name that `ours` defines and `theirs` defines otherwise or, if it `must_have` them all, lacks.
template <class Table>
std::optional<std::string> find_difference(const Table& ours, const Table& theirs, bool must_have) {
    for (const auto& [name, definition] : ours) {
        const auto other = theirs.find(name);
        if (other == theirs.end() ? must_have : !same_meaning(definition, other->second)) return name;
    }
    return std::nullopt;
}

}  // namespace

std::optional<std::string> find_difference(const Extension& a, const Extension& b) {
    if (a.version() != b.version()) return find_difference(a.types(), b.types(), false);
    for (const auto& [ours, theirs] : {std::pair(&a, &b), std::pair(&b, &a)}) {
        if (auto name = find_difference(ours->types(), theirs->types(), true)) return name;
        if (auto name = find_difference(ours->ops(), theirs->ops(), true)) return name;
    }
    return std::nullopt;
}

}  // namespace hugrun
