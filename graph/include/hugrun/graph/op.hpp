#pragma once

#include "hugrun/extension/constant.hpp"
#include "hugrun/extension/registry.hpp"

namespace hugrun {

enum class OpKind : std::uint8_t {
    Module,
    FuncDefn,
    FuncDecl,
    AliasDefn,
    AliasDecl,
    Const,
    Case,
    Block,
    ExitBlock,
    // The dataflow ops, which have value and order ports:
    Input,
    Output,
    Call,
    CallIndirect,
    LoadConstant,
    LoadFunction,
    Tag,
    Dfg,
    Conditional,
    TailLoop,
    Cfg,
    Extension,
};

std::string_view to_string(OpKind kind);

enum class Visibility : std::uint8_t { Private, Public };

/// A node's ports are numbered in this order, in each direction.
enum class PortKind : std::uint8_t { Value, Static, Order, Control };

std::string_view to_string(PortKind kind);

/// What a node does. The factories throw `Error` for types that cannot make such an op; whether the op
/// fits its place in a graph is for `validate` to say.
class Op {
  public:
    static Op module();
    static Op function(std::string name, Scheme scheme, Visibility visibility = Visibility::Private);
    static Op declaration(std::string name, Scheme scheme, Visibility visibility = Visibility::Public);
    static Op alias(std::string name, Type definition);
    static Op alias_declaration(std::string name, Bound bound);
    static Op constant(Constant value);
    static Op input(Row types);
    static Op output(Row types);
    /// `signature` is `callee` instantiated with `arguments`.
    static Op call(Scheme callee, std::vector<Term> arguments, Signature signature);
    static Op load_function(Scheme callee, std::vector<Term> arguments, const Signature& signature);
    /// `callee` is the signature of the function value, which is the op's first input.
    static Op call_indirect(const Signature& callee);
    static Op load_constant(Type type);
    static Op tag(const Type& sum, std::uint64_t tag);
    static Op dfg(Signature signature);
    /// The first input is the sum that chooses the case.
    static Op conditional(Signature signature);
    static Op case_(Signature body);
    /// The body's first output is a sum: tag 0 repeats, tag 1 ends. Its other outputs do both.
    static Op tail_loop(const Type& sum, const Row& rest);
    static Op cfg(Signature signature);
    /// The body's first output is the sum that chooses the successor.
    static Op block(Signature body);
    static Op exit_block(Row types);
    Op(ExtensionOp op);

    OpKind kind() const { return kind_; }
    bool is_dataflow() const { return kind_ >= OpKind::Input; }
    /// Whether its children are an Input, an Output and dataflow ops.
    bool has_dataflow_body() const {
        return kind_ == OpKind::FuncDefn || kind_ == OpKind::Dfg || kind_ == OpKind::Case ||
               kind_ == OpKind::TailLoop || kind_ == OpKind::Block;
    }
    bool is_container() const {
        return has_dataflow_body() || kind_ == OpKind::Module || kind_ == OpKind::Conditional ||
               kind_ == OpKind::Cfg;
    }

    /// The types of its value ports.
    const Signature& signature() const { return op_.signature; }
    /// For a function, a call or a function load, the function's scheme. For any other op with a dataflow
    /// body, that body's signature. For an exit block, its inputs.
    const Scheme& scheme() const { return scheme_; }
    /// Of a function or an alias; of an extension op, the qualified name.
    const std::string& name() const { return op_.qualified_name; }
    /// Of a call, a function load or an extension op. An alias has one: its type, or if only declared its
    /// kind.
    std::span<const Term> arguments() const { return op_.arguments; }
    const ExtensionOp& extension_op() const { return op_; }
    const Constant& value() const { return value_; }
    std::uint32_t tag() const { return tag_; }
    Visibility visibility() const { return visibility_; }

    std::uint32_t input_count() const { return input_count_; }
    std::uint32_t output_count() const { return output_count_; }
    PortKind input_kind(std::uint32_t offset) const {
        if (!is_dataflow()) return PortKind::Control;
        if (offset + 1 == input_count_) return PortKind::Order;
        return offset + 2 == input_count_ && has_static_input() ? PortKind::Static : PortKind::Value;
    }
    PortKind output_kind(std::uint32_t offset) const {
        if (is_dataflow()) return offset + 1 == output_count_ ? PortKind::Order : PortKind::Value;
        return kind_ == OpKind::Block ? PortKind::Control : PortKind::Static;
    }
    /// What a block passes to its successor number `index`.
    Row successor_row(std::size_t index) const;

  private:
    explicit Op(OpKind kind, Signature signature = {}, Scheme scheme = {}, std::string name = {});
    bool has_static_input() const {
        return kind_ == OpKind::Call || kind_ == OpKind::LoadConstant || kind_ == OpKind::LoadFunction;
    }
    void count_ports();

    OpKind kind_;
    Visibility visibility_ = Visibility::Private;
    std::uint32_t tag_ = 0;
    std::uint32_t input_count_ = 0;
    std::uint32_t output_count_ = 0;
    ExtensionOp op_;
    Scheme scheme_;
    Constant value_;
};

/// A short label, such as `Conditional` or `tket.quantum.H`.
std::string to_string(const Op& op);

}  // namespace hugrun
