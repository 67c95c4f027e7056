#pragma once

#include "extension/embedded.hpp"
#include "hugrun/extension/registry.hpp"

namespace hugrun {

/// `schemas/extensions/NAME-VERSION.json`.
std::span<const EmbeddedFile> embedded_extensions();

/// Newest first. This parses nothing.
std::vector<Version> built_in_versions(std::string_view name);
/// One of those versions, parsed on first use.
const Extension& built_in_extension(std::string_view name, Version version);
/// One member of such a version, for which nothing else is parsed; or null.
const TypeDef* built_in_type(std::string_view qualified_name, Version version);
const OpDef* built_in_op(std::string_view qualified_name, Version version);

/// Returns the op's hook, or null if it has none.
const SignatureHook* built_in_hook(std::string_view qualified_name);

}  // namespace hugrun
