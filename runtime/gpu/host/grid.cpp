#include "runtime/gpu/host/grid.hpp"

#include <sys/mman.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

#include <boost/context/fiber.hpp>

#include "extension/fail.hpp"

namespace hugrun::gpu {
namespace {

namespace context = boost::context;
using protocol::HostThread;

constexpr unsigned kWarpSize = 32;

struct Grid {
    protocol::HostKernel kernel;
    const LaunchShape& shape;
    const void* parameter;

    template <class Action>
    void for_each_block(Action action) const {
        for (unsigned z = 0; z < shape.grid[2]; ++z) {
            for (unsigned y = 0; y < shape.grid[1]; ++y) {
                for (unsigned x = 0; x < shape.grid[0]; ++x) action(protocol::Index3{x, y, z});
            }
        }
    }
};

protocol::Index3 index3(const std::array<unsigned, 3>& extent) { return {extent[0], extent[1], extent[2]}; }

/// A block of one thread never waits, and so needs no fiber.
void run_lone_threads(void* argument) {
    const Grid& grid = *static_cast<const Grid*>(argument);
    HostThread thread{.block_size = {1, 1, 1},
                      .grid_size = index3(grid.shape.grid),
                      .barrier = [](HostThread*, bool vote) { return unsigned{vote}; },
                      .exchange = [](HostThread*, unsigned, protocol::Word* value,
                                     unsigned) { return unsigned{*value != 0}; },
                      .yield = [](HostThread*) {},
                      .trap = escape};
    grid.for_each_block([&](protocol::Index3 block) {
        thread.block = block;
        grid.kernel(grid.parameter, &thread);
    });
}

/// A thread of a block. It runs one kernel after another, and is never unwound: its stack is simply unmapped.
class Fiber : public HostThread {
  public:
    enum class State : std::uint8_t { Ready, AtBarrier, InExchange, Done };

