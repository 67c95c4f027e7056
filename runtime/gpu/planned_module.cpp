#include "runtime/gpu/planned_module.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "hugrun/extension/error.hpp"
#include "runtime/gpu/host_steps.hpp"
#include "runtime/gpu/prelude/protocol.cuh"
#include "runtime/gpu/resident.hpp"
#include "runtime/modules/one_shot_at_a_time.hpp"

namespace hugrun::gpu {
namespace {

using protocol::kHeaderWords;

/// Each context of each thread may take this much memory for its lanes.
constexpr std::size_t kMemoryBudget = std::size_t{64} << 20;
constexpr std::size_t kMostGridDepth = 65'535;

struct PlannedModule : Module {
    PlannedModule(Plan made, const BackEnd& back_end)
        : plan(std::move(made)),
          kernels(back_end.load(plan)),
          cpu_kernels(plan.uses_cpu() ? load_cpu_kernels(plan) : nullptr) {
        if (plan.data) load_data(*std::exchange(plan.data, nullptr));
        host_steps.emplace(plan, data_on_host ? data_on_host->on_host : nullptr);
        // A type's size is a multiple of its alignment.
        memory_size = round_up(plan.buffers_size + kernels->state_size(), plan.buffers_size > 0 ? 256 : 8);
        for (const Plan::Function& function : plan.functions) {
            record_words = std::max(record_words, function.record_words);
            answer_words = std::max(answer_words, function.answer_words);
            has_guarded_state |=
                std::ranges::count(function.buffers, Plan::Buffer::Role::State, &Plan::Buffer::role) > 0;
        }
    }

    /// Makes the one copy of the data that all sessions read, and another if CPU kernels cannot read that.
    void load_data(std::string_view bytes) {
        if (plan.checks_bounds || cpu_kernels) {
            data_on_host = std::make_unique<GuardedMemory>(round_up(bytes.size(), 256));
            data_on_host->upload(bytes);
            data_on_host->make_read_only();
            data_address = data_on_host->address;
        }
        if (plan.checks_bounds) return;
        data_on_device = kernels->allocate(bytes.size(), false);
        data_on_device->upload(bytes);
        data_address = data_on_device->address;
    }

    /// A kernel that runs past the state of the last lane must not reach the process's own heap.
    std::unique_ptr<Memory> allocate_lanes(std::size_t count) const {
        if (has_guarded_state && !GuardedMemory::are_scarce())
            return std::make_unique<GuardedMemory>(count * memory_size);
        return kernels->allocate(count * memory_size, cpu_kernels != nullptr);
    }

    std::unique_ptr<Session> open(const StopFlag& stop) const override;

    bool has_side_effects() const override {
        return !kernels->effects.is_none() || (cpu_kernels && !cpu_kernels->effects.is_none());
    }

    std::size_t most_lanes() const override {
        const std::size_t each = memory_size + sizeof(Word) * (2 * record_words + answer_words);
        return std::clamp<std::size_t>(std::bit_floor(kMemoryBudget / each), 1, kMostLanes);
    }

    Plan plan;
    std::unique_ptr<const Kernels> kernels;
    std::unique_ptr<const Kernels> cpu_kernels;
    std::unique_ptr<GuardedMemory> data_on_host;
    std::unique_ptr<Memory> data_on_device;
    /// The address at which `kernels` find the data.
    Word data_address = 0;
    std::optional<HostSteps> host_steps;
    bool has_guarded_state = false;
    /// What one lane needs, for any function.
    std::size_t memory_size = 0;
    std::size_t record_words = kHeaderWords;
    std::size_t answer_words = 1;
};

class PlannedSession : public Session {
  public:
    PlannedSession(const PlannedModule& module, const StopFlag& stop)
        : module_(module),
          stop_(stop),
          channel_(*module.kernels, stop),
          cpu_queue_(module.cpu_kernels ? module.cpu_kernels->make_queue(stop) : nullptr),
          parameter_(kCallWords + module.record_words),
          answer_(module.answer_words) {
        if (module.plan.is_resident) resident_.emplace(module.plan, *module.kernels, channel_);
    }
    PlannedSession(const PlannedSession&) = delete;
    PlannedSession& operator=(const PlannedSession&) = delete;

