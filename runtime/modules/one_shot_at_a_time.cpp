#include "runtime/modules/one_shot_at_a_time.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "extension/listing.hpp"
#include "runtime/modules/lane_by_lane.hpp"

namespace hugrun::modules {
namespace {

class LockedLane : public OneLane {
  public:
    LockedLane(const Module& module, std::span<const std::size_t> result_words, const StopFlag& stop)
        : result_words_(result_words), stop_(stop), session_(module.open(stop)) {}

    void call(std::size_t function, std::span<const Word> arguments) override {
        if (!lock_ && &stop_ != &kSoleCaller) lock_ = lock_globals(stop_);
        // On a GPU, a call that was left running would overlap that of the shot's next context.
        results_.resize(result_words_[function]);
        session_->call(function, kLanes, arguments);
        session_->wait(kLanes, results_);
    }

    void wait(std::span<Word> results) override { std::ranges::copy(results_, results.begin()); }

    void reset() noexcept override {
        session_->reset_all();
        lock_ = {};
    }

  private:
    static constexpr Lane kLanes[] = {0};

    std::span<const std::size_t> result_words_;
    const StopFlag& stop_;
    GlobalsLock lock_;
    std::unique_ptr<Session> session_;
    std::vector<Word> results_;
};

class LockedModule : public Module {
  public:
    LockedModule(std::unique_ptr<const Module> module, std::vector<std::size_t> result_words)
        : module_(std::move(module)), result_words_(std::move(result_words)) {}

    std::unique_ptr<Session> open(const StopFlag& stop) const override {
        return lane_by_lane(
            [this, &stop] { return std::make_unique<LockedLane>(*module_, result_words_, stop); });
    }
    std::size_t most_lanes() const override { return 1; }

  private:
    std::unique_ptr<const Module> module_;
    std::vector<std::size_t> result_words_;
};

}  // namespace

GlobalsLock lock_globals(const StopFlag& stop) {
    static std::recursive_timed_mutex mutex;
    GlobalsLock lock(mutex, std::try_to_lock);
    while (!lock && !lock.try_lock_for(std::chrono::milliseconds(kGraceMilliseconds))) {
        if (stop) fail(Code::DeviceFailure, "another shot still held the module when the run was stopped");
    }
    return lock;
}

std::string note_on_globals(const std::string& path, std::span<const std::string> variables) {
    return fmt::format(
        "{} serves one shot at a time, since it may write to the global or static {} {}; for speed, make a "
        "table "
        "const or __constant__, and keep scratch space in a local variable or the HUGRUN_STATE",
        printable(path), variables.size() == 1 ? "variable" : "variables",
        with_commas(variables, [](const std::string& name) { return printable(name); }));
}

std::unique_ptr<const Module> one_shot_at_a_time(std::unique_ptr<const Module> module,
                                                 std::vector<std::size_t> result_words) {
    return std::make_unique<LockedModule>(std::move(module), std::move(result_words));
}

}  // namespace hugrun::modules
