// The legacy package and extension definitions. Inputs are JSON with no header.

#include "fuzz/exercise.hpp"
#include "hugrun/extension/error.hpp"
#include "hugrun/extension/registry.hpp"

namespace hugrun::fuzz {
namespace {

/// Applies each op to its own parameters, which runs substitution and the signature hooks.
void exercise_definition(std::string_view json) {
    try {
        const std::shared_ptr<const Extension> extension = Extension::from_json(json);
        Registry registry;
        registry.add(Extension::from_json(extension->to_json()));
        for (const auto& [name, op] : extension->ops()) {
            std::vector<Term> arguments;
            const Scheme scheme = op.scheme.value_or(Scheme());
            for (const Term& kind : scheme.parameters) {
                arguments.push_back(Term::variable(arguments.size(), kind));
            }
            to_string(registry.op(op.qualified_name, arguments).signature);
        }
    } catch (const Error&) {
        // A refusal is a sound answer.
    }
}

}  // namespace
}  // namespace hugrun::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const std::string_view json = hugrun::fuzz::as_text(data, size);
    hugrun::fuzz::exercise("HUGRiHJv?@" + std::string(json));
    hugrun::fuzz::exercise_definition(json);
    return 0;
}
