// The plugin's side of registration.

#include "hugrun/extension/plugin.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "extension/plugin/boundary.hpp"

namespace hugrun {
namespace {

using detail::check;
using detail::Match;
using detail::ParameterForm;
using detail::ResultForm;
using plugins::import_term;
using plugins::to_text;

struct Registered {
    detail::Implementation implementation;
    std::shared_ptr<const detail::TypeNames> names;
};

HugrunPassing passing_of(const ParameterForm& form, const Type& type) {
    if (form.is_rest && form.is_reference && !form.is_const)
        fail(Code::WrongPrototype, "a hugrun::Rest cannot be borrowed");
    if (form.is_rest || !form.is_reference || (form.is_const && type.is_copyable())) return kHugrunTaken;
    if (form.is_object && type.is_copyable()) {
        fail(Code::WrongPrototype,
             "copies of a {} share one object, so take it by value or as a const reference", to_string(type));
    }
    // Reading a parameter moves the objects within it, so those must be put back.
    return form.is_object || (form.is_const && !form.has_objects) ? kHugrunLent : kHugrunChanged;
}

/// `declared` has the passing, once that is known.
Match match(const detail::Implementation& function, const Signature& signature, const Match* declared) {
    const std::span<const ParameterForm> forms = function.parameters;
    const std::span inputs = signature.inputs();
    const std::size_t fixed = std::ranges::find(forms, true, &ParameterForm::is_rest) - forms.begin();
    if (fixed + 1 < forms.size()) fail(Code::WrongPrototype, "a hugrun::Rest must be the last parameter");
    if (fixed == forms.size() ? inputs.size() != fixed : inputs.size() < fixed)
        fail(Code::WrongPrototype, "C++ has {} where HUGR has {}", counted(fixed, "input"), inputs.size());

    Match made{{inputs.begin(), inputs.begin() + fixed}};
    if (fixed < forms.size()) made.parameters.push_back(types::tuple({inputs.begin() + fixed, inputs.end()}));
    Row borrowed;
    for (std::size_t i = 0; i < forms.size(); ++i) {
        made.passing.push_back(declared != nullptr ? declared->passing[i]
                                                   : passing_of(forms[i], made.parameters[i]));
        if (made.passing[i] != kHugrunTaken) borrowed.push_back(inputs[i]);
    }
    const std::span outputs = signature.outputs();
    if (outputs.size() < borrowed.size() || !std::ranges::equal(outputs.last(borrowed.size()), borrowed)) {
        fail(Code::WrongPrototype,
             "C++ borrows {} by reference, but HUGR's outputs do not end with that; take by value what is "
             "consumed",
             to_string(borrowed));
    }
    const Row results(outputs.begin(), outputs.end() - static_cast<std::ptrdiff_t>(borrowed.size()));
    if (function.result == ResultForm::Single && results.size() != 1)
        fail(Code::WrongPrototype, "C++ has 1 result where HUGR has {}", results.size());
    made.result =
        results.size() == 1 && function.result != ResultForm::Rest ? results[0] : types::tuple(results);
    return made;
}

const char* bind(void* data, const HugrunUse* use, HugrunBound* bound) {
    return plugins::guarded([&] {
        const auto& [function, names] = *static_cast<const Registered*>(data);
        const Match declared = match(function, Signature(import_term(use->declared)), nullptr);
        function.bind(declared, {*names, nullptr, !function.is_formula}, {}, nullptr);
        if (use->signature == nullptr) return;

        const Match used = match(function, Signature(import_term(use->signature)), &declared);
        for (std::size_t i = 0; i < used.passing.size(); ++i) {
            if (used.passing[i] != kHugrunTaken) bound->passing[i] = used.passing[i];
        }
        function.bind(used, {*names, use, !function.is_formula}, import_term(use->arguments).items(), bound);
    });
}

const char* compute(void* hook, const HugrunTerm* arguments, const HugrunTerm* declared,
                    const HugrunTerm** computed) {
    return plugins::guarded([&] {
        const Signature signature = (*static_cast<const SignatureHook*>(hook))(
            import_term(arguments).items(),
            declared != nullptr ? std::optional(Signature(import_term(declared))) : std::nullopt);
        thread_local plugins::ExportedTerms terms;
        terms = {};
        *computed = terms(signature.type());
    });
}

}  // namespace

void Plugin::define(std::string_view json) { check(host_.define(&host_, to_text(json))); }
void Plugin::tag(std::string_view tag) { check(host_.tag(&host_, to_text(tag))); }

void Plugin::signature(std::string_view name, SignatureHook hook) {
    check(host_.signature(&host_, to_text(name), new SignatureHook(std::move(hook)),
                          detail::destroy<SignatureHook>, compute));
}

void Plugin::add_type(std::string_view name, std::type_index cpp_type, std::size_t words) {
    check(host_.type(&host_, to_text(name), words));
    names_->emplace(name, cpp_type);
}

void Plugin::add(HugrunRole role, std::string_view name, detail::Implementation implementation) {
    check(host_.implement(&host_, role, to_text(name), new Registered{std::move(implementation), names_},
                          detail::destroy<Registered>, bind));
}

const char* detail::set_up(HugrunHost& host, std::initializer_list<const char*> definitions,
                           void (*body)(Plugin&)) noexcept {
    return plugins::guarded([&] {
        Plugin plugin(host);
        for (const char* const json : definitions) plugin.define(json);
        body(plugin);
    });
}

}  // namespace hugrun
