// How hugrun shares a process with other users of CUDA: their contexts, their forks and their displays.

#include <sys/wait.h>
#include <unistd.h>

#include <chrono>

#include "extension/files.hpp"
#include "runtime/cuda/device.hpp"
#include "runtime/gpu/loader.hpp"
#include "tests/runtime/cuda/support.hpp"

namespace hugrun::test {
namespace {

/// Runs `child` in a forked process, and returns its text, followed by any driver calls that it made.
std::string in_child(const std::function<std::string()>& child) {
    const ScratchFolder folder;
    const pid_t process = fork();
    REQUIRE(process >= 0);
    if (process == 0) {
        stand_in().calls.clear();
        std::string text;
        try {
            text = child();
        } catch (const Error& error) {
            text = std::string("error: ") + error.what();
        }
        for (const auto* list : {&stand_in().calls, &stand_in().broken_rules}) {
            for (const std::string& line : *list) text += "\nthe driver saw " + line;
        }
        folder.write("text", text);
        _exit(0);
    }
    int status = 0;
    waitpid(process, &status, 0);
    REQUIRE(status == 0);
    const std::string text = read_file(folder.path() + "/text");
    CHECK_FALSE(mentions(text, "the driver saw"));
    return text;
}

/// One context of `kCounter`, as libhugrun_gpu.so keeps it from call to call.
struct OpenCounter {
    OpenCounter(Device device, bool resident) : options{.device = device, .resident = resident} {
        const modules::Lookup lookup{"bump", Signature({types::integer()}, {types::integer()})};
        const std::string file = folder.write("m.cu", kCounter);
        const GpuModuleNeed need{"m.cu", {}, {{lookup.key, lookup.signature, ""}}, file};
        expect_modules({&need, 1}, resident);
        std::vector<std::string> notes;
        module = gpu::Loader(options, notes).load(file, {&lookup, 1}, {});
        session = module->open(never);
    }

    Word bump() const {
        const modules::Lane lanes[] = {0};
        Word word[] = {1};
        session->call(0, lanes, word);
        session->wait(lanes, word);
        return word[0];
    }

