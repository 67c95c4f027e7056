#include "hugrun/graph/package.hpp"
#include "runtime/lower/lower.hpp"
#include "runtime/ops/built_in.hpp"
#include "tests/runtime/programs.hpp"

namespace hugrun::test {

TEST_CASE("Guppy's loops become tight bytecode, with no positions in classical code") {
    const Package package = load_package(project_file("tests/data/workloads/classical.hugr"));
    const bytecode::Executable executable =
        lower::compile(package.modules.at(0), {}, ops::built_in_library());
    const auto count = [&](bytecode::Opcode opcode) {
        return std::ranges::count(executable.code, opcode, &bytecode::Instruction::opcode);
    };
    CHECK(package.modules[0].node_count() > 500);
    CHECK(executable.code.size() < 120);
    CHECK(count(bytecode::Opcode::GuardedGet) == 1);
    // Fibonacci is called once, and holds two copies of itself.
    CHECK(count(bytecode::Opcode::Call) == 1 + 4);
    CHECK(count(bytecode::Opcode::MixImm) + count(bytecode::Opcode::DivSImm) +
              count(bytecode::Opcode::Switch) ==
          0);
}

}  // namespace hugrun::test
