#include "runtime/lower/lower.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "graph/op_lowering.hpp"
#include "graph/validate/checks.hpp"
#include "runtime/bytecode/reachability.hpp"
#include "runtime/lower/emit.hpp"
#include "runtime/lower/library.hpp"
#include "runtime/lower/origins.hpp"
#include "runtime/lower/translate.hpp"
#include "runtime/quantum/readout.hpp"

namespace hugrun::lower {
namespace {

Node find_entry(const Graph& graph, const std::string& requested) {
    if (requested.empty() && graph.entry_point() != Graph::root()) return graph.entry_point();
    const std::string name = requested.empty() ? "main" : requested;
    const std::vector<Node> found = graph.find_functions(name);
    if (found.size() == 1) return found[0];
    if (found.size() > 1)
        fail(Code::InvalidEntryPoint, "{} functions are named {}", found.size(), printable(name));

    std::string names;
    for (const Node node : graph.children(Graph::root())) {
        if (graph.op(node).kind() == OpKind::FuncDefn)
            names += (names.empty() ? "" : ", ") + graph.op(node).name();
    }
    fail(Code::InvalidEntryPoint, "{}there is no function named {}; the functions are: {}",
         requested.empty() ? "no entry point is marked, and " : "", printable(name),
         names.empty() ? "none" : printable(names));
}

void check_entry(const Hierarchy& hierarchy, Node entry) {
    const Graph& graph = hierarchy.graph();
    const Op& op = graph.op(entry);
    const auto refuse = [&](std::string_view reason) {
        fail(Code::InvalidEntryPoint, "cannot run {}: {}", describe(graph, entry), reason);
    };
    const bool is_function = op.kind() == OpKind::FuncDefn;
    if (!is_function && !op.is_dataflow()) refuse("it is not a function with a body");
    if (!graph.op(graph.enclosing_function(entry).value()).scheme().parameters.empty())
        refuse("it is generic");
    const std::span inputs = (is_function ? op.scheme().body : op.signature()).inputs();
    if (!std::ranges::all_of(inputs, bytecode::can_be_argument)) {
        refuse(fmt::format("it takes {}, but only bools, integers, floats and arrays of them can be given",
                           to_string(inputs)));
    }
    if (!is_function && !is_self_contained(hierarchy, entry)) refuse("it uses values from outside itself");
}

/// Returns whether an instruction may do anything with qubits but free them.
bool may_use_qubits(const bytecode::Executable& executable, const bytecode::Instruction& instruction) {
    using bytecode::Opcode;
    using enum bytecode::Native::Role;
    if (instruction.opcode == Opcode::Measure)
        return static_cast<quantum::Readout>(instruction.d) != quantum::Readout::Free;
    if (instruction.opcode != Opcode::Native)
        return instruction.opcode == Opcode::Qubit || instruction.opcode == Opcode::Gate;
    constexpr bytecode::Native::Role kOfModules[] = {DisposesGpuContext, DisposesWasmContext,
                                                     CallsGpuModule,     CallsWasmModule,
                                                     ReadsGpuResult,     ReadsWasmResult};
    const bytecode::Native& native = executable.natives[instruction.d];
    return native.effect >= bytecode::Effect::External && std::ranges::count(kOfModules, native.role) == 0;
}

}  // namespace

void check_and_translate(Lowering& lowering) {
    lowering.library.plugins.check_conflicts(lowering);
    const Hierarchy hierarchy(lowering.graph);
    if (std::vector<Diagnostic> faults = validate(hierarchy); !faults.empty())
        throw Rejected(std::move(faults));
    const Node entry = find_entry(lowering.graph, lowering.options.entry);
    check_entry(hierarchy, entry);
    translate(lowering, hierarchy, entry);
    if (!lowering.diagnostics.empty()) throw Rejected(lowering.diagnostics.take());
}

bytecode::Executable compile(const Graph& graph, const CompileOptions& options, const Library& library) {
    Lowering lowering(graph, options, library);
    check_and_translate(lowering);
    lowering.finish_services();

    ir::add_positions(lowering.module);
    if (options.optimise) ir::optimise(lowering.module);
    ir::remove_unused_functions(lowering.module);
    ir::emit(lowering.module, lowering.executable);
    describe_origins(lowering.graph, lowering.module.origins, lowering.executable);
    lowering.executable.leads_to_qubits = bytecode::find_code_leading_to(lowering.executable, may_use_qubits);
    return std::move(lowering.executable);
}

}  // namespace hugrun::lower