    ~PlannedSession() override {
        try {
            finish_calls();
        } catch (const Error&) {
            // The call was abandoned, so its fault has no one to go to.
        }
    }

    void call(std::size_t index, Lanes lanes, std::span<const Word> arguments) override {
        const Plan::Function& function = module_.plan.functions[index];
        bool has_fresh = false;
        for (const Lane lane : lanes) {
            if (lane >= slots_.size()) grow(*std::ranges::max_element(lanes));
            has_fresh |= slots_[lane].epoch != epoch_;
        }

        ++stamp_;
        const bool is_inline =
            resident_ || (lanes.size() == 1 && function.record_words <= protocol::kMostInlineWords);
        const std::size_t first = is_inline ? 0 : stage(lanes.size() * function.record_words);
        Word* record =
            is_inline ? parameter_.data() + kCallWords : reinterpret_cast<Word*>(staging_->on_host) + first;
        for (std::size_t i = 0; i < lanes.size(); ++i, record += is_inline ? 0 : function.record_words) {
            Slot& slot = slots_[lanes[i]];
            record[0] = slot.memory | Word{std::exchange(slot.epoch, epoch_) != epoch_};
            record[1] = slot.mailbox;
            function.inputs.pack(arguments.data() + i * function.inputs.words(),
                                 reinterpret_cast<char*>(record + kHeaderWords));
            if (function.reads_data) record[function.record_words - 1] = module_.data_address;
            slot.function = &function;
            slot.stamp =
                resident_ ? resident_->request(index, {record, function.record_words}, slot.answer) : stamp_;
        }
        const auto is_lane_by_lane = [&](std::size_t launch) {
            return module_.plan.launches[launch].is_lane_by_lane;
        };
        for (auto next = function.launches.begin(); next != function.launches.end();) {
            if (is_lane_by_lane(*next)) {
                const auto end = std::find_if_not(next, function.launches.end(), is_lane_by_lane);
                run_lane_by_lane(index, {std::exchange(next, end), end}, lanes);
            } else if (const std::size_t launch = *next++;
                       has_fresh || !module_.plan.launches[launch].is_for_fresh_lanes) {
                enqueue(launch, lanes.size(), is_inline ? 0 : staging_->address + first * sizeof(Word),
                        function.record_words);
            }
        }
    }

    void wait(Lanes lanes, std::span<Word> results) override {
        Word* result = results.data();
        for (const Lane lane : lanes) {
            const Slot& slot = slots_[lane];
            for (std::size_t i = 0; i < slot.function->answer_words; ++i) {
                Word word = observe(slot.answer[i]);
                if (!has_stamp(word, slot.stamp)) word = await(slot.answer[i], slot.stamp);
                answer_[i] = static_cast<std::uint32_t>(word);
            }
            slot.function->outputs.unpack(reinterpret_cast<const char*>(answer_.data()), result);
            result += slot.function->outputs.words();
        }
    }

    /// An abandoned call needs no waiting for: the next one follows it on the queue, with a new stamp.
    void reset(Lanes lanes) noexcept override {
        for (const Lane lane : lanes) {
            if (lane < slots_.size()) slots_[lane].epoch = 0;
        }
    }
    void reset_all() noexcept override { ++epoch_; }

  private:
    /// A `protocol::Call` has this many words before its record.
    static constexpr std::size_t kCallWords = 2;

    /// Holds what the session keeps for one lane.
    struct Slot {
        /// The first addresses are those that kernels use, and the pointers are the host's.
        Word memory;
        Word mailbox;
        char* memory_on_host;
        Word* answer;
        /// The lane's state has been constructed if this equals the session's epoch.
        std::uint64_t epoch = 0;
        /// This is the function that the lane called last.
        const Plan::Function* function = nullptr;
        std::uint32_t stamp = 0;
    };

    void finish_calls() {
        if (resident_) resident_->retire();
        channel_.drain();
    }

