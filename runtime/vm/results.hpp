#pragma once

#include "hugrun/runtime/simulation.hpp"
#include "runtime/bytecode/executable.hpp"
#include "runtime/lanes/lanes.hpp"
#include "runtime/modules/journal.hpp"

namespace hugrun::vm {

/// What the shots of one group gave. A shot's outputs are the records that it is in, in order.
class Results {
  public:
    struct Record {
        std::uint32_t site;
        /// Where its values start in `cells`. A prepared output has one, which indexes `prepared`.
        std::size_t first;
        lanes::Mask lanes;
    };

    explicit Results(const bytecode::Executable& executable) : executable(&executable) {}

    const bytecode::Executable* executable;
    std::uint64_t first_shot = 0;
    std::uint32_t size = 0;
    std::vector<Record> records;
    std::vector<lanes::Cell> cells;
    std::vector<Datum> prepared;
    /// The distinct endings, as shots with no index and no outputs. `ending` has each lane's index in these.
    std::vector<Shot> endings;
    lanes::Cell ending;
    modules::Journal journal;
    ShotDurations durations;

    void start(const lanes::Lanes& lanes);
    /// Gives the columns back to their pool.
    void clear();

    /// Adds an output of the active lanes, none of which is in a record from `next` on, and moves `next` past
    /// it. It joins a record that other lanes made at the same site if there is one, so sides share columns.
    void output(const lanes::Lanes& lanes, std::size_t& next, std::uint32_t site,
                std::span<const lanes::Cell> values);
    /// Notes that the active lanes end like the shots that `which` indexes in `endings`.
    void end(const lanes::Lanes& lanes, const lanes::Cell& which);

    /// Counts the active lanes in `durations`.
    void add_durations(const lanes::Lanes& lanes, const lanes::Cell& nanoseconds);

    /// Becomes a copy of the shots from `begin` up to `end` of other results, which must have finished. The
    /// journal is left empty.
    void copy_part(const Results& whole, lanes::Lane begin, lanes::Lane end, lanes::Pool& pool);

    bool panicked() const { return !endings.empty() && endings.back().ending == Ending::Panicked; }
    const bytecode::OutputSite& site(const Record& record) const { return executable->outputs[record.site]; }
    std::span<const lanes::Cell> values(const Record& record) const {
        return std::span(cells).subspan(record.first, site(record).length.value_or(1));
    }
    /// Writes out one lane's shot. It reuses the strings and lists that `shot` has.
    void decode(lanes::Lane lane, Shot& shot) const;

  private:
    std::vector<std::vector<std::size_t>> by_site_;  // The records of each site, once sides have split.
    std::size_t indexed_ = 0;
    lanes::Mask ended_;
};

/// Returns the signed value of a zero-extended integer.
constexpr std::int64_t sign_extend(Word word, unsigned width) {
    return as_signed(word << (64 - width)) >> (64 - width);
}

}  // namespace hugrun::vm
