#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "extension/fail.hpp"
#include "graph/validate/checks.hpp"

namespace hugrun {
namespace {

/// Each distinct op and type is checked once, and its fault reported at the first node that has it.
class OpChecker {
  public:
    OpChecker(const Graph& graph, Diagnostics& diagnostics)
        : graph_(graph), registry_(graph.registry()), diagnostics_(diagnostics) {}

    void run() {
        for (const auto& [extension, version] : graph_.requirements()) {
            Version& newest = versions_[extension];
            newest = std::max(newest, version);
            check_requirement(extension, version);
        }
        std::vector<bool> checked(graph_.op_count());
        std::vector<Node> functions(graph_.node_count());
        for (std::uint32_t i = 1; i < graph_.node_count() && !diagnostics_.full(); ++i) {
            node_ = {i};
            const Op& op = graph_.op(node_);
            const bool is_function = op.kind() == OpKind::FuncDefn || op.kind() == OpKind::FuncDecl;
            functions[i] = is_function ? node_ : functions[graph_.parent(node_).index];
            const auto id = static_cast<std::size_t>(graph_.op_id(node_));
            if (!checked[id]) check_op(op);
            checked[id] = true;
            check_variables(op, graph_.op(functions[i]).scheme().parameters);
        }
    }

  private:
    template <class Check>
    void report_faults(Check check) {
        try {
            check();
        } catch (const Error& error) {
            const bool is_unknown = error.code() == Code::UnknownExtension;
            diagnostics_.add({.code = error.code(),
                              .where = node_,
                              .message = error.what(),
                              .hint = is_unknown ? "supply its definition with --extension" : ""});
        }
    }

    void check_requirement(const std::string& extension, Version version) {
        const Extension* other =
            registry_.find(extension, version) == nullptr ? registry_.find(extension) : nullptr;
        if (other == nullptr)
            return;  // An extension that is missing altogether is reported where it is used.
        diagnostics_.add(
            {.code = Code::UnknownExtension,
             .message = fmt::format("types need extension {} {}, which version {} does not satisfy",
                                    printable(extension), to_string(version), to_string(other->version())),
             .hint = "supply its definition with --extension"});
    }

    void check_op(const Op& op) {
        check_types(op.signature().type());
        check_types(op.scheme().body.type());
        for (const Term& term : op.scheme().parameters) check_types(term);
        for (const Term& term : op.arguments()) check_types(term);
        if (op.value()) check_types(op.value().type());
        if (op.kind() == OpKind::Extension) report_faults([&] { registry_.resolve(op.extension_op()); });
        if (op.kind() == OpKind::Call || op.kind() == OpKind::LoadFunction) {
            report_faults([&] { check_instantiation(op); });
        }
    }

    void check_instantiation(const Op& op) const {
        const Signature computed = registry_.instantiate("the function", op.scheme(), op.arguments());
        const Type& stored = op.kind() == OpKind::Call ? op.signature().type() : op.signature().outputs()[0];
        if (computed.type() == stored) return;
        fail(Code::SignatureMismatch, "with these type arguments the function is {}, but it is used as {}",
             to_string(computed), to_string(stored));
    }

    void check_types(const Term& term) {
        if ((term.items().empty() && !term.is(Form::Opaque)) || !checked_terms_.insert(term).second) return;
        for (const Term& item : term.items()) check_types(item);
        if (term.is(Form::Opaque)) report_faults([&] { check_opaque(term); });
    }

    void check_opaque(const Type& type) const {
        std::optional<Version> version;
        if (const auto required = versions_.find(extension_of(type.text())); required != versions_.end()) {
            const Extension* extension = registry_.find(required->first, required->second);
            const bool defines_it =
                extension != nullptr && extension->types().contains(unqualified(type.text()));
            if (defines_it) version = required->second;
        }
        const Type defined = registry_.type(type.text(), {type.items().begin(), type.items().end()}, version);
        if (defined == type) return;
        fail(Code::BoundMismatch, "{} is {}, but is stored as if it were not", to_string(type),
             defined.is_copyable() ? "copyable" : "linear");
    }

    void check_variables(const Op& op, std::span<const Term> parameters) {
        const bool has_own_scheme = op.kind() == OpKind::Call || op.kind() == OpKind::LoadFunction;
        check_variables(op.scheme().body.type(), has_own_scheme ? op.scheme().parameters : parameters);
        check_variables(op.signature().type(), parameters);
        for (const Term& argument : op.arguments()) check_variables(argument, parameters);
    }

    void check_variables(const Term& term, std::span<const Term> parameters) {
        if (!term.has_variables() ||
            !checked_variables_.emplace(term.items().data(), parameters.data()).second) {
            return;
        }
        if (!term.is(Form::Variable)) {
            for (const Term& item : term.items()) check_variables(item, parameters);
        } else if (term.number() >= parameters.size() || parameters[term.number()] != term[0]) {
            diagnostics_.add(
                {.code = Code::InvalidVariable,
                 .where = node_,
                 .message = fmt::format("{} is used as a {}, but the function's parameters are {}",
                                        to_string(term), to_string(term[0]), to_string(parameters))});
        }
    }

    const Graph& graph_;
    const Registry& registry_;
    Diagnostics& diagnostics_;
    Node node_;
    std::unordered_map<std::string_view, Version> versions_;
    std::unordered_set<Term> checked_terms_;
    std::set<std::pair<const Term*, const Term*>> checked_variables_;
};

}  // namespace

void check_ops(const Graph& graph, Diagnostics& diagnostics) { OpChecker(graph, diagnostics).run(); }

}  // namespace hugrun
