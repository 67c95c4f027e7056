// The fortified longjmp refuses to leave a fiber's stack.
#undef _FORTIFY_SOURCE

#include "runtime/gpu/host/guard.hpp"

#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <ctime>
#include <mutex>

#include "extension/fail.hpp"

namespace hugrun::gpu {
namespace {

struct SignalRow {
    int number;
    const char* meaning;
};

/// The last is the timer's, which by default is ignored.
constexpr SignalRow kSignals[] = {
    {SIGSEGV, "it crashed on an invalid address, or overflowed its stack"},
    {SIGBUS, "it crashed on an invalid address"},
    {SIGFPE, "it crashed on an integer division by zero, or one that overflows"},
    {SIGILL, "it crashed on an illegal instruction"},
    {SIGTRAP, "it trapped"},
    {SIGABRT, "it aborted"},
    {SIGURG, nullptr},
};
constexpr int kTickMilliseconds = 10;

/// The handlers that ours has taken a signal from, the latest first, and then the default. One that had taken
/// it from ours hands it back, and an older one is then next: another copy of this library does so, for
/// example.
struct Earlier {
    std::array<struct sigaction, 8> actions = {};
    std::atomic<unsigned> takeovers = 0;
};
Earlier earlier_handlers[std::size(kSignals)];

/// How many of them this thread has handed the signal to since that takeover.
struct Handed {
    unsigned takeover = 0;
    std::size_t count = 0;
};
thread_local Handed handed[std::size(kSignals)];

/// A thread's means of leaving an action. Its timer counts the thread's own processor time, and is set again
/// only while an action runs, so a call costs no system call and an idle thread gets no signal.
struct Guard {
    Guard();
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;
    ~Guard();

    void set_timer() {
        is_timing = 1;
        const itimerspec once = {.it_value = {0, kTickMilliseconds * 1'000'000L}};
        timer_settime(timer, 0, &once, nullptr);
    }

    sigjmp_buf exit = {};
    /// This is null while no guarded code runs.
    const Watch* volatile watch = nullptr;
    volatile std::sig_atomic_t is_timing = 0;
    volatile std::sig_atomic_t ticks_since_stop = 0;
    volatile std::uintptr_t crash_address = 0;
    timer_t timer = {};
    char message[600] = {};
    /// The handler of a stack overflow runs on this. It is empty if the thread has such a stack already.
    std::vector<char> signal_stack;
};

thread_local Guard* current = nullptr;

Guard::Guard() {
    sigevent event = {};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = SIGURG;
    event.sigev_value.sival_ptr = this;
    event._sigev_un._tid = static_cast<pid_t>(syscall(SYS_gettid));  // glibc 2.28 has no `gettid`.
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0)
        fail(Code::DeviceFailure, "cannot make a timer: {}", std::generic_category().message(errno));
    stack_t stack = {};
    sigaltstack(nullptr, &stack);
    if ((stack.ss_flags & SS_DISABLE) != 0) {
        signal_stack.resize(1 << 16);
        stack = {signal_stack.data(), 0, signal_stack.size()};
        sigaltstack(&stack, nullptr);
    }
    current = this;
}

Guard::~Guard() {
    current = nullptr;
    timer_delete(timer);
    const stack_t none = {nullptr, SS_DISABLE, 0};
    if (!signal_stack.empty()) sigaltstack(&none, nullptr);
}

bool is_overdue() { return current->ticks_since_stop > kGraceMilliseconds / kTickMilliseconds; }

std::uintptr_t instruction_of(const void* context) {
    const mcontext_t& registers = static_cast<const ucontext_t*>(context)->uc_mcontext;
#ifdef __x86_64__
    return registers.gregs[REG_RIP];
#else
    return registers.pc;
#endif
}

void on_tick(const void* context) {
    current->is_timing = 0;
    if (current->watch == nullptr) return;
    if (*current->watch->stop) current->ticks_since_stop = current->ticks_since_stop + 1;
    if (current->watch->code.contains(instruction_of(context))) escape_if_overdue();
    current->set_timer();
}

void on_signal(int number, siginfo_t* info, void* context) {
    std::size_t row = 0;
    while (kSignals[row].number != number) ++row;
    const auto& [actions, takeovers] = earlier_handlers[row];
    if (number == SIGURG) {
        const struct sigaction& earlier = actions[0];
        if (current != nullptr && info->si_code == SI_TIMER && info->si_value.sival_ptr == current)
            return on_tick(context);
        if (earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN) return;
        return (earlier.sa_flags & SA_SIGINFO) != 0 ? earlier.sa_sigaction(number, info, context)
                                                    : earlier.sa_handler(number);
    }
    if (current != nullptr && current->watch != nullptr) {
        if (number == SIGSEGV || number == SIGBUS)
            current->crash_address = reinterpret_cast<std::uintptr_t>(info->si_addr);
        escape(kSignals[row].meaning);
    }
    if (handed[row].takeover != takeovers) handed[row] = {takeovers, 0};
    sigaction(number, &actions[std::min(handed[row].count++, actions.size() - 1)], nullptr);
    // A faulting instruction runs again, and so reports its own address.
    if (info->si_code <= 0 || number == SIGTRAP) raise(number);
}

}  // namespace

void catch_faults() {
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    struct sigaction action = {};
    action.sa_sigaction = on_signal;
    // With the signal never blocked, leaving its handler by a jump needs no change of mask.
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
    for (std::size_t row = 0; row < std::size(kSignals); ++row) {
        struct sigaction earlier = {};
        sigaction(kSignals[row].number, nullptr, &earlier);
        if (earlier.sa_sigaction == on_signal) continue;
        auto& [actions, takeovers] = earlier_handlers[row];
        // It goes first, in place of its older entry or else the oldest. The last entry stays the default.
        auto* const older = std::find_if(actions.begin(), actions.end() - 2, [&](const auto& each) {
            return each.sa_handler == earlier.sa_handler;
        });
        std::shift_right(actions.begin(), older + 1, 1);
        actions[0] = earlier;
        ++takeovers;
        sigaction(kSignals[row].number, &action, nullptr);
    }
}

void run_guarded(void (*action)(void*), void* argument, const Watch& watch) {
    if (current == nullptr) {
        static thread_local Guard guard;
    }
    if (sigsetjmp(current->exit, 0) != 0) fail(Code::DeviceFailure, "{}", std::string_view(current->message));
    current->ticks_since_stop = 0;
    current->crash_address = 0;
    current->watch = &watch;
    if (current->is_timing == 0) current->set_timer();
    action(argument);
    current->watch = nullptr;
}

std::uintptr_t crash_address() { return current != nullptr ? current->crash_address : 0; }

void escape(const char* message) {
    current->watch = nullptr;
    std::strncpy(current->message, message, sizeof current->message - 1);
    siglongjmp(current->exit, 1);
}

void escape_if_overdue() {
    if (is_overdue()) escape(kStillRunning);
}

}  // namespace hugrun::gpu
