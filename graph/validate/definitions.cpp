// Reading a definition checks all that needs no other definition, such as its variables. This checks the
// rest.

#include "extension/fail.hpp"
#include "graph/diagnostics.hpp"
#include "graph/validate/type_checker.hpp"
#include "hugrun/graph/validate.hpp"

namespace hugrun {

std::vector<Diagnostic> validate(const Registry& registry) {
    std::vector<Diagnostic> diagnostics;
    for (const auto& extension : registry.added()) {
        std::string_view owner;
        TypeChecker types(registry, [&](const Error& error) {
            if (diagnostics.size() >= Diagnostics::kMost) return;
            Diagnostic& diagnostic = diagnostics.emplace_back(diagnostics_of(error).front());
            diagnostic.message = fmt::format("in the definition of {}, version {}: {}", printable(owner),
                                             to_string(extension->version()), diagnostic.message);
            if (!is_missing_definition(error)) diagnostic.hint = usual_hint(Code::InvalidDefinition);
            diagnostic.code = Code::InvalidDefinition;
        });
        types.prefer(extension->name(), extension->version());
        types.check_bounds_only_of(extension->name());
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
