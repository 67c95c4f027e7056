// Each lane of a vector decodes a shot of its own, and takes the next as soon as it is done. When too few are
// left to fill the lanes, each has the whole vector to itself, which also gives the least latency.

#include "runtime/decoders/belief_cpu.hpp"

#include <algorithm>

#include "runtime/base/stopped.hpp"
#include "runtime/decoders/osd.hpp"

namespace hugrun::decoders {
namespace {

/// Floats that start on a cache line.
class Floats {
  public:
    explicit Floats(std::size_t count) : lines_(count / 16 + 1) {}

    float* data() { return lines_[0].floats; }
    float& operator[](std::size_t index) { return data()[index]; }

  private:
    struct alignas(64) Line {
        float floats[16];
    };

    std::vector<Line> lines_;
};

/// One of the two ways to use a vector.
struct Layout {
    Layout(const BeliefModel& model, std::size_t width, std::size_t shots,
           std::size_t (*iterate)(const Sweep&))
        : wiring(model.problem.detectors_of, width),
          width(width),
          shots(shots),
          iterate(iterate),
          priors(wiring.by_place(model.ratios, Wiring::kCertain)) {}

    Wiring wiring;
    std::size_t width;
    std::size_t shots;
    std::size_t (*iterate)(const Sweep&);
    std::vector<float> priors;
};

/// The arrays of a layout, and the decodes that run in them, a *seat* each.
class Bench {
  public:
    Bench(const BeliefModel& model, const Layout& layout)
        : model_(model),
          layout_(layout),
          signs_(layout.wiring.detectors.at.size() * layout.shots),
          strengths_(model.strengths.empty() ? 0 : layout.priors.size() * layout.shots),
          beliefs_(layout.priors.size() * layout.shots),
          least_beliefs_(model.schedule.orders_by_least ? layout.priors.size() * layout.shots : 0),
          messages_((layout.wiring.detectors.edges.size() + 1) * layout.shots),
          marks_(layout.wiring.faults.slices() + 1),
          fired_(model.problem.detectors()),
          seats_(layout.shots),
          osd_(model) {
        std::fill_n(beliefs_.data(), layout.priors.size() * layout.shots, Wiring::kCertain);
    }

    /// A decode between two legs, or before the first.
    struct Job {
        std::size_t shot = 0;
        Progress progress = {};
        /// There is a belief for each fault once a leg has run.
        std::vector<float> beliefs = {};
    };

    /// Runs the jobs. Once no more than `fewest` are left, each that ends a leg is returned unfinished.
    std::vector<Job> run(std::span<const Job> jobs, std::size_t fewest, const BitMatrix& syndromes,
                         Verdicts& verdicts, const StopFlag& stop) {
        std::vector<Job> unfinished;
        for (busy_ = 0; !jobs.empty() || busy_ != 0;) {
            if (stop) throw Stopped();
            for (Index seat = 0; seat < seats_.size() && !jobs.empty(); ++seat) {
                if ((busy_ >> seat & 1) != 0) continue;
                take_seat(seat, jobs.front(), syndromes[jobs.front().shot]);
                jobs = jobs.subspan(1);
            }
            const Word unsolved = iterate();
            for_each_one(std::array{busy_}, [&](Index seat) {
                const Progress::Next next = conclude(seat, (unsolved >> seat & 1) == 0, syndromes, verdicts);
                if (next == Progress::Next::Iteration) return;
                if (next == Progress::Next::Leg) {
                    if (!jobs.empty() || static_cast<std::size_t>(std::popcount(busy_)) > fewest)
                        return start_leg(seat);
                    unfinished.push_back(
                        {seats_[seat].shot, seats_[seat].progress, by_fault(beliefs_, seat)});
                }
                busy_ ^= Word{1} << seat;
            });
        }
        return unfinished;
    }

  private:
    struct Seat {
        std::size_t shot = 0;
        Progress progress;
        /// Whose strengths are in place.
        unsigned leg = ~0U;
    };