    ScratchFolder folder;
    ModuleOptions options;
    StopFlag never = false;
    std::unique_ptr<const modules::Module> module;
    std::unique_ptr<modules::Session> session;
};

TEST_CASE(
    "loading, running and freeing leave the caller's context as it was, also for its own code between") {
    const int callers_card = GENERATE(0, 1);
    const bool resident = GENERATE(false, true);
    const Driver driver({.cards = {90, 90}});
    static const Counters counters("exit");
    const CallersContext context(callers_card);
    const std::vector expected = {callers_card};
    std::optional<Program> program = counters.load(Device::Cuda, resident);
    CHECK(current_contexts() == expected);
    program->run({.shots = 3, .threads = 1, .group_size = 1},
                 [&](const Shot& /*shot*/) { CHECK(current_contexts() == expected); });
    CHECK(current_contexts() == expected);
    program.reset();
    CHECK(current_contexts() == expected);
}

TEST_CASE("a failure at any call leaves the caller's context as it was") {
    const Counters counters("exit");
    const Driver driver;
    counters.run_on({}, 1);
    const std::size_t calls = stand_in().calls.size();
    for (std::size_t failing = 0; failing < calls; ++failing) {
        stand_in() = {.cards = {90, 90}};
        const CallersContext context(1);
        stand_in().failing_call = stand_in().calls.size() + failing;
        const std::size_t planned = stand_in().failing_call;
        expect_modules(survey(counters.graph, counters.on(Device::Cuda)).gpu_modules, false);
        stand_in().failing_call = planned;
        CHECK_NOTHROW([&] {
            try {
                Program(counters.graph, counters.on(Device::Cuda)).run({.threads = 1});
            } catch (const Error& error) {
                CHECK(mentions(error.what(), "(injected)"));
            }
        }());
        CHECK(current_contexts() == std::vector{1});
        CHECK(stand_in().broken_rules.empty());
    }
}

TEST_CASE("worker threads are left with no context") {
    const Driver driver;
    const Counters counters("exit");
    const Program program = counters.load(Device::Cuda);
    stand_in().pace = StandIn::Pace::AtLaunch;
    std::size_t with_context = 0;
    program.run({.shots = 3000, .threads = 3, .group_size = 1},
                [&](const Shot& /*shot*/) { with_context += current_contexts().size(); });
    CHECK(with_context == 0);
}

TEST_CASE("a forked child falls back under auto, is refused under cuda, and never calls the driver") {
    const Driver driver;
    const Counters counters("exit");
    std::optional<Program> automatic = counters.load(Device::Auto);
    std::optional<Program> insisting = counters.load(Device::Cuda);
    check_counters(*automatic);
    const auto run = [](const Program& program) {
        std::string text;
        const RunSummary summary = program.run({.threads = 1}, [&](const Shot& shot) {
            text = shot.ending == Ending::Panicked ? shot.message : to_json(shot);
        });
        for (const std::string& note : program.notes()) text += note;
        for (const std::string& note : summary.notes) text += note;
        return text;
    };
    const std::string forked = "CUDA cannot be used in a process that was forked";

    for (const std::string& text : {in_child([&] { return run(*automatic); }), in_child([&] {
                                        return run(Program(counters.graph, counters.on(Device::Auto)));
                                    })}) {
        CHECK(text.starts_with(two_counters_exiting(0)));
        CHECK(mentions(text, "on the host back end, since " + forked));
    }
    CHECK(mentions(in_child([&] { return run(*insisting); }), "failed: " + forked));
    CHECK(mentions(in_child([&] { return run(Program(counters.graph, counters.on(Device::Cuda))); }),
                   "error: " + forked));
    CHECK(in_child([&] {
              automatic.reset();
              insisting.reset();
              return "freed";
          }) == "freed");
    CHECK(check_counters(*insisting).empty());
}

TEST_CASE("a context that a child inherits moves to the host only if it holds no state") {
    const Driver driver;
    OpenCounter counter(Device::Auto, GENERATE(false, true));
    CHECK(counter.bump() == 101);
    CHECK(mentions(in_child([&] { return std::to_string(counter.bump()); }), "error: CUDA cannot be used"));
    CHECK(in_child([&] {
              counter.session->reset_all();
              counter.bump();
              return std::to_string(counter.bump());
          }) == "102");
    CHECK(in_child([&] {
              counter.session.reset();
              counter.module.reset();
              return "freed";
          }) == "freed");
    CHECK(counter.bump() == 102);
}

TEST_CASE("a resident kernel that is never idle is replaced long before a watchdog would end it") {
    using Clock = std::chrono::steady_clock;
    const Driver driver({.watchdog_milliseconds = 60'000});
    const OpenCounter counter(Device::Cuda, true);
    // The longest that one kernel was kept in service. A slow machine can only make this shorter.
    Clock::duration longest = {};
    std::size_t launches = 0;
    Clock::time_point launched;
    Word expected = 100;
    for (const Clock::time_point start = Clock::now();
         Clock::now() - start < std::chrono::milliseconds(600);) {
        const Clock::time_point before = Clock::now();
        if (counter.bump() != ++expected) FAIL("a call was lost or made twice");
        const std::size_t now = stand_in().launches_by_card[0];
        if (std::exchange(launches, now) != now) launched = Clock::now();
        longest = std::max(longest, before - launched);
    }
    CHECK(longest <= std::chrono::milliseconds(100));
    CHECK(launches > 1);
}

TEST_CASE("an upload does not depend on its source once it has returned") {
    const Driver driver;
    const cuda::Device device;
    const cuda::DeviceMemory memory(device, 200);
    cuda::Stream stream(device);
    std::vector<char> source(100, 'a');
    stream.enqueue_upload(memory.address(), source);
    // This is likely to get the memory of that copy, if it has been freed.
    std::vector<char> other(100, 'b');
    stream.upload(memory.address() + 100, other.data(), other.size());
    other.assign(100, 'c');
    std::string found(200, ' ');
    stream.download(found.data(), memory.address(), found.size());
    CHECK(found == std::string(100, 'a') + std::string(100, 'b'));
}

}  // namespace
}  // namespace hugrun::test
