// What can be learnt of a program: its circuit, its harmful faults and its files.

#include "hugrun/runtime/analysis.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <future>

#include "python/core/bindings.hpp"
#include "runtime/analysis/inventory.hpp"

namespace hugrun::python {
namespace {

/// Does the work on a thread of its own, so that Ctrl-C can stop it.
template <class Options, class Result>
Result interruptibly(Result (*work)(const Program&, const Options&), const Program& program,
                     Options options) {
    std::atomic<bool> stop = false;
    options.stop = &stop;
    std::future<Result> result = std::async(std::launch::async, [&] { return work(program, options); });
    const auto is_ready = [&] {
        const nb::gil_scoped_release released;
        return result.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
    };
    while (!is_ready()) {
        if (PyErr_CheckSignals() == 0) continue;
        stop = true;
        while (!is_ready()) {
        }
        nb::raise_python_error();
    }
    return result.get();
}

nb::list to_python(std::span<const Parity> parities) {
    nb::list list;
    for (const Parity& parity : parities)
        list.append(nb::make_tuple(parity.measurements, parity.is_inverted));
    return list;
}

nb::tuple trace(const Program& program, const RunOptions& run, std::vector<std::string> detectors,
                std::vector<std::string> observables, bool for_decoder) {
    constexpr const char* kKinds[] = {"enqueue", "get_corrections", "reset"};
    const Circuit circuit = interruptibly(trace_circuit, program,
                                          {run.simulation.noise, run.simulation.platform, run.arguments,
                                           std::move(detectors), std::move(observables), for_decoder});
    nb::list calls;
    for (const auto& [kind, decoder, context, size, bits, place] : circuit.decoder_calls)
        calls.append(nb::make_tuple(kKinds[static_cast<int>(kind)], decoder, context, size, to_python(bits),
                                    to_str(place)));
    return nb::make_tuple(circuit.text, circuit.notes, to_python(circuit.detectors),
                          to_python(circuit.observables), calls, to_str(circuit.left_out),
                          to_python(circuit.checks), circuit.text_with_rejected_faults);
}

nb::tuple check(const Program& program, const RunOptions& run, std::vector<std::string> outputs,
                std::vector<std::string> discards, std::uint64_t repeats, bool allows_incomplete) {
    const FaultReport report =
        interruptibly(check_single_faults, program,
                      {std::move(outputs), std::move(discards), run.simulation.noise, run.simulation.platform,
                       run.arguments, run.shots, repeats, run.seed.value_or(0), run.threads});
    if (report.harmful.empty() && !report.has_passed() && !allows_incomplete)
        throw Error(Code::LimitExceeded, summarise(report));
    nb::list harmful;
    for (const HarmfulFault& fault : report.harmful) {
        nb::list stack;
        for (const auto& [function, node, source] : fault.place) {
            stack.append(source ? nb::make_tuple(to_str(function), to_str(source->file), source->line)
                                : nb::make_tuple(to_str(function), nb::none(), nb::none()));
        }
        harmful.append(nb::make_tuple(fault.operation, nb::tuple(nb::cast(fault.qubits)), fault.paulis,
                                      fault.is_before, fault.shot, fault.step, fault.outcomes,
                                      nb::tuple(stack), to_str(fault.effect), to_str(to_string(fault))));
    }
    return nb::make_tuple(report.faults, report.paths, report.trials, report.discarded, harmful,
                          to_str(report.not_covered), summarise(report));
}

/// Lists each module's name, with the file and the configuration that the folders have for it, or None.
nb::list module_files(const Program& program, std::vector<std::string> folders) {
    const ModuleOptions options{.folders = std::move(folders)};
    const auto if_found = [](const auto& resolve) -> std::optional<std::string> {
        try {
            return resolve();
        } catch (const Error&) {
            return std::nullopt;  // Loading reports it, unless the user gave a file or none is needed.
        }
    };
    nb::list list;
    for (const modules::Dialect dialect : {modules::Dialect::Gpu, modules::Dialect::Wasm}) {
        const std::shared_ptr<const modules::Linked> linked =
            analysis::modules_of(program.executable(), dialect);
        if (!linked) continue;
        for (const modules::Linked::Entry& entry : linked->modules) {
            list.append(nb::make_tuple(
                to_str(entry.name),
                if_found([&] { return modules::resolve_module(entry.name, options, dialect); }),
                if_found([&] { return modules::resolve_config(entry.name, entry.configs, options); })));
        }
    }
    return list;
}

}  // namespace

void bind_analysis(nb::module_& module) {
    module.def("trace_circuit", trace);
    module.def("check_single_faults", check);
    module.def("output_tags", [](const Program& program) {
        nb::list tags;
        for (const bytecode::OutputSite& site : program.executable().outputs) tags.append(to_str(site.tag));
        return tags;
    });
    module.def("module_files", module_files);
}

}  // namespace hugrun::python
