#include <algorithm>
#include <map>
#include <set>
#include <unordered_set>

#include "hugrun/extension/error.hpp"
#include "hugrun/graph/package.hpp"

namespace hugrun {
namespace {

using Definitions = std::vector<std::shared_ptr<const Extension>>;

/// Whether every reader has it built in. Value arrays were standard once.
bool is_standard(const Extension& extension) {
    const std::string& name = extension.name();
    const bool is_in_library = name == "prelude" || name == "logic" || name == "ptr" ||
                               name.starts_with("arithmetic.") ||
                               (name.starts_with("collections.") && name != "collections.value_array");
    return is_in_library && Registry().find(name, extension.version()) != nullptr;
}

/// Adds the extensions that one graph uses, and those that their signatures use in turn.
class Collector {
  public:
    Collector(const Graph& graph, Definitions& carried)
        : graph_(graph), registry_(graph.registry()), carried_(carried) {}

    void run() {
        for (const auto& extension : carried_) visit(*extension);
        std::vector<bool> seen(graph_.op_count());
        for (Node node; node.index < graph_.node_count(); ++node.index) {
            const auto id = static_cast<std::size_t>(graph_.op_id(node));
            if (!seen[id]) visit(graph_.op(node));
            seen[id] = true;
        }
        for (const auto& [name, version] : unversioned_) use(registry_.find(name, version), version);
        for (const auto& [name, version] : graph_.requirements()) use(registry_.find(name, version), version);
        // A type has no version of its own, so any extension that defines it will do.
        while (!types_.empty()) {
            const std::string name = std::move(types_.extract(types_.begin()).value());
            const auto defines_it = [&](const auto& extension) {
                return extension->name() == extension_of(name) &&
                       extension->types().contains(unqualified(name));
            };
            if (std::ranges::none_of(carried_, defines_it)) use(registry_.find(extension_of(name)));
        }
    }

  private:
    void visit(const Op& op) {
        visit(op.signature().type());
        visit(op.scheme());
        for (const Term& argument : op.arguments()) visit(argument);
        if (op.value()) visit(op.value().type());
        if (op.kind() != OpKind::Extension) return;
        const std::optional<Version> version = op.extension_op().version;
        try {
            if (!version) {
                const Version fitting = registry_.resolve(op.extension_op()).version;
                Version& oldest = unversioned_.try_emplace(extension_of(op.name()), fitting).first->second;
                oldest = std::min(oldest, fitting);
                return;
            }
        } catch (const Error&) {
            // An invalid op is written as it is, beside the definition that it fails to match, if any.
        }
        use(registry_.find(extension_of(op.name()), version), version);
    }

    void visit(const Scheme& scheme) {
        for (const Term& kind : scheme.parameters) visit(kind);
        visit(scheme.body.type());
    }

    void visit(const Term& term) {
        if (!terms_.insert(term).second) return;
        if (term.is(Form::Opaque)) types_.emplace(term.text());
        for (const Term& item : term.items()) visit(item);
    }

    void use(const Extension* extension, std::optional<Version> wanted = {}) {
        if (extension == nullptr || !extensions_.insert(extension).second || is_standard(*extension)) return;
        for (const auto& other : carried_) {
            if (other->name() == extension->name() &&
                other->version().satisfies(wanted.value_or(extension->version())))
                return;
        }
        // Built-in definitions have no owner, and live for ever.
        const auto owner = std::ranges::find_if(registry_.added(),
                                                [&](const auto& added) { return added.get() == extension; });
        carried_.emplace_back(owner != registry_.added().end() ? *owner : nullptr, extension);
        visit(*extension);
    }

    void visit(const Extension& extension) {
        for (const auto& [name, op] : extension.ops()) {
            if (op.scheme) visit(*op.scheme);
        }
    }

    const Graph& graph_;
    const Registry& registry_;
    Definitions& carried_;
    std::unordered_set<Term> terms_;
    std::unordered_set<const Extension*> extensions_;
    std::set<std::string> types_;
    /// A reader takes one definition for all of an extension's unversioned ops: the oldest that any needs.
    std::map<std::string_view, Version> unversioned_;
};

}  // namespace

Definitions definitions_to_carry(const Package& package) {
    Definitions carried = package.extensions;
    for (const Graph& module : package.modules) Collector(module, carried).run();
    return carried;
}

}  // namespace hugrun
