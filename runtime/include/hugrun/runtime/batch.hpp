#pragma once

#include <functional>
#include <memory>
#include <span>

#include "hugrun/runtime/shot.hpp"

namespace hugrun {

namespace vm {
class Results;
}

/// One output of some or all of a batch's shots. A shot's outputs are the columns that it has, in order.
struct Column {
    /// `Other` can be read only from a `Shot`.
    enum class Kind : std::uint8_t { Bool, Int, Uint, Float, Other };

    std::string_view tag;
    Kind kind;
    /// The number of elements, if the output is an array.
    std::optional<std::uint32_t> length;
    /// Whether every shot of the batch has it.
    bool is_complete;
};

/// What consecutive shots gave, packed by output. It is valid during the call that delivers it, and on that
/// thread. How a run is cut into batches varies from run to run.
class Batch {
  public:
    explicit Batch(const vm::Results& results) : results_(results) {}

    std::uint64_t first_shot() const;
    std::size_t size() const;

    std::size_t column_count() const;
    Column column(std::size_t index) const;
    /// Writes a 1 for each shot that has the column, and a 0 for the others.
    void read_presence(std::size_t column, std::span<std::uint8_t> out) const;
    /// These write the values of each shot in turn, and zeros for a shot that has none. The first is for
    /// booleans. The second gives the bits of 64-bit integers and doubles.
    void read(std::size_t column, std::span<std::uint8_t> out) const;
    void read(std::size_t column, std::span<std::uint64_t> out) const;

    /// Returns whether every shot returned, and returned no values.
    bool ends_plainly() const;
    /// Returns the shot at this place without its outputs. A shot that panicked is alone in its batch.
    Shot ending(std::size_t place) const;
    Shot shot(std::size_t place) const;
    /// Visits the shots in order, which is quicker than calling `shot` for each.
    void for_each_shot(const std::function<void(const Shot&)>& visit) const;

  private:
    friend class Counts;
    friend class B8Encoder;

    const vm::Results& results_;
};

/// How often each outcome came, an outcome being a shot's outputs and ending.
class Counts {
  public:
    struct Entry {
        /// The first shot that had it.
        Shot shot;
        std::uint64_t count = 0;
    };

    Counts();
    Counts(const Counts& other);
    Counts& operator=(const Counts& other);
    ~Counts();

    /// Outcomes are kept packed, at about a bit for each boolean in an array.
    void add(const Batch& batch);
    /// Visits the commonest first, and equally common ones in the order of their JSON.
    void for_each(const std::function<void(const Entry&)>& visit) const;
    /// Returns them in that order, all unpacked at once.
    std::vector<Entry> entries() const;

  private:
    struct Table;

    std::unique_ptr<Table> table_;
};

/// Stim's `b8` format: each shot's boolean outputs in order, the first in the lowest bit, padded to whole
/// bytes. A shot that panicked is left out.
class B8Encoder {
  public:
    /// Gives the shots' bytes to `write`, in pieces. Throws `Error` at the first shot that exits, has another
    /// kind of output, or has not as many bits as the first one. The shots before it have then been written.
    void encode(const Batch& batch, const std::function<void(std::string_view bytes)>& write);
    /// Does the same, and adds the bytes to a string.
    void append(const Batch& batch, std::string& out) {
        encode(batch, [&](std::string_view bytes) { out += bytes; });
    }

  private:
    std::optional<std::size_t> bits_;
    std::vector<std::pair<std::string, std::size_t>> first_layout_;  // The first shot's tags and their sizes.
};

}  // namespace hugrun
