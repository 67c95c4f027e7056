#include "hugrun/runtime/program.hpp"

#include "runtime/lower/lower.hpp"
#include "runtime/ops/built_in.hpp"
#include "runtime/vm/runner.hpp"

namespace hugrun {

Program::Program(const Graph& graph, const CompileOptions& options)
    : executable_(std::make_shared<vm::Executable>(lower::compile(graph, options, ops::built_in_library()))) {
}

void Program::run(const RunOptions& options, const std::function<void(const Shot&)>& deliver) const {
    vm::run(*executable_, options, deliver);
}

std::vector<Shot> Program::run(const RunOptions& options) const {
    std::vector<Shot> shots;
    run(options, [&](const Shot& shot) { shots.push_back(shot); });
    return shots;
}

std::span<const std::string> Program::notes() const { return executable_->notes; }
std::string Program::disassemble() const { return vm::disassemble(*executable_); }

}  // namespace hugrun
