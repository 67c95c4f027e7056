#pragma once

#include "runtime/lower/ir.hpp"

// The passes over SSA form. Each one that returns a bool says whether it changed the function.
namespace hugrun::ir {

/// Records where instructions came from. An origin below `kInlined` is a node of the graph, and the root
/// stands for no place. Any other origin stands for a node and the origin of the inlined call that it was
/// reached through.
class Origins {
  public:
    std::uint32_t node(std::uint32_t origin) const {
        return origin < kInlined ? origin : inlined_[origin - kInlined].first;
    }
    std::uint32_t caller(std::uint32_t origin) const {
        return origin < kInlined ? 0 : inlined_[origin - kInlined].second;
    }
    /// Returns what `origin` becomes when its function is inlined at `call`.
    std::uint32_t through(std::uint32_t origin, std::uint32_t call);

  private:
    static constexpr std::uint32_t kInlined = 1U << 31;

    std::vector<std::pair<std::uint32_t, std::uint32_t>> inlined_;
};

/// The functions of a program, which calls and function values name by index. A shot starts in the first.
struct Module {
    std::vector<Function> functions;
    /// Says for each function whether it is ever used as a value.
    std::vector<bool> is_loaded;
    Origins origins;
    std::vector<bytecode::ScalarFunction> scalar_functions;
    /// Gives, for each result of each optimised function, the parameter that it always equals, or `kNone`.
    /// Linear values make that common, since a function hands back the qubits and arrays that it was lent.
    std::vector<std::vector<std::uint32_t>> returned_parameters;
};

/// Gives each random instruction its position: a hash of its call path, of the iterations of the loops
/// around it, and of its place in its function. It runs before any optimisation, so no draw depends on one.
void add_positions(Module& module);

/// Folds constants and branches, and removes block parameters that always receive the same value.
bool fold(Function& function, const Module& module);
bool remove_dead_code(Function& function);
/// Joins each block to the only one that it jumps to, if nothing else enters that.
bool merge_blocks(Function& function);
/// Sends an edge that decides a later branch straight to where that branch goes.
bool thread_jumps(Function& function);
/// Turns a branch whose arms only compute a value or two into selects.
bool convert_ifs(Function& function);

/// Inlines small functions and runs the passes above until they find nothing more.
void optimise(Module& module);

}  // namespace hugrun::ir
