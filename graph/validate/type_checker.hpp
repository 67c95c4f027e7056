#pragma once

#include <functional>
#include <set>
#include <unordered_map>

#include "hugrun/graph/diagnostic.hpp"

namespace hugrun {

/// Checks the extension types and the kinds inside terms. Each distinct term is visited once, so each fault
/// is reported once, however many terms contain it.
class TypeChecker {
  public:
    /// The verdicts go from best to worst. A term whose only fault is a missing definition can still be
    /// compared with others.
    enum class Verdict : std::uint8_t { Sound, Unknown, Faulty };
    using Report = std::function<void(const Error& error, std::string_view qualified_name)>;

    TypeChecker(const Registry& registry, Report report) : registry_(registry), report_(std::move(report)) {}

    /// Looks the extension's types up in this version, if it defines them. The newest of several wins.
    void prefer(std::string_view extension, Version version);

    Verdict check(const Term& term);
    Verdict check(const Scheme& scheme);
    Verdict check_parameters(std::span<const Term> kinds);

    /// Reports a fault met in looking up `qualified_name`, unless it is that something is missing which has
    /// been reported missing before.
    Verdict report(const Error& error, std::string_view qualified_name);

  private:
    void check_alone(const Term& term) const;
    void check_opaque(const Type& type) const;

    const Registry& registry_;
    Report report_;
    std::map<std::string, Version, std::less<>> versions_;
    std::unordered_map<Term, Verdict> verdicts_;
    std::set<std::string, std::less<>> missing_;
};

/// Whether the fault is that an extension, or a name in one, has no definition.
bool is_missing_definition(const Error& error);

}  // namespace hugrun
