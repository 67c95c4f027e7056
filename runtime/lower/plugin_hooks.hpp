#pragma once

#include "runtime/lower/lowering.hpp"

namespace hugrun::lower {

struct OpUse;

/// Lowers the ops, types, constants and functions that the plugins of a graph's registry implement.
class PluginHooks {
  public:
    /// Throws `Error` if a plugin implements something that hugrun itself does.
    virtual void check_conflicts(const Lowering& lowering) const = 0;

    virtual bool implements_op(const Registry& registry, std::string_view name) const = 0;
    /// `version` is the version of the extension that the graph was written for.
    virtual Values emit_op(const OpUse& use, std::optional<Version> version) const = 0;

    /// These two return nothing if no plugin implements the type or the constant.
    virtual std::optional<Layout> layout_of(Lowering& lowering, const Type& type) const = 0;
    virtual std::optional<Values> load_constant(Emitter& emit, const Constant& constant) const = 0;

    /// These two throw `Error` if no plugin defines the function that the graph declares.
    virtual void require_defined(const Graph& graph, Node declaration) const = 0;
    virtual Values call_declared(Emitter& emit, Node declaration, std::span<const Term> arguments,
                                 const Signature& signature, const Values& slots) const = 0;

  protected:
    ~PluginHooks() = default;
};

}  // namespace hugrun::lower
