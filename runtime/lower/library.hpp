#pragma once

#include "runtime/lower/plugin_hooks.hpp"

namespace hugrun::lower {

/// One use of an extension op, with no variables left in its arguments or its signature.
struct OpUse {
    Emitter& emit;
    const ExtensionOp& op;
    /// The slots of all inputs, one after another.
    Values slots;
    /// Where each input starts in `slots`, and then where the last one ends.
    std::vector<std::uint32_t> starts;

    std::span<const Value> input(std::size_t index) const {
        return std::span(slots).subspan(starts[index], starts[index + 1] - starts[index]);
    }
    /// Returns the slots of the inputs from this one on.
    Values inputs_from(std::size_t index) const { return {slots.begin() + starts[index], slots.end()}; }
    /// Returns an input that has one slot.
    Value operator[](std::size_t index) const { return slots[starts[index]]; }

    const Term& argument(std::size_t index) const { return op.arguments[index]; }
    const Type& input_type(std::size_t index) const { return op.signature.inputs()[index]; }
    const Type& output_type(std::size_t index) const { return op.signature.outputs()[index]; }
    const Slots& output_slots() const { return emit.lowering.layout(op.signature.outputs()).slots; }
};

/// One call in the graph.
struct Call {
    /// An indirect call has no callee.
    std::optional<Node> callee;
    std::span<const Term> arguments;
    Signature signature;
    Values slots;
    /// Whether this is the call that a loaded function's value makes, and not a node of its own.
    bool is_through_value;
    std::function<Values()> emit_plainly;
};

/// Emits an op's meaning, and returns the slots of all its outputs. It may throw `Error` to refuse the use.
using OpHandler = std::function<Values(const OpUse&)>;
using TypeHandler = std::function<Layout(Lowering&, const Type&)>;
using ConstantHandler = std::function<Values(Emitter&, const Constant&)>;

/// Says what ops, types and constants mean when they run. Ops and types are keyed by their qualified name, a
/// custom constant by its own name, and a sequence constant by the name of its type.
class Library {
  public:
    explicit Library(const PluginHooks& plugins) : plugins(plugins) {}

    /// These are asked about whatever the tables below do not have.
    const PluginHooks& plugins;
    std::unordered_map<std::string, OpHandler> ops;
    std::unordered_map<std::string, TypeHandler> types;
    std::unordered_map<std::string, ConstantHandler> custom_constants;
    std::unordered_map<std::string, ConstantHandler> sequences;

    /// Emits every call, for extensions that change what calling means.
    std::function<Values(Emitter&, const Call&)> around_calls = [](Emitter&, const Call& call) {
        return call.emit_plainly();
    };

    void add_op(std::string_view extension, std::string_view name, OpHandler handler) {
        ops[std::string(extension).append(1, '.').append(name)] = std::move(handler);
    }
    /// Adds a type whose layout does not depend on its arguments.
    void add_type(const std::string& qualified_name, const Layout& layout) {
        types[qualified_name] = [layout](Lowering&, const Type&) { return layout; };
    }
};

/// Handles an op whose outputs are its inputs, slot for slot.
inline Values pass_through(const OpUse& use) { return use.slots; }

}  // namespace hugrun::lower
