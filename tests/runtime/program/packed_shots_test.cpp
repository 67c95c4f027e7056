#include "runtime/program/packed_shots.hpp"

#include <cmath>
#include <random>

#include "tests/support/test.hpp"

namespace hugrun::test {
namespace {

Datum random_datum(std::mt19937_64& random, int depth) {
    const auto small = static_cast<std::int64_t>(random() % 14);
    switch (random() % (depth < 2 ? 8 : 6)) {
        case 0: return {small - 1};
        case 1: return {static_cast<std::uint64_t>(small)};
        case 2: return {small == 0 ? -HUGE_VAL : static_cast<double>(small) / 4};
        case 3: return {std::string(small % 3, '"')};
        case 4:
        case 5: return {small % 2 == 0};
        case 6: return {Datum::List(small % 3, random_datum(random, depth + 1))};
    }
    Datum::List bits(7 + small % 3, {false});
    bits[random() % bits.size()] = {true};
    return {bits};
}

TEST_CASE("packed shots unpack whole, and compare as their JSON does") {
    std::mt19937_64 random(1);
    ShotPacker packer;
    std::vector<std::pair<std::string, std::string>> keys_and_json;
    for (int i = 0; i < 400; ++i) {
        Shot shot;
        for (std::uint64_t count = random() % 3; count > 0; --count)
            shot.outputs.push_back(
                {std::array{"a", "a b", "a\n"}[random() % 5 % 3], random_datum(random, 0)});
        if (random() % 4 == 0) shot.returned = {random_datum(random, 1)};
        if (random() % 4 == 0)
            shot = {
                .outputs = shot.outputs, .ending = Ending::Exited, .code = random() % 12, .message = "a: b"};
        std::string details;
        const std::string key = packer.pack(shot, details);
        REQUIRE((packer.unpack(key, details) == shot));
        keys_and_json.emplace_back(key, to_json(shot));
    }
    int wrong = 0;
    for (const auto& [key, json] : keys_and_json) {
        for (const auto& [other_key, other_json] : keys_and_json) {
            wrong += (key == other_key) != (json == other_json) ? 1 : 0;
            wrong += packer.is_before(key, other_key) != (json < other_json) ? 1 : 0;
        }
    }
    CHECK(wrong == 0);
}

TEST_CASE("a packed shot takes a bit for each boolean of an array, and a byte for any other") {
    Shot shot{.outputs = std::vector<Output>(100, {"flag", {true}})};
    shot.outputs.push_back({"bits", {Datum::List(8000, {true})}});
    std::string details;
    CHECK(ShotPacker().pack(shot, details).size() + details.size() < 1110);
}

}  // namespace
}  // namespace hugrun::test