    /// Memory never moves, so a state may point into itself, and calls in flight are left alone.
    void grow(Lane highest) {
        // Allocating may wait for a kernel that is running.
        if (resident_) resident_->retire();
        const std::size_t count = std::bit_ceil(std::size_t{highest} + 1) - slots_.size();
        const std::size_t mailbox_size = module_.answer_words * sizeof(Word);
        const Memory& memory = *allocations_.emplace_back(module_.allocate_lanes(count));
        const Memory& mailboxes =
            *allocations_.emplace_back(module_.kernels->allocate(count * mailbox_size, true));
        std::memset(mailboxes.on_host, 0, count * mailbox_size);
        for (std::size_t i = 0; i < count; ++i) {
            slots_.push_back({memory.address + i * module_.memory_size, mailboxes.address + i * mailbox_size,
                              memory.on_host != nullptr ? memory.on_host + i * module_.memory_size : nullptr,
                              reinterpret_cast<Word*>(mailboxes.on_host + i * mailbox_size)});
        }
    }

    /// Finds room for records, and returns its first word. No room is used twice until the queue has been
    /// idle.
    std::size_t stage(std::size_t words) {
        if (staged_ + words > staging_words_) {
            channel_.drain();
            staged_ = 0;
            const std::size_t wanted = std::max<std::size_t>(2 * words, 1 << 13);
            if (wanted > staging_words_) {
                staging_ = module_.kernels->allocate(wanted * sizeof(Word), true);
                staging_words_ = wanted;
            }
        }
        return std::exchange(staged_, staged_ + words);
    }

    void enqueue(std::size_t launch, std::size_t lanes, Word records, std::size_t record_words) {
        LaunchShape shape = module_.plan.launches[launch].shape;
        const std::size_t depth = shape.grid[2];
        const std::size_t most = lanes * depth <= kMostGridDepth ? lanes : kMostGridDepth / depth;
        parameter_[1] = stamp_;
        for (std::size_t done = 0; done < lanes; done += most) {
            parameter_[0] = records + done * record_words * sizeof(Word);
            shape.grid[2] = depth * std::min(most, lanes - done);
            channel_.queue().launch(launch, shape, parameter_.data());
        }
    }

    void run_lane_by_lane(std::size_t function, std::span<const std::size_t> launches, Lanes lanes) {
        channel_.drain();
        lane_memories_.clear();
        for (const Lane lane : lanes) lane_memories_.push_back(slots_[lane].memory_on_host);
        module_.host_steps->run(function, launches, lane_memories_,
                                {channel_.queue(), cpu_queue_.get(), stop_});
    }

    Word await(Word& awaited, std::uint32_t stamp) {
        Word word = 0;
        channel_.await([&] {
            if (resident_) resident_->revive();
            return has_stamp(word = observe(awaited), stamp);
        });
        return word;
    }

    const PlannedModule& module_;
    const StopFlag& stop_;
    std::vector<std::unique_ptr<Memory>> allocations_;
    std::unique_ptr<Memory> staging_;
    std::optional<Resident> resident_;
    Channel channel_;  // After the memory, so that it drains before that is freed.
    std::unique_ptr<Queue> cpu_queue_;

    std::vector<Slot> slots_;
    std::uint64_t epoch_ = 1;
    std::uint32_t stamp_ = 0;
    std::size_t staging_words_ = 0;
    std::size_t staged_ = 0;
    std::vector<Word> parameter_;
    std::vector<char*> lane_memories_;
    std::vector<std::uint32_t> answer_;
};

std::unique_ptr<Session> PlannedModule::open(const StopFlag& stop) const {
    return std::make_unique<PlannedSession>(*this, stop);
}

}  // namespace

std::unique_ptr<const Module> load_plan(Plan plan, const BackEnd& back_end, std::vector<std::string>* notes) {
    auto module = std::make_unique<PlannedModule>(std::move(plan), back_end);
    Effects effects = module->kernels->effects;
    if (module->cpu_kernels) effects.add(module->cpu_kernels->effects);
    if (effects.written_globals.empty()) return module;

    const std::string note = modules::note_on_globals(module->plan.device.path(), effects.written_globals);
    if (notes != nullptr && std::ranges::count(*notes, note) == 0) notes->push_back(note);
    std::vector<std::size_t> result_words;
    for (const Plan::Function& function : module->plan.functions)
        result_words.push_back(function.outputs.words());
    return modules::one_shot_at_a_time(std::move(module), std::move(result_words));
}

}  // namespace hugrun::gpu
