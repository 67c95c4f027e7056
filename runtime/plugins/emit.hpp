// runtime/plugins: calls the ops, types, constants and functions that plugins register.
//
// Start here: emit.cpp lowers each use of one to a native that passes flat words. At run time that native
// goes through the thread's `Caller` (caller.hpp), which also serves the plugin's requests for strings,
// objects, outputs and gates. Adding a plugin needs no change in this folder: see docs/extending.md.

#pragma once

#include "runtime/lower/library.hpp"

namespace hugrun {
class Plugin;
}

namespace hugrun::plugins {

using ir::Values;

/// Returns the object through which lowering reaches plugins.
const lower::PluginHooks& hooks();

/// Emits the value of an external symbol. Throws `Error` if nothing defines it.
Values load_symbol(lower::Emitter& emit, std::string_view name, const Type& type);

/// Adds the ops that `set_up` registers to the library, as built-in ones.
void add_built_in(lower::Library& library, const std::function<void(Plugin&)>& set_up);

}  // namespace hugrun::plugins
