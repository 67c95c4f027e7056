#include "runtime/lower/lowering.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "runtime/lower/library.hpp"

namespace hugrun::lower {
namespace {

template <class Table, class Key, class Items, class Item>
std::uint32_t intern(Table& table, Key key, Items& items, Item item) {
    const auto [entry, is_new] = table.try_emplace(std::move(key), static_cast<std::uint32_t>(items.size()));
    if (is_new) items.push_back(std::move(item));
    return entry->second;
}

}  // namespace

Lowering::Lowering(const Graph& graph, const CompileOptions& options, const Library& library)
    : expansion(graph, library),
      graph(expansion.graph()),
      options(options),
      library(library),
      diagnostics(expansion.graph()),
      budget(200'000'000 + 100 * expansion.graph().port_count()) {}

std::uint32_t Lowering::function(Node definition, std::vector<Term> arguments) {
    constexpr std::size_t kMostSpecialisations = 100'000;
    if (instances.size() > 2 * graph.node_count() + kMostSpecialisations) {
        fail(Code::LimitExceeded, "generic functions are used with more than {} different arguments",
             kMostSpecialisations);
    }
    Term key = Term::tuple({Term::nat(definition.index), Term::list(arguments)});
    const std::uint32_t index =
        intern(functions_, std::move(key), instances, Instance{definition, std::move(arguments)});
    module.is_loaded.resize(instances.size());
    return index;
}

std::uint32_t Lowering::function_value(std::string name, Signature signature, ValueBody body) {
    instances.push_back(
        {.name = std::move(name), .signature = std::move(signature), .body = std::move(body)});
    module.is_loaded.resize(instances.size(), true);
    return static_cast<std::uint32_t>(instances.size() - 1);
}

std::uint32_t Lowering::string(std::string_view text) {
    return intern(strings_, std::string(text), executable.strings, std::string(text));
}

std::uint32_t Lowering::array_size(std::uint32_t words) {
    return intern(array_sizes_, words, executable.array_sizes, words);
}

std::uint32_t Lowering::scalar_function(bytecode::ScalarFunction function) {
    std::vector<bytecode::ScalarFunction>& table = module.scalar_functions;
    const auto index = static_cast<std::uint32_t>(std::ranges::find(table, function) - table.begin());
    if (index == table.size()) table.push_back(function);
    return index;
}

void Lowering::finish_services() {
    for (const auto& [type, service] : services_) service->finish();
}

Values Emitter::load(const Constant& constant) {
    using Kind = Constant::Kind;
    charge(1);
    if (constant.kind() == Kind::String) return {this->constant(lowering.string(constant.text()))};
    if (constant.kind() == Kind::Sum) {
        if (lowering.layout(constant.type()).slots.empty()) return {};
        Values slots;
        for (const Constant& field : constant.items()) slots = ir::joined(std::move(slots), load(field));
        return make_sum(constant.type(), constant.number(), slots);
    }
    if (constant.kind() != Kind::Sequence && constant.kind() != Kind::Custom)
        return {this->constant(constant.number())};

    const std::string name(constant.kind() == Kind::Custom ? constant.name() : constant.type().text());
    const auto& handlers =
        constant.kind() == Kind::Custom ? lowering.library.custom_constants : lowering.library.sequences;
    const auto handler = handlers.find(name);
    if (handler == handlers.end()) {
        if (std::optional<Values> loaded = lowering.library.plugins.load_constant(*this, constant))
            return *loaded;
        fail(Code::Unsupported, "hugrun cannot load a constant {}", printable(name));
    }
    lowering.layout(constant.type());  // Checks the type.
    return handler->second(*this, constant);
}

Values Emitter::make_sum(const Type& type, std::size_t tag, std::span<const Value> fields) {
    const Layout& layout = lowering.layout(type);
    charge(layout.slots.size());
    Values slots(layout.slots.size(), ir::Function::kUndefined);
    if (type.items().size() > 1) slots[0] = constant(tag);
    std::ranges::copy(fields, slots.begin() + layout.variants[tag]);
    return slots;
}

std::span<const Value> Emitter::fields(const Type& type, std::span<const Value> sum, std::size_t tag) {
    const std::vector<std::uint32_t>& starts = lowering.layout(type).variants;
    return sum.subspan(starts[tag], starts[tag + 1] - starts[tag]);
}

Values Emitter::fallible(const Type& type, Value condition, const std::function<Values()>& fields,
                         const Values& otherwise) {
    return choose(condition, 2, lowering.layout(type).slots,
                  [&](std::size_t tag) { return make_sum(type, tag, tag == 1 ? fields() : otherwise); });
}

Value Emitter::apply(bytecode::ScalarFunction function, Value a, Value b) {
    return emit(Opcode::Apply, {a, b == ir::Function::kUndefined ? a : b}, Slot::Data,
                lowering.scalar_function(function));
}

Values Emitter::call_native(bytecode::Native native, Values operands, std::span<const Slot> results) {
    std::vector<bytecode::Native>& natives = lowering.executable.natives;
    ir::Instruction call = function().make(Opcode::Native, std::move(operands), results,
                                           static_cast<std::uint32_t>(natives.size()));
    call.effect = native.effect;
    natives.push_back(std::move(native));
    return emit(std::move(call));
}

Values Emitter::call_value(std::span<const Value> function, Values arguments, std::span<const Slot> results) {
    arguments.insert(arguments.begin(), function.begin(), function.end());
    return emit(Opcode::CallIndirect, std::move(arguments), results);
}

Values Emitter::error(Word signal, std::string_view message) {
    return {constant(signal), constant(lowering.string(message))};
}

void Emitter::panic_if(Value condition, Word signal, std::string_view message) {
    choose(condition, 2, {}, [&](std::size_t failed) {
        if (failed == 1) stop(Opcode::Panic, constant(signal), constant(lowering.string(message)));
        return Values();
    });
}

}  // namespace hugrun::lower
