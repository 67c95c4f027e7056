#include "runtime/lanes/transpose.hpp"

#include <random>

#include "runtime/lanes/lane_bytes.hpp"
#include "tests/runtime/programs.hpp"

namespace hugrun::lanes {
namespace {

bool bit(const Word* row, std::size_t index) { return (row[index / 64] >> index % 64 & 1) != 0; }

std::vector<Word> random_words(std::size_t count) {
    std::vector<Word> words(count);
    std::ranges::generate(words, std::mt19937_64(1));
    return words;
}

TEST_CASE("a lane's record has its bit of each row") {
    constexpr std::size_t kWords = 11;
    constexpr std::uint32_t kLanes = 64 * kWords - 5;
    const std::size_t row_count = GENERATE(1, 30, 41, 64, 131);
    const std::vector<Word> words = random_words(row_count * kWords);
    std::vector<BitRow> rows;
    for (std::size_t i = 0; i < row_count; ++i) rows.push_back({&words[i * kWords]});
    const std::size_t stride = (row_count + 7) / 8;
    std::vector<std::byte> records(stride * kLanes);
    transpose(rows, kLanes, records.data(), stride);

    std::vector<std::byte> expected(records.size());
    for (Lane lane = 0; lane < kLanes; ++lane) {
        for (std::size_t i = 0; i < row_count; ++i)
            expected[lane * stride + i / 8] |= static_cast<std::byte>(bit(rows[i].data, lane)) << i % 8;
    }
    CHECK((records == expected));
}

TEST_CASE("a lane's byte has its bit of eight rows, and turns back into them") {
    const std::size_t count = GENERATE(std::size_t{3}, LaneBytes::kWords);
    const std::vector<Word> words = random_words(8 * count);
    LaneBytes bytes;
    bytes.clear(count);
    for (std::size_t i = 0; i < 8; ++i) std::copy_n(&words[i * count], count, bytes.row(i));
    bytes.transpose(count);
    std::size_t wrong = 0;
    for (Lane lane = 0; lane < 64 * count; ++lane) {
        for (std::size_t i = 0; i < 8; ++i)
            wrong += ((bytes[lane] >> i & 1) != 0) != bit(&words[i * count], lane) ? 1 : 0;
    }
    CHECK(wrong == 0);
    bytes.transpose(count);
    for (std::size_t i = 0; i < 8; ++i)
        CHECK(std::equal(bytes.row(i), bytes.row(i) + count, &words[i * count]));
}

}  // namespace
}  // namespace hugrun::lanes
