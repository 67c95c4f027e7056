// tket.result and tket.debug.

#include <numeric>

#include "extension/fail.hpp"
#include "runtime/ops/built_in.hpp"
#include "runtime/quantum/processor.hpp"
#include "runtime/states/vector/mixture.hpp"
#include "runtime/vm/expectations.hpp"
#include "runtime/vm/native_context.hpp"

namespace hugrun::ops {
namespace {

using Kind = Column::Kind;

constexpr std::pair<std::string_view, Kind> kKinds[] = {
    {"bool", Kind::Bool}, {"int", Kind::Int}, {"uint", Kind::Uint}, {"f64", Kind::Float}};

/// Outputs that look alike share a site, so that the sides of a branch can fill one column.
class Sites : public lower::Service {
  public:
    explicit Sites(Lowering& lowering) : sites_(lowering.executable.outputs) {}

    std::uint32_t number(const bytecode::OutputSite& site) {
        const auto [entry, is_new] = numbers_.try_emplace(site, static_cast<std::uint32_t>(sites_.size()));
        if (is_new) sites_.push_back(site);
        return entry->second;
    }

  private:
    std::vector<bytecode::OutputSite>& sites_;
    std::map<bytecode::OutputSite, std::uint32_t> numbers_;
};

Values output(const OpUse& use, Kind kind, bool is_array) {
    bytecode::OutputSite site{.tag = std::string(use.argument(0).text()), .kind = kind};
    if (kind == Kind::Int) site.width = 1U << use.op.arguments.back().number();
    if (is_array) site.length = Array(use.emit, use.input_type(0)).length();
    use.emit.emit(Opcode::Output, use.slots, Slots(), use.emit.lowering.service<Sites>().number(site));
    if (is_array) Array(use.emit, use.input_type(0)).free(use[0]);
    return {};
}

/// A list of `[probability, amplitudes]`, each amplitude being `[real, imaginary]`.
Datum to_datum(std::span<const quantum::Component> mixture) {
    Datum::List components;
    for (const auto& [probability, amplitudes] : mixture) {
        Datum::List pairs;
        // Adding zero turns -0.0 into 0.0.
        for (const std::complex<double> z : amplitudes)
            pairs.push_back({Datum::List{{z.real() + 0.0}, {z.imag() + 0.0}}});
        components.push_back({Datum::List{{probability}, {std::move(pairs)}}});
    }
    return {std::move(components)};
}

/// Lists the qubits that the group has had so far.
std::vector<Word> all_qubits(vm::NativeContext& group) {
    std::vector<Word> all(group.processor().qubit_count());
    std::iota(all.begin(), all.end(), 0);
    return all;
}

Datum whole_register(vm::NativeContext& group, std::span<const Word> listed) {
    constexpr Word kMostQubits = 30;
    const Word count = group.simulation().qubit_limit.value_or(group.processor().qubit_count());
    if (count > kMostQubits)
        fail(Code::LimitExceeded,
             "a state output has the whole register, here of {} qubits, but at most {} fit", count,
             kMostQubits);
    const std::vector<Word> all = all_qubits(group);
    std::vector<std::complex<double>> amplitudes(Word{1} << count);
    group.processor().inspect(all, [&](const quantum::StateVector& state) {
        for (Word index = 0; index < Word{1} << all.size(); ++index)
            amplitudes[index] = state.global_phase * state.amplitude(index);
    });
    return group.simulation().output_state(listed, amplitudes);
}

Datum whole_tableau(vm::NativeContext& group, std::span<const Word> listed) {
    const Word count = group.simulation().qubit_limit.value_or(group.processor().qubit_count());
    if (count > quantum::kMostQubits) {
        fail(Code::LimitExceeded,
             "a state output has the whole register, here of {} qubits, but at most {} fit", count,
             quantum::kMostQubits);
    }
    return group.simulation().output_stabilizers(listed, group.processor().stabilizers(count));
}

void output_expectations(vm::NativeContext& group, std::uint32_t site,
                         std::span<const quantum::PauliSum> by_index, std::span<const Word> qubits) {
    std::vector<quantum::PauliSum> sums(by_index.begin(), by_index.end());
    // Dephasing changes only X and Y.
    std::vector<bool> is_turned(qubits.size());
    std::vector<Word> turned;
    for (quantum::PauliSum& sum : sums) {
        for (quantum::PauliTerm& term : sum) {
            for (auto& [qubit, pauli] : term.paulis) {
                if (has_x(pauli) && !is_turned[qubit]) {
                    is_turned[qubit] = true;
                    turned.push_back(qubits[qubit]);
                }
                qubit = qubits[qubit];
            }
        }
    }
    group.processor().with_dephasing(turned, [&] {
        // Lanes may be set aside during any of the sums, and then run this again. So nothing is output until
        // the end.
        std::vector<lanes::Cell> values;
        for (const quantum::PauliSum& sum : sums) values.push_back(group.processor().expectation(sum));
        for (const lanes::Cell& value : values) group.output_scalar(site, value);
    });
}

/// This is checked first, because a simulator may work long and in vain to write out a wide state.
void require_few_enough_to_list(std::size_t qubits) {
    try {
        quantum::require_listable(1, qubits);
    } catch (const Error& error) {
        fail(error.code(), "{}, and this one has {}; --expect gives expectation values at any width",
             error.what(), qubits);
    }
}

Values output_state(const OpUse& use) {
    const std::uint32_t count = Array(use.emit, use.input_type(0)).length();
    const std::uint32_t site = use.emit.lowering.service<Sites>().number(
        {.tag = std::string(vm::kStatePrefix).append(use.argument(0).text()),
         .kind = Kind::Other,
         .expectation_qubits = count});
    const auto run = [site, count](vm::NativeContext& group, const Word* array, Word*) {
        if (!group.keeps(site)) return;
        const std::vector<Word> qubits = group.read(*array + count, count);
        if (const vm::Expectations* wanted = group.environment().expectations;
            wanted != nullptr && !wanted->at(site).empty())
            return output_expectations(group, site, wanted->at(site), qubits);
        quantum::Processor& processor = group.processor();
        const SimulationOptions& options = group.simulation();
        const bool shows_tableau = options.output_stabilizers && options.simulator == Simulator::Stabilizer;
        if (shows_tableau || options.output_state) {
            return processor.with_dephasing(all_qubits(group), [&] {
                group.output(site,
                             shows_tableau ? whole_tableau(group, qubits) : whole_register(group, qubits));
            });
        }
        require_few_enough_to_list(count);
        processor.with_dephasing(qubits, [&] {
            processor.inspect(qubits, [&](const quantum::StateVector& state) {
                group.output(site, to_datum(quantum::mixture(state, qubits)));
            });
        });
    };
    use.emit.call_native({.name = "output_state",
                          .effect = Effect::External,
                          .run = run,
                          .role = Native::Role::IgnoresOperands},
                         use.slots);
    return use.slots;
}

}  // namespace

void add_results(Library& library) {
    library.add_op("tket.debug", "StateResult", output_state);
    for (const auto& row : kKinds) {
        for (const bool is_array : {false, true}) {
            library.add_op("tket.result",
                           std::string(is_array ? "result_array_" : "result_").append(row.first),
                           [&row, is_array](const OpUse& use) { return output(use, row.second, is_array); });
        }
    }
}

}  // namespace hugrun::ops
