// The signatures of built-in ops that JSON cannot express.

#include "extension/built_in.hpp"
#include "extension/fail.hpp"
#include "extension/json.hpp"
#include "extension/kinds.hpp"

namespace hugrun {
namespace {

using Arguments = std::span<const Term>;
using Declared = std::optional<Signature>;

std::uint64_t concrete(std::string_view op, const Term& nat) {
    if (!nat.is(Form::Nat)) {
        fail(Code::ArgumentKind, "{} needs a concrete number, found {}", op, to_string(nat));
    }
    return nat.number();
}

Row repeated(std::uint64_t count, const Type& type) {
    if (count > kMaxListLength) {
        fail(Code::LimitExceeded, "an op would have {} ports; the limit is {}", count, kMaxListLength);
    }
    return Row(count, type);  // NOLINT(modernize-return-braced-init-list): braces would make two items
}

Type rotation() { return Term::opaque("tket.rotation.rotation", {}, Bound::Copyable); }

Type value_array(std::uint64_t length, Type element) {
    const Bound bound = element.is_copyable() ? Bound::Copyable : Bound::Linear;
    return Term::opaque("collections.value_array.value_array", {Term::nat(length), std::move(element)},
                        bound);
}

using Hooks = std::map<std::string, SignatureHook, std::less<>>;

void add_array_hooks(Hooks& hooks, std::string_view extension, Type (*array)(std::uint64_t, Type)) {
    const auto add = [&](std::string_view op, auto compute) {
        std::string name = fmt::format("{}.{}", extension, op);
        hooks[name] = [=](Arguments arguments, const Declared&) {
            check_arguments(name, std::vector{Term::nat_kind(), Term::type_kind()}, arguments);
            return compute(concrete(name, arguments[0]), arguments[1]);
        };
    };
    add("new_array",
        [=](std::uint64_t n, const Type& t) { return Signature(repeated(n, t), {array(n, t)}); });
    add("unpack", [=](std::uint64_t n, const Type& t) { return Signature({array(n, t)}, repeated(n, t)); });
    for (const std::string_view pop : {"pop_left", "pop_right"}) {
        add(pop, [=](std::uint64_t n, const Type& t) {
            if (n == 0) fail(Code::ArgumentKind, "{}.{} needs an array that is not empty", extension, pop);
            return Signature({array(n, t)}, {types::option({t, array(n - 1, t)})});
        });
    }
}

SignatureHook ordered_widths(std::string_view op, bool widens) {
    return [=](Arguments arguments, const Declared& declared) {
        check_arguments(op, std::vector(2, Term::nat_kind(7)), arguments);
        const std::uint64_t from = concrete(op, arguments[0]);
        const std::uint64_t to = concrete(op, arguments[1]);
        if (!declared || (widens ? to < from : to > from)) {
            fail(Code::ArgumentKind, "{} cannot go from {} bits to {}", op, 1 << from, 1 << to);
        }
        return *declared;
    };
}

Signature pauli_exponential(Arguments arguments, const Declared& /*declared*/) {
    constexpr std::string_view kName = "tket.pauli_exp.PauliExp";
    check_arguments(kName, std::vector{Term::nat_kind(), Term::list_kind(Term::nat_kind(4))}, arguments);
    const Row qubits = repeated(concrete(kName, arguments[0]), types::qubit());
    if (arguments[1].has_variables() || arguments[1].items().size() != qubits.size()) {
        fail(Code::ArgumentKind, "{} on {} needs as many Paulis, found {}", kName,
             counted(qubits.size(), "qubit"), to_string(arguments[1]));
    }
    Row inputs = qubits;
    inputs.push_back(rotation());
    return {inputs, qubits};
}

/// The argument is JSON that gives the gate's numbers of qubits, bits and parameters.
Signature pytket_gate(Arguments arguments, const Declared& /*declared*/) {
    check_arguments("TKET1.tk1op", std::vector{Term::string_kind()}, arguments);
    const JsonDocument gate(arguments[0].text(), Code::ArgumentKind, "the argument of TKET1.tk1op");
    Row row;
    const auto append = [&](std::string_view key, const Type& type) {
        const Row more = repeated(gate.root()[key].nat(), type);
        row.insert(row.end(), more.begin(), more.end());
    };
    append("num_qubits", types::qubit());
    append("num_bits", types::boolean());
    const Row outputs = row;
    append("num_params", rotation());
    return {row, outputs};
}

Hooks make_hooks() {
    Hooks hooks;
    add_array_hooks(hooks, "collections.array", types::array);
    add_array_hooks(hooks, "collections.borrow_arr", types::borrow_array);
    add_array_hooks(hooks, "collections.value_array", value_array);
    for (const std::string_view op : {"iwiden_s", "iwiden_u", "inarrow_s", "inarrow_u"}) {
        hooks[fmt::format("arithmetic.int.{}", op)] = ordered_widths(op, op.starts_with("iwiden"));
    }
    hooks["tket.pauli_exp.PauliExp"] = pauli_exponential;
    hooks["TKET1.tk1op"] = pytket_gate;
    return hooks;
}

}  // namespace

const SignatureHook* built_in_hook(std::string_view qualified_name) {
    static const Hooks hooks = make_hooks();
    const auto hook = hooks.find(qualified_name);
    return hook != hooks.end() ? &hook->second : nullptr;
}

}  // namespace hugrun
