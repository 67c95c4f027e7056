#include "extension/definition_reader.hpp"

#include "extension/fail.hpp"
#include "extension/term_reader.hpp"

namespace hugrun {

struct Extension::Source {
    JsonDocument document;
    JsonView json;
};

namespace {

std::string description(JsonView json) {
    const std::optional<JsonView> text = json.find("description");
    return std::string(text ? text->string() : "");
}

std::string qualified_name(std::string_view extension, std::string_view key, JsonView json) {
    if (json["name"].string() != key) {
        json["name"].reject(fmt::format("the name differs from its key, \"{}\"", printable(key)));
    }
    return fmt::format("{}.{}", extension, key);
}

TypeDef read_type(std::string name, JsonView json) {
    TypeDef type;
    type.qualified_name = std::move(name);
    type.description = description(json);
    type.parameters = TermReader().kinds(json["params"]);
    const JsonView bound = json["bound"];
    if (bound["b"].string() == "Explicit") {
        type.bound = TermReader::bound(bound["bound"]);
        return type;
    }
    if (bound["b"].string() != "FromParams") bound["b"].reject(R"(expected "Explicit" or "FromParams")");
    for (const JsonView index : bound["indices"].items()) {
        if (index.nat() >= type.parameters.size()) {
            index.reject(fmt::format("the type has only {}", counted(type.parameters.size(), "parameter")));
        }
        type.bound_from.push_back(index.nat());
    }
    return type;
}

OpDef read_op(std::string name, Version version, JsonView json) {
    OpDef op;
    op.qualified_name = std::move(name);
    op.version = version;
    op.description = description(json);
    const std::optional<JsonView> binary = json.find("binary");
    op.needs_hook = binary && binary->boolean();
    if (const std::optional<JsonView> signature = json.find("signature")) {
        const std::vector<Term> parameters = TermReader().kinds((*signature)["params"]);
        op.scheme = Scheme(TermReader(parameters).signature((*signature)["body"]), parameters);
    } else if (!op.needs_hook) {
        json.reject(R"(an op needs a "signature", or "binary": true)");
    }
    if (const std::optional<JsonView> lowerings = json.find("lower_funcs")) {
        for (const JsonView lowering : lowerings->items()) {
            const JsonView graph = lowering["hugr"];
            op.lowerings.push_back(graph.is_object() ? graph.dump() : std::string(graph.string()));
        }
    }
    return op;
}

}  // namespace

std::shared_ptr<const Extension> DefinitionReader::read(const JsonDocument& document, JsonView json,
                                                        std::vector<Error>* faults) {
    const auto attempt = [&](const auto& part) {
        constexpr std::size_t kMostFaults = 1000;
        if (faults != nullptr && faults->size() >= kMostFaults) return;
        try {
            part();
        } catch (const Error& error) {
            if (faults == nullptr) throw;
            faults->push_back(error);
        }
    };
    auto extension = std::make_shared<Extension>();
    extension->source_ = std::make_shared<Extension::Source>(Extension::Source{document, json});
    attempt([&] {
        extension->name_ = json["name"].string();
        if (extension->name_.empty()) json["name"].reject("an extension needs a name");
    });
    attempt([&] {
        const std::optional<Version> version = Version::parse(json["version"].string());
        if (!version) json["version"].reject(R"(expected a version such as "0.1.0")");
        extension->version_ = *version;
    });
    const auto read_all = [&](std::string_view section, auto& table, const auto& read_one) {
        for (const auto& member : json[section].members()) {
            attempt([&] {
                const auto& [key, value] = member;
                if (!table.emplace(key, read_one(qualified_name(extension->name_, key, value), value)).second)
                    value.reject("this name is given twice");
            });
        }
    };
    attempt([&] { read_all("types", extension->types_, read_type); });
    attempt([&] {
        read_all("operations", extension->ops_, [&](std::string name, JsonView op) {
            return read_op(std::move(name), extension->version_, op);
        });
    });
    return extension;
}

std::shared_ptr<const Extension> Extension::from_json(std::string_view text) {
    const JsonDocument document(text, Code::InvalidDefinition, "the extension definition");
    return DefinitionReader::read(document, document.root());
}

std::string Extension::to_json() const { return source_->json.dump(); }

}  // namespace hugrun
