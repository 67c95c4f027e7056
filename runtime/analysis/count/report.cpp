// Writes resource counts as a table and as JSON.

#include <cmath>

#include "extension/fail.hpp"
#include "extension/json.hpp"
#include "extension/listing.hpp"
#include "hugrun/runtime/resources.hpp"

namespace hugrun {
namespace {

using Table = std::map<std::string, Usage>;

constexpr std::pair<std::string_view, Usage ResourceCounts::*> kTotals[] = {
    {"qubits", &ResourceCounts::qubits},
    {"t_gates", &ResourceCounts::t_gates},
    {"rotations", &ResourceCounts::rotations},
    {"two_qubit_gates", &ResourceCounts::two_qubit_gates},
    {"two_qubit_depth", &ResourceCounts::two_qubit_depth},
    {"measurements", &ResourceCounts::measurements},
    {"calls", &ResourceCounts::calls},
};

constexpr std::pair<std::string_view, Table ResourceCounts::*> kTables[] = {
    {"ops", &ResourceCounts::ops},
    {"native_gates", &ResourceCounts::native_gates},
    {"functions", &ResourceCounts::functions},
};

std::string member(std::string_view name, const Usage& usage) {
    return fmt::format(R"({}: {{"mean": {}, "min": {}, "max": {}}})", json_quoted(name),
                       std::isnan(usage.mean) ? "null" : to_json(Datum{usage.mean}), usage.min, usage.max);
}

/// A mean that is not whole keeps three decimals, or two digits if it is too small for those.
std::string mean_of(const Usage& usage) {
    if (std::isnan(usage.mean)) return "?";
    if (usage.min == usage.max) return std::to_string(usage.min);
    return usage.mean < 0.01 ? fmt::format("{:.1e}", usage.mean) : fmt::format("{:.3f}", usage.mean);
}

}  // namespace

std::string to_string(const ResourceCounts& counts) {
    std::size_t width = 16;
    for (const auto& [name, usage] : counts.functions) width = std::max(width, printable(name).size() + 2);
    const auto line = [&](const std::string& name, const auto& mean, const auto& min, const auto& max) {
        return fmt::format("{:{}} {:>12} {:>9} {:>9}\n", name, width, mean, min, max);
    };
    std::string text =
        line(counts.is_sampled ? counted(counts.shots, "shot") : "every shot", "mean", "min", "max");
    for (const auto& [name, total] : kTotals) {
        const Usage& usage = counts.*total;
        text += line(std::string(name), mean_of(usage), usage.min, usage.max);
    }
    for (const auto& [title, table] : kTables) {
        if (!(counts.*table).empty()) text += fmt::format("\n{}\n", title);
        for (const auto& [name, usage] : counts.*table)
            text += line("  " + printable(name), mean_of(usage), usage.min, usage.max);
    }
    text.pop_back();
    return text;
}

std::string to_json(const ResourceCounts& counts) {
    std::string text = fmt::format(R"({{"shots": {}, "is_sampled": {})", counts.shots, counts.is_sampled);
    for (const auto& [name, total] : kTotals) text += ", " + member(name, counts.*total);
    for (const auto& [title, table] : kTables) {
        const auto show = [](const Table::value_type& row) { return member(row.first, row.second); };
        text += fmt::format(R"(, "{}": {{{}}})", title, with_commas(counts.*table, show));
    }
    return text + '}';
}

}  // namespace hugrun