    Fiber()
        : HostThread{
              .barrier = wait_for_block, .exchange = wait_for_warp, .yield = let_others_run, .trap = escape} {
        stack_ = mmap(nullptr, kGuardBytes + kStackBytes, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (stack_ == MAP_FAILED)
            fail(Code::OutOfMemory, "cannot allocate a stack for each thread of a block");
        char* const bottom = static_cast<char*>(stack_) + kGuardBytes;
        if (mprotect(bottom, kStackBytes, PROT_READ | PROT_WRITE) != 0) {
            munmap(stack_, kGuardBytes + kStackBytes);
            fail(Code::OutOfMemory, "cannot allocate a stack for each thread of a block");
        }
        new (&other_) context::fiber(std::allocator_arg, GivenStack{bottom + kStackBytes},
                                     [this](context::fiber&& scheduler) {
                                         other_ = std::move(scheduler);
                                         while (true) {
                                             grid->kernel(grid->parameter, this);
                                             pause(State::Done);
                                         }
                                         return context::fiber();
                                     });
    }
    Fiber(const Fiber&) = delete;
    Fiber& operator=(const Fiber&) = delete;
    ~Fiber() {
#ifdef __SANITIZE_ADDRESS__
        // The sanitizer's marks around the frames that were left would outlive the mapping.
        __asan_unpoison_memory_region(static_cast<char*>(stack_) + kGuardBytes, kStackBytes);
#endif
        munmap(stack_, kGuardBytes + kStackBytes);
    }

    /// Switches from the scheduler to this fiber, or back.
    void switch_sides() { other_ = std::move(other_).resume(); }

    const Grid* grid = nullptr;
    State state = State::Done;
    /// What it waits with. The scheduler answers in `value` and `votes`.
    unsigned mask = 0;
    unsigned source = 0;
    protocol::Word value = 0;
    unsigned votes = 0;

  private:
    /// A thread on a GPU has at most 512 KB of local memory.
    static constexpr std::size_t kStackBytes = 640 * 1024;
    static constexpr std::size_t kGuardBytes = 1024 * 1024;

    struct GivenStack {
        context::stack_context allocate() const {
            context::stack_context stack;
            stack.size = kStackBytes;
            stack.sp = top;
            return stack;
        }
        void deallocate(context::stack_context& /*stack*/) const {}

        void* top;
    };

    void pause(State reason) {
        state = reason;
        switch_sides();
    }

    static unsigned wait_for_block(HostThread* thread, bool vote) {
        auto& self = static_cast<Fiber&>(*thread);
        self.value = vote ? 1 : 0;
        self.pause(State::AtBarrier);
        return self.votes;
    }

    static unsigned wait_for_warp(HostThread* thread, unsigned mask, protocol::Word* value, unsigned source) {
        auto& self = static_cast<Fiber&>(*thread);
        self.mask = mask;
        self.source = source;
        self.value = *value;
        self.pause(State::InExchange);
        *value = self.value;
        return self.votes;
    }

    static void let_others_run(HostThread* thread) { static_cast<Fiber&>(*thread).pause(State::Ready); }

    void* stack_;
    union {
        /// Whichever of this and the scheduler is not running.
        context::fiber other_;
    };
};

using Threads = std::span<const std::unique_ptr<Fiber>>;
using State = Fiber::State;

/// Lets the threads in `mask` go on if all of them that have not ended wait with that mask.
void finish_exchange(Threads warp, unsigned mask) {
    protocol::Word values[kWarpSize];
    unsigned present = 0;
    unsigned votes = 0;
    for (unsigned i = 0; i < warp.size(); ++i) {
        if ((mask >> i & 1) == 0 || warp[i]->state == State::Done) continue;
        if (warp[i]->state != State::InExchange || warp[i]->mask != mask) return;
        values[i] = warp[i]->value;
        present |= 1U << i;
        votes |= unsigned{values[i] != 0} << i;
    }
    for (unsigned i = 0; i < warp.size(); ++i) {
        if ((present >> i & 1) == 0) continue;
        if ((present >> warp[i]->source & 1) != 0) warp[i]->value = values[warp[i]->source];
        warp[i]->votes = votes;
        warp[i]->state = State::Ready;
    }
}

/// Fibers never run in step, so the threads that count as converged are those that gather at one place while
/// the rest of the warp catches up. `must_answer` ends the wait for threads that are still running.
void finish_gathering(Threads warp, bool must_answer) {
    const auto is_gathering = [](const Fiber& thread) {
        return thread.state == State::InExchange && thread.source == protocol::kWhoIsHere;
    };
    protocol::Word site = ~protocol::Word{0};
    for (const std::unique_ptr<Fiber>& thread : warp) {
        if (thread->state == State::Ready && !must_answer) return;
        if (is_gathering(*thread)) site = std::min(site, thread->value);
    }
    unsigned here = 0;
    for (unsigned i = 0; i < warp.size(); ++i)
        here |= unsigned{is_gathering(*warp[i]) && warp[i]->value == site} << i;
    for (unsigned i = 0; i < warp.size(); ++i) {
        if ((here >> i & 1) == 0) continue;
        warp[i]->votes = here;
        warp[i]->state = State::Ready;
    }
}

Threads warp_of(Threads threads, std::size_t thread) {
    const std::size_t first = thread - thread % kWarpSize;
    return threads.subspan(first, std::min<std::size_t>(kWarpSize, threads.size() - first));
}

/// As on a GPU, threads that have ended do not hold up a barrier.
void run_block(Threads threads) {
    // A thread that keeps running may be spinning until one of those that are gathering goes on.
    constexpr std::size_t kMostRoundsOfGathering = 1024;
    std::size_t rounds_of_gathering = 0;
    for (std::size_t live = threads.size(); live > 0;) {
        escape_if_overdue();
        bool has_moved = false;
        std::size_t at_barrier = 0;
        unsigned votes = 0;
        for (const std::unique_ptr<Fiber>& thread : threads) {
            if (thread->state == State::Ready) {
                thread->switch_sides();
                has_moved = true;
                live -= thread->state == State::Done ? 1 : 0;
            }
            if (thread->state != State::AtBarrier) continue;
            ++at_barrier;
            votes += thread->value;
        }
        if (!has_moved) escape("its threads wait for each other at different barriers or warp operations");
        bool is_any_gathering = false;
        for (std::size_t i = 0; i < threads.size(); ++i) {
            Fiber& thread = *threads[i];
            if (thread.state == State::InExchange) {
                is_any_gathering |= thread.source == protocol::kWhoIsHere;
                finish_exchange(warp_of(threads, i), thread.mask);
            } else if (thread.state == State::AtBarrier && at_barrier == live) {
                thread.votes = votes;
                thread.state = State::Ready;
            }
        }
        rounds_of_gathering = is_any_gathering ? rounds_of_gathering + 1 : 0;
        for (std::size_t first = 0; is_any_gathering && first < threads.size(); first += kWarpSize)
            finish_gathering(warp_of(threads, first), rounds_of_gathering % kMostRoundsOfGathering == 0);
    }
}

struct FiberGrid : Grid {
    Threads threads;
};

void run_blocks(void* argument) {
    const FiberGrid& grid = *static_cast<const FiberGrid*>(argument);
    const protocol::Index3 size = index3(grid.shape.block);
    for (unsigned i = 0; i < grid.threads.size(); ++i) {
        Fiber& thread = *grid.threads[i];
        thread.grid = &grid;
        thread.index = {i % size.x, i / size.x % size.y, i / size.x / size.y};
        thread.block_size = size;
        thread.grid_size = index3(grid.shape.grid);
    }
    grid.for_each_block([&](protocol::Index3 block) {
        for (const std::unique_ptr<Fiber>& thread : grid.threads) {
            thread->block = block;
            thread->state = State::Ready;
        }
        run_block(grid.threads);
    });
}

}  // namespace

void run_grid(protocol::HostKernel kernel, const LaunchShape& shape, const void* parameter,
              const Watch& watch) {
    Grid grid{kernel, shape, parameter};
    if (shape.threads() == 1) return run_guarded(run_lone_threads, &grid, watch);

    static thread_local std::vector<std::unique_ptr<Fiber>> fibers;
    while (fibers.size() < shape.threads()) fibers.push_back(std::make_unique<Fiber>());
    FiberGrid with_fibers{grid, Threads(fibers).first(shape.threads())};
    try {
        run_guarded(run_blocks, &with_fibers, watch);
    } catch (const Error&) {
        fibers.clear();  // They are left in the middle of the kernel.
        throw;
    }
}

}  // namespace hugrun::gpu
