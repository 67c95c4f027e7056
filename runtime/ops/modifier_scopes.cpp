#include "runtime/ops/modifier_scopes.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "runtime/bytecode/panic.hpp"
#include "runtime/ops/built_in.hpp"
#include "runtime/quantum/processor.hpp"
#include "runtime/vm/native_context.hpp"

namespace hugrun::ops {
namespace {

/// The qubits that were passed to the modified calls in progress.
struct Lent {
    std::vector<std::vector<Word>> calls;

    friend bool operator==(const Lent&, const Lent&) = default;
};

void undo_permutation(vm::NativeContext& group, std::span<Word* const> places, std::span<const Word> lent) {
    for (std::size_t i = 0; i < lent.size() || i < places.size(); ++i) {
        if (places.size() == lent.size() && *places[i] == lent[i]) continue;
        const auto other = std::ranges::find_if(
            places, [&](const Word* place) { return i < lent.size() && *place == lent[i]; });
        if (places.size() != lent.size() || other == places.end()) {
            throw bytecode::Panic{bytecode::kRuntimePanic,
                                  "a modified function must give back the qubits that it takes"};
        }
        // The places are changed for all shots, and this instruction cannot be run again by some of them.
        if (group.lanes().size() > 1) throw lanes::TooWide{1};
        for (int step = 0; step < 3; ++step) {
            group.modifiers().submit(
                {{&quantum::gate_of(quantum::GateId::CX), {**other, *places[i]}}, std::nullopt});
            group.processor().apply_due();
            std::swap(*places[i], **other);
        }
    }
}

/// A function that the user wrote to stand for another under a dagger, under so many controls, or both.
struct Variant {
    Node function;
    bool daggered;
    /// The type of its last argument, if that is an array of controls.
    Type controls;
};

class Variants : public lower::Service {
  public:
    explicit Variants(Lowering& lowering) : graph_(lowering.graph) {
        for (std::uint32_t op = 0; op < graph_.op_count(); ++op)
            are_needed |= graph_.op(OpId{op}).name().starts_with("tket.modifier.");
    }

    bool are_needed = false;

    /// Returns a function's variants. Those that stand for the most modifiers come first.
    const std::vector<Variant>& of(Node function) {
        const auto [entry, is_new] = variants_.try_emplace(function.index);
        for (const std::string_view key : {"tket.ctrl_daggered", "tket.controlled", "tket.daggered"}) {
            const std::optional<std::string_view> json =
                is_new ? graph_.metadata(function, key) : std::nullopt;
            if (!json) continue;
            const JsonDocument names(*json, Code::Unsupported, fmt::format("the metadata {}", key));
            if (names.root().is_null()) continue;
            for (const JsonView name :
                 names.root().is_array() ? names.root().items() : std::vector{names.root()}) {
                entry->second.push_back(
                    find(function, name.string(), key != "tket.controlled", key != "tket.daggered"));
            }
        }
        return entry->second;
    }

  private:
    Variant find(Node original, std::string_view name, bool daggered, bool controlled) const {
        const Scheme& scheme = graph_.op(original).scheme();
        for (const Node function : graph_.find_functions(name)) {
            const Op& op = graph_.op(function);
            Row inputs(scheme.body.inputs().begin(), scheme.body.inputs().end());
            Row outputs(scheme.body.outputs().begin(), scheme.body.outputs().end());
            Type controls;
            if (controlled) {
                if (op.scheme().body.inputs().empty()) continue;
                controls = op.scheme().body.inputs().back();
                if (!controls.is(Form::Opaque) || controls.items().empty() || controls.has_variables() ||
                    controls != types::borrow_array(controls[0].number(), types::qubit()))
                    continue;
                inputs.push_back(controls);
                outputs.push_back(controls);
            }
            if (op.kind() == OpKind::FuncDefn &&
                op.scheme() == Scheme(Signature(inputs, outputs), scheme.parameters)) {
                return {function, daggered, controls};
            }
        }
        fail(Code::UndefinedFunction, "{} names {} as a variant of itself, but no function of that name fits",
             printable(graph_.op(original).name()), printable(name));
    }

