#include "graph/validate/resources.hpp"

#include <algorithm>

#include "extension/fail.hpp"

namespace hugrun {
namespace {

/// A linear type that stands for something outside the program, which only its own ops can give back.
struct Resource {
    std::string_view type;
    std::string_view release;
    std::string_view share;
};

constexpr Resource kResources[] = {
    {"prelude.qubit", "measure the qubit or free it with tket.quantum.QFree (in Guppy, discard)",
     "a qubit cannot be copied: each gate gives it back, so take it from the gate before"},
    {"tket.gpu.context",
     "the context is leaked: pass it to tket.gpu.dispose_context (in Guppy, call discard())",
     "a context cannot be copied: use it in turn, or get another with tket.gpu.get_context"},
    {"tket.gpu.result", "the result holds a context, which is leaked: pass it to tket.gpu.read_result",
     "read the result once with tket.gpu.read_result, and copy the values that it gives"},
    {"tket.wasm.context",
     "the context is leaked: pass it to tket.wasm.dispose_context (in Guppy, call discard())",
     "a context cannot be copied: use it in turn, or get another with tket.wasm.get_context"},
    {"tket.wasm.result", "the result holds a context, which is leaked: pass it to tket.wasm.read_result",
     "read the result once with tket.wasm.read_result, and copy the values that it gives"},
    {"tket.qsystem.random.context", "pass the generator to tket.qsystem.random.DeleteRNGContext",
     "each draw gives the generator back, so take it from the draw before"},
    {"tket.futures.Future", "pass the future to tket.futures.Read or tket.futures.Free",
     "tket.futures.Dup makes two futures of one"},
};

const Resource* find_resource(const Term& term) {
    const Resource* row = std::ranges::find(kResources, term.text(), &Resource::type);
    return term.is(Form::Opaque) && row != std::end(kResources) ? row : nullptr;
}

/// Follows the first linear part of a type down to a resource.
const Resource* resource_in(const Term& term) {
    if (const Resource* resource = find_resource(term)) return resource;
    const auto part = std::ranges::find_if_not(term.items(), &Term::is_copyable);
    return part != term.items().end() ? resource_in(*part) : nullptr;
}

bool is_device_context(const Type& type) {
    return type.text() == "tket.gpu.context" || type.text() == "tket.wasm.context";
}

}  // namespace

std::string how_to_release(const Type& type) {
    const Resource* resource = resource_in(type);
    if (resource == nullptr)
        return "pass it to an op that consumes it, such as discard for an array, or return it";
    return fmt::format("{}{}", resource->type == type.text() ? "" : "unpack it; then ", resource->release);
}

std::string how_to_share(const Graph& graph, OutPort port) {
    const Type& type = graph.type_of(port);
    const std::string_view extension = extension_of(type.text());
    if (is_device_context(type)) {
        const std::string call = fmt::format("{}.call", extension);
        for (const InPort use : graph.targets(port)) {
            if (graph.op(use.node).name() != call) continue;
            return fmt::format(
                "the call at node {} holds the context while its result is pending: use the context that "
                "{}.read_result gives back",
                use.node.index, extension);
        }
    }
    const Resource* resource = find_resource(type);
    return std::string(resource != nullptr
                           ? resource->share
                           : "pass it from each use to the next, or clone it if it is an array");
}

std::string how_to_await(const Type& expected, const Type& found) {
    const std::string_view extension = extension_of(expected.text());
    if (!is_device_context(expected) || found.text() != fmt::format("{}.result", extension)) return {};
    return fmt::format("the call's result is pending: {}.read_result waits for it and gives the context back",
                       extension);
}

std::optional<Diagnostic> DropChecker::check(const Type& type) {
    const Leak leak = leak_of(type);
    if (leak == Leak::Never) return std::nullopt;
    return Diagnostic{.code = Code::ResourceDropped,
                      .message = fmt::format("dropping this {} {} a resource", to_string(type),
                                             leak == Leak::Always ? "leaks" : "may leak"),
                      .hint = how_to_release(type),
                      .found = to_string(type),
                      .severity = leak == Leak::Always ? Severity::Error : Severity::Warning};
}

DropChecker::Leak DropChecker::leak_of(const Term& term) {
    if (term.is_copyable()) return Leak::Never;
    if (const auto known = leaks_.find(term); known != leaks_.end()) return known->second;
    return leaks_[term] = compute(term);
}

DropChecker::Leak DropChecker::compute(const Term& term) {
    // An unread future costs nothing but its slot, and compiler passes put futures where bools were.
    if (find_resource(term) != nullptr)
        return term.text() == "tket.futures.Future" ? Leak::Maybe : Leak::Always;
    // Guppy drops these once it has borrowed all their items.
    if (term.text() == "collections.borrow_arr.borrow_array") return Leak::Never;

    Leak least = Leak::Always;
    Leak most = Leak::Never;
    for (const Term& item : term.items()) {
        least = std::min(least, leak_of(item));
        most = std::max(most, leak_of(item));
    }
    if (term.is(Form::List)) return most;
    if (term.is(Form::Sum) && least == Leak::Always) return Leak::Always;
    if (term.text() == "collections.array.array" && !term.items().empty() && term[0].is(Form::Nat)) {
        return term[0].number() == 0 ? Leak::Never : most;
    }
    return std::min(most, Leak::Maybe);
}

}  // namespace hugrun
