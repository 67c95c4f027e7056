#include "hugrun/extension/registry.hpp"

#include <algorithm>

#include "extension/built_in.hpp"
#include "extension/fail.hpp"
#include "extension/kinds.hpp"

namespace hugrun {
namespace {

template <class Members>
const typename Members::mapped_type* member(const Members& members, std::string_view qualified_name) {
    const auto found = members.find(unqualified(qualified_name));
    return found != members.end() ? &found->second : nullptr;
}

}  // namespace

void Registry::add(std::shared_ptr<const Extension> extension) {
    for (auto [entry, end] = added_by_name_.equal_range(extension->name()); entry != end; ++entry) {
        const Extension* earlier = entry->second;
        if (earlier->version() != extension->version()) continue;
        added_by_name_.erase(entry);
        std::erase_if(added_, [&](const auto& owned) { return owned.get() == earlier; });
        break;
    }
    added_by_name_.emplace(extension->name(), extension.get());
    added_.push_back(std::move(extension));
}

void Registry::set_signature_hook(std::string qualified_name, SignatureHook hook) {
    hooks_[std::move(qualified_name)] = std::move(hook);
}

template <class Found, class InAdded, class InBuiltIn>
const Found* Registry::choose(std::string_view name, std::optional<Version> version, InAdded in_added,
                              InBuiltIn in_built_in) const {
    const Extension* best = nullptr;
    for (auto [entry, end] = added_by_name_.equal_range(name); entry != end; ++entry) {
        const Extension& added = *entry->second;
        const bool fits = version ? added.version().satisfies(*version) : in_added(added) != nullptr;
        if (fits && (best == nullptr || added.version() > best->version())) best = &added;
    }
    for (const Version candidate : built_in_versions(name)) {
        if (version) {
            if (candidate.satisfies(*version) && (best == nullptr || candidate >= best->version()))
                return in_built_in(candidate);
        } else if (const Found* found = best == nullptr ? in_built_in(candidate) : nullptr) {
            return found;
        }
    }
    return best != nullptr ? in_added(*best) : nullptr;
}

const Extension* Registry::find(std::string_view name, std::optional<Version> version) const {
    return choose<Extension>(
        name, version, [](const Extension& added) { return &added; },
        [&](Version chosen) { return &built_in_extension(name, chosen); });
}

bool Registry::has(std::string_view name, Version version) const {
    return choose<void>(
               name, version, [](const Extension& added) { return &added; },
               [this](Version) { return this; }) != nullptr;
}

const TypeDef* Registry::find_type(std::string_view qualified_name, std::optional<Version> version) const {
    return choose<TypeDef>(
        extension_of(qualified_name), version,
        [&](const Extension& added) { return member(added.types(), qualified_name); },
        [&](Version chosen) { return built_in_type(qualified_name, chosen); });
}

const OpDef* Registry::find_op(std::string_view qualified_name, std::optional<Version> version) const {
    return choose<OpDef>(
        extension_of(qualified_name), version,
        [&](const Extension& added) { return member(added.ops(), qualified_name); },
        [&](Version chosen) { return built_in_op(qualified_name, chosen); });
}

void Registry::fail_to_find(std::string_view what, std::string_view qualified_name,
                            std::optional<Version> version) const {
    const std::string_view name = extension_of(qualified_name);
    if (const Extension* extension = find(name, version)) {
        fail(Code::UnknownSymbol, "extension {} {} has no {} named {}", printable(name),
             to_string(extension->version()), what, printable(unqualified(qualified_name)));
    }
    if (const Extension* other = find(name); other != nullptr && version) {
        fail(Code::UnknownExtension, "{} needs extension {} {}, which version {} does not satisfy",
             printable(qualified_name), printable(name), to_string(*version), to_string(other->version()));
    }
    fail(Code::UnknownExtension, "{} needs extension {}, which is neither built in nor supplied",
         printable(qualified_name), printable(name));
}

Type Registry::type(std::string_view qualified_name, std::vector<Term> arguments,
                    std::optional<Version> version) const {
    const TypeDef* definition = find_type(qualified_name, version);
    if (definition == nullptr) fail_to_find("type", qualified_name, version);
    check_arguments(qualified_name, definition->parameters, arguments);
    const Bound bound = definition->bound_for(arguments);
    return Term::opaque(qualified_name, std::move(arguments), bound);
}

ExtensionOp Registry::op(std::string_view qualified_name, std::vector<Term> arguments,
                         std::optional<Version> version) const {
    const OpDef* definition = find_op(qualified_name, version);
    if (definition == nullptr) fail_to_find("op", qualified_name, version);
    const std::optional<Signature> signature = instantiate(*definition, arguments);
    if (!signature) {
        fail(Code::Unsupported, "the signature of {} needs a hook: see Registry::set_signature_hook",
             printable(qualified_name));
    }
    return {definition->qualified_name, definition->version, std::move(arguments), *signature};
}

Signature Registry::instantiate(std::string_view owner, const Scheme& scheme,
                                std::span<const Term> arguments) const {
    check_arguments(owner, scheme.parameters, arguments);
    return Signature(substitute(scheme.body.type(), arguments));
}

std::optional<Signature> Registry::instantiate(const OpDef& op, std::span<const Term> arguments) const {
    std::optional<Signature> declared;
    if (op.scheme) declared = instantiate(op.qualified_name, *op.scheme, arguments);
    if (!op.needs_hook) return declared;
    const auto own = hooks_.find(op.qualified_name);
    const SignatureHook* hook = own != hooks_.end() ? &own->second : built_in_hook(op.qualified_name);
    return hook != nullptr ? (*hook)(arguments, declared) : declared;
}

const OpDef& Registry::resolve(const ExtensionOp& op) const {
    const OpDef* definition = find_op(op.qualified_name, op.version);
    if (definition == nullptr) fail_to_find("op", op.qualified_name, op.version);
    try {
        const std::optional<Signature> computed = instantiate(*definition, op.arguments);
        if (!computed || computed == op.signature) return *definition;
        throw Mismatch(Code::SignatureMismatch,
                       fmt::format("{} has the signature {} in version {}, but is stored with {}",
                                   printable(op.qualified_name), to_string(*computed),
                                   to_string(definition->version), to_string(op.signature)),
                       to_string(*computed), to_string(op.signature));
    } catch (const Error&) {
        const bool may_be_older = !op.version && !added_by_name_.contains(extension_of(op.qualified_name));
        if (const OpDef* older = may_be_older ? find_built_in(op) : nullptr) return *older;
        throw;
    }
}

const OpDef* Registry::find_built_in(const ExtensionOp& op) {
    const std::string_view extension = extension_of(op.qualified_name);
    for (const Version version : built_in_versions(extension)) {
        const OpDef* definition = built_in_op(op.qualified_name, version);
        try {
            if (definition != nullptr && Registry().instantiate(*definition, op.arguments) == op.signature)
                return definition;
        } catch (const Error&) {
            continue;  // The arguments may fit another version.
        }
    }
    return nullptr;
}

}  // namespace hugrun
