#include "runtime/modules/lane_by_lane.hpp"

namespace hugrun::modules {
namespace {

class LaneByLane : public Session {
  public:
    explicit LaneByLane(std::function<std::unique_ptr<OneLane>()> open) : open_(std::move(open)) {}

    void call(std::size_t function, Lanes lanes, std::span<const Word> arguments) override {
        const std::size_t width = arguments.size() / lanes.size();
        for (std::size_t i = 0; i < lanes.size(); ++i) {
            if (lanes[i] >= lanes_.size()) lanes_.resize(lanes[i] + 1);
            if (!lanes_[lanes[i]]) lanes_[lanes[i]] = open_();
            lanes_[lanes[i]]->call(function, arguments.subspan(i * width, width));
        }
    }

    void wait(Lanes lanes, std::span<Word> results) override {
        const std::size_t width = results.size() / lanes.size();
        for (std::size_t i = 0; i < lanes.size(); ++i)
            lanes_[lanes[i]]->wait(results.subspan(i * width, width));
    }

    void reset(Lanes lanes) noexcept override {
        for (const Lane lane : lanes) {
            if (lane < lanes_.size() && lanes_[lane]) lanes_[lane]->reset();
        }
    }

    void reset_all() noexcept override {
        for (const std::unique_ptr<OneLane>& lane : lanes_) {
            if (lane) lane->reset();
        }
    }

  private:
    std::function<std::unique_ptr<OneLane>()> open_;
    std::vector<std::unique_ptr<OneLane>> lanes_;
};

}  // namespace

std::unique_ptr<Session> lane_by_lane(std::function<std::unique_ptr<OneLane>()> open) {
    return std::make_unique<LaneByLane>(std::move(open));
}

}  // namespace hugrun::modules
