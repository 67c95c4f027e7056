#pragma once

#include <boost/container_hash/hash.hpp>
#include <unordered_map>

#include "graph/diagnostics.hpp"

namespace hugrun {

/// Checks that ops use type variables as the functions around them declare. A fault is reported once for
/// each distinct list of parameters.
class VariableChecker {
  public:
    explicit VariableChecker(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

    static bool has_variables(const Op& op);
    /// Whether the op of `node` is sound under these parameters, which must outlive the checker.
    bool check(Node node, const Op& op, std::span<const Term> parameters);

  private:
    struct PairHash {
        std::size_t operator()(const std::pair<Term, Term>& pair) const {
            return boost::hash_value(std::pair(pair.first.hash(), pair.second.hash()));
        }
    };

    const Term& scope_of(std::span<const Term> parameters);
    bool check_term(const Term& term, const Term& scope);
    bool check_variable(const Term& variable, const Term& scope);
    bool check_ports(const Term& row);

    Diagnostics& diagnostics_;
    Node node_;
    std::unordered_map<const Term*, Term> scopes_;
    std::unordered_map<std::pair<Term, Term>, bool, PairHash> verdicts_;
    std::unordered_map<Term, bool> port_verdicts_;
};

}  // namespace hugrun
