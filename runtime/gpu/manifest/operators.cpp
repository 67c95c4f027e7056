#include "runtime/gpu/manifest/operators.hpp"

#include "runtime/gpu/manifest/steps.hpp"

namespace hugrun::gpu {
namespace {

/// The operands are `a` and `b`, and the result's type is `R`.
struct Use {
    JsonView place;
    std::string name;
    std::vector<DataType> operands;
    DataType result;
};

std::string prototype(const Use& use) {
    return fmt::format("{}({}{})", c_name(use.result), c_name(use.operands[0]),
                       use.operands.size() > 1 ? ", " + c_name(use.operands[1]) : "");
}

std::string well_known_body(const Use& use, const WellKnownOperator& known) {
    using Domain = WellKnownOperator::Domain;
    const DataType& first = use.operands[0];
    const bool is_in_domain = first.is_scalar() &&
                              (known.domain != Domain::Numbers || first.kind != DataType::Kind::Bool) &&
                              (known.domain != Domain::Bits || first.kind != DataType::Kind::Float);
    if (use.operands.size() != known.arity || !is_in_domain ||
        to_string(first) != to_string(use.operands.back()) ||
        !is_compatible(use.result, known.is_test ? *DataType::named("bool") : first)) {
        const std::string_view kind = known.domain == Domain::Scalars   ? "scalar"
                                      : known.domain == Domain::Numbers ? "number"
                                                                        : "integer or bool";
        use.place.reject(fmt::format("{} takes {} of one type of {} and gives {}, but is used as {}",
                                     use.name, counted(known.arity, "operand"), kind,
                                     known.is_test ? "a bool" : "that type", prototype(use)));
    }
    return fmt::format("return static_cast<R>({});", known.expression);
}

std::string typed_body(const Use& use, const Manifest::Function& function, const Variables& variables,
                       Source& source) {
    const std::size_t site =
        source.add_site({fmt::format("{} declares {}", printable(function.unit->path), use.name),
                         fmt::format("{} uses it as {}", use.place.place(), prototype(use))});
    std::string arguments;
    for (std::size_t i = 0; i < use.operands.size(); ++i)
        arguments += fmt::format(", hugrun::at<const {}>(&{})", source.type(use.operands[i]), "ab"[i]);
    return fmt::format("return hugrun::invoke<{}, R>(&::{}{}, nullptr{});", site, use.name,
                       template_arguments(function, variables, source), arguments);
}

/// The function gets copies of its state and operands, so nothing that it does to them lasts.
std::string untyped_body(const Use& use, const Manifest::Operator& declared, Source& source) {
    std::string body;
    std::string arguments = use.operands.size() > 1 ? "&a, &b, &result" : "&a, &result";
    std::string parameters = use.operands.size() > 1 ? "void*, void*, void*" : "void*, void*";
    if (declared.state) {
        body = fmt::format("alignas({}) unsigned char state[] = {{", declared.state_alignment);
        for (const char byte : *declared.state) body += fmt::format("{},", static_cast<unsigned char>(byte));
        body += "}; ";
        arguments = "state, " + arguments;
        parameters += ", void*";
    }
    if (!declared.unit->is_source())
        source.declare(fmt::format("extern \"C\" __device__ void {}({});", use.name, parameters));
    return body + fmt::format("R result = {{}}; ::{}({}); return result;", use.name, arguments);
}

}  // namespace

std::string specialise_operator(const Manifest& manifest, const Manifest::Step& step, Variables& variables,
                                Source& source) {
    const WellKnownOperator* const known = find_well_known(step.operator_name);
    // An input that is no array leaves these open, and is refused when its binding is checked.
    const DataType fallback = *DataType::named("i64");
    const DataType& first = variables.types.try_emplace("T", fallback).first->second;
    Use use{step.place["operator"], step.operator_name, {first, first}, first};
    if (step.kernel->name == "hugrun.transform") use.operands.pop_back();
    if (step.kernel->name == "hugrun.binary_transform")
        use.operands[1] = variables.types.try_emplace("S", first).first->second;
    if (step.kernel->name.ends_with("transform")) {
        const bool is_test = known != nullptr && known->is_test;
        use.result =
            variables.types.try_emplace("U", is_test ? *DataType::named("bool") : first).first->second;
    }

    const auto untyped = manifest.operators.find(use.name);
    const std::string body = known != nullptr ? well_known_body(use, *known)
                             : untyped != manifest.operators.end()
                                 ? untyped_body(use, untyped->second, source)
                                 : typed_body(use, manifest.functions.at(use.name), variables, source);
    std::string parameters = source.type(use.operands[0]) + " a";
    if (use.operands.size() > 1) parameters += ", " + source.type(use.operands[1]) + " b";
    std::string name = fmt::format("hugrun_operator_{}", source.add_site({}));
    source.need_algorithms();
    source.define(fmt::format("struct {} {{ template <class R> __device__ static R apply({}) {{ {} }} }};",
                              name, parameters, body));
    return name;
}

}  // namespace hugrun::gpu
