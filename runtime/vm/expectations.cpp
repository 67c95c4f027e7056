#include "runtime/vm/expectations.hpp"

#include <set>

#include "extension/fail.hpp"
#include "extension/listing.hpp"
#include "extension/spelling.hpp"
#include "runtime/gates/pauli_sums.hpp"

namespace hugrun::vm {

Expectations::Expectations(bytecode::Executable executable, std::span<const Expectation> wanted)
    : executable_(std::move(executable)), sums_(executable_.outputs.size()) {
    std::multimap<std::string, std::size_t, std::less<>> sites;
    for (std::size_t i = 0; i < sums_.size(); ++i) {
        const bytecode::OutputSite& site = executable_.outputs[i];
        if (site.expectation_qubits) sites.emplace(site.tag.substr(kStatePrefix.size()), i);
    }
    for (const auto& [given, text] : wanted) {
        // The tag may be typed with spaces around it, or as the results show it.
        std::string_view tag = sites.contains(given) ? std::string_view(given) : trimmed(given);
        if (!sites.contains(tag) && tag.starts_with(kStatePrefix)) tag.remove_prefix(kStatePrefix.size());
        if (!sites.contains(tag)) {
            std::set<std::string_view> tags;
            for (const auto& [known, index] : sites) tags.insert(known);
            fail(Code::InvalidOption, "the program has no state output tagged {}; its state outputs are: {}",
                 printable(given), tags.empty() ? "none" : printable(with_commas(tags)));
        }
        for (auto [entry, end] = sites.equal_range(tag); entry != end; ++entry) {
            bytecode::OutputSite& site = executable_.outputs[entry->second];
            site.tag = tag;
            site.kind = Column::Kind::Float;
            try {
                sums_[entry->second].push_back(
                    quantum::read_pauli_sum(text, site.expectation_qubits.value_or(0)));
            } catch (const Error& error) {
                fail(error.code(), "the sum of Paulis for {}: {}", printable(tag), error.what());
            }
        }
    }
}

}  // namespace hugrun::vm
