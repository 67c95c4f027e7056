#include "runtime/plugins/emit.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "hugrun/extension/plugin.hpp"
#include "runtime/lower/flat_values.hpp"
#include "runtime/modules/data_type.hpp"
#include "runtime/plugins/caller.hpp"

namespace hugrun::plugins {
namespace {

using ir::copied;
using ir::Effect;
using ir::joined;
using ir::Slot;
using ir::Slots;
using ir::Value;
using lower::Emitter;
using lower::Lowering;
using Lifting = bytecode::Native::Lifting;

/// One use of an entry.
struct Use {
    Role role;
    std::string_view name;
    const Entry& entry;
    Signature declared;
    Signature signature;
    std::span<const Term> arguments;
    bool is_built_in = false;
};

struct Query : HugrunUse {
    Emitter& emit;
};

const char* count_words(const HugrunUse* query, const HugrunTerm* term, std::size_t* count) {
    return guarded([&] {
        const Type type = import_term(term);
        *count = lower::flat_slots(static_cast<const Query*>(query)->emit, {&type, 1}).size();
    });
}

/// Returns the outputs that a callee writes: all but the inputs that it is lent. Returns nothing if they do
/// not fit.
std::optional<Row> written_by(const Callee& callee, const Signature& signature) {
    Row borrowed;
    Row changed;
    for (std::size_t i = 0; i < callee.passing.size(); ++i) {
        if (callee.passing[i] != kHugrunTaken) borrowed.push_back(signature.inputs()[i]);
        if (callee.passing[i] == kHugrunChanged) changed.push_back(signature.inputs()[i]);
    }
    const std::span outputs = signature.outputs();
    if (outputs.size() < borrowed.size() || !std::ranges::equal(outputs.last(borrowed.size()), borrowed))
        return std::nullopt;
    return joined(Row(outputs.begin(), outputs.end() - std::ssize(borrowed)), changed);
}

/// Returns whether a value of this type has words that mean something only within one group, such as a
/// list's.
bool has_group_handles(Lowering& lowering, const Type& type) {
    const auto in_row = [&](const Term& row) {
        return std::ranges::any_of(row.items(), std::bind_front(has_group_handles, std::ref(lowering)));
    };
    if (type.is(Form::Sum)) return std::ranges::any_of(type.items(), in_row);
    if (modules::is_array(type)) return has_group_handles(lowering, type[1]);
    return type.is(Form::Function) ||
           (type != types::qubit() && std::ranges::count(lowering.layout(type).slots, Slot::Handle) > 0);
}

/// Binds each entry once for each signature, and gives a program that needs them its `Caller`s.
class Callees : public lower::Service {
  public:
    struct Known {
        std::shared_ptr<Callee> callee;
        Row written;
    };

    explicit Callees(Lowering& lowering) : executable_(lowering.executable) {}

    const Known& bind(Emitter& emit, const Use& use) {
        const Term arguments = Term::list({use.arguments.begin(), use.arguments.end()});
        std::unordered_map<Term, Known>& uses = known_[&use.entry];
        const Term key = Term::tuple({use.declared.type(), use.signature.type(), arguments});
        if (const auto found = uses.find(key); found != uses.end()) return found->second;

        const auto callee = std::make_shared<Callee>();
        callee->description = describe(use.role, use.name);
        callee->passing.resize(use.signature.inputs().size());
        HugrunBound& bound = callee->bound;
        bound.passing = callee->passing.data();
        ExportedTerms terms;
        const Query query{
            {terms(use.declared.type()), terms(use.signature.type()), terms(arguments), count_words}, emit};
        use.entry.bind_to(use.role, use.name, query, &bound);

        const std::optional<Row> written = written_by(*callee, use.signature);
        const bool can_run = bound.formula != nullptr ? bound.input_words - 1 < 2 && bound.output_words == 1
                                                      : bound.run != nullptr;
        if (!can_run || !written ||
            bound.input_words != lower::flat_slots(emit, use.signature.inputs()).size() ||
            bound.output_words != lower::flat_slots(emit, *written).size()) {
            fail(Code::InvalidPlugin, "{} has bound {} to something that does not fit {}",
                 printable(use.entry.provider->origin), callee->description, to_string(use.signature));
        }
        callee->has_side_effects = !use.is_built_in;
        if (callee->has_side_effects && bound.formula == nullptr) {
            executable_.has_side_effects = true;
            // A recorded answer with such a handle would mean nothing to the group that replays it.
            executable_.lends_handles |=
                has_group_handles(emit.lowering, Term::sum({use.signature.type()[0]})) ||
                has_group_handles(emit.lowering, Term::sum({use.signature.type()[1]}));
            if (executable_.lends_handles) executable_.most_lanes = 1;
        }
        if (bound.needs == kHugrunContext) {
            callee->defers_gates = emit.lowering.layout(use.signature.inputs()).find_qubits != nullptr;
            for (const std::string& tag : use.entry.provider->tags) callee->sites[tag];
            for (const Term& argument : use.arguments) {
                if (argument.is(Form::String)) callee->sites[std::string(argument.text())];
            }
            with_context_.push_back(callee);
        }
        return uses[key] = {callee, *written};
    }

