#pragma once

#include "graph/io/model.hpp"

namespace hugrun::model {

/// A hash set of indices into a table that its user keeps.
class IdSet {
  public:
    /// The member of this hash for which `is_equal` holds; failing that, `fresh`, which becomes a member.
    template <class Equal>
    Id find_or_add(std::size_t hash, Id fresh, Equal is_equal) {
        if (2 * size_ >= slots_.size()) grow();
        const auto short_hash = static_cast<std::uint32_t>(hash ^ (hash >> 32));
        for (std::size_t i = short_hash;; ++i) {
            Slot& slot = slots_[i & (slots_.size() - 1)];
            if (slot.id == kAbsent) {
                slot = {short_hash, fresh};
                ++size_;
                return fresh;
            }
            if (slot.hash == short_hash && is_equal(slot.id)) return slot.id;
        }
    }

  private:
    struct Slot {
        std::uint32_t hash = 0;
        Id id = kAbsent;
    };

    void grow();

    std::vector<Slot> slots_;
    std::size_t size_ = 0;
};

/// Fills a module's tables. Equal terms get one index, which is above those of their parts.
class Builder {
  public:
    Module& module() { return module_; }

    Ids run(std::span<const Id> ids);
    Id add(const Node& node);
    Id add(const Region& region);
    Id add(Symbol symbol);
    /// A node that imports a symbol.
    Id import(std::string_view name, std::optional<Version> version);

    /// Any term but a string or bytes.
    Id term(Term term, std::span<const Id> items = {});
    Id apply(Id symbol, std::span<const Id> arguments) {
        return term({Term::Kind::Apply, symbol}, arguments);
    }
    Id list(std::span<const Id> parts) { return term({Term::Kind::List}, parts); }
    Id nat(std::uint64_t value) { return term({Term::Kind::Nat, 0, value}); }
    Id string(std::string_view text, Term::Kind kind = Term::Kind::String);

  private:
    Module module_;
    IdSet terms_;
    IdSet strings_;
};

}  // namespace hugrun::model
