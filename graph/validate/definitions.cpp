// Reading a definition checks all that needs no other definition, such as its variables. This checks the
// rest.

#include "extension/fail.hpp"
#include "graph/diagnostics.hpp"
#include "graph/validate/type_checker.hpp"
#include "hugrun/graph/validate.hpp"

namespace hugrun {
namespace {

/// A definition does not say which versions of other extensions it was written against. Their types may
/// since have gone or, as arrays did, become linear. That only matters to a node that uses the op, and is an
/// error there.
bool may_be_outdated(const Error& error, std::string_view type, const Extension& extension) {
    return (is_missing_definition(error) || error.code() == Code::BoundMismatch) &&
           extension_of(type) != extension.name();
}

}  // namespace

std::vector<Diagnostic> validate(const Registry& registry, Severity least) {
    std::vector<Diagnostic> diagnostics;
    std::size_t warnings_left = least == Severity::Warning ? Diagnostics::kMostWarnings : 0;
    for (const auto& extension : registry.added()) {
        std::string_view owner;
        TypeChecker types(registry, [&](const Error& error, std::string_view type) {
            const bool is_warning = may_be_outdated(error, type, *extension);
            if (diagnostics.size() >= Diagnostics::kMost || (is_warning && warnings_left == 0)) return;
            warnings_left -= is_warning ? 1 : 0;
            Diagnostic& diagnostic = diagnostics.emplace_back(diagnostics_of(error).front());
            diagnostic.message = fmt::format("in the definition of {}, version {}: {}", printable(owner),
                                             to_string(extension->version()), diagnostic.message);
            if (!is_missing_definition(error)) diagnostic.hint = usual_hint(Code::InvalidDefinition);
            diagnostic.code = Code::InvalidDefinition;
            diagnostic.severity = is_warning ? Severity::Warning : Severity::Error;
        });
        types.prefer(extension->name(), extension->version());
        for (const auto& [name, type] : extension->types()) {
            owner = type.qualified_name;
            types.check_parameters(type.parameters);
        }
        for (const auto& [name, op] : extension->ops()) {
            owner = op.qualified_name;
            if (op.scheme) types.check(*op.scheme);
        }
    }
    return diagnostics;
}

}  // namespace hugrun