    const Graph& graph_;
    std::unordered_map<std::uint32_t, std::vector<Variant>> variants_;
};

void begin_exemption(Emitter& emit, bool from_daggers) {
    const auto run = [from_daggers](vm::NativeContext& group, const Word*, Word*) {
        group.modifiers().begin_exemption(from_daggers);
    };
    emit.call_native({"begin_exemption", Effect::External, run}, {});
}

/// A daggered variant runs under one more dagger, which cancels the one in force but keeps its place in the
/// order.
Values call_variant(Emitter& emit, const lower::Call& call, const Variant& variant) {
    Values arguments = call.slots;
    Slots results = emit.lowering.layout(call.signature.outputs()).slots;
    if (variant.controls) {
        const Array type(emit, variant.controls);
        const auto fill = [count = type.length()](vm::NativeContext& group, const Word* array, Word*) {
            for (Word address = *array + count; const Word control : group.modifiers().controls())
                group.heap().store(address++, {control});
        };
        arguments.push_back(type.allocate());
        results.push_back(Slot::Handle);
        emit.call_native({"list_controls", Effect::External, fill}, {arguments.back()});
        begin_exemption(emit, false);
    }
    begin_dagger(emit, emit.constant(variant.daggered ? 1 : 0));
    const std::uint32_t function =
        emit.lowering.function(variant.function, {call.arguments.begin(), call.arguments.end()});
    Values returned = emit.emit(Opcode::Call, arguments, results, function);
    end_scope(emit);
    if (variant.controls) {
        end_scope(emit);
        Array(emit, variant.controls).free(returned.back());
        returned.pop_back();
    }
    return returned;
}

}  // namespace

void begin_dagger(Emitter& emit, Value condition) {
    const auto run = [](vm::NativeContext& group, const Word* wanted, Word*) {
        *wanted != 0 ? group.modifiers().begin_dagger() : group.modifiers().begin_control({});
    };
    emit.call_native({.name = "begin_dagger",
                      .effect = Effect::External,
                      .run = run,
                      .role = Native::Role::IgnoresElements},
                     {condition});
}

void end_scope(Emitter& emit) {
    const auto run = [](vm::NativeContext& group, const Word*, Word*) {
        // Shots that were set aside among the gates come here again for the rest.
        if (group.modifiers().due.empty()) group.modifiers().end();
        group.processor().apply_due();
    };
    emit.call_native({"end_modifier", Effect::External, run}, {});
}

Values keeping_order(Emitter& emit, std::span<const Type> row, const Values& arguments,
                     const std::function<Values()>& call) {
    const Layout& layout = emit.lowering.layout(row);
    if (!layout.find_qubits) return call();
    const auto places = [find = layout.find_qubits, size = layout.slots.size()](
                            vm::NativeContext& group, const Word* operands, Word* copy) {
        std::vector<Word*> found;
        std::copy_n(operands, size, copy);
        (*find)(group, copy, 1, found);
        return found;
    };
    const auto lend = [places](vm::NativeContext& group, const Word* operands, Word* results) {
        std::vector<Word>& lent = group.local<Lent>().calls.emplace_back();
        for (const Word* place : places(group, operands, results)) lent.push_back(*place);
    };
    const auto restore = [places](vm::NativeContext& group, const Word* operands, Word* results) {
        std::vector<std::vector<Word>>& calls = group.local<Lent>().calls;
        undo_permutation(group, places(group, operands, results), calls.back());
        calls.pop_back();
    };
    emit.call_native({"note_qubits", Effect::External, lend},
                     copied(std::span(arguments).first(layout.slots.size())), layout.slots);
    return emit.call_native({"restore_order", Effect::External, restore}, call(), layout.slots);
}

Values call_under_modifiers(Emitter& emit, const lower::Call& call) {
    auto& known = emit.lowering.service<Variants>();
    if (!known.are_needed) return call.emit_plainly();
    const Layout& results = emit.lowering.layout(call.signature.outputs());
    if (!call.is_through_value && !results.find_qubits &&
        !emit.lowering.layout(call.signature.inputs()).find_qubits) {
        begin_exemption(emit, true);
        Values returned = call.emit_plainly();
        end_scope(emit);
        return returned;
    }
    if (!call.callee || known.of(*call.callee).empty()) return call.emit_plainly();

    const std::vector<Variant>& variants = known.of(*call.callee);
    const auto choose = [variants](vm::NativeContext& group, const Word*, Word* index) {
        const quantum::Modifiers& modifiers = group.modifiers();
        const auto fits = [&](const Variant& variant) {
            return (!variant.daggered || modifiers.is_inverted()) &&
                   (!variant.controls || (!modifiers.controls().empty() &&
                                          variant.controls[0].number() == modifiers.controls().size()));
        };
        *index = std::ranges::find_if(variants, fits) - variants.begin();
    };
    const Value index =
        emit.call_native({"choose_variant", Effect::External, choose}, {}, Slots{Slot::Data})[0];
    return emit.choose(index, variants.size() + 1, results.slots, [&](std::size_t i) {
        return i < variants.size() ? call_variant(emit, call, variants[i]) : call.emit_plainly();
    });
}

}  // namespace hugrun::ops