    /// Returns the index of the `Caller` among a group's resources.
    std::size_t caller() {
        if (!caller_) {
            caller_ = executable_.resources.size();
            executable_.resources.emplace_back(
                [](const std::atomic<bool>& stop) { return std::make_unique<Caller>(stop); });
        }
        return *caller_;
    }

    /// Sites are added last, so that those of the program's own outputs are shared.
    void finish() override {
        using Kind = Column::Kind;
        std::vector<bytecode::OutputSite>& all = executable_.outputs;
        for (const std::shared_ptr<Callee>& callee : with_context_) {
            for (auto& [tag, sites] : callee->sites) {
                for (std::size_t i = 0; const Kind kind : {Kind::Bool, Kind::Int, Kind::Uint, Kind::Float}) {
                    const bytecode::OutputSite site{tag, kind};
                    sites[i] = static_cast<std::uint32_t>(std::ranges::find(all, site) - all.begin());
                    if (sites[i++] == all.size()) all.push_back(site);
                }
            }
        }
    }

  private:
    bytecode::Executable& executable_;
    std::unordered_map<const Entry*, std::unordered_map<Term, Known>> known_;
    std::vector<std::shared_ptr<Callee>> with_context_;
    std::optional<std::size_t> caller_;
};

Values call(Emitter& emit, const Use& use, const Callees::Known& known, Values words) {
    const std::shared_ptr<Callee>& callee = known.callee;
    Slots slots = lower::flat_slots(emit, known.written);
    if (callee->bound.formula != nullptr) {
        const Value result = emit.apply(callee->bound.formula, words.front(), words.back());
        if (slots[0] == Slot::Bit) emit.function().narrow_to_bit(result);
        return {result};
    }
    const std::size_t index = emit.lowering.service<Callees>().caller();
    // `run_wide` owns the callee. That leaves `run` small enough to be stored inside its `std::function`.
    const auto run_wide = [callee, index](vm::NativeContext& group, auto in, auto out) {
        static_cast<Caller&>(group.resources(index)).call(group, *callee, in, out);
    };
    const auto run = [unowned = callee.get(), index](vm::NativeContext& group, const Word* in, Word* out) {
        static_cast<Caller&>(group.resources(index)).call(group, *unowned, in, out);
    };
    const HugrunNeeds needs = callee->bound.needs;
    if (callee->defers_gates) slots.insert(slots.end(), 2, Slot::Data);
    Values results =
        emit.call_native({.name = std::string(use.name),
                          .effect = needs == kHugrunContext ? Effect::Random : Effect::External,
                          .run = run,
                          .lifting = needs == kHugrunInputs ? Lifting::ByShot : Lifting::AlwaysByShot,
                          .run_wide = run_wide,
                          .role = callee->has_side_effects ? bytecode::Native::Role::CallsPlugin
                                                           : bytecode::Native::Role::Opaque,
                          .decode_arguments = lower::flat_decoder(emit, use.signature.inputs()),
                          .decode_results = lower::flat_decoder(emit, known.written)},
                         std::move(words), slots);
    if (callee->defers_gates) {
        emit.call_native({"apply_gates", Effect::External, apply_gates}, copied(std::span(results).last(2)));
        results.resize(results.size() - 2);
    }
    return results;
}

Values emit_use(Emitter& emit, const Use& use, std::span<const Value> slots) {
    const Callees::Known& known = emit.lowering.service<Callees>().bind(emit, use);
    const auto& [callee, written] = known;
    const std::span inputs = use.signature.inputs();
    std::vector<std::span<const Value>> given;
    Values words;
    std::size_t changed = 0;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        given.push_back(slots.first(emit.lowering.layout(inputs[i]).slots.size()));
        slots = slots.subspan(given[i].size());
        words = joined(std::move(words), lower::flatten(emit, inputs.subspan(i, 1), given[i],
                                                        callee->passing[i] == kHugrunLent));
        if (callee->passing[i] == kHugrunChanged) changed += given[i].size();
    }
    const Values made = lower::unflatten(emit, written, call(emit, use, known, std::move(words)));

