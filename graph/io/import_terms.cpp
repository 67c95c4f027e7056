#include "graph/io/import_terms.hpp"

#include <algorithm>
#include <bit>
#include <unordered_set>

#include "extension/fail.hpp"

namespace hugrun {

using model::Core;
using model::Id;
using Kind = model::Term::Kind;

TermImporter::Descent::Descent(TermImporter& importer) : depth_(importer.depth_) {
    if (depth_ == 2 * kMaxTermDepth) {
        fail(Code::LimitExceeded, "a term contains itself, or is nested more than {} deep", kMaxTermDepth);
    }
    ++depth_;
}

TermImporter::TermImporter(const model::Module& module, Graph& graph, ImportBudget& budget)
    : module_(module), graph_(graph), budget_(budget), terms_(module.terms.size()) {
    for (const model::Symbol& symbol : module.symbols) {
        const auto* row = std::ranges::find(model::kCoreSymbols, symbol.name, &model::CoreSymbol::name);
        core_symbols_.push_back(static_cast<Core>(row - model::kCoreSymbols));
    }
}

const model::Term& TermImporter::raw(Id term) const {
    if (term == model::kAbsent) fail(Code::MalformedModel, "a signature or an argument is left out");
    if (term >= module_.terms.size()) fail(Code::MalformedModel, "there is no term {}", term);
    return module_.terms[term];
}

const model::Node& TermImporter::node(Id node) const {
    if (node >= module_.nodes.size()) fail(Code::MalformedModel, "there is no node {} in the model", node);
    return module_.nodes[node];
}

const model::Symbol& TermImporter::symbol(Id node) const {
    if (!this->node(node).has_symbol())
        fail(Code::MalformedModel, "node {} of the model has no symbol", node);
    return module_.symbols[this->node(node).operation];
}

CoreApplication TermImporter::core(Id term) const {
    const model::Term& applied = raw(term);
    if (applied.kind != Kind::Apply || !node(applied.id).has_symbol()) return {};
    const Core symbol = core_symbols_[node(applied.id).operation];
    if (symbol == Core::None) return {};
    const auto [name, arity] = model::kCoreSymbols[static_cast<std::size_t>(symbol)];
    if (applied.items.size > arity) {
        fail(Code::MalformedModel, "{} takes {}, found {}", name, counted(arity, "argument"),
             applied.items.size);
    }
    return {symbol, {module_[applied.items], arity - applied.items.size}};
}

std::optional<Id> TermImporter::applied_function(Id term) const {
    if (raw(term).kind != Kind::Apply) return std::nullopt;
    if (!node(raw(term).id).is_function()) return std::nullopt;
    return raw(term).id;
}

std::string TermImporter::describe(Id term) const {
    switch (raw(term).kind) {
        case Kind::Apply: return printable(symbol(raw(term).id).name);
        case Kind::Variable: return "a variable";
        case Kind::List: return "a list";
        case Kind::Tuple: return "a tuple";
        case Kind::String: return "a string";
        case Kind::Bytes: return "bytes";
        case Kind::Nat: return "a number";
        case Kind::Float: return "a float";
        case Kind::Function: return "an anonymous function";
        case Kind::Wildcard: break;
    }
    return "a wildcard";
}

std::uint64_t TermImporter::nat(Id term) const {
    if (raw(term).kind != Kind::Nat)
        fail(Code::MalformedModel, "expected a literal number, found {}", describe(term));
    return raw(term).number;
}

const std::string& TermImporter::string(Id term) const {
    if (raw(term).kind != Kind::String)
        fail(Code::MalformedModel, "expected a literal string, found {}", describe(term));
    return module_.strings[raw(term).id];
}

std::string_view TermImporter::title(Id id) {
    if (const auto known = titles_.find(id); known != titles_.end()) return known->second;
    for (const Id item : module_[node(id).meta]) {
        const auto [applied, arguments] = core(item);
        if (applied == Core::Title) return titles_[id] = string(arguments[0]);
    }
    return titles_[id] = symbol(id).name;
}

std::unordered_map<std::uint64_t, Id> TermImporter::exact_kinds(Id id) const {
    std::unordered_map<std::uint64_t, Id> kinds;
    for (const Id item : module_[node(id).meta]) {
        const auto [applied, arguments] = core(item);
        if (applied == Core::ExactKind) kinds[nat(arguments[0])] = arguments[1];
    }
    return kinds;
}

const Term& TermImporter::term(Id term) {
    raw(term);
    if (!terms_[term]) terms_[term] = convert(term);
    return terms_[term];
}

std::vector<Term> TermImporter::terms(model::Ids run) {
    std::vector<Term> result;
    result.reserve(run.size);
    for (const Id id : module_[run]) result.push_back(term(id));
    return result;
}

Signature TermImporter::signature(Id term) {
    if (term == model::kAbsent)
        fail(Code::MalformedModel, "the signature is left out, but types are not inferred");
    return Signature(this->term(term));
}

Row TermImporter::row(Id term) {
    const Term& list = this->term(term);
    if (!list.is_row()) fail(Code::NotAType, "expected a list of types, found {}", to_string(list));
    budget_.charge_items(list.items().size());
    return {list.items().begin(), list.items().end()};
}

std::uint64_t TermImporter::variable_index(const model::Term& variable) {
    if (variable.number < parameters(variable.id).size()) return variable.number;
    fail(Code::InvalidVariable, "{} has no parameter {}", printable(symbol(variable.id).name),
         variable.number);
}

Term TermImporter::convert(Id id) {
    const Descent descent(*this);
    const model::Term& term = raw(id);
    switch (term.kind) {
        case Kind::Apply: return apply(id);
        case Kind::List:
        case Kind::Tuple: return sequence(term);
        case Kind::String: return Term::string(module_.strings[term.id]);
        case Kind::Bytes: return Term::bytes(module_.strings[term.id]);
        case Kind::Nat: return Term::nat(term.number);
        case Kind::Float: return Term::real(std::bit_cast<double>(term.number));
        case Kind::Variable: return Term::variable(term.number, parameters(term.id)[variable_index(term)]);
        case Kind::Function: fail(Code::MalformedModel, "no graph holds an anonymous function");
        case Kind::Wildcard: break;
    }
    fail(Code::MalformedModel, "found a wildcard, but types are not inferred");
}

Term TermImporter::sequence(const model::Term& term) {
    std::vector<Term> items;
    for (const Id part : module_[term.items]) {
        const Term& item = this->term(part & ~model::Term::kSplice);
        const bool spliced = (part & model::Term::kSplice) != 0;
        if (spliced && !item.is(term.kind == Kind::List ? Form::List : Form::Tuple)) {
            fail(Code::ArgumentKind, "{} cannot be spliced here", to_string(item));
        }
        const std::span added = spliced ? item.items() : std::span(&item, 1);
        budget_.charge_items(added.size());
        items.insert(items.end(), added.begin(), added.end());
        if (items.size() > kMaxListLength) break;  // The factory reports it.
    }
    return term.kind == Kind::List ? Term::list(std::move(items)) : Term::tuple(std::move(items));
}

Term TermImporter::apply(Id id) {
    const auto [symbol, arguments] = core(id);
    switch (symbol) {
        case Core::None: return extension_type(raw(id));
        case Core::Fn: return Term::function(term(arguments[0]), term(arguments[1]));
        case Core::TypeKind: return Term::type_kind();
        case Core::CopyableKind: return Term::type_kind(Bound::Copyable);
        case Core::BoundedNatKind: return Term::nat_kind(nat(arguments[0]));
        case Core::StaticKind: return Term::static_kind();
        case Core::StringKind: return Term::string_kind();
        case Core::NatKind: return Term::nat_kind();
        case Core::BytesKind: return Term::bytes_kind();
        case Core::FloatKind: return Term::float_kind();
        case Core::ListKind: return Term::list_kind(term(arguments[0]));
        case Core::TupleKind: return Term::tuple_kind(term(arguments[0]));
        case Core::ConstKind: return Term::const_kind(term(arguments[0]));
        case Core::Adt: {
            const Term& variants = term(arguments[0]);
            if (!variants.is(Form::List)) {
                fail(Code::NotAType, "expected a list of variants, found {}", to_string(variants));
            }
            budget_.charge_items(variants.items().size());
            return Term::sum({variants.items().begin(), variants.items().end()});
        }
        default: fail(Code::NotAType, "{} is neither a type nor a kind", this->symbol(raw(id).id).name);
    }
}

Term TermImporter::extension_type(const model::Term& term) {
    const model::Symbol& named = symbol(term.id);
    std::vector<Term> arguments = terms(term.items);
    budget_.charge_items(named.name.size() / sizeof(Term));
    if (named.version) graph_.require({std::string(extension_of(named.name)), *named.version});
    const TypeDef* definition = graph_.registry().find_type(named.name, named.version);
    if (definition == nullptr) definition = graph_.registry().find_type(named.name);
    // An unknown type counts as copyable, so that it is reported once and not at every use.
    const Bound bound = definition != nullptr ? definition->bound_for(arguments) : Bound::Copyable;
    return Term::opaque(named.name, std::move(arguments), bound);
}

/// While they are being converted, this gives the earlier ones, which are all that a kind may mention.
const std::vector<Term>& TermImporter::parameters(Id node) {
    const auto [entry, is_new] = parameters_.try_emplace(node);
    std::vector<Term>& kinds = entry->second;
    if (!is_new) return kinds;
    const model::Symbol& owner = symbol(node);
    std::vector<bool> is_copyable(owner.parameters.size());
    for (const Id constraint : module_[owner.constraints]) {
        const auto [applied, arguments] = core(constraint);
        const model::Term* variable = applied == Core::NonLinear ? &raw(arguments[0]) : nullptr;
        if (variable == nullptr || variable->kind != Kind::Variable || variable->id != node ||
            variable->number >= is_copyable.size()) {
            fail(Code::MalformedModel,
                 "{} has a constraint other than core.nonlinear on one of its parameters",
                 printable(owner.name));
        }
        is_copyable[variable->number] = true;
    }
    const std::unordered_map<std::uint64_t, Id> exact = exact_kinds(node);
    for (std::size_t i = 0; i < owner.parameters.size(); ++i) {
        const Term kind = term(exact.contains(i) ? exact.at(i) : owner.parameters[i].kind);
        kinds.push_back(is_copyable[i] && kind.is(Form::TypeKind) ? Term::type_kind(Bound::Copyable) : kind);
    }
    return kinds;
}

const Scheme& TermImporter::scheme(Id function) {
    if (const auto known = schemes_.find(function); known != schemes_.end()) return known->second;
    return schemes_[function] = Scheme(signature(symbol(function).signature), parameters(function));
}

Signature TermImporter::instantiate(Id function, std::span<const Term> arguments) {
    const Scheme& generic = scheme(function);
    const auto [entry, is_new] = weights_.try_emplace(function);
    Weight& weight = entry->second;
    std::unordered_set<Term> seen;
    for (std::vector<Term> open(is_new ? 1 : 0, generic.body.type()); !open.empty();) {
        const Term part = std::move(open.back());
        open.pop_back();
        weight.splices += part.is(Form::Splice) ? 1 : 0;
        if (!part.has_variables() || !seen.insert(part).second) continue;
        weight.items += 1 + part.items().size() + part.text().size() / sizeof(Term);
        open.insert(open.end(), part.items().begin(), part.items().end());
    }
    std::uint64_t longest = 0;
    for (const Term& argument : arguments) longest = std::max(longest, argument.items().size());
    budget_.charge_items(weight.items + weight.splices * longest + 2 * arguments.size());
    return graph_.registry().instantiate(title(function), generic, arguments);
}

}  // namespace hugrun
