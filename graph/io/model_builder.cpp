#include "graph/io/model_builder.hpp"

#include <algorithm>
#include <boost/container_hash/hash.hpp>

#include "extension/fail.hpp"

namespace hugrun::model {
namespace {

Id next_id(std::size_t size) {
    if (size >= Term::kSplice) fail(Code::LimitExceeded, "a table of the model has more than 2^31 entries");
    return static_cast<Id>(size);
}

template <class Entry>
Id append(auto& table, Entry entry) {
    table.push_back(std::move(entry));
    return next_id(table.size() - 1);
}

}  // namespace

void IdSet::grow() {
    const std::vector<Slot> old =
        std::exchange(slots_, std::vector<Slot>(std::max<std::size_t>(16, 4 * size_)));
    for (const Slot& slot : old) {
        if (slot.id == kAbsent) continue;
        std::size_t i = slot.hash;
        while (slots_[i & (slots_.size() - 1)].id != kAbsent) ++i;
        slots_[i & (slots_.size() - 1)] = slot;
    }
}

Ids Builder::run(std::span<const Id> ids) {
    const Id end = next_id(module_.ids.size() + ids.size());
    const auto size = static_cast<std::uint32_t>(ids.size());
    module_.ids.insert(module_.ids.end(), ids.begin(), ids.end());
    return {end - size, size};
}

Id Builder::add(const Node& node) { return append(module_.nodes, node); }
Id Builder::add(const Region& region) { return append(module_.regions, region); }
Id Builder::add(Symbol symbol) { return append(module_.symbols, std::move(symbol)); }

Id Builder::import(std::string_view name, std::optional<Version> version) {
    return add(Node{Node::Kind::Import, add(Symbol{.name = std::string(name), .version = version})});
}

Id Builder::term(Term term, std::span<const Id> items) {
    std::size_t hash =
        std::hash<std::string_view>{}({reinterpret_cast<const char*>(items.data()), items.size_bytes()});
    boost::hash_combine(hash, term.number);
    boost::hash_combine(hash, std::uint64_t{term.id} << 8 | static_cast<std::uint8_t>(term.kind));
    const Id fresh = next_id(module_.terms.size());
    const Id id = terms_.find_or_add(hash, fresh, [&](Id other) {
        const Term& known = module_.terms[other];
        return known.kind == term.kind && known.id == term.id && known.number == term.number &&
               std::ranges::equal(module_[known.items], items);
    });
    if (id != fresh) return id;
    term.items = run(items);
    return append(module_.terms, term);
}

Id Builder::string(std::string_view text, Term::Kind kind) {
    const Id fresh = next_id(module_.strings.size());
    const Id id = strings_.find_or_add(std::hash<std::string_view>{}(text), fresh,
                                       [&](Id other) { return module_.strings[other] == text; });
    if (id == fresh) module_.strings.emplace_back(text);
    return term({kind, id});
}

}  // namespace hugrun::model
