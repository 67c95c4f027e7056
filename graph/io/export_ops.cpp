#include "graph/io/export_ops.hpp"

#include <algorithm>
#include <unordered_set>

#include "extension/fail.hpp"

namespace hugrun {

using model::Core;
using model::Id;
using Kind = model::Node::Kind;

OpExporter::OpExporter(const Hierarchy& hierarchy, model::Builder& builder, TermExporter& terms)
    : hierarchy_(hierarchy),
      graph_(hierarchy.graph()),
      builder_(builder),
      terms_(terms),
      converted_(graph_.op_count()) {}

model::Node OpExporter::node(Node node, std::vector<Id>& meta) {
    const Op& op = graph_.op(node);
    const std::uint32_t inputs = graph_.input_count(node);
    const bool has_source = inputs >= 2 && op.input_kind(inputs - 2) == PortKind::Static;
    const Node source = has_source ? static_source(node) : Graph::root();
    if (op.kind() == OpKind::LoadConstant && !graph_.metadata(source).empty())
        meta.push_back(constant_metadata(source));

    Converted& last = converted_[static_cast<std::size_t>(graph_.op_id(node))];
    if (last.node.kind == Kind::Invalid || last.node.has_symbol() || last.function != terms_.function() ||
        last.source != source) {
        last = {convert(node, source, meta), terms_.function(), source};
    }
    return last.node;
}

Id OpExporter::constant_metadata(Node constant) {
    const auto [entry, is_new] = constant_metadata_.try_emplace(constant.index);
    if (!is_new) return entry->second;
    std::vector<Id> items;
    for (const Metadata& item : graph_.metadata(constant)) items.push_back(terms_.metadata(item));
    return entry->second = terms_.apply(Core::ConstMeta, {builder_.list(items)});
}

model::Node OpExporter::convert(Node node, Node source, std::vector<Id>& meta) {
    const Op& op = graph_.op(node);
    const auto dataflow = [&](Kind kind, Id operation = model::kAbsent) {
        return model::Node{kind, operation, terms_.term(op.signature().type())};
    };
    switch (op.kind()) {
        case OpKind::FuncDefn: return {Kind::FuncDefn, symbol(node, meta)};
        case OpKind::FuncDecl: return {Kind::FuncDecl, symbol(node, meta)};
        case OpKind::AliasDefn: return {Kind::AliasDefn, symbol(node, meta)};
        case OpKind::AliasDecl: return {Kind::AliasDecl, symbol(node, meta)};
        case OpKind::Block: return {Kind::Block, model::kAbsent, block_signature(op)};
        case OpKind::Dfg: return dataflow(Kind::Dfg);
        case OpKind::Conditional: return dataflow(Kind::Conditional);
        case OpKind::TailLoop: return dataflow(Kind::TailLoop);
        case OpKind::Cfg: return dataflow(Kind::Cfg);
        default: return dataflow(Kind::Custom, custom(op, source));
    }
}

Id OpExporter::custom(const Op& op, Node source) {
    const Type& type = op.signature().type();
    switch (op.kind()) {
        case OpKind::Extension: return terms_.apply(op.name(), op.extension_op().version, op.arguments());
        case OpKind::Call:
            return terms_.apply(Core::Call, {terms_.term(type[0]), terms_.term(type[1]),
                                             terms_.apply(source, op.arguments())});
        case OpKind::LoadFunction:
            return terms_.apply(Core::LoadConst,
                                {terms_.term(type[1][0]), terms_.apply(source, op.arguments())});
        case OpKind::LoadConstant:
            return terms_.apply(Core::LoadConst,
                                {terms_.term(type[1][0]), terms_.constant(graph_.op(source).value())});
        case OpKind::CallIndirect:
            return terms_.apply(Core::CallIndirect, {terms_.term(type[0][0][0]), terms_.term(type[1])});
        case OpKind::Tag:
            return terms_.apply(Core::MakeAdt, {terms_.row(type[1][0].items()), terms_.term(type[0]),
                                                builder_.nat(op.tag())});
        default: fail(Code::WrongParent, "it cannot stand in this place");
    }
}

/// The model has no static edges, so only a sound one can be written.
Node OpExporter::static_source(Node node) const {
    const Op& op = graph_.op(node);
    const Graph::Sources sources = graph_.sources({node, graph_.input_count(node) - 2});
    if (sources.size() != 1) {
        fail(sources.empty() ? Code::UnconnectedInput : Code::SeveralSources, "its static input has {}",
             counted(sources.size(), "source"));
    }
    const Node source = sources.front().node;
    const Op& from = graph_.op(source);
    const bool fits = op.kind() == OpKind::LoadConstant
                          ? from.value() && from.value().type() == op.signature().outputs()[0]
                          : graph_.enclosing_function(source) == source && from.scheme() == op.scheme();
    if (!fits)
        fail(Code::TypeMismatch, "its static input does not fit node {} ({})", source.index, to_string(from));
    if (!hierarchy_.child_towards(graph_.parent(source), node)) {
        fail(Code::OutOfScope, "its static input comes from a region that does not enclose it");
    }
    return source;
}

Id OpExporter::control(std::span<const Type> inputs, std::span<const Type> outputs) {
    return terms_.apply(Core::Ctrl,
                        {builder_.list({{terms_.row(inputs)}}), builder_.list({{terms_.row(outputs)}})});
}

/// The outputs that all successors take are spliced in, so that they are not stored once for each.
Id OpExporter::block_signature(const Op& op) {
    const Signature& body = op.scheme().body;
    const Id others = terms_.row(body.outputs().subspan(1)) | model::Term::kSplice;
    std::vector<Id> successors;
    for (const Term& variant : body.outputs()[0].items()) {
        const Id fields = terms_.term(variant);
        successors.push_back(body.outputs().size() == 1 ? fields
                             : variant.items().empty()
                                 ? others & ~model::Term::kSplice
                                 : builder_.list({{fields | model::Term::kSplice, others}}));
    }
    return terms_.apply(Core::Ctrl,
                        {builder_.list({{terms_.row(body.inputs())}}), builder_.list(successors)});
}

/// The nearest kind that the model has: it bounds no numbers, and no types within lists or tuples.
Term OpExporter::widened(const Term& kind) {
    if (kind.is(Form::TypeKind)) return Term::type_kind();
    if (kind.is(Form::NatKind)) return Term::nat_kind();
    if (kind.is(Form::ListKind)) return Term::list_kind(widened(kind[0]));
    if (!kind.is(Form::TupleKind) || !kind[0].is(Form::List)) return kind;
    if (const auto known = widened_.find(kind); known != widened_.end()) return known->second;
    std::vector<Term> parts;
    for (const Term& part : kind[0].items()) parts.push_back(widened(part));
    return widened_[kind] = Term::tuple_kind(Term::list(std::move(parts)));
}

Id OpExporter::symbol(Node node, std::vector<Id>& meta) {
    const Op& op = graph_.op(node);
    const auto keep_exact = [&](std::size_t index, const Term& kind) {
        meta.push_back(terms_.apply(Core::ExactKind, {builder_.nat(index), terms_.term(kind)}));
    };
    named_.push_back(node);
    model::Symbol symbol;
    if (op.kind() == OpKind::AliasDefn || op.kind() == OpKind::AliasDecl) {
        symbol.signature = terms_.apply(Core::TypeKind);
        if (op.kind() == OpKind::AliasDefn) symbol.value = terms_.term(op.arguments()[0]);
        if (op.arguments()[0] == Term::type_kind()) keep_exact(0, op.arguments()[0]);
        return builder_.add(std::move(symbol));
    }
    using ModelVisibility = model::Symbol::Visibility;
    symbol.visibility =
        op.visibility() == Visibility::Public ? ModelVisibility::Public : ModelVisibility::Private;
    std::vector<Id> constraints;
    for (const Term& kind : op.scheme().parameters) {
        const std::size_t index = symbol.parameters.size();
        symbol.parameters.push_back({fmt::format("_{}", index), terms_.term(widened(kind))});
        if (kind == Term::type_kind(Bound::Copyable)) {
            constraints.push_back(terms_.apply(Core::NonLinear, {terms_.variable(index)}));
        } else if (kind != widened(kind)) {
            keep_exact(index, kind);
        }
    }
    symbol.constraints = builder_.run(constraints);
    symbol.signature = terms_.term(op.scheme().body.type());
    return builder_.add(std::move(symbol));
}

void OpExporter::name_symbols() {
    model::Module& module = builder_.module();
    std::unordered_set<std::string_view> taken;
    for (const model::CoreSymbol& core : model::kCoreSymbols) taken.insert(core.name);
    std::vector<Node> titled;
    for (const Node node : named_) {
        const Op& op = graph_.op(node);
        const bool is_alias = op.kind() == OpKind::AliasDefn || op.kind() == OpKind::AliasDecl;
        // A type that refers to an alias is an import of its name.
        const bool wants_name =
            is_alias || (op.visibility() == Visibility::Public && !terms_.imports(op.name()));
        if (wants_name && taken.insert(op.name()).second) {
            module.symbols[module.nodes[terms_.node(node)].operation].name = op.name();
        } else {
            titled.push_back(node);
        }
    }
    std::size_t serial = 0;
    for (const Node node : titled) {
        std::string name;
        while (name.empty() || taken.contains(name) || terms_.imports(name))
            name = fmt::format("_{}", ++serial);
        std::vector meta{terms_.apply(Core::Title, {terms_.string(graph_.op(node).name())})};
        model::Node& entry = module.nodes[terms_.node(node)];
        meta.insert(meta.end(), module[entry.meta].begin(), module[entry.meta].end());
        entry.meta = builder_.run(meta);
        module.symbols[entry.operation].name = std::move(name);
    }
}

}  // namespace hugrun
