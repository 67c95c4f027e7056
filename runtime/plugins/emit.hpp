#pragma once

#include "runtime/lower/library.hpp"

namespace hugrun {
class Plugin;
}

/// Lowers what the plugins of a graph's registry implement. A function that gives nothing has found that none
/// does.
namespace hugrun::plugins {

using ir::Values;

struct Entry;

/// Throws `Error` if a plugin implements what hugrun does.
void check_conflicts(const lower::Lowering& lowering);

bool implements_op(const Registry& registry, std::string_view name);
/// `version` is the one that the graph was written for.
Values emit_op(const lower::OpUse& use, std::optional<Version> version);

std::optional<lower::Layout> layout_of(lower::Lowering& lowering, const Type& type);
std::optional<Values> load_constant(lower::Emitter& emit, const Constant& constant);

/// These three throw `Error` if the name is not bound.
const Entry& find_declared(const Graph& graph, Node declaration);
Values call_declared(lower::Emitter& emit, Node declaration, std::span<const Term> arguments,
                     const Signature& signature, const Values& slots);
Values load_symbol(lower::Emitter& emit, std::string_view name, const Type& type);

/// Makes the ops that `set_up` registers built-in ones.
void add_built_in(lower::Library& library, const std::function<void(Plugin&)>& set_up);

}  // namespace hugrun::plugins
