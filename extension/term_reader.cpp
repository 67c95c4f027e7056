#include "extension/term_reader.hpp"

#include "extension/base64.hpp"
#include "extension/fail.hpp"

namespace hugrun {
namespace {

[[noreturn]] void reject_tag(JsonView tag, std::string_view what) {
    tag.reject(fmt::format("\"{}\" is not {}", printable(tag.string()), what));
}

}  // namespace

Bound TermReader::bound(JsonView json) {
    if (json.string() == "C") return Bound::Copyable;
    if (json.string() == "A") return Bound::Linear;
    reject_tag(json, R"(a bound: write "C" for copyable or "A" for any type)");
}

Term TermReader::variable(JsonView index, const Term& recorded_kind) const {
    if (!parameters_) return Term::variable(index.nat(), recorded_kind);
    if (index.nat() >= parameters_->size()) {
        index.reject(fmt::format("variable {} is not declared: the signature has {}", index.nat(),
                                 counted(parameters_->size(), "parameter")));
    }
    return Term::variable(index.nat(), (*parameters_)[index.nat()]);
}

std::string TermReader::qualified_name(JsonView json, std::string_view key) const {
    const std::string_view extension = json["extension"].string();
    return fmt::format("{}.{}",
                       observer_ != nullptr ? observer_->extension_name(extension) : std::string(extension),
                       json[key].string());
}

std::optional<Version> TermReader::extension_version(JsonView json) {
    const std::optional<JsonView> text = json.find("extension_version");
    if (!text) return std::nullopt;
    const std::optional<Version> version = Version::parse(text->string());
    if (!version) text->reject(R"(expected a version such as "0.1.0")");
    return version;
}

Type TermReader::opaque(JsonView json) const {
    const std::string name = qualified_name(json, "id");
    const std::optional<Version> version = extension_version(json);
    if (version && observer_ != nullptr) observer_->on_version(extension_of(name), *version);
    return Term::opaque(name, arguments(json["args"]), bound(json["bound"]));
}

/// A type, or for a row variable a list.
Term TermReader::row_item(JsonView json) const {
    const std::string_view tag = json["t"].string();
    if (tag == "Q") return types::qubit();
    if (tag == "I") return types::usize();
    if (tag == "G") return signature(json).type();
    if (tag == "Opaque") return opaque(json);
    if (tag == "V" || tag == "R") {
        const Term kind = Term::type_kind(bound(json["b"]));
        Term found = variable(json["i"], tag == "V" ? kind : Term::list_kind(kind));
        if (tag == "V" ? !found.is_type() : !found.is_row()) {
            json.reject(tag == "V" ? "this variable is not a type" : "this variable is not a list of types");
        }
        return found;
    }
    if (tag != "Sum") reject_tag(json["t"], "a form of type");
    return sum(json);
}

Type TermReader::sum(JsonView json) const {
    if (json["s"].string() == "Unit") {
        // A few digits must not ask for megabytes. Upstream stops at 255.
        constexpr std::uint64_t kMostVariants = 4096;
        if (json["size"].nat() > kMostVariants) {
            json["size"].reject(fmt::format("a unit sum has at most {} variants", kMostVariants));
        }
        return types::unit_sum(json["size"].nat());
    }
    if (json["s"].string() != "General") reject_tag(json["s"], "a form of sum");
    std::vector<Term> rows;
    for (const JsonView variant : json["rows"].items()) rows.push_back(row(variant));
    return Term::sum(std::move(rows));
}

Type TermReader::type(JsonView json) const {
    Term term = row_item(json);
    if (!term.is_type()) json.reject("a row variable cannot stand for one type");
    return term;
}

Term TermReader::row(JsonView json) const {
    std::vector<Term> items;
    for (const JsonView item : json.items()) {
        const Term term = row_item(item);
        items.push_back(term.is_type() ? term : term[0]);
    }
    return Term::list(std::move(items));
}

Signature TermReader::signature(JsonView json) const {
    return Signature(Term::function(row(json["input"]), row(json["output"])));
}

/// Older writers put a row variable among the items, where newer ones give it bare or concatenate.
Term TermReader::list(JsonView json) const {
    std::vector<Term> items;
    for (const JsonView item : json.items()) {
        const Term term = argument(item);
        const bool is_row_variable =
            term.is_row() && item["tya"].string() != "List" && item["tya"].string() != "ListConcat";
        items.push_back(is_row_variable ? term[0] : term);
    }
    return Term::list(std::move(items));
}

Term TermReader::argument(JsonView json) const {
    if (json.find("tp")) return kind(json);
    const std::string_view tag = json["tya"].string();
    if (tag == "Type") return row_item(json["ty"]);
    if (tag == "BoundedNat") return Term::nat(json["n"].nat());
    if (tag == "String") return Term::string(json["arg"].string());
    if (tag == "Float") return Term::real(json["value"].real());
    if (tag == "List" || tag == "Sequence") return list(json["elems"]);
    if (tag == "Tuple") return Term::tuple(arguments(json["elems"]));
    if (tag == "Variable") return variable(json["idx"], kind(json["cached_decl"]));
    if (tag == "Bytes") {
        const std::optional<std::string> data = decode_base64(json["value"].string());
        if (!data) json["value"].reject("expected base64");
        return Term::bytes(*data);
    }
    if (tag == "TupleConcat") {
        std::vector<Term> items;
        for (const Term& part : arguments(json["tuples"])) {
            if (!part.is(Form::Tuple)) json["tuples"].reject("only literal tuples can be concatenated");
            items.insert(items.end(), part.items().begin(), part.items().end());
        }
        return Term::tuple(std::move(items));
    }
    if (tag != "ListConcat") reject_tag(json["tya"], "a form of argument");
    const std::vector<Term> lists = arguments(json["lists"]);
    for (const Term& part : lists) {
        if (!part.is(Form::List)) json["lists"].reject("only lists can be concatenated");
    }
    return Term::concatenate(lists);
}

std::vector<Term> TermReader::arguments(JsonView json) const {
    std::vector<Term> terms;
    for (const JsonView item : json.items()) terms.push_back(argument(item));
    return terms;
}

Term TermReader::kind(JsonView json) const {
    const std::string_view tag = json["tp"].string();
    if (tag == "Type") return Term::type_kind(bound(json["b"]));
    if (tag == "String") return Term::string_kind();
    if (tag == "Float") return Term::float_kind();
    if (tag == "Bytes") return Term::bytes_kind();
    if (tag == "StaticType") return Term::static_kind();
    if (tag == "List") return Term::list_kind(kind(json["param"]));
    if (tag == "Tuple") {
        const JsonView parts = json["params"];
        const Term list = parts.is_array() ? Term::list(kinds(parts)) : argument(parts);
        if (!list.is(Form::List)) parts.reject("expected a list of kinds");
        return Term::tuple_kind(list);
    }
    if (tag == "ConstType") return Term::const_kind(type(json["ty"]));
    if (tag != "BoundedNat") reject_tag(json["tp"], "a kind of parameter");
    const std::optional<JsonView> limit = json.find("bound");
    if (limit && limit->nat() == 0) limit->reject("no number is below 0");
    return Term::nat_kind(limit ? limit->nat() : 0);
}

std::vector<Term> TermReader::kinds(JsonView json) const {
    std::vector<Term> terms;
    for (const JsonView item : json.items()) terms.push_back(kind(item));
    return terms;
}

}  // namespace hugrun
