#pragma once

#include <functional>

#include "hugrun/extension/definition.hpp"

namespace hugrun {

class Plugin;
namespace plugins {
struct Table;
}

/// An op of an extension, applied to its type arguments.
struct ExtensionOp {
    std::string qualified_name;
    std::optional<Version> version;
    std::vector<Term> arguments;
    Signature signature;

    friend bool operator==(const ExtensionOp&, const ExtensionOp&) = default;
};

/// Computes the signature of an op whose definition says `"binary": true`, or throws `Error`. If the
/// definition has a scheme too, `declared` is its instantiation, and the hook only adds checks.
using SignatureHook =
    std::function<Signature(std::span<const Term> arguments, const std::optional<Signature>& declared)>;

/// The extensions that a graph may use, in any number of versions. Every registry knows the standard and
/// tket extensions, each of which is parsed when it is first needed. Const methods are thread-safe.
class Registry {
  public:
    /// Replaces an earlier addition of the same name and version.
    void add(std::shared_ptr<const Extension> extension);
    void set_signature_hook(std::string qualified_name, SignatureHook hook);

    /// Adds a definition from its JSON. `origin`, such as a file's name, is for messages. These three throw
    /// `Error`, and add nothing, for any fault or for a conflict with what one of them added before.
    void define(std::string_view json, const std::string& origin);
    /// Adds the definitions and implementations that `set_up` registers: see `plugin.hpp`. A graph that is
    /// read or built with this registry runs with them.
    void add_plugin(const std::string& origin, const std::function<void(Plugin&)>& set_up);
    /// The same from a shared library with a `HUGRUN_PLUGIN`. It is native code, and stays loaded.
    void load_plugin(const std::string& path);

    std::span<const std::shared_ptr<const Extension>> added() const { return added_; }
    /// Every built-in version of every built-in extension.
    static std::vector<const Extension*> built_in();

    /// With a version, the newest extension that satisfies it, a built-in one winning a tie. With none,
    /// the newest added one, else the newest built-in one. Null if there is none.
    const Extension* find(std::string_view name, std::optional<Version> version = {}) const;
    /// Whether `find` would give one. This parses nothing.
    bool has(std::string_view name, Version version) const;
    /// As `find`, but with no version only the extensions that define the name count.
    const TypeDef* find_type(std::string_view qualified_name, std::optional<Version> version = {}) const;
    const OpDef* find_op(std::string_view qualified_name, std::optional<Version> version = {}) const;

    /// These check the arguments against the definition's parameters, and throw `Error` for any fault.
    Type type(std::string_view qualified_name, std::vector<Term> arguments = {},
              std::optional<Version> version = {}) const;
    ExtensionOp op(std::string_view qualified_name, std::vector<Term> arguments = {},
                   std::optional<Version> version = {}) const;
    /// Nothing if the signature needs a hook that is not set.
    std::optional<Signature> instantiate(const OpDef& op, std::span<const Term> arguments) const;
    Signature instantiate(std::string_view owner, const Scheme& scheme,
                          std::span<const Term> arguments) const;

    /// The definition of an op that was stored with its signature. Throws `Error` unless the definition
    /// gives the same signature. An op with no version and no added definition may match any built-in one.
    const OpDef& resolve(const ExtensionOp& op) const;
    /// The newest built-in definition that gives the op its stored signature, whatever version it names; or
    /// null. A file can redefine any name, so code written for a built-in op should ask this first.
    static const OpDef* find_built_in(const ExtensionOp& op);

    /// Replaces variable i by `arguments[i]`, which must have its kind, and recomputes bounds.
    Term substitute(const Term& term, std::span<const Term> arguments) const;

  private:
    friend plugins::Table;

    template <class Found, class InAdded, class InBuiltIn>
    const Found* choose(std::string_view name, std::optional<Version> version, InAdded in_added,
                        InBuiltIn in_built_in) const;
    [[noreturn]] void fail_to_find(std::string_view what, std::string_view qualified_name,
                                   std::optional<Version> version) const;

    std::vector<std::shared_ptr<const Extension>> added_;
    std::multimap<std::string_view, const Extension*> added_by_name_;
    std::map<std::string, SignatureHook, std::less<>> hooks_;
    std::shared_ptr<const plugins::Table> plugins_;
};

}  // namespace hugrun
