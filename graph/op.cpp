#include "hugrun/graph/op.hpp"

#include "extension/fail.hpp"

namespace hugrun {
namespace {

Row joined(std::span<const Type> first, std::span<const Type> second) {
    Row row(first.begin(), first.end());
    row.insert(row.end(), second.begin(), second.end());
    return row;
}

void require_leading_sum(std::string_view what, std::span<const Type> row) {
    if (row.empty() || !row[0].is(Form::Sum)) {
        fail(Code::InvalidOp, "{} must start with a sum, found {}", what, to_string(row));
    }
}

}  // namespace

std::string_view to_string(OpKind kind) {
    switch (kind) {
        case OpKind::Module: return "Module";
        case OpKind::FuncDefn: return "FuncDefn";
        case OpKind::FuncDecl: return "FuncDecl";
        case OpKind::AliasDefn: return "AliasDefn";
        case OpKind::AliasDecl: return "AliasDecl";
        case OpKind::Const: return "Const";
        case OpKind::Case: return "Case";
        case OpKind::Block: return "DataflowBlock";
        case OpKind::ExitBlock: return "ExitBlock";
        case OpKind::Input: return "Input";
        case OpKind::Output: return "Output";
        case OpKind::Call: return "Call";
        case OpKind::CallIndirect: return "CallIndirect";
        case OpKind::LoadConstant: return "LoadConstant";
        case OpKind::LoadFunction: return "LoadFunction";
        case OpKind::Tag: return "Tag";
        case OpKind::Dfg: return "DFG";
        case OpKind::Conditional: return "Conditional";
        case OpKind::TailLoop: return "TailLoop";
        case OpKind::Cfg: return "CFG";
        case OpKind::Extension: break;
    }
    return "Extension";
}

std::string_view to_string(PortKind kind) {
    switch (kind) {
        case PortKind::Value: return "value";
        case PortKind::Static: return "static";
        case PortKind::Order: return "order";
        case PortKind::Control: break;
    }
    return "control";
}

std::string to_string(const Op& op) {
    if (op.kind() == OpKind::Extension) return printable(op.name());
    if (op.name().empty()) return std::string(to_string(op.kind()));
    return fmt::format("{} {}", to_string(op.kind()), printable(op.name()));
}

Op::Op(OpKind kind, Signature signature, Scheme scheme, std::string name)
    : kind_(kind), op_{std::move(name), {}, {}, std::move(signature)}, scheme_(std::move(scheme)) {
    count_ports();
}

Op::Op(ExtensionOp op) : kind_(OpKind::Extension), op_(std::move(op)) { count_ports(); }

Op Op::module() { return Op(OpKind::Module); }
Op Op::input(Row types) { return Op(OpKind::Input, Signature({}, std::move(types))); }
Op Op::output(Row types) { return Op(OpKind::Output, Signature(std::move(types), {})); }
Op Op::load_constant(Type type) { return Op(OpKind::LoadConstant, Signature({}, {std::move(type)})); }
Op Op::dfg(Signature signature) { return Op(OpKind::Dfg, signature, Scheme(signature)); }
Op Op::case_(Signature body) { return Op(OpKind::Case, {}, std::move(body)); }
Op Op::cfg(Signature signature) { return Op(OpKind::Cfg, std::move(signature)); }
Op Op::exit_block(Row types) { return Op(OpKind::ExitBlock, {}, Signature(std::move(types), {})); }

Op Op::function(std::string name, Scheme scheme, Visibility visibility) {
    Op op(OpKind::FuncDefn, {}, std::move(scheme), std::move(name));
    op.visibility_ = visibility;
    return op;
}

Op Op::declaration(std::string name, Scheme scheme, Visibility visibility) {
    Op op = function(std::move(name), std::move(scheme), visibility);
    op.kind_ = OpKind::FuncDecl;
    return op;
}

Op Op::alias(std::string name, Type definition) {
    if (!definition.is_type()) fail(Code::NotAType, "expected a type, found {}", to_string(definition));
    Op op(OpKind::AliasDefn, {}, {}, std::move(name));
    op.op_.arguments = {std::move(definition)};
    return op;
}

Op Op::alias_declaration(std::string name, Bound bound) {
    Op op(OpKind::AliasDecl, {}, {}, std::move(name));
    op.op_.arguments = {Term::type_kind(bound)};
    return op;
}

Op Op::constant(Constant value) {
    if (!value) fail(Code::InvalidConstant, "a Const needs a value");
    Op op(OpKind::Const);
    op.value_ = std::move(value);
    return op;
}

Op Op::call(Scheme callee, std::vector<Term> arguments, Signature signature) {
    Op op(OpKind::Call, std::move(signature), std::move(callee));
    op.op_.arguments = std::move(arguments);
    return op;
}

Op Op::load_function(Scheme callee, std::vector<Term> arguments, const Signature& signature) {
    Op op = call(std::move(callee), std::move(arguments), Signature({}, {signature.type()}));
    op.kind_ = OpKind::LoadFunction;
    return op;
}

Op Op::call_indirect(const Signature& callee) {
    return Op(OpKind::CallIndirect,
              Signature(joined({&callee.type(), 1}, callee.inputs()), joined(callee.outputs(), {})));
}

Op Op::tag(const Type& sum, std::uint64_t tag) {
    if (!sum.is(Form::Sum) || tag >= sum.items().size()) {
        fail(Code::InvalidOp, "{} has no variant {}", to_string(sum), tag);
    }
    Op op(OpKind::Tag, Signature(Term::function(sum[tag], Term::list({sum}))));
    op.tag_ = static_cast<std::uint32_t>(tag);
    return op;
}

Op Op::conditional(Signature signature) {
    require_leading_sum("a conditional's inputs", signature.inputs());
    return Op(OpKind::Conditional, std::move(signature));
}

Op Op::tail_loop(const Type& sum, const Row& rest) {
    if (!sum.is(Form::Sum) || sum.items().size() != 2) {
        fail(Code::InvalidOp, "a loop is steered by a sum of two variants, found {}", to_string(sum));
    }
    const Row inputs = joined(sum[0].items(), rest);
    return Op(OpKind::TailLoop, Signature(inputs, joined(sum[1].items(), rest)),
              Signature(inputs, joined({&sum, 1}, rest)));
}

Op Op::block(Signature body) {
    require_leading_sum("a block's outputs", body.outputs());
    return Op(OpKind::Block, {}, std::move(body));
}

void Op::count_ports() {
    if (is_dataflow()) {
        input_count_ =
            signature().inputs().size() + (has_static_input() ? 1 : 0) + (kind_ != OpKind::Input ? 1 : 0);
        output_count_ = signature().outputs().size() + (kind_ != OpKind::Output ? 1 : 0);
    } else if (kind_ == OpKind::Block || kind_ == OpKind::ExitBlock) {
        input_count_ = 1;
        output_count_ = kind_ == OpKind::Block ? scheme_.body.outputs()[0].items().size() : 0;
    } else if (kind_ == OpKind::FuncDefn || kind_ == OpKind::FuncDecl || kind_ == OpKind::Const) {
        output_count_ = 1;
    }
}

Row Op::successor_row(std::size_t index) const {
    const std::span outputs = scheme_.body.outputs();
    return joined(outputs[0][index].items(), outputs.subspan(1));
}

}  // namespace hugrun