    /// Calls `visit(fault, index)` with each fault's index in the arrays.
    template <class Visit>
    void for_each_fault(Index seat, Visit visit) const {
        for (std::size_t place = 0; place < model_.problem.faults(); ++place)
            visit(layout_.wiring.faults.at[place], place * layout_.shots + seat);
    }

    /// Calls `visit(fault, seats)` for each fault that any seats believe in.
    template <class Visit>
    void for_each_believed(Visit visit) const {
        const Indices& faults = layout_.wiring.faults.at;
        for (const auto [slice, lanes] : std::span(marks_).first(marked_)) {
            if (layout_.width == 1) {
                visit(faults[slice], lanes);
            } else {
                for_each_one(std::array{Word{lanes}}, [&, first = slice * layout_.width](Index lane) {
                    visit(faults[first + lane], 1U);
                });
            }
        }
    }

    void take_seat(Index seat, const Job& job, std::span<const Word> syndrome) {
        busy_ |= Word{1} << seat;
        seats_[seat].shot = job.shot;
        seats_[seat].progress = job.progress;
        for (std::size_t place = 0; place < fired_.size(); ++place) {
            const Index detector = layout_.wiring.detectors.at[place];
            const Index has_fired = bit_at(syndrome, detector);
            signs_[place * layout_.shots + seat] = std::bit_cast<float>(has_fired << 31);
            fired_[detector] = (fired_[detector] & ~(1U << seat)) | has_fired << seat;
        }
        if (!job.beliefs.empty())
            for_each_fault(seat,
                           [&](Index fault, std::size_t index) { beliefs_[index] = job.beliefs[fault]; });
        if (model_.schedule.orders_by_least)
            for_each_fault(seat, [&](Index, std::size_t index) { least_beliefs_[index] = Wiring::kCertain; });
        start_leg(seat);
    }

    void start_leg(Index seat) {
        const unsigned leg = seats_[seat].progress.leg;
        if (std::exchange(seats_[seat].leg, leg) == leg || model_.strengths.empty()) return;
        const float* const strengths = model_.strengths.data() + std::size_t{leg} * model_.problem.faults();
        for_each_fault(seat, [&](Index fault, std::size_t index) { strengths_[index] = strengths[fault]; });
    }

    /// Returns the seats whose beliefs do not explain their syndromes.
    Word iterate() {
        const Schedule& schedule = model_.schedule;
        Sweep sweep{&layout_.wiring, schedule.is_sum_product,
                    schedule.clip,   layout_.priors.data(),
                    signs_.data(),   model_.strengths.empty() ? nullptr : strengths_.data(),
                    beliefs_.data(), messages_.data(),
                    marks_.data()};
        for (std::size_t lane = 0; lane < layout_.width * layout_.shots; ++lane) {
            // An empty seat starts over every time, so that its numbers stay tame.
            const std::size_t seat = lane % layout_.shots;
            const Progress progress = (busy_ >> seat & 1) != 0 ? seats_[seat].progress : Progress();
            sweep.scales[lane] = progress.scale(schedule);
            sweep.starts_leg[lane] = progress.iteration == 0;
            sweep.starts_shot[lane] = progress.iteration == 0 && progress.leg == 0;
        }
        marked_ = layout_.iterate(sweep);
        if (schedule.orders_by_least) keep_least_beliefs();
        unmet_ = fired_;
        for_each_believed([&](Index fault, Index seats) {
            for (const Index detector : model_.problem.detectors_of[fault]) unmet_[detector] ^= seats;
        });
        Index unsolved = 0;
#pragma omp simd reduction(| : unsolved)
        for (std::size_t i = 0; i < unmet_.size(); ++i) unsolved |= unmet_[i];
        return unsolved;
    }

