#include "tests/runtime/gpu/script.hpp"

#include <algorithm>
#include <cstdlib>
#include <random>
#include <thread>

#include "runtime/modules/contexts.hpp"
#include "runtime/ops/link_modules.hpp"

namespace hugrun::test {
namespace {

Row types_of(const Constants& constants) {
    Row row;
    for (const Constant& constant : constants) row.push_back(constant.type());
    return row;
}

/// A constant cannot hold an array, so what does is put together by ops.
Wires load_all(RegionBuilder& body, std::span<const Constant> constants) {
    Wires wires;
    for (const Constant& constant : constants) {
        const Type& type = constant.type();
        if (std::ranges::all_of(constant.items(),
                                [](const Constant& item) { return item.type().is_copyable(); })) {
            wires.push_back(body.load(constant));
        } else if (type.is(Form::Sum)) {
            wires.push_back(body.add("prelude.MakeTuple", load_all(body, constant.items()), {type[0]})[0]);
        } else {
            wires.push_back(body.add("collections.array.new_array", load_all(body, constant.items()),
                                     {type[0], type[1]})[0]);
        }
    }
    return wires;
}

void flatten(std::span<const Constant> constants, std::vector<Word>& words) {
    for (const Constant& constant : constants) {
        if (constant.items().empty()) words.push_back(constant.number());
        flatten(constant.items(), words);
    }
}

std::vector<std::string> returned(const Shot& shot) {
    std::vector<std::string> texts = {shot.message};
    for (const Datum& datum : shot.returned) texts.push_back(to_json(datum));
    return texts;
}

void check_lanes(const Graph& graph, const CompileOptions& options, const Script& script) {
    const std::vector<GpuModuleNeed> needs = survey(graph, options).gpu_modules;
    modules::Linker linker;
    linker.add_module(needs.at(0).name, {});
    for (const GpuFunctionNeed& need : needs[0].functions) linker.add_lookup({need.key, need.signature}, 0);
    expect_modules(needs, options.modules.resident);
    std::vector<std::string> notes;
    const StopFlag stop = false;
    modules::Contexts contexts(
        std::make_shared<modules::Linked>(ops::link_modules(linker, options.modules, notes)), stop);

    const modules::Lane lanes[] = {6, 0, 3};
    const std::vector<ExpectedCall> scripts[] = {script(1), script(2), script(3)};
    for (std::size_t i = 0; i < scripts[0].size(); ++i) {
        const ExpectedCall& call = scripts[0][i];
        CAPTURE(i, call.function);
        modules::Lookup lookup{call.function, Signature(types_of(call.arguments), types_of(call.results))};
        if (std::isdigit(call.function[0]) != 0) lookup.key = std::stoull(call.function);
        std::vector<Word> arguments;
        std::vector<Word> expected;
        for (const std::vector<ExpectedCall>& each : scripts) {
            flatten(each[i].arguments, arguments);
            flatten(each[i].results, expected);
        }
        std::vector<Word> results(expected.size());
        contexts.call(0, 0, linker.add_lookup(lookup, 0), lanes, arguments);
        contexts.wait(0, lanes, results);
        CHECK(results == expected);
    }
}

}  // namespace

const std::string& process_cache() {
    static const ScratchFolder folder;
    static const bool is_set = setenv("XDG_CACHE_HOME", folder.path().c_str(), 1) == 0;
    static_cast<void>(is_set);
    return folder.path();
}

CacheIn::CacheIn(const std::string& folder) : earlier_(process_cache()) {
    setenv("XDG_CACHE_HOME", folder.c_str(), 1);
}
CacheIn::~CacheIn() { setenv("XDG_CACHE_HOME", earlier_.c_str(), 1); }

Program load(const Graph& graph, const CompileOptions& options) {
    process_cache();
    expect_modules(survey(graph, options).gpu_modules, options.modules.resident);
    return Program(graph, options);
}

std::vector<Shot> run_until_fault(const Program& program, std::uint64_t first, bool stops,
                                  std::uint32_t group_size) {
    if (!stops)
        return program.run({.shots = 5, .shot_offset = first, .threads = 1, .group_size = group_size});
    std::vector<Shot> shots = program.run({.shots = 2, .shot_offset = first, .threads = 1});
    // A stop that comes before the call has begun ends the run without it, so it is tried ever later.
    for (std::chrono::milliseconds delay(50); shots.size() == 2; delay *= 2) {
        std::atomic<bool> stop = false;
        const std::jthread stopper([&] {
            std::this_thread::sleep_for(delay);
            stop = true;
        });
        for (Shot& shot : program.run({.shots = 1, .shot_offset = first + 2, .threads = 1, .stop = &stop}))
            shots.push_back(std::move(shot));
    }
    return shots;
}

std::vector<std::int64_t> numbers(std::int64_t count, std::int64_t seed) {
    std::mt19937 random(seed);
    return table(count, [&](std::int64_t) { return static_cast<std::int64_t>(random() % 19) - 9; });
}

std::vector<double> reals(std::int64_t count, std::int64_t seed) {
    const std::vector<std::int64_t> whole = numbers(count, seed);
    return table(count, [&](std::int64_t i) { return static_cast<double>(whole[i]) / 4 + 0.125; });
}

void check_script(const std::string& module, Device device, const Script& script, bool resident) {
    const std::vector<ExpectedCall> calls = script(0);
    Constants all_results;
    for (const ExpectedCall& call : calls)
        all_results.insert(all_results.end(), call.results.begin(), call.results.end());
    Main oracle(types_of(all_results));
    oracle.body.finish(load_all(oracle.body, all_results));
    const std::vector<std::string> expected = returned(Program(oracle.graph).run().at(0));

    GpuProgram program("", types_of(all_results));
    program.file = module;
    Wire context = program.open();
    Wires results;
    for (const ExpectedCall& call : calls) {
        const Wires got = program.call(context, call.function, load_all(program.body, call.arguments),
                                       types_of(call.results));
        results.insert(results.end(), got.begin(), got.end());
    }
    program.dispose(context);
    program.body.finish(results);
    CompileOptions options = program.on(device);
    options.modules.resident = resident;
    const std::vector<Shot> shots = load(program.graph, options).run({.shots = 2, .threads = 1});
    CHECK(returned(shots.at(0)) == expected);
    CHECK(returned(shots.at(1)) == expected);
    check_lanes(program.graph, options, script);
}

}  // namespace hugrun::test