    auto next = made.end() - static_cast<std::ptrdiff_t>(changed);
    Values outputs(made.begin(), next);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (callee->passing[i] == kHugrunLent) outputs = joined(std::move(outputs), given[i]);
        if (callee->passing[i] != kHugrunChanged) continue;
        outputs.insert(outputs.end(), next, next + std::ssize(given[i]));
        next += std::ssize(given[i]);
    }
    return outputs;
}

const Entry* find(const Registry& registry, Role role, std::string_view name) {
    const Table* const table = Table::of(registry);
    return table != nullptr ? table->find(role, name) : nullptr;
}

Values load_value(Emitter& emit, Role role, std::string_view name, const Entry& entry, const Type& type,
                  std::span<const Term> arguments) {
    const Signature signature({}, {type});
    return emit_use(emit, {role, name, entry, signature, signature, arguments}, {});
}

/// A symbol of function type may be a function of a plugin, or a public one of the graph.
std::optional<lower::Lowering::ValueBody> function_named(const Graph& graph, const std::string& name,
                                                         const Signature& signature) {
    if (const Entry* const entry = find(graph.registry(), Role::Function, name)) {
        return [=](Emitter& emit, Value, const Values& slots) {
            return emit_use(emit, {Role::Function, name, *entry, signature, signature, {}}, slots);
        };
    }
    for (const Node node : graph.find_functions(name)) {
        const Op& op = graph.op(node);
        if (op.kind() != OpKind::FuncDefn || op.visibility() != Visibility::Public || op.name() != name)
            continue;
        if (op.scheme() != Scheme(signature)) {
            fail(Code::SignatureMismatch, "the external symbol {} is {}, but the function of that name is {}",
                 printable(name), to_string(signature), to_string(op.scheme()));
        }
        return [=](Emitter& emit, Value, const Values& slots) {
            return emit.emit(ir::Opcode::Call, slots, emit.lowering.layout(signature.outputs()).slots,
                             emit.lowering.function(node, {}));
        };
    }
    return std::nullopt;
}

const Entry& find_declared(const Graph& graph, Node declaration) {
    const std::string_view name = graph.op(declaration).name();
    for (const std::string_view key : {name, unqualified(name)}) {
        if (const Entry* const entry = find(graph.registry(), Role::Function, key)) return *entry;
    }
    fail(Code::UndefinedFunction, "{} is declared but not defined", printable(name));
}

class Hooks final : public lower::PluginHooks {
  public:
    void check_conflicts(const Lowering& lowering) const override {
        const Table* const table = Table::of(lowering.graph.registry());
        if (table == nullptr) return;
        const lower::Library& own = lowering.library;
        for (const auto& [key, entry] : table->entries) {
            const auto& [role, name] = key;
            if ((role == Role::Op && own.ops.contains(name)) ||
                (role == Role::Type && own.types.contains(name)) ||
                (role == Role::Constant && own.custom_constants.contains(name))) {
                fail(Code::Conflict, "{} registers {}, which hugrun itself implements",
                     printable(entry.provider->origin), describe(role, name));
            }
        }
    }

    bool implements_op(const Registry& registry, std::string_view name) const override {
        return find(registry, Role::Op, name) != nullptr;
    }

