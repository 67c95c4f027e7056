#include "cli/shot_writer.hpp"

#include "cli/console.hpp"
#include "extension/fail.hpp"

namespace hugrun::cli {
namespace {

class LineWriter : public ShotWriter {
  public:
    void write(const Batch& batch) override {
        batch.for_each_shot([](const Shot& shot) { print(to_json(shot) + '\n'); });
    }
};

/// Prints a line per distinct outcome, the commonest first: its count, then the shot as `jsonl` prints it.
class CountWriter : public ShotWriter {
  public:
    void write(const Batch& batch) override { counts_.add(batch); }

    void finish() override {
        std::size_t width = 0;
        counts_.for_each([&](const Counts::Entry& entry) {
            width = std::max(width, std::to_string(entry.count).size());
            print(fmt::format("{:{}}  {}\n", entry.count, width, to_json(entry.shot)));
        });
    }

  private:
    Counts counts_;
};

class BitWriter : public ShotWriter {
  public:
    void write(const Batch& batch) override { encoder_.encode(batch, print); }

  private:
    B8Encoder encoder_;
};

}  // namespace

std::unique_ptr<ShotWriter> make_shot_writer(std::string_view format) {
    if (format == "jsonl") return std::make_unique<LineWriter>();
    if (format == "b8") return std::make_unique<BitWriter>();
    return std::make_unique<CountWriter>();
}

}  // namespace hugrun::cli
