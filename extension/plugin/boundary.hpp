#pragma once

#include <unordered_map>

#include "hugrun/extension/plugin_values.hpp"

// What both sides of the plugin boundary need: its texts, terms and failures.
namespace hugrun {

namespace detail {
const char* current_failure() noexcept;
}

namespace plugins {

using detail::check;

inline HugrunText to_text(std::string_view text) { return {text.data(), text.size()}; }
inline std::string_view view_of(HugrunText text) { return {text.data, text.size}; }

/// Runs `work`, and gives its failure as the boundary does. `check` turns that into an `Error` again, which
/// has its first code if it comes back to the side that threw it.
template <class Work>
const char* guarded(const Work& work) noexcept try {
    work();
    return nullptr;
} catch (...) {
    return detail::current_failure();
}

/// Owns terms in the boundary's form.
class ExportedTerms {
  public:
    const HugrunTerm* operator()(const Term& term);

  private:
    struct Node {
        HugrunTerm term;
        std::vector<const HugrunTerm*> items;
    };

    std::unordered_map<Term, Node> nodes_;
};

/// Throws `Error` for one that is malformed.
Term import_term(const HugrunTerm* term);

}  // namespace plugins
}  // namespace hugrun