    Values emit_op(const lower::OpUse& use, std::optional<Version> version) const override {
        const Table& table = *Table::of(use.emit.lowering.graph.registry());
        ExtensionOp op = use.op;
        op.version = version;
        const Entry& entry = *table.find(Role::Op, op.qualified_name);
        const OpDef* definition = nullptr;
        try {
            definition = &table.definitions.resolve(op);
        } catch (const Error& error) {
            fail(error.code(), "{} was written for another definition than the program's: {}",
                 printable(entry.provider->origin), error.what());
        }
        const Signature& declared =
            definition->scheme && !definition->needs_hook ? definition->scheme->body : op.signature;
        return emit_use(use.emit, {Role::Op, op.qualified_name, entry, declared, op.signature, op.arguments},
                        use.slots);
    }

    std::optional<lower::Layout> layout_of(Lowering& lowering, const Type& type) const override {
        const Registry& registry = lowering.graph.registry();
        const Entry* const entry = find(registry, Role::Type, type.text());
        if (entry == nullptr) return std::nullopt;
        if (Table::of(registry)->definitions.type(type.text(), {type.items().begin(), type.items().end()}) !=
            type) {
            fail(Code::BoundMismatch, "{} was written for a {} that is {}, unlike the program's",
                 printable(entry->provider->origin), to_string(type),
                 type.is_copyable() ? "linear" : "copyable");
        }
        lower::Layout layout{Slots(std::max<std::size_t>(entry->words, 1), Slot::Data)};
        if (entry->words > 0 || type.is_copyable()) return layout;
        layout.drop = [](Emitter& emit, std::span<const Value> handle) {
            const auto run = [index = emit.lowering.service<Callees>().caller()](vm::NativeContext& group,
                                                                                 const Word* in, Word*) {
                static_cast<Caller&>(group.resources(index)).drop(group, *in);
            };
            emit.call_native({"release", Effect::External, run, Lifting::AlwaysByShot}, copied(handle));
        };
        return layout;
    }

    std::optional<Values> load_constant(Emitter& emit, const Constant& constant) const override {
        const Entry* const entry = find(emit.lowering.graph.registry(), Role::Constant, constant.name());
        if (entry == nullptr) return std::nullopt;
        const Term payload = Term::string(constant.text());
        return load_value(emit, Role::Constant, constant.name(), *entry, constant.type(), {&payload, 1});
    }

    Values call_declared(Emitter& emit, Node declaration, std::span<const Term> arguments,
                         const Signature& signature, const Values& slots) const override {
        const Entry& entry = find_declared(emit.lowering.graph, declaration);
        const Op& op = emit.lowering.graph.op(declaration);
        return emit_use(emit, {Role::Function, op.name(), entry, op.scheme().body, signature, arguments},
                        slots);
    }

    void require_defined(const Graph& graph, Node declaration) const override {
        find_declared(graph, declaration);
    }
};

}  // namespace

const lower::PluginHooks& hooks() {
    static const Hooks instance;
    return instance;
}

Values load_symbol(Emitter& emit, std::string_view name, const Type& type) {
    const Graph& graph = emit.lowering.graph;
    if (const Entry* const entry = find(graph.registry(), Role::Symbol, name))
        return load_value(emit, Role::Symbol, name, *entry, type, {});
    const auto body =
        type.is(Form::Function) ? function_named(graph, std::string(name), Signature(type)) : std::nullopt;
    if (!body) fail(Code::UndefinedFunction, "the external symbol {} is not defined", printable(name));
    return {emit.constant(emit.lowering.function_value("&" + std::string(name), Signature(type), *body)),
            emit.constant(0)};
}

void add_built_in(lower::Library& library, const std::function<void(Plugin&)>& set_up) {
    const auto registry = std::make_shared<Registry>();
    const auto through_boundary = [&](HugrunHost& host) {
        Plugin plugin(host);
        set_up(plugin);
    };
    Table::extend(*registry, "hugrun", through_boundary, true);
    for (const auto& [key, entry] : Table::of(*registry)->entries) {
        library.ops[key.second] = [registry, &entry = entry](const lower::OpUse& use) {
            const ExtensionOp& op = use.op;
            return emit_use(
                use.emit,
                {Role::Op, op.qualified_name, entry, op.signature, op.signature, op.arguments, true},
                use.slots);
        };
    }
}

}  // namespace hugrun::plugins
