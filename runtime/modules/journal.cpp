#include "runtime/modules/journal.hpp"

#include <algorithm>

namespace hugrun::modules {

DecoderCounts& counts_of(std::uint64_t id, std::vector<DecoderCounts>& counts) {
    const auto place = std::ranges::lower_bound(counts, id, {}, &DecoderCounts::id);
    return place != counts.end() && place->id == id ? *place : *counts.insert(place, {.id = id});
}

void add_up(const Journal& journal, std::vector<DecoderCounts>& counts, std::vector<DecoderCall>& calls) {
    for (const DecoderCounts& more : journal.counts) {
        DecoderCounts& total = counts_of(more.id, counts);
        total.decodes += more.decodes;
        total.unconverged += more.unconverged;
        total.early_reads += more.early_reads;
        total.leftovers += more.leftovers;
        total.excess_bits += more.excess_bits;
    }
    const auto added = calls.insert(calls.end(), journal.calls.begin(), journal.calls.end());
    std::ranges::stable_sort(added, calls.end(), {}, &DecoderCall::shot);
}

}  // namespace hugrun::modules