    void keep_least_beliefs() {
        float* const least = least_beliefs_.data();
        const float* const beliefs = beliefs_.data();
        const std::size_t count = model_.problem.faults() * layout_.shots;
#pragma omp simd
        for (std::size_t i = 0; i < count; ++i) least[i] = beliefs[i] < least[i] ? beliefs[i] : least[i];
    }

    Indices believed_by(Index seat) const {
        Indices faults;
        for_each_believed([&](Index fault, Index seats) {
            if ((seats >> seat & 1) != 0) faults.push_back(fault);
        });
        std::ranges::sort(faults);
        return faults;
    }

    std::vector<float> by_fault(Floats& array, Index seat) const {
        std::vector<float> values(model_.problem.faults());
        for_each_fault(seat, [&](Index fault, std::size_t index) { values[fault] = array[index]; });
        return values;
    }

    /// Follows up an iteration.
    Progress::Next conclude(Index seat, bool is_solved, const BitMatrix& syndromes, Verdicts& verdicts) {
        const std::size_t shot = seats_[seat].shot;
        Progress& progress = seats_[seat].progress;
        is_solved = is_solved && progress.is_checked(model_.schedule);
        if (is_solved) {
            Indices faults = believed_by(seat);
            std::int64_t weight = 0;
            for (const Index fault : faults) weight += model_.weights[fault];
            if (progress.accept(weight)) verdicts.faults[shot] = std::move(faults);
            verdicts.converged[shot] = 1;
        }
        const Progress::Next next = progress.advance(model_.schedule, is_solved);
        if (next == Progress::Next::End && progress.solutions == 0) {
            verdicts.faults[shot] = believed_by(seat);
            Floats& beliefs = model_.schedule.orders_by_least ? least_beliefs_ : beliefs_;
            verdicts.converged[shot] =
                model_.schedule.osd != Osd::None &&
                osd_.solve(syndromes[shot], by_fault(beliefs, seat), verdicts.faults[shot]);
        }
        return next;
    }

    const BeliefModel& model_;
    const Layout& layout_;
    Floats signs_;
    Floats strengths_;
    Floats beliefs_;
    Floats least_beliefs_;
    Floats messages_;
    std::vector<Sweep::Mark> marks_;
    std::size_t marked_ = 0;
    /// There is an entry for each detector, with a bit for each of the shots that are being decoded together.
    Indices fired_;
    Indices unmet_;
    std::vector<Seat> seats_;
    Word busy_ = 0;
    OrderedStatistics osd_;
};

class BeliefOnCpu : public Decoder {
  public:
    BeliefOnCpu(const BeliefModel& model, const SweepKernels& kernels)
        : model_(model),
          together_(model, 1, kernels.lanes, kernels.across_shots),
          alone_(model, kernels.lanes, 1, kernels.across_graph) {}

    Worker start(const StopFlag& stop) const override {
        return [this, &stop, together = std::optional<Bench>(),
                alone = std::optional<Bench>()](const BitMatrix& syndromes) mutable {
            Verdicts verdicts(syndromes.rows(), model_.problem);
            std::vector<Bench::Job> jobs(syndromes.rows());
            for (std::size_t shot = 0; shot < jobs.size(); ++shot) jobs[shot].shot = shot;
            const std::size_t fewest = together_.shots / 4;
            if (jobs.size() > fewest)
                jobs = (together ? *together : together.emplace(model_, together_))
                           .run(jobs, fewest, syndromes, verdicts, stop);
            if (!jobs.empty())
                (alone ? *alone : alone.emplace(model_, alone_)).run(jobs, 0, syndromes, verdicts, stop);
            verdicts.flip_observables(model_.problem);
            return verdicts;
        };
    }

  private:
    const BeliefModel& model_;
    Layout together_;
    Layout alone_;
};

}  // namespace

std::unique_ptr<Decoder> belief_on_cpu(const BeliefModel& model, const SweepKernels& kernels) {
    return std::make_unique<BeliefOnCpu>(model, kernels);
}

}  // namespace hugrun::decoders
