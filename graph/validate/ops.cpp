#include <algorithm>
#include <deque>

#include "extension/fail.hpp"
#include "graph/validate/checks.hpp"
#include "graph/validate/constant_checker.hpp"
#include "graph/validate/resources.hpp"
#include "graph/validate/type_checker.hpp"
#include "graph/validate/variable_checker.hpp"

namespace hugrun {
namespace {

using Verdict = TypeChecker::Verdict;

struct SameOp {
    std::size_t operator()(const ExtensionOp* op) const {
        std::size_t hash = std::hash<std::string>()(op->qualified_name) ^ op->signature.type().hash();
        for (const Term& argument : op->arguments) boost::hash_combine(hash, argument.hash());
        return hash;
    }
    bool operator()(const ExtensionOp* a, const ExtensionOp* b) const { return *a == *b; }
};

/// Each distinct op is checked once. A fault of the op itself is reported at every node that has it; a
/// faulty type or a missing definition, only at the first.
class OpChecker {
  public:
    explicit OpChecker(Validation& validation)
        : validation_(validation),
          graph_(validation.graph),
          registry_(graph_.registry()),
          types_(registry_,
                 [this](const Error& error, std::string_view) { report(diagnostics_of(error).front()); }),
          variables_(validation.diagnostics),
          findings_(graph_.op_count()) {}

    void run() {
        for (const auto& [extension, version] : graph_.requirements()) types_.prefer(extension, version);
        detail::Table<Node> functions(graph_.node_count());
        for (std::uint32_t i = 1; i < graph_.node_count() && !validation_.diagnostics.full(); ++i) {
            const Node node{i};
            const OpKind kind = graph_.op(node).kind();
            const bool is_function = kind == OpKind::FuncDefn || kind == OpKind::FuncDecl;
            functions[i] = is_function ? node : functions[graph_.parent(node).index];
            check_node(node, functions[i]);
        }
        place_ = {};
        for (const auto& [extension, version] : graph_.requirements()) check_requirement(extension, version);
    }

  private:
    struct Finding {
        bool is_checked = false;
        bool has_faulty_types = false;
        bool has_variables = false;
        bool has_sound_variables = true;
        std::optional<Node> function;  // The last one under which its variables were checked.
        const Diagnostic* fault = nullptr;
    };

    void report(Diagnostic diagnostic) {
        diagnostic.where = place_;
        validation_.diagnostics.add(std::move(diagnostic));
    }

    /// An extension that is missing altogether is reported where it is used.
    void check_requirement(const std::string& extension, Version version) {
        if (registry_.has(extension, version)) return;
        if (const Extension* other = registry_.find(extension)) {
            types_.report(
                Error(Code::UnknownExtension,
                      fmt::format("types need extension {} {}, which version {} does not satisfy",
                                  printable(extension), to_string(version), to_string(other->version()))),
                extension + ".");
        }
    }

    void check_node(Node node, Node function) {
        place_ = node;
        const Op& op = graph_.op(node);
        Finding& finding = findings_[static_cast<std::size_t>(graph_.op_id(node))];
        if (!finding.is_checked) finding = check_op(op);
        if (finding.has_variables && !finding.has_faulty_types && finding.function != function) {
            finding.function = function;
            finding.has_sound_variables = check_variables(node, function);
        }
        if (finding.has_faulty_types || !finding.has_sound_variables) return validation_.excuse(node);
        if (finding.fault == nullptr) return;
        const bool is_error = finding.fault->severity == Severity::Error;
        if (is_error || validation_.diagnostics.wants_warnings()) report(*finding.fault);
        if (finding.fault->code == Code::SignatureMismatch) validation_.excuse(node);
    }

    bool check_variables(Node node, Node function) {
        try {
            return variables_.check(node, graph_.op(node), graph_.op(function).scheme().parameters);
        } catch (const Error& error) {  // The parameters are past the limits of a term.
            report(diagnostics_of(error).front());
            return false;
        }
    }

    Finding check_op(const Op& op) {
        if (op.kind() != OpKind::Extension) return examine(op);
        Finding& finding = extension_ops_[&op.extension_op()];
        if (!finding.is_checked) finding = examine(op);
        return finding;
    }

    Finding examine(const Op& op) {
        Verdict verdict = types_.check(op.signature().type());
        verdict = std::max(verdict, types_.check(op.scheme()));
        for (const Term& argument : op.arguments()) verdict = std::max(verdict, types_.check(argument));
        if (op.value()) verdict = std::max(verdict, types_.check(op.value().type()));

        Finding finding{.is_checked = true,
                        .has_faulty_types = verdict == Verdict::Faulty,
                        .has_variables = VariableChecker::has_variables(op)};
        try {
            if (std::optional<Diagnostic> fault = check_meaning(op))
                finding.fault = &faults_.emplace_back(*fault);
        } catch (const Error& error) {
            if (is_missing_definition(error)) {
                types_.report(error, op.name());
            } else if (verdict == Verdict::Sound) {
                finding.fault = &faults_.emplace_back(diagnostics_of(error).front());
            }
        }
        return finding;
    }

    /// Throws for an op that contradicts its definition, and returns a fault that no definition can express.
    std::optional<Diagnostic> check_meaning(const Op& op) {
        if (op.value()) constants_.check(op.value());
        if (op.kind() == OpKind::Call || op.kind() == OpKind::LoadFunction) check_instantiation(op);
        if (op.kind() != OpKind::Extension) return std::nullopt;

        registry_.resolve(op.extension_op());
        if (op.arguments().empty()) return std::nullopt;
        const Term& first = op.arguments()[0];
        if (op.name() == "tket.guppy.drop") return drops_.check(first);
        const bool has_tag =
            extension_of(op.name()) == "tket.result" || op.name() == "tket.debug.StateResult";
        if (!has_tag || !first.is(Form::String) || !first.text().empty()) return std::nullopt;
        return Diagnostic{
            .code = Code::EmptyTag, .message = "this result has an empty tag", .severity = Severity::Warning};
    }

    void check_instantiation(const Op& op) const {
        const Signature computed = registry_.instantiate("the function", op.scheme(), op.arguments());
        const Type& stored = op.kind() == OpKind::Call ? op.signature().type() : op.signature().outputs()[0];
        if (computed.type() == stored) return;
        throw Mismatch(Code::SignatureMismatch,
                       fmt::format("with these type arguments the function is {}, but it is used as {}",
                                   to_string(computed), to_string(stored)),
                       to_string(computed), to_string(stored));
    }

    Validation& validation_;
    const Graph& graph_;
    const Registry& registry_;
    Place place_;
    TypeChecker types_;
    VariableChecker variables_;
    ConstantChecker constants_;
    DropChecker drops_;
    std::vector<Finding> findings_;  // By op.
    std::unordered_map<const ExtensionOp*, Finding, SameOp, SameOp> extension_ops_;
    std::deque<Diagnostic> faults_;
};

}  // namespace

void check_ops(Validation& validation) { OpChecker(validation).run(); }

}  // namespace hugrun
