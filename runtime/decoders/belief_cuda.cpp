#include "runtime/decoders/belief_cuda.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <thread>

#include "extension/embedded.hpp"
#include "extension/fail.hpp"
#include "runtime/base/stopped.hpp"
#include "runtime/decoders/device/task.cuh"
#include "runtime/decoders/wiring.hpp"

namespace hugrun {
/// The files of `device/`.
std::span<const EmbeddedFile> embedded_decoders();
}  // namespace hugrun

namespace hugrun::decoders {
namespace {

enum Kernel : std::uint8_t { kDecode, kCopy };
constexpr gpu::LaunchShape kCopyShape = {{64, 1, 1}, {256, 1, 1}};
/// Enough to fill any GPU's multiprocessors, and what each thread's blocks may have between them.
constexpr std::size_t kMostBlocks = 1024;
constexpr std::size_t kMostScratch = std::size_t{1} << 28;
/// A display's watchdog ends a kernel after some seconds. On such a card, blocks take no new shot after this
/// long, and another launch does the rest.
constexpr std::chrono::milliseconds kLongestLaunch(250);
/// The last word of an answer holds this until its shot has been decoded.
constexpr unsigned kUnanswered = ~0U;

/// What a problem's size decides. The task lacks its addresses.
struct Shape {
    Shape(const BeliefModel& model, std::size_t most_shared_bytes) : wiring(model.problem.detectors_of, 32) {
        const std::size_t rows = model.problem.detectors();
        const std::size_t faults = model.problem.faults();
        task.schedule = model.schedule;
        task.no_fault = wiring.faults.at.size();
        task.no_message = wiring.detectors.edges.size();
        task.stride = (rows + 31) / 32 | 1;
        task.key_count = std::bit_ceil(faults);
        task.syndrome_words = 2 * ((rows + 63) / 64);
        task.answer_words = 2 * ((faults + 63) / 64 + 1);
        threads = std::clamp<std::size_t>(modules::round_up(std::max(rows, faults / 16), 32), 32, 1024);

        // Arrays and their words of 32 bits. The kernels' own variables take a little shared memory too.
        using Group = std::initializer_list<std::pair<unsigned long long*, std::size_t>>;
        const auto place = [&](Group arrays, bool may_share) {
            std::size_t size = 0;
            for (const auto& [offset, words] : arrays) size += modules::round_up(4 * words, 8);
            const bool is_shared = may_share && size + 256 <= most_shared_bytes;
            std::size_t end = is_shared ? 0 : task.scratch_per_block;
            for (const auto& [offset, words] : arrays)
                *offset = std::exchange(end, end + modules::round_up(4 * words, 8));
            if (is_shared) shared_bytes = std::max(shared_bytes, size);
            if (!is_shared) task.scratch_per_block = modules::round_up(end, 256);
            return is_shared;
        };
        Rooms& rooms = task.rooms;
        place({{&rooms.syndrome, task.syndrome_words}, {&rooms.solution, task.answer_words}}, false);
        beliefs_are_shared =
            place({{&rooms.beliefs, task.no_fault + 1}, {&rooms.messages, task.no_message + 1}}, true);
        if (model.schedule.osd == Osd::None) return;
        place({{&rooms.keys, 2 * task.key_count}, {&rooms.spares, faults}}, false);
        osd_is_shared = place({{&rooms.reduced, (rows + 1) * task.stride},
                               {&rooms.column, task.stride},
                               {&rooms.has_pivot, task.stride},
                               {&rooms.pivots, rows},
                               {&rooms.changes, rows}},
                              true);
    }

    bool has_narrow_edges() const { return std::max(task.no_fault, task.no_message) <= UINT16_MAX; }

    gpu::LaunchShape launch(std::size_t blocks) const {
        return {{static_cast<unsigned>(blocks), 1, 1}, {threads, 1, 1}, static_cast<unsigned>(shared_bytes)};
    }

    gpu::Plan plan() const {
        std::string code = fmt::format(
            "using Edge = uint{}_t;\nconstexpr int kThreads = {};\nconstexpr bool kSumProduct = {}, kHasOsd "
            "= {}, "
            "kBeliefsAreShared = {}, kOsdIsShared = {};\n",
            has_narrow_edges() ? 16 : 32, std::bit_ceil(threads), task.schedule.is_sum_product,
            task.schedule.osd != Osd::None, beliefs_are_shared, osd_is_shared);
        for (const char* name :
             {"schedule.cuh", "task.cuh", "scalars.cuh", "rules.cuh", "block.cuh", "osd.cuh", "belief.cuh"})
            code += fmt::format("#line 1 \"hugrun/{}\"\n{}\n", name,
                                std::ranges::find(embedded_decoders(), name, &EmbeddedFile::name)->text);
        return {"the decoder",
                code,
                {{"belief propagation", launch(1)}, {"the copy of a decoder's tables", kCopyShape}}};
    }

