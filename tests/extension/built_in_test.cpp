#include "hugrun/extension/registry.hpp"
#include "tests/support/test.hpp"

namespace hugrun::test {

TEST_CASE("each built-in member that is parsed alone equals that of its whole definition") {
    const Registry registry;
    for (const Extension* extension : Registry::built_in()) {
        const Version version = extension->version();
        for (const auto& [name, type] : extension->types()) {
            CAPTURE(type.qualified_name);
            const TypeDef* alone = registry.find_type(type.qualified_name, version);
            REQUIRE(alone != nullptr);
            CHECK((alone->parameters == type.parameters && alone->bound == type.bound &&
                   alone->bound_from == type.bound_from));
            CHECK((registry.find_op(type.qualified_name, version) != nullptr) ==
                  extension->ops().contains(name));
        }
        for (const auto& [name, op] : extension->ops()) {
            CAPTURE(op.qualified_name);
            const OpDef* alone = registry.find_op(op.qualified_name, version);
            REQUIRE(alone != nullptr);
            CHECK((alone->scheme == op.scheme && alone->needs_hook == op.needs_hook &&
                   alone->version == version));
            CHECK((registry.find_type(op.qualified_name, version) != nullptr) ==
                  extension->types().contains(name));
        }
    }
}

}  // namespace hugrun::test
