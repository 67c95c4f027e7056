#pragma once

#include <map>
#include <typeindex>

#include "graph/diagnostics.hpp"
#include "hugrun/runtime/program.hpp"
#include "runtime/bytecode/executable.hpp"
#include "runtime/lower/builder.hpp"
#include "runtime/lower/expansion.hpp"
#include "runtime/lower/passes.hpp"

namespace hugrun::lower {

using ir::Opcode;
using ir::Slot;
using ir::Slots;
using ir::Value;
using ir::Values;

class Emitter;

/// Adds the addresses of the qubits in a value, whose slots are `stride` words apart, to `found`.
using QubitFinder =
    std::function<void(vm::NativeContext& group, Word* slots, std::size_t stride, std::vector<Word*>& found)>;

inline std::shared_ptr<const QubitFinder> shared_finder(QubitFinder finder) {
    return std::make_shared<const QubitFinder>(std::move(finder));
}

/// Says how a value of one type is laid out in words.
struct Layout {
    Slots slots;
    /// If this is empty, the user sees the type's name.
    bytecode::DatumDecoder decode = {};
    /// Emits what releases a value that is dropped. It is empty if nothing needs releasing.
    std::function<void(Emitter&, std::span<const Value>)> drop = {};
    /// It is null if the type holds no qubits.
    std::shared_ptr<const QubitFinder> find_qubits = {};
    /// For a sum, this lists where each variant's fields start, and then the end. A tag comes first, unless
    /// there is only one variant. Variants do not overlap, so that each slot holds one kind of thing.
    std::vector<std::uint32_t> variants = {};
    /// Counts the value itself and, for a sum, the parts of all its fields. It bounds the cost of lowering.
    std::size_t parts = 1;
};

/// Holds what an extension gathers while one program is lowered.
class Service {
  public:
    virtual ~Service() = default;
    /// Is called once every op has been lowered without a fault.
    virtual void finish() {}
};

/// The state of lowering one program, which the handlers of ops, types and constants share.
class Lowering {
  public:
    /// Emits the body of a function value, from the word that it carries and its arguments.
    using ValueBody = std::function<Values(Emitter& emit, Value carried, const Values& arguments)>;

    /// A function of the graph with its type arguments; or, if there is a `body`, a function value.
    struct Instance {
        Node node;
        std::vector<Term> arguments;
        std::string name = {};
        Signature signature = {};
        ValueBody body = {};
    };

    Lowering(const Graph& graph, const CompileOptions& options, const Library& library);

    const Expansion expansion;
    /// This is the graph with the lowerings of its ops added.
    const Graph& graph;
    const CompileOptions& options;
    const Library& library;
    Diagnostics diagnostics;
    bytecode::Executable executable;
    ir::Module module;
    /// There is one for each function of `module`. Translating one may ask for more.
    std::vector<Instance> instances;
    std::size_t budget;

    /// Returns the layout of a type with no variables. Throws `Error` for one that cannot run.
    const Layout& layout(const Type& type);
    /// Returns the layout of a tuple of these types.
    const Layout& layout(std::span<const Type> row) { return layout(types::tuple({row.begin(), row.end()})); }

    /// These give an index of the table that holds the thing, adding it if it is new.
    std::uint32_t function(Node definition, std::vector<Term> arguments);
    /// A function value is two words: the index that this gives, and a word for `body`.
    std::uint32_t function_value(std::string name, Signature signature, ValueBody body);
    std::uint32_t string(std::string_view text);
    std::uint32_t array_size(std::uint32_t words);
    std::uint32_t scalar_function(bytecode::ScalarFunction function);

    /// Returns the program's one `T`, which is made from this on first use.
    template <class T>
    T& service() {
        std::unique_ptr<Service>& service = services_[typeid(T)];
        if (!service) service = std::make_unique<T>(*this);
        return static_cast<T&>(*service);
    }
    void finish_services();

  private:
    Layout sum_layout(const Type& type);

    std::unordered_map<Type, Layout> layouts_;
    std::unordered_map<Term, std::uint32_t> functions_;
    std::map<std::string, std::uint32_t, std::less<>> strings_;
    std::unordered_map<std::uint32_t, std::uint32_t> array_sizes_;
    std::map<std::type_index, std::unique_ptr<Service>> services_;
};

/// A builder that knows HUGR's types and the program's tables.
class Emitter : public ir::Builder {
  public:
    Emitter(Lowering& lowering, ir::Function& function)
        : Builder(function, lowering.budget), lowering(lowering) {}

    Lowering& lowering;

    Values load(const Constant& constant);
    Values make_sum(const Type& type, std::size_t tag, std::span<const Value> fields);
    /// Emits a sum. If `condition` is 1 it is variant 1, of what `fields` gives, and if not it is variant 0,
    /// of `otherwise`.
    Values fallible(const Type& type, Value condition, const std::function<Values()>& fields,
                    const Values& otherwise = {});
    std::span<const Value> fields(const Type& type, std::span<const Value> sum, std::size_t tag);

    Value apply(bytecode::ScalarFunction function, Value a, Value b = ir::Function::kUndefined);
    Values call_native(bytecode::Native native, Values operands, std::span<const Slot> results = {});
    Values call_value(std::span<const Value> function, Values arguments, std::span<const Slot> results);

    /// Emits a `prelude.error`, whose slots are its signal and its message.
    Values error(Word signal, std::string_view message);
    void panic_if(Value condition, Word signal, std::string_view message);
};

}  // namespace hugrun::lower