    Wiring wiring;
    Task task = {};
    unsigned threads = 0;
    std::size_t shared_bytes = 0;
    bool beliefs_are_shared = false;
    bool osd_is_shared = false;
};

template <class T>
T* pointer_to(const gpu::Memory& memory) {
    return std::bit_cast<T*>(memory.address);
}

/// Launches a copy of the data to the device, and waits for it.
std::unique_ptr<gpu::Memory> upload(const gpu::Kernels& kernels, gpu::Queue& queue,
                                    std::span<const std::byte> data) {
    const std::size_t size = modules::round_up(data.size() + 1, 4);
    const std::unique_ptr<gpu::Memory> staged = kernels.allocate(size, true);
    std::unique_ptr<gpu::Memory> kept = kernels.allocate(size, false);
    std::ranges::copy(data, reinterpret_cast<std::byte*>(staged->on_host));
    Copy copy{pointer_to<unsigned>(*kept), pointer_to<unsigned>(*staged), size / 4};
    queue.launch(kCopy, kCopyShape, &copy);
    while (!queue.is_idle()) std::this_thread::yield();
    return kept;
}

/// One thread's stream and buffers.
class Batches {
  public:
    Batches(const BeliefModel& model, const Shape& shape, const gpu::Kernels& kernels, const StopFlag& stop)
        : model_(model),
          shape_(shape),
          kernels_(kernels),
          stop_(stop),
          task_(shape.task),
          has_watchdog_(kernels.has_watchdog()),
          queue_(kernels.make_queue(stop)) {
        reset_tickets();
    }

    Verdicts decode(const BitMatrix& syndromes) {
        const std::size_t shots = syndromes.rows();
        reserve(shots);
        std::memcpy(mailbox_->on_host + sizeof(Word), syndromes.words().data(),
                    syndromes.words().size_bytes());
        for (std::size_t shot = 0; has_watchdog_ && shot < shots; ++shot) last_word_of(shot) = kUnanswered;
        for (std::size_t done = 0; done < shots;) done = decode_from(done, shots);

        Verdicts verdicts(shots, model_.problem);
        const std::size_t words = task_.answer_words / 2;
        for (std::size_t shot = 0; shot < shots; ++shot) {
            const Word* const answer = reinterpret_cast<const Word*>(answers_->on_host) + shot * words;
            verdicts.faults[shot] = ones_of({answer, words - 1});
            verdicts.converged[shot] = answer[words - 1] != 0;
        }
        verdicts.flip_observables(model_.problem);
        return verdicts;
    }

  private:
    std::atomic_ref<unsigned> last_word_of(std::size_t shot) const {
        return std::atomic_ref(
            reinterpret_cast<unsigned*>(answers_->on_host)[(shot + 1) * task_.answer_words - 1]);
    }

    /// While this is set, blocks take no new shot.
    std::atomic_ref<unsigned> stop_flag() const {
        return std::atomic_ref(*reinterpret_cast<unsigned*>(mailbox_->on_host));
    }

    void reset_tickets() {
        tickets_ = upload(kernels_, *queue_, std::array<std::byte, 4>());
        task_.tickets = pointer_to<unsigned>(*tickets_);
        task_.first_ticket = 0;
    }

    /// Makes one launch for the shots from `first` on, and returns the first that it has left undone.
    std::size_t decode_from(std::size_t first, std::size_t shots) {
        if (stop_) throw Stopped();
        task_.shots = shots - first;
        task_.syndromes = pointer_to<unsigned>(*mailbox_) + 2 + first * task_.syndrome_words;
        task_.answers = pointer_to<unsigned>(*answers_) + first * task_.answer_words;
        stop_flag() = 0;
        queue_->launch(kDecode, shape_.launch(blocks_for(task_.shots)), &task_);
        // Each block ends by taking a ticket that is no shot's.
        task_.first_ticket += task_.shots + blocks_for(task_.shots);
        wait(first);
        if (stop_flag() == 0) return shots;
        // Shots are taken in order, and a block finishes the one that it has.
        reset_tickets();
        while (first < shots && last_word_of(first) != kUnanswered) ++first;
        return first;
    }

