#pragma once

#include <algorithm>
#include <map>
#include <span>

#include "hugrun/runtime/program.hpp"

namespace hugrun::python {

/// What a run has delivered, by column. A shot has no object of its own until it is asked for.
class Shots {
  public:
    using Tags = std::optional<std::vector<std::string>>;

    /// What a family of outputs have in common.
    struct Site {
        std::string tag;
        Column::Kind kind;
        std::optional<std::uint32_t> length;

        /// Returns the size of one output.
        std::size_t bytes() const {
            return std::size_t{length.value_or(1)} * (kind == Column::Kind::Bool ? 1 : 8);
        }
    };

    /// One output of some or all of a part's shots.
    struct Rows {
        std::uint32_t site;
        /// Which of the part's shots have it, in order; nothing if all do.
        std::optional<std::vector<std::uint32_t>> places;
        /// The values, in one of these two according to the site's kind.
        std::string bytes;
        std::vector<Datum> others;

        std::size_t place(std::size_t row) const { return places ? (*places)[row] : row; }
        /// Returns the row of the shot at this place in the part, if it has the output.
        std::optional<std::size_t> row_at(std::size_t place) const {
            if (!places) return place;
            const auto found = std::ranges::lower_bound(*places, place);
            if (found == places->end() || *found != place) return std::nullopt;
            return found - places->begin();
        }
    };

    /// The outputs and endings of some consecutive shots.
    struct Part {
        std::size_t first;
        std::size_t size;
        std::vector<Rows> outputs;
        /// For each shot, an index into `endings_`; empty if all end plainly.
        std::vector<std::uint32_t> endings;

        std::size_t count(const Rows& rows) const { return rows.places ? rows.places->size() : size; }
    };

    /// Keeps only the outputs with these tags, if any are given.
    explicit Shots(Tags kept) : kept_(std::move(kept)) {}

    void add(const Batch& batch);
    /// Moves the shots of a later run to the end of these.
    void append(Shots& later);

    /// Counts the shots that finished, which leaves out one that panicked.
    std::size_t size() const { return parts_.empty() ? 0 : parts_.back().first + parts_.back().size; }
    Shot at(std::size_t index) const;
    const std::optional<Shot>& panicked() const { return panicked_; }

    std::span<const Site> sites() const { return sites_; }
    std::span<const Part> parts() const { return parts_; }

    /// Returns the first index and the count of each distinct shot. Only outputs with `tags` are compared.
    std::vector<std::pair<std::size_t, std::size_t>> distinct(const Tags& tags) const;

    /// Returns a byte for each shot: 1 if it has a value with one of the tags, 2 more if any is not zero, and
    /// 4 if it exited.
    std::string flags(std::span<const std::string> tags) const;

    /// For each of the chosen shots, which must be in order, returns a letter for each value that it has with
    /// one of the tags: an E if that is not zero, and otherwise a _.
    std::vector<std::string> masks(std::span<const std::string> tags,
                                   std::span<const std::int32_t> chosen) const;

    /// These two serve pickling. No more shots can be added to those that were loaded.
    std::string save();
    static Shots load(std::string_view saved);

  private:
    std::uint32_t site_of(const Column& column);
    std::uint32_t ending_of(Shot ending);
    void add_endings(const Batch& batch, Part& part);

    Tags kept_;
    std::vector<Site> sites_;
    std::map<std::tuple<std::string, Column::Kind, std::optional<std::uint32_t>>, std::uint32_t> site_ids_;
    /// Shots without outputs. The first is the plain ending.
    std::vector<Shot> endings_ = {Shot()};
    std::map<std::string, std::uint32_t> ending_ids_;
    std::vector<Part> parts_;
    std::optional<Shot> panicked_;
};

std::string save_summary(RunSummary summary);
/// Returns the summary of a run whose consecutive parts had these summaries.
RunSummary join_summaries(std::span<const std::string_view> saved);

}  // namespace hugrun::python
