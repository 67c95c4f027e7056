#include "runtime/decoders/osd.hpp"

#include <algorithm>
#include <array>

namespace hugrun::decoders {
namespace {

/// Each belief, in a form that orders as an integer does, above its fault. Sorted.
void sort_by_belief(std::span<const float> beliefs, std::vector<Word>& keys) {
    keys.resize(2 * beliefs.size());
    std::span<Word> from = std::span(keys).first(beliefs.size());
    std::span<Word> to = std::span(keys).last(beliefs.size());
    for (std::size_t fault = 0; fault < beliefs.size(); ++fault) {
        const auto bits = std::bit_cast<std::uint32_t>(beliefs[fault]);
        from[fault] = Word{bits >> 31 != 0 ? ~bits : bits | 1U << 31} << 32 | fault;
    }
    for (unsigned shift = 32; shift < 64; shift += 8) {
        std::array<Index, 257> starts = {};
        for (const Word key : from) ++starts[(key >> shift & 255) + 1];
        for (std::size_t i = 1; i < starts.size(); ++i) starts[i] += starts[i - 1];
        for (const Word key : from) to[starts[key >> shift & 255]++] = key;
        std::swap(from, to);
    }
    keys.resize(beliefs.size());
}

}  // namespace

void OrderedStatistics::reduce(Index fault, std::span<Word> column) const {
    std::ranges::fill(column, 0);
    for (const Index detector : model_.problem.detectors_of[fault]) add_bits(column, reduced_[detector]);
}

/// Of the single detectors, only this row's own and those of earlier pivots can have a 1 in it.
void OrderedStatistics::eliminate(Index row) {
    flip_bit(column_[0], row);
    flip_bit(has_pivot_[0], row);
    pivot_rows_.push_back(row);
    for (const Index other : pivot_rows_) {
        if (bit_at(reduced_[other], row)) add_bits(reduced_[other], column_[0]);
    }
}

bool OrderedStatistics::is_explained() const {
    return std::ranges::equal(reduced_[reduced_.rows() - 1], has_pivot_[0],
                              [](Word ones, Word pivots) { return (ones & ~pivots) == 0; });
}

std::int64_t OrderedStatistics::change(std::span<const Word> column, std::int64_t forced,
                                       std::int64_t limit) const {
    // Savings come first, so that the sum can be given up once it reaches the limit.
    for (const Word inverted : {Word{0}, ~Word{0}}) {
        for (std::size_t i = 0; i < column.size(); ++i) {
            if (inverted != 0 && forced >= limit) return forced;
            for (Word rest = column[i] & (lightens_[0][i] ^ inverted); rest != 0; rest &= rest - 1)
                forced += changes_[64 * i + std::countr_zero(rest)];
        }
    }
    return forced;
}

/// The first of the choices that make the solution lightest: none, each single one, and then the pairs, or
/// all the sets, of the first few.
Indices OrderedStatistics::best_spares() {
    const Schedule& schedule = model_.schedule;
    const std::size_t rows = model_.problem.detectors();
    changes_.assign(rows, 0);
    lightens_ = BitMatrix(1, rows);
    for_each_one(has_pivot_[0], [&](Index row) {
        changes_[row] = model_.weights[pivots_[row]] * (bit_at(reduced_[rows], row) ? -1 : 1);
        if (changes_[row] < 0) flip_bit(lightens_[0], row);
    });
    Indices best;
    std::int64_t least = 0;
    const auto consider = [&](std::span<const Index> forced) {
        std::ranges::fill(column_[0], 0);
        std::int64_t weight = 0;
        for (const Index fault : forced) {
            weight += model_.weights[fault];
            for (const Index detector : model_.problem.detectors_of[fault])
                add_bits(column_[0], reduced_[detector]);
        }
        if ((weight = change(column_[0], weight, least)) >= least) return;
        least = weight;
        best.assign(forced.begin(), forced.end());
    };
    const std::size_t few = std::min<std::size_t>(schedule.osd_order, spares_.size());
    if (schedule.osd == Osd::CombinationSweep) {
        for (const Index& spare : spares_) consider({&spare, 1});
        for (std::size_t i = 0; i < few; ++i) {
            for (std::size_t j = i + 1; j < few; ++j) consider(std::array{spares_[i], spares_[j]});
        }
    } else {
        Indices forced;
        for (Word set = 1; set >> few == 0; ++set) {
            forced.clear();
            for_each_one({&set, 1}, [&](Index i) { forced.push_back(spares_[i]); });
            consider(forced);
        }
    }
    return best;
}

bool OrderedStatistics::solve(std::span<const Word> syndrome, std::span<const float> beliefs,
                              Indices& faults) {
    const std::size_t rows = model_.problem.detectors();
    const bool tries_spares = model_.schedule.osd != Osd::Zero;
    sort_by_belief(beliefs, keys_);
    reduced_ = BitMatrix(rows + 1, rows);
    for (std::size_t row = 0; row < rows; ++row) flip_bit(reduced_[row], row);
    std::ranges::copy(syndrome, reduced_[rows].begin());
    column_ = has_pivot_ = BitMatrix(1, rows);
    pivots_.resize(rows);
    pivot_rows_.assign(1, rows);
    spares_.clear();

    const std::span<Word> column = column_[0];
    for (const Word key : keys_) {
        const auto fault = static_cast<Index>(key);
        std::size_t word = column.size();
        if (pivot_rows_.size() <= rows) {
            reduce(fault, column);
            for (word = 0; word < column.size() && (column[word] & ~has_pivot_[0][word]) == 0;) ++word;
        }
        if (word == column.size()) {
            spares_.push_back(fault);
            continue;
        }
        const Index row = 64 * word + std::countr_zero(column[word] & ~has_pivot_[0][word]);
        pivots_[row] = fault;
        eliminate(row);
        if (!tries_spares && is_explained()) break;
    }
    if (!is_explained()) return false;

    faults = tries_spares ? best_spares() : Indices();
    for (const Index fault : faults) {
        reduce(fault, column);
        add_bits(reduced_[rows], column);
    }
    for_each_one(reduced_[rows], [&](Index row) { faults.push_back(pivots_[row]); });
    std::ranges::sort(faults);
    return true;
}

}  // namespace hugrun::decoders
