#include "graph/io/import_ops.hpp"

#include "extension/fail.hpp"

namespace hugrun {

using model::Core;
using model::Id;
using Kind = model::Node::Kind;

const model::Region& OpImporter::region(Id id) const {
    if (id >= module_.regions.size()) fail(Code::MalformedModel, "there is no region {}", id);
    return module_.regions[id];
}

template <class Make>
ImportedOp OpImporter::shared(Cache& cache, std::uint32_t operation, Id signature, Make make) {
    const std::uint64_t key = std::uint64_t{operation} << 32 | signature;
    // A look in the map takes a division.
    const Cache::Entry*& recent = cache.recent[(operation + 37 * signature) % cache.recent.size()];
    if (recent == nullptr || recent->first != key) {
        const auto known = cache.all.find(key);
        recent = known != cache.all.end() ? &*known : &*cache.all.emplace(key, make()).first;
    }
    return recent->second;
}

ImportedOp OpImporter::node(Id id) {
    const model::Node& node = terms_.node(id);
    if (node.kind == Kind::Invalid) fail(Code::MalformedModel, "the node is marked as invalid");
    if (node.kind == Kind::Custom) {
        return shared(custom_ops_, node.operation, node.signature, [&] { return custom(node); });
    }
    const bool has_one_region = node.kind != Kind::Conditional && node.kind <= Kind::FuncDefn;
    if (has_one_region && node.regions.size != 1) {
        fail(Code::MalformedModel, "the node needs one region, found {}", node.regions.size);
    }
    if (node.has_symbol()) return {graph_.add_op(named(id))};
    const bool typed_by_body = node.kind == Kind::Block || node.kind == Kind::TailLoop;
    const Id signature = typed_by_body ? region(module_[node.regions][0]).signature : node.signature;
    return shared(containers_, static_cast<std::uint32_t>(node.kind), signature,
                  [&] { return ImportedOp{graph_.add_op(container(node.kind, signature))}; });
}

Op OpImporter::container(Kind kind, Id signature) {
    const Signature type = terms_.signature(signature);
    if (kind == Kind::Dfg) return Op::dfg(type);
    if (kind == Kind::Cfg) return Op::cfg(type);
    if (kind == Kind::Block) return Op::block(type);
    if (kind == Kind::Conditional) return Op::conditional(type);
    if (type.outputs().empty())
        fail(Code::InvalidOp, "a loop's body must first return a sum of two variants");
    Op loop = Op::tail_loop(type.outputs()[0], {type.outputs().begin() + 1, type.outputs().end()});
    budget_.charge_items(loop.input_count() + loop.output_count());
    return loop;
}

Op OpImporter::named(Id id) {
    const model::Node& node = terms_.node(id);
    const model::Symbol& symbol = terms_.symbol(id);
    const std::string name(terms_.title(id));
    budget_.charge_items(name.size() / sizeof(Term));
    if (node.kind == Kind::AliasDefn || node.kind == Kind::AliasDecl) {
        if (!symbol.parameters.empty()) fail(Code::MalformedModel, "an alias cannot have parameters");
        if (node.kind == Kind::AliasDefn) return Op::alias(name, terms_.term(symbol.value));
        const auto exact = terms_.exact_kinds(id);
        const bool is_linear = exact.contains(0) && terms_.term(exact.at(0)) == Term::type_kind();
        return Op::alias_declaration(name, is_linear ? Bound::Linear : Bound::Copyable);
    }
    if (symbol.visibility == model::Symbol::Visibility::Unspecified) {
        fail(Code::MalformedModel, "the function {} is neither public nor private", printable(symbol.name));
    }
    const bool is_public = symbol.visibility == model::Symbol::Visibility::Public;
    const auto make = node.kind == Kind::FuncDefn ? Op::function : Op::declaration;
    return make(name, terms_.scheme(id), is_public ? Visibility::Public : Visibility::Private);
}

ImportedOp OpImporter::function_use(Id term, bool is_call) {
    const std::optional<Id> callee = terms_.applied_function(term);
    if (!callee)
        fail(Code::MalformedModel, "expected a function that is defined or declared, found {}",
             terms_.describe(term));
    const Scheme& scheme = terms_.scheme(*callee);
    std::vector<Term> arguments = terms_.terms(terms_.raw(term).items);
    const Signature signature = terms_.instantiate(*callee, arguments);
    Op op = is_call ? Op::call(scheme, std::move(arguments), signature)
                    : Op::load_function(scheme, std::move(arguments), signature);
    return {.op = graph_.add_op(std::move(op)), .callee = callee};
}

ImportedOp OpImporter::custom(const model::Node& node) {
    const auto first_output = [&] {
        const Signature signature = terms_.signature(node.signature);
        if (signature.outputs().empty()) fail(Code::InvalidOp, "the node's signature needs an output");
        return signature.outputs()[0];
    };
    const auto [symbol, arguments] = terms_.core(node.operation);
    if (symbol == Core::Call) return function_use(arguments[2], true);
    if (symbol == Core::MakeAdt) return {graph_.add_op(Op::tag(first_output(), terms_.nat(arguments[2])))};
    if (symbol == Core::CallIndirect) {
        return {graph_.add_op(Op::call_indirect({terms_.row(arguments[0]), terms_.row(arguments[1])}))};
    }
    if (symbol == Core::LoadConst) {
        if (terms_.applied_function(arguments[1])) return function_use(arguments[1], false);
        const Type type = first_output();
        return {graph_.add_op(Op::load_constant(type)),
                graph_.add_op(Op::constant(terms_.constant(arguments[1], type)))};
    }
    const model::Term& applied = terms_.raw(node.operation);
    if (applied.kind != model::Term::Kind::Apply)
        fail(Code::MalformedModel, "expected an op, found {}", terms_.describe(node.operation));
    const model::Symbol& op = terms_.symbol(applied.id);
    budget_.charge_items(applied.items.size + op.name.size() / sizeof(Term));
    return {graph_.add_op(
        ExtensionOp{op.name, op.version, terms_.terms(applied.items), terms_.signature(node.signature)})};
}

OpId OpImporter::implicit(OpKind kind, const model::Region& region) {
    const auto make = [&] {
        if (kind == OpKind::Case) return Op::case_(terms_.signature(region.signature));
        const auto [symbol, rows] = terms_.core(region.signature);
        if (symbol != (kind == OpKind::ExitBlock ? Core::Ctrl : Core::Fn)) {
            fail(Code::MalformedModel, "the region's signature is of the wrong kind");
        }
        if (kind == OpKind::Input) return Op::input(terms_.row(rows[0]));
        if (kind == OpKind::Output) return Op::output(terms_.row(rows[1]));
        const Term& targets = terms_.term(rows[1]);
        if (!targets.is(Form::List) || targets.items().size() != 1 || !targets[0].is_row()) {
            fail(Code::MalformedModel, "a CFG needs one exit, found {}", to_string(targets));
        }
        budget_.charge_items(targets[0].items().size());
        return Op::exit_block({targets[0].items().begin(), targets[0].items().end()});
    };
    return shared(implicit_ops_, static_cast<std::uint32_t>(kind), region.signature,
                  [&] { return ImportedOp{graph_.add_op(make())}; })
        .op;
}

}  // namespace hugrun
