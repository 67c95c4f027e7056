#pragma once

#include "hugrun/graph/package.hpp"

namespace hugrun {

struct LinkOptions {
    /// If not, the result has no entry point, and several modules may mark one.
    bool keep_entry_point = true;
};

/// Joins the modules into one, in order. Public functions of one name become one function: the definition
/// if there is one, else a declaration. Everything private is kept, though a controlled or daggered
/// variant whose name an earlier module has gains a suffix.
///
/// Throws `Rejected`, with every reason, if a module is invalid; if a public name has two schemes or two
/// definitions; if two modules mark an entry point; or if the modules disagree about an extension. Modules
/// are numbered through all the packages. The result has the signature hooks of the first module.
Graph link(std::span<const Package> packages, const LinkOptions& options = {});
Graph link(const Package& package, const LinkOptions& options = {});

}  // namespace hugrun
