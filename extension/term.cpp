#include "hugrun/extension/term.hpp"

#include <algorithm>
#include <bit>
#include <mutex>
#include <unordered_map>

#include "extension/fail.hpp"

namespace hugrun {
namespace {

std::size_t combine(std::size_t hash, std::uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15;
    return hash ^ (hash >> 29);
}

/// Whether a variable of this kind stands only for copyable types.
bool admits_only_copyable(const Term& kind) {
    if (kind.is(Form::ListKind)) return admits_only_copyable(kind[0]);
    return !kind.is(Form::TypeKind) || kind.number() == static_cast<std::uint64_t>(Bound::Copyable);
}

bool copyable(Form form, std::uint64_t number, std::span<const Term> items) {
    switch (form) {
        case Form::Opaque: return number == static_cast<std::uint64_t>(Bound::Copyable);
        case Form::Variable: return admits_only_copyable(items[0]);
        case Form::Sum:
        case Form::List:
        case Form::Splice: return std::ranges::all_of(items, &Term::is_copyable);
        default: return true;
    }
}

bool fits_row(const Term& item) {
    return item.is_type() || (item.is(Form::Splice) && item[0][0][0].is(Form::TypeKind));
}

void require_row(const Term& row) {
    if (row.is_row()) return;
    if (!row.is(Form::List)) fail(Code::NotAType, "expected a list of types, found {}", to_string(row));
    fail(Code::NotAType, "expected a type, found {}",
         to_string(*std::ranges::find_if_not(row.items(), fits_row)));
}

void require_length(std::size_t length) {
    if (length > kMaxListLength) {
        fail(Code::LimitExceeded, "a list has {} items; the limit is {}", length, kMaxListLength);
    }
}

}  // namespace

/// Every live term, by hash. It holds no references: a term leaves when its last handle goes.
class Term::Table {
  public:
    static Table& instance() {
        // Never destroyed, since terms in static storage may outlive any order of destruction.
        static auto* const table = new Table;
        return *table;
    }

    const Data* intern(std::size_t hash, Form form, std::uint64_t number, std::string_view text,
                       std::vector<Term>& items) {
        const std::lock_guard lock(mutex_);
        for (auto [entry, end] = nodes_.equal_range(hash); entry != end; ++entry) {
            const Data* node = entry->second;
            if (node->form == form && node->number == number && node->text == text && node->items == items &&
                acquire(*node)) {
                return node;
            }
        }
        std::uint32_t depth = 1;
        for (const Term& item : items) depth = std::max(depth, item.node_->depth + 1);
        if (depth > kMaxTermDepth) {
            fail(Code::LimitExceeded, "a term is nested more than {} deep", kMaxTermDepth);
        }
        const auto* node = new Data{
            .references = 1,
            .form = form,
            .copyable = copyable(form, number, items),
            .has_variables = form == Form::Variable || std::ranges::any_of(items, &Term::has_variables),
            .is_row = form == Form::List && std::ranges::all_of(items, fits_row),
            .depth = depth,
            .number = number,
            .hash = hash,
            .text = std::string(text),
            .items = std::move(items),
        };
        nodes_.emplace(hash, node);
        return node;
    }

    void remove(const Data* node) {
        const std::lock_guard lock(mutex_);
        auto entry = nodes_.equal_range(node->hash).first;
        while (entry->second != node) ++entry;
        nodes_.erase(entry);
    }

  private:
    /// Fails for a node whose last handle has gone and which another thread is about to remove.
    static bool acquire(const Data& node) {
        std::uint32_t count = node.references.load(std::memory_order_relaxed);
        while (count != 0 && !node.references.compare_exchange_weak(count, count + 1)) {
        }
        return count != 0;
    }

    std::mutex mutex_;
    std::unordered_multimap<std::size_t, const Data*> nodes_;
};

Term Term::make(Form form, std::uint64_t number, std::string_view text, std::vector<Term> items) {
    require_length(items.size());
    std::size_t hash = combine(combine(0, static_cast<std::uint64_t>(form) + 1), number);
    if (!text.empty()) hash = combine(hash, std::hash<std::string_view>{}(text));
    for (const Term& item : items) hash = combine(hash, item.hash());
    Term term;
    term.node_ = Table::instance().intern(hash, form, number, text, items);
    return term;
}

void Term::destroy(const Data* node) noexcept {
    Table::instance().remove(node);
    delete node;
}

Term Term::sum(std::vector<Term> rows) {
    std::ranges::for_each(rows, require_row);
    return make(Form::Sum, 0, {}, std::move(rows));
}

Term Term::function(Term inputs, Term outputs) {
    require_row(inputs);
    require_row(outputs);
    return make(Form::Function, 0, {}, {std::move(inputs), std::move(outputs)});
}

Term Term::opaque(std::string_view qualified_name, std::vector<Term> arguments, Bound bound) {
    return make(Form::Opaque, static_cast<std::uint64_t>(bound), qualified_name, std::move(arguments));
}

Term Term::variable(std::uint64_t index, Term kind) {
    const bool is_list = kind.is(Form::ListKind);
    Term variable = make(Form::Variable, index, {}, {std::move(kind)});
    return is_list ? list({make(Form::Splice, 0, {}, {variable})}) : variable;
}

Term Term::concatenate(std::span<const Term> lists) {
    std::vector<Term> items;
    for (const Term& part : lists) {
        if (!part.is(Form::List)) fail(Code::ArgumentKind, "cannot splice {}: not a list", to_string(part));
        require_length(items.size() + part.items().size());
        items.insert(items.end(), part.items().begin(), part.items().end());
    }
    return list(std::move(items));
}

Term Term::nat(std::uint64_t value) { return make(Form::Nat, value, {}, {}); }
Term Term::real(double value) { return make(Form::Float, std::bit_cast<std::uint64_t>(value), {}, {}); }
Term Term::string(std::string_view text) { return make(Form::String, 0, text, {}); }
Term Term::bytes(std::string_view data) { return make(Form::Bytes, 0, data, {}); }
Term Term::list(std::vector<Term> items) { return make(Form::List, 0, {}, std::move(items)); }
Term Term::tuple(std::vector<Term> items) { return make(Form::Tuple, 0, {}, std::move(items)); }
Term Term::type_kind(Bound bound) { return make(Form::TypeKind, static_cast<std::uint64_t>(bound), {}, {}); }
Term Term::nat_kind(std::uint64_t upper_bound) { return make(Form::NatKind, upper_bound, {}, {}); }
Term Term::float_kind() { return make(Form::FloatKind, 0, {}, {}); }
Term Term::string_kind() { return make(Form::StringKind, 0, {}, {}); }
Term Term::bytes_kind() { return make(Form::BytesKind, 0, {}, {}); }
Term Term::list_kind(Term item_kind) { return make(Form::ListKind, 0, {}, {std::move(item_kind)}); }
Term Term::tuple_kind(Term kinds) { return make(Form::TupleKind, 0, {}, {std::move(kinds)}); }
Term Term::const_kind(Term type) { return make(Form::ConstKind, 0, {}, {std::move(type)}); }
Term Term::static_kind() { return make(Form::StaticKind, 0, {}, {}); }

bool Term::is_type() const {
    return is(Form::Sum) || is(Form::Function) || is(Form::Opaque) ||
           (is(Form::Variable) && items()[0].is(Form::TypeKind));
}

}  // namespace hugrun
