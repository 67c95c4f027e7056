#include "graph/validate/files.hpp"

#include "extension/definition_reader.hpp"
#include "extension/fail.hpp"
#include "extension/term_reader.hpp"
#include "graph/diagnostics.hpp"
#include "graph/op_lowering.hpp"
#include "graph/validate/type_checker.hpp"
#include "hugrun/graph/validate.hpp"

namespace hugrun {
namespace {

/// A legacy package is a JSON object too, and may hold definitions.
bool is_definition(std::string_view text) {
    if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    if (!text.starts_with('{')) return false;
    bool has_definitions = false;
    for (std::size_t i = 1; i < text.size(); ++i) {
        if (text[i] != '"' && text[i] != '[' && text[i] != '{') continue;
        const std::string_view part = text.substr(i, json_extent(text.substr(i)));
        i += part.size() - 1;
        const std::size_t next = text.find_first_not_of(" \t\r\n", i + 1);
        if (next == std::string_view::npos || text[next] != ':') continue;
        if (part == R"("modules")" || part == R"("nodes")") return false;
        has_definitions |= part == R"("operations")" || part == R"("types")";
    }
    return has_definitions;
}

class DefinitionChecker {
  public:
    DefinitionChecker(std::string_view text, const ReadOptions& options)
        : document_(text, Code::InvalidDefinition, "the extension definition"),
          registry_(options.registry),
          nodes_left_(options.limits.nodes) {
        std::vector<Error> faults;
        extension_ = DefinitionReader::read(document_, document_.root(), &faults);
        for (const Error& fault : faults) add(fault, Severity::Error);
        try {
            if (faults.empty()) registry_.define(text, "this file");
        } catch (const Error& conflict) {
            add(conflict, Severity::Error);
        }
        registry_.add(extension_);
    }

    std::vector<Diagnostic> run() {
        if (extension_->name().empty()) return std::move(diagnostics_);
        for (const auto& [name, json] : members("types")) {
            if (!extension_->types().contains(name))
                unread_types_.emplace(extension_->name() + '.' + std::string(name));
        }
        check_all("types", extension_->types(),
                  [&](const TypeDef&, JsonView json) { check_types(json["params"], TermReader()); });
        check_all("operations", extension_->ops(),
                  [&](const OpDef& op, JsonView json) { check_op(op, json); });
        return std::move(diagnostics_);
    }

  private:
    /// Reading has reported a section that is missing or is no object.
    std::vector<std::pair<std::string_view, JsonView>> members(std::string_view section) const {
        for (const auto& [key, json] : document_.root().members()) {
            if (key == section && json.is_object()) return json.members();
        }
        return {};
    }

    template <class Definitions, class Check>
    void check_all(std::string_view section, const Definitions& definitions, const Check& check) {
        for (const auto& [name, json] : members(section)) {
            const auto read = definitions.find(name);
            if (read == definitions.end() || diagnostics_.size() >= Diagnostics::kMost) continue;
            try {
                const std::optional<JsonView> owner = json.find("extension");
                if (owner && owner->string() != extension_->name()) {
                    add_at(*owner,
                           Error(Code::InvalidDefinition, "this differs from the extension's name, " +
                                                              json_quoted(extension_->name())),
                           Severity::Warning);
                }
                check(read->second, json);
            } catch (const Error& error) {
                add(error, Severity::Error);
            }
        }
    }

    void check_op(const OpDef& op, JsonView json) {
        if (op.scheme && !(check_types(json["signature"]["params"], TermReader()) &&
                           check_types(json["signature"]["body"], TermReader(op.scheme->parameters)))) {
            return;
        }
        if (op.lowerings.empty()) return;
        for (std::size_t i = 0; const JsonView lowering : json["lower_funcs"].items()) {
            try {
                const std::size_t nodes =
                    read_lowering(op.lowerings.at(i++), op, registry_, nodes_left_).graph.node_count();
                nodes_left_ -= std::min<std::uint64_t>(nodes_left_, nodes);
            } catch (const Error& error) {
                add_at(lowering["hugr"], error, Severity::Error);
            }
        }
    }

    /// Says whether they are sound. A type that holds a faulty one is not reported as well.
    bool check_types(JsonView json, const TermReader& reader) {
        bool is_sound = true;
        if (json.is_array()) {
            for (const JsonView item : json.items()) is_sound &= check_types(item, reader);
        }
        if (!json.is_object()) return is_sound;
        for (const auto& [key, member] : json.members())
            is_sound &= key == "cached_decl" || check_types(member, reader);
        const std::optional<JsonView> form = json.find("t");
        if (!is_sound || !form || form->string() != "Opaque") return is_sound;

        TypeChecker types(registry_, [&](const Error& error, std::string_view name) {
            if (unread_types_.contains(name)) return;
            // Another extension may be supplied later, and its types may once have had other bounds.
            const bool may_do =
                error.code() == Code::UnknownExtension ||
                (error.code() == Code::BoundMismatch && extension_of(name) != extension_->name());
            add_at(json, error, may_do ? Severity::Warning : Severity::Error);
        });
        types.prefer(extension_->name(), extension_->version());
        return types.check(reader.type(json)) == TypeChecker::Verdict::Sound;
    }

    void add(const Error& error, Severity severity) {
        const std::size_t most =
            severity == Severity::Warning ? Diagnostics::kMostWarnings : Diagnostics::kMost;
        if (counts_[severity]++ >= most) return;
        diagnostics_.push_back(diagnostics_of(error).front());
        diagnostics_.back().severity = severity;
    }

    void add_at(JsonView place, const Error& error, Severity severity) {
        // Finding a path takes time, which is not spent on what will be left out.
        if (counts_[severity] < Diagnostics::kMost)
            add(Error(Code::InvalidDefinition, place.place() + ": " + error.what()), severity);
    }

    JsonDocument document_;
    Registry registry_;
    std::uint64_t nodes_left_;
    std::shared_ptr<const Extension> extension_;
    /// These types' definitions could not be read, which has been reported already.
    std::set<std::string, std::less<>> unread_types_;
    std::map<Severity, std::size_t> counts_;
    std::vector<Diagnostic> diagnostics_;
};

}  // namespace

std::vector<Diagnostic> validate_file(std::string_view contents, const ReadOptions& options) {
    if (contents.size() <= options.limits.bytes && is_definition(contents))
        return DefinitionChecker(contents, options).run();
    return validate(read_package(contents, options), Severity::Warning);
}

}  // namespace hugrun
