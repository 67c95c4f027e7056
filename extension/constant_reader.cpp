#include "extension/constant_reader.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "extension/sequence_constants.hpp"
#include "hugrun/extension/definition.hpp"

namespace hugrun {
namespace {

std::vector<Constant> read_constants(JsonView json, const TermReader& terms) {
    std::vector<Constant> constants;
    for (const JsonView item : json.items()) constants.push_back(read_constant(item, terms));
    return constants;
}

/// Python writes `{"values": .., "typ": ..}`; for lists, Rust writes the same two things as an array.
Constant read_sequence(const Type& type, std::string_view type_name, JsonView json, const TermReader& terms,
                       std::string name = {}) {
    if (json.is_array() && json.items().size() != 2) json.reject("expected the items and their type");
    const Type item_type = terms.type(json.is_array() ? json.items()[1] : json["typ"]);
    if (type.text() != type_name || type.items().empty() || type.items().back() != item_type) {
        json.reject(fmt::format("a {} of {} is stored with the type {}", unqualified(type_name),
                                to_string(item_type), to_string(type)));
    }
    return Constant::sequence(type, read_constants(json.is_array() ? json.items()[0] : json["values"], terms),
                              std::move(name));
}

/// Checks the payload of a constant that stays `Custom`, and returns the name of the type it must have.
std::optional<std::string_view> check_custom(const Type& type, std::string_view name, JsonView payload,
                                             const TermReader& terms) {
    if (name == "ConstError") {
        if (payload["signal"].nat() > UINT32_MAX) payload["signal"].reject("a signal has 32 bits");
        payload["message"].string();
        return "prelude.error";
    }
    if (name == "ConstBool") {
        payload.boolean();
        return "tket.bool.bool";
    }
    if (name == "ConstRotation") {
        payload["half_turns"].real();
        return "tket.rotation.rotation";
    }
    if (name == "ConstGpuModule" || name == "ConstWasmModule") {
        payload["module_filename"].string();
        if (const std::optional<JsonView> config = payload.find("config_filename")) config->string();
        return name == "ConstGpuModule" ? "tket.gpu.module" : "tket.wasm.module";
    }
    if (name == "ConstExternalSymbol") {
        if (payload["symbol"].string().empty()) payload["symbol"].reject("an external symbol needs a name");
        if (terms.type(payload["typ"]) != type) payload["typ"].reject("expected " + to_string(type));
        payload["constant"].boolean();
    }
    return std::nullopt;
}

Constant read_payload(const Type& type, std::string_view name, JsonView payload, const TermReader& terms) {
    if (name == "ConstInt") {
        const auto log_width =
            static_cast<unsigned>(std::min<std::uint64_t>(payload["log_width"].nat(), 255));
        return Constant::unsigned_integer(payload["value"].nat(), log_width);
    }
    if (name == "ConstF64") return Constant::float64(payload["value"].real());
    if (name == "ConstUsize") return Constant::usize(payload.nat());
    if (name == "ConstString") return Constant::string(std::string(payload.string()));
    if (const auto* row = std::ranges::find(kSequenceConstants, name, &SequenceConstant::name);
        row != std::end(kSequenceConstants)) {
        if (name != "StaticArrayValue") return read_sequence(type, row->type, payload, terms);
        return read_sequence(type, row->type, payload["value"], terms, std::string(payload["name"].string()));
    }
    const std::optional<std::string_view> required = check_custom(type, name, payload, terms);
    // The `tket` extensions were called `tket2` at first.
    std::string type_name(type.text());
    if (type_name.starts_with("tket2.")) type_name.erase(4, 1);
    if (required && type_name != *required) {
        payload.reject(fmt::format("a {} has the type {}, not {}", name, *required, to_string(type)));
    }
    return Constant::custom(type, std::string(name), payload.dump());
}

}  // namespace

Constant read_extension_constant(const Type& type, JsonView json, const TermReader& terms) {
    const std::optional<JsonView> name = json.is_object() ? json.find("c") : std::nullopt;
    if (!name || !name->is_string() || name->string().empty()) return Constant::custom(type, "", json.dump());
    return read_payload(type, name->string(), json["v"], terms);
}

Constant read_constant(JsonView json, const TermReader& terms) {
    const std::string_view form = json["v"].string();
    if (form == "Tuple" || (form == "Sum" && !json.find("typ")))
        return Constant::tuple(read_constants(json["vs"], terms));
    if (form == "Extension") return read_extension_constant(terms.type(json["typ"]), json["value"], terms);
    if (form == "Function") json.reject("no graph holds an anonymous function");
    if (form != "Sum") json["v"].reject(R"(expected "Sum", "Tuple" or "Extension")");
    return Constant::sum(terms.sum(json["typ"]), json["tag"].nat(), read_constants(json["vs"], terms));
}

JsonDocument payload_of(const Constant& constant) {
    return {constant.text(), Code::InvalidConstant, "the constant " + printable(constant.name())};
}

}  // namespace hugrun
