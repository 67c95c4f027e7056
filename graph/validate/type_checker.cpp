#include "graph/validate/type_checker.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "extension/kinds.hpp"

namespace hugrun {
namespace {

void require_kind(const Term& term) {
    static const Term kind_of_kinds = Term::static_kind();
    if (has_kind(term, kind_of_kinds)) return;
    throw Mismatch(Code::ArgumentKind,
                   fmt::format("a parameter needs a kind, such as type or nat, found {}", to_string(term)),
                   to_string(kind_of_kinds), to_string(term));
}

std::string bound_of(const Type& type) { return type.is_copyable() ? "copyable" : "linear"; }

}  // namespace

bool is_missing_definition(const Error& error) {
    return error.code() == Code::UnknownExtension || error.code() == Code::UnknownSymbol;
}

void TypeChecker::prefer(std::string_view extension, Version version) {
    Version& newest = versions_[std::string(extension)];
    newest = std::max(newest, version);
}

TypeChecker::Verdict TypeChecker::report(const Error& error, std::string_view qualified_name) {
    if (!is_missing_definition(error)) {
        report_(error, qualified_name);
        return Verdict::Faulty;
    }
    const bool is_extension = error.code() == Code::UnknownExtension;
    if (missing_.emplace(is_extension ? extension_of(qualified_name) : qualified_name).second)
        report_(error, qualified_name);
    return Verdict::Unknown;
}

TypeChecker::Verdict TypeChecker::check(const Term& term) {
    if (term.items().empty() && !term.is(Form::Opaque)) return Verdict::Sound;
    if (const auto known = verdicts_.find(term); known != verdicts_.end()) return known->second;
    Verdict verdict = Verdict::Sound;
    for (const Term& item : term.items()) verdict = std::max(verdict, check(item));
    try {
        if (verdict != Verdict::Faulty) check_alone(term);
    } catch (const Error& error) {
        verdict = std::max(verdict, report(error, term.text()));
    }
    return verdicts_[term] = verdict;
}

TypeChecker::Verdict TypeChecker::check(const Scheme& scheme) {
    const Verdict parameters = check_parameters(scheme.parameters);
    return std::max(parameters, check(scheme.body.type()));
}

TypeChecker::Verdict TypeChecker::check_parameters(std::span<const Term> kinds) {
    Verdict verdict = Verdict::Sound;
    for (const Term& kind : kinds) {
        try {
            // A list of the kind is sound just if the kind is one, and is remembered as any term is.
            verdict = std::max(verdict, check(Term::list_kind(kind)));
        } catch (const Error& error) {
            verdict = report(error, {});
        }
    }
    return verdict;
}

void TypeChecker::check_alone(const Term& term) const {
    if (term.is(Form::Opaque)) check_opaque(term);
    if (term.is(Form::ListKind)) require_kind(term[0]);
    if (term.is(Form::ConstKind) && !term[0].is_type()) {
        fail(Code::NotAType, "a constant parameter needs a type, found {}", to_string(term[0]));
    }
    if (term.is(Form::TupleKind)) {
        const Term kinds = Term::list_kind(Term::static_kind());
        check_arguments("a tuple kind", {&kinds, 1}, term.items());
    }
}

void TypeChecker::check_opaque(const Type& type) const {
    std::optional<Version> version;
    if (const auto preferred = versions_.find(extension_of(type.text())); preferred != versions_.end()) {
        if (registry_.find_type(type.text(), preferred->second) != nullptr) version = preferred->second;
    }
    const Type defined = registry_.type(type.text(), {type.items().begin(), type.items().end()}, version);
    if (defined == type) return;
    throw Mismatch(
        Code::BoundMismatch,
        fmt::format("{} is {}, but is stored as {}", to_string(type), bound_of(defined), bound_of(type)),
        bound_of(defined), bound_of(type));
}

}  // namespace hugrun
