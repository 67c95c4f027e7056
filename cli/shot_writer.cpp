#include "cli/shot_writer.hpp"

#include <algorithm>
#include <unordered_map>

#include "cli/console.hpp"
#include "extension/fail.hpp"

namespace hugrun::cli {
namespace {

class LineWriter : public ShotWriter {
  public:
    void write(const Shot& shot) override { print(to_json(shot) + '\n'); }
};

/// A line per distinct outcome, the commonest first: its count, then the shot as `jsonl` prints it.
class CountWriter : public ShotWriter {
  public:
    void write(const Shot& shot) override { ++counts_[to_json(shot)]; }

    void finish() override {
        std::vector<std::pair<std::string_view, std::uint64_t>> rows(counts_.begin(), counts_.end());
        std::ranges::sort(rows, [](const auto& a, const auto& b) {
            return std::tie(b.second, a.first) < std::tie(a.second, b.first);
        });
        for (const auto& [outcome, count] : rows) {
            print(fmt::format("{:{}}  {}\n", count, std::to_string(rows[0].second).size(), outcome));
        }
    }

  private:
    std::unordered_map<std::string, std::uint64_t> counts_;
};

}  // namespace

std::unique_ptr<ShotWriter> make_shot_writer(std::string_view format) {
    if (format == "jsonl") return std::make_unique<LineWriter>();
    return std::make_unique<CountWriter>();
}

}  // namespace hugrun::cli
