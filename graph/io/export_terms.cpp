#include "graph/io/export_terms.hpp"

#include <algorithm>

#include "extension/constant_writer.hpp"
#include "extension/fail.hpp"
#include "graph/io/quoted_terms.hpp"
#include "graph/io/utf8.hpp"

namespace hugrun {

using model::Core;
using model::Id;
using Kind = model::Term::Kind;

TermExporter::TermExporter(const Graph& graph, model::Builder& builder, std::uint64_t& spare_bytes)
    : graph_(graph),
      builder_(builder),
      spare_bytes_(spare_bytes),
      nodes_(graph.node_count(), model::kAbsent),
      core_imports_(std::size(model::kCoreSymbols), model::kAbsent) {
    for (const auto& [extension, version] : graph.requirements()) requirements_.emplace(extension, version);
    for (const Node child : graph.children(Graph::root())) {
        if (graph.enclosing_function(child) == child) functions_[graph.op(child).name()].push_back(child);
    }
}

Id TermExporter::node(Node node) {
    if (nodes_[node.index] == model::kAbsent) nodes_[node.index] = builder_.add(model::Node{});
    return nodes_[node.index];
}

void TermExporter::enter(Node function) {
    if (std::exchange(function_, function) == function) return;
    open_terms_ = Memo();
    quoted_terms_ = Memo();
}

Id TermExporter::import(std::string_view name, std::optional<Version> version) {
    auto versions = imports_.find(name);
    if (versions == imports_.end()) versions = imports_.try_emplace(std::string(name)).first;
    const auto [entry, is_new] = versions->second.try_emplace(version);
    if (is_new) entry->second = builder_.import(name, version);
    return entry->second;
}

Id TermExporter::apply(Core symbol, std::initializer_list<Id> arguments) {
    const auto index = static_cast<std::size_t>(symbol);
    if (core_imports_[index] == model::kAbsent)
        core_imports_[index] = import(model::kCoreSymbols[index].name, {});
    return builder_.apply(core_imports_[index], arguments);
}

Id TermExporter::apply(std::string_view name, std::optional<Version> version,
                       std::span<const Term> arguments) {
    if (std::ranges::count(model::kCoreSymbols, name, &model::CoreSymbol::name) != 0) {
        fail(Code::Unsupported, "an op or a type is called {}, which means something else in the model",
             name);
    }
    const Id symbol = import(name, version);
    return builder_.apply(symbol, terms(arguments));
}

Id TermExporter::apply(Node function, std::span<const Term> arguments) {
    const Id symbol = node(function);
    return builder_.apply(symbol, terms(arguments));
}

std::vector<Id> TermExporter::terms(std::span<const Term> terms) {
    std::vector<Id> ids;
    ids.reserve(terms.size());
    for (const Term& item : terms) ids.push_back(term(item));
    return ids;
}

Id TermExporter::row(std::span<const Type> types) { return builder_.list(terms(types)); }

Id TermExporter::string(std::string_view text) {
    if (!is_utf8(text)) fail(Code::Unsupported, "a string is not UTF-8");
    return builder_.string(text);
}

Id TermExporter::variable(std::uint64_t index) {
    if (index >= graph_.op(function_).scheme().parameters.size()) {
        fail(Code::InvalidVariable, "${} names no parameter", index);
    }
    if (index > UINT16_MAX) fail(Code::LimitExceeded, "the model numbers parameters in 16 bits");
    return builder_.term({Kind::Variable, node(function_), index});
}

Id TermExporter::term(const Term& term) {
    Memo& memo = term.has_variables() ? open_terms_ : closed_terms_;
    if (const auto known = memo.find(term); known != memo.end()) return known->second;
    const Id id = convert(term);
    return memo[term] = id;
}

/// A graph records versions by extension. Of several, a type gets the newest that defines it, and
/// failing that one that is not known.
std::optional<Version> TermExporter::version_of(std::string_view type_name) const {
    std::optional<std::pair<bool, Version>> best;
    for (auto [entry, end] = requirements_.equal_range(extension_of(type_name)); entry != end; ++entry) {
        const bool defines_it = graph_.registry().find_type(type_name, entry->second) != nullptr;
        if (!defines_it && graph_.registry().find(entry->first, entry->second) != nullptr) continue;
        const std::pair candidate(defines_it, entry->second);
        if (!best || candidate > *best) best = candidate;
    }
    return best ? std::optional(best->second) : std::nullopt;
}

Id TermExporter::convert(const Term& term) {
    const std::span items = term.items();
    switch (term.form()) {
        case Form::Sum: return apply(Core::Adt, {row(items)});
        case Form::Function: return apply(Core::Fn, {this->term(items[0]), this->term(items[1])});
        case Form::Opaque: return apply(term.text(), version_of(term.text()), items);
        case Form::Nat: return builder_.nat(term.number());
        case Form::Float: return builder_.term({Kind::Float, 0, term.number()});
        case Form::String: return string(term.text());
        case Form::Bytes: return builder_.string(term.text(), Kind::Bytes);
        case Form::List:
            return items.size() == 1 && items[0].is(Form::Splice) ? this->term(items[0][0]) : row(items);
        case Form::Tuple: return builder_.term({Kind::Tuple}, terms(items));
        case Form::Splice: return this->term(items[0]) | model::Term::kSplice;
        case Form::TypeKind: return apply(term == Term::type_kind() ? Core::TypeKind : Core::CopyableKind);
        case Form::NatKind:
            return term.number() == 0 ? apply(Core::NatKind)
                                      : apply(Core::BoundedNatKind, {builder_.nat(term.number())});
        case Form::FloatKind: return apply(Core::FloatKind);
        case Form::StringKind: return apply(Core::StringKind);
        case Form::BytesKind: return apply(Core::BytesKind);
        case Form::ListKind: return apply(Core::ListKind, {this->term(items[0])});
        case Form::TupleKind: return apply(Core::TupleKind, {this->term(items[0])});
        case Form::ConstKind: return apply(Core::ConstKind, {this->term(items[0])});
        case Form::StaticKind: return apply(Core::StaticKind);
        case Form::Variable: break;
    }
    const Id id = variable(term.number());
    const Term& declared = graph_.op(function_).scheme().parameters[term.number()];
    if (declared == items[0]) return id;
    fail(Code::InvalidVariable, "{} is a {}, but is used as a {}", to_string(term), to_string(declared),
         to_string(items[0]));
}

Id TermExporter::constant(const Constant& constant) {
    if (const auto known = constants_.find(constant.identity()); known != constants_.end())
        return known->second;
    const Id id = convert(constant);
    return constants_[constant.identity()] = id;
}

/// Strings and sizes go as JSON, which every release of upstream reads.
Id TermExporter::convert(const Constant& constant) {
    const Type& type = constant.type();
    const auto items = [&](Kind kind) {
        std::vector<Id> ids;
        for (const Constant& item : constant.items()) ids.push_back(this->constant(item));
        return builder_.term({kind}, ids);
    };
    const Constant::Kind kind = constant.kind();
    if (kind == Constant::Kind::Sum) {
        return apply(Core::ConstAdt, {row(type.items()), term(type[constant.number()]),
                                      builder_.nat(constant.number()), items(Kind::Tuple)});
    }
    if (kind == Constant::Kind::Integer)
        return apply(Core::ConstInt, {term(type[0]), builder_.nat(constant.number())});
    if (kind == Constant::Kind::Float)
        return apply(Core::ConstFloat, {builder_.term({Kind::Float, 0, constant.number()})});
    if (kind == Constant::Kind::Sequence &&
        type == types::array(constant.items().size(), type.items().back())) {
        return apply(Core::ConstArray, {term(type[0]), term(type[1]), items(Kind::List)});
    }
    if (kind == Constant::Kind::String && !is_utf8(constant.text()))
        fail(Code::Unsupported, "a string is not UTF-8");
    const std::string json = extension_constant_json(
        constant, [&](std::string_view name) { return version_of(name); }, spare_bytes_);
    spare_bytes_ -= json.size();
    return apply(Core::ConstJson, {term(type), string(json)});
}

Id TermExporter::metadata(const Metadata& item) {
    return item.other ? unquote(item.other) : apply(Core::MetaJson, {term(item.key), term(item.json)});
}

Id TermExporter::unquote(const Term& term) {
    if (!term.is(Form::Opaque) && term.items().empty()) return this->term(term);
    if (const auto known = quoted_terms_.find(term); known != quoted_terms_.end()) return known->second;
    if (term.text() == quoted::kWildcard) return builder_.term({});
    if (term.text() == quoted::kVariable) {
        if (term[0].number() < graph_.op(function_).scheme().parameters.size())
            return variable(term[0].number());
        fail(Code::Unsupported, "its metadata holds a parameter of another function");
    }
    if (term.text() == quoted::kSplice) return unquote(term[0]) | model::Term::kSplice;
    const bool is_application = term.text() == quoted::kApply || term.text() == quoted::kFunction;
    if (term.is(Form::Opaque) && !is_application)
        fail(Code::Unsupported, "its metadata holds an anonymous function");

    std::vector<Id> parts;
    for (const Term& item : term.items().subspan(is_application ? 2 : 0)) parts.push_back(unquote(item));
    const Id id = is_application ? unquote_application(term, parts)
                                 : builder_.term({term.is(Form::List) ? Kind::List : Kind::Tuple}, parts);
    return quoted_terms_[term] = id;
}

Id TermExporter::unquote_application(const Term& term, std::span<const Id> arguments) {
    if (const auto namesakes = functions_.find(term[0].text()); term.text() == quoted::kFunction &&
                                                                namesakes != functions_.end() &&
                                                                term[1].number() < namesakes->second.size()) {
        return builder_.apply(node(namesakes->second[term[1].number()]), arguments);
    }
    return builder_.apply(import(term[0].text(), Version::parse(term[1].text())), arguments);
}

}  // namespace hugrun