    std::size_t blocks_for(std::size_t shots) const {
        return std::clamp<std::size_t>(kMostScratch / task_.scratch_per_block, 1,
                                       std::min(shots, kMostBlocks));
    }

    void reserve(std::size_t shots) {
        if (mailbox_ && shots <= capacity_) return;
        shots = std::bit_ceil(shots);
        capacity_ = 0;
        mailbox_ = kernels_.allocate(sizeof(Word) + 4 * shots * task_.syndrome_words, true);
        answers_ = kernels_.allocate(4 * shots * task_.answer_words, true);
        scratch_ = kernels_.allocate(blocks_for(shots) * task_.scratch_per_block, false);
        task_.stop = pointer_to<unsigned>(*mailbox_);
        task_.scratch = pointer_to<char>(*scratch_);
        capacity_ = shots;
    }

    void wait(std::size_t first) {
        using Clock = std::chrono::steady_clock;
        const Clock::time_point start = Clock::now();
        while (!queue_->is_idle()) {
            if (stop_) {
                stop_flag() = 1;
                const Clock::time_point end =
                    Clock::now() + std::chrono::milliseconds(modules::kGraceMilliseconds);
                while (!queue_->is_idle() && Clock::now() < end) std::this_thread::yield();
                if (!queue_->is_idle()) queue_->abandon();
                throw Stopped();
            }
            // Waiting for one answer makes sure that each launch gets somewhere.
            if (has_watchdog_ && Clock::now() - start > kLongestLaunch && last_word_of(first) != kUnanswered)
                stop_flag() = 1;
            std::this_thread::yield();
        }
    }

    const BeliefModel& model_;
    const Shape& shape_;
    const gpu::Kernels& kernels_;
    const StopFlag& stop_;
    Task task_;
    bool has_watchdog_;
    std::size_t capacity_ = 0;
    /// The mailbox has the flag to stop, and then the syndromes.
    std::unique_ptr<gpu::Memory> tickets_, mailbox_, answers_, scratch_;
    std::unique_ptr<gpu::Queue> queue_;
};

class BeliefOnDevice : public Decoder {
  public:
    BeliefOnDevice(const BeliefModel& model, const gpu::BackEnd& back_end, std::size_t most_shared_bytes)
        : model_(model), shape_(model, most_shared_bytes), kernels_(back_end.load(shape_.plan())) {
        const StopFlag never = false;
        const std::unique_ptr<gpu::Queue> queue = kernels_->make_queue(never);
        const auto keep = [&]<class T>(const std::vector<T>& table) {
            return pointer_to<const T>(
                *tables_.emplace_back(upload(*kernels_, *queue, std::as_bytes(std::span(table)))));
        };
        const auto keep_side = [&](const Wiring::Side& side, std::size_t count) -> SideOnDevice {
            return {static_cast<unsigned>(count), keep(side.at), keep(side.first_row),
                    shape_.has_narrow_edges() ? static_cast<const void*>(keep(std::vector<std::uint16_t>(
                                                    side.edges.begin(), side.edges.end())))
                                              : keep(side.edges)};
        };
        Task& task = shape_.task;
        task.detectors = keep_side(shape_.wiring.detectors, model.problem.detectors());
        task.faults = keep_side(shape_.wiring.faults, model.problem.faults());
        task.priors = keep(shape_.wiring.by_place(model.ratios, Wiring::kCertain));
        if (!model.strengths.empty()) task.strengths = keep(shape_.wiring.by_place(model.strengths, 0));
        task.weights = keep(model.weights);
        task.starts = keep(model.problem.detectors_of.starts);
        task.detectors_of = keep(model.problem.detectors_of.ones);
    }

    Worker start(const StopFlag& stop) const override {
        return [batches = std::make_shared<Batches>(model_, shape_, *kernels_, stop)](
                   const BitMatrix& syndromes) { return batches->decode(syndromes); };
    }

  private:
    const BeliefModel& model_;
    Shape shape_;
    std::unique_ptr<const gpu::Kernels> kernels_;
    std::vector<std::unique_ptr<gpu::Memory>> tables_;
};

}  // namespace

gpu::Plan belief_plan(const BeliefModel& model, std::size_t most_shared_bytes) {
    return Shape(model, most_shared_bytes).plan();
}

std::unique_ptr<Decoder> belief_on_device(const BeliefModel& model, const gpu::BackEnd& back_end,
                                          std::size_t most_shared_bytes) {
    return std::make_unique<BeliefOnDevice>(model, back_end, most_shared_bytes);
}

}  // namespace hugrun::decoders
