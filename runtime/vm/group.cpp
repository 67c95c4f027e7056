#include "runtime/vm/group.hpp"

#include "extension/fail.hpp"
#include "runtime/vm/panic.hpp"
#include "runtime/vm/random.hpp"

namespace hugrun::vm {

Environment::Environment(const Executable& executable, std::uint64_t seed, const Arguments& arguments,
                         const std::atomic<bool>& interrupt)
    : executable(executable), seed(seed), arguments(arguments), interrupt(interrupt), results(executable) {
    for (const auto& make : executable.resources) resources.push_back(make(interrupt));
}

Group::Group(Environment& environment)
    : environment_(&environment),
      registers_(environment.executable.functions[0].frame_size),
      heap_(environment.executable.array_sizes) {}

void Group::start(std::uint64_t shot) {
    shot_ = shot;
    next_ = executable().functions[0].entry;
    base_ = 0;
    depth_ = 0;
    heap_.clear();
    circuit_.clear();
    strings_.clear();
    locals_.clear();
    charged_ = 0;
}

bool Group::resume() {
    const auto panicked = [](std::uint64_t code, std::string message) {
        return Shot{.ending = Ending::Panicked, .code = code, .message = std::move(message)};
    };
    std::optional<Shot> end;
    try {
        end = interpret();
    } catch (Panic& panic) {
        end = panicked(panic.code, std::move(panic.message));
    } catch (const Error& error) {
        end = panicked(error.code() == Code::DeviceFailure ? kGpuPanic : kRuntimePanic, error.what());
    } catch (const std::bad_alloc&) {
        end = panicked(kRuntimePanic, "out of memory");
    }
    if (!end) return false;
    for (const auto& resources : environment_->resources) resources->end_shot();
    end->index = shot_;
    if (end->ending == Ending::Panicked) trace(*end);
    environment_->results.end_shot(std::move(*end));
    return true;
}

Word* Group::gather(const Instruction& instruction, const Word* frame, std::size_t results) {
    if (scratch_.size() < instruction.a + results) scratch_.resize(instruction.a + results);
    const Register* listed = executable().operands.data() + instruction.b;
    for (std::uint32_t i = 0; i < instruction.a; ++i) scratch_[i] = frame[listed[i]];
    return scratch_.data();
}

void Group::call_native(const Instruction& instruction, Word* frame) {
    Word* const operands = gather(instruction, frame, instruction.c);
    Word* const results = operands + instruction.a;
    executable().natives[instruction.d].run(*this, operands, results);
    const Register* listed = executable().operands.data() + instruction.b + instruction.a;
    for (std::uint32_t i = 0; i < instruction.c; ++i) frame[listed[i]] = results[i];
}

void Group::output(std::uint32_t site, Word value) {
    const std::optional<std::uint32_t> length = executable().outputs[site].length;
    environment_->results.output(
        site, length ? std::span(heap_.words() + value + *length, *length) : std::span(&value, 1));
}

Word Group::measure(Word qubit, Word position, bool reset) {
    if (circuit_.is_modified())
        throw Panic{kRuntimePanic, "a qubit cannot be measured, reset or freed under a control or a dagger"};
    const bool outcome = qubits().known_value(qubit).has_value()
                             ? *qubits().known_value(qubit)
                             : qubits().measure(qubit, keyed_uniform(environment_->seed, position, shot_));
    if (reset) qubits().reset(qubit);
    return outcome ? 1 : 0;
}

Shot Group::stop(Ending ending, const Word* error) const {
    return {.ending = ending,
            .code = error[0] + (ending == Ending::Panicked ? kPanicBase : 0),
            .message = string(error[1])};
}

void Group::trace(Shot& shot) const {
    constexpr std::size_t kKeptAtEachEnd = 32;
    const Executable& program = executable();
    for (std::size_t level = 0; level <= depth_; ++level) {
        if (level >= kKeptAtEachEnd && level + kKeptAtEachEnd <= depth_) {
            ++shot.calls_left_out;
            continue;
        }
        const Address address = level == 0 ? next_ : frames_[depth_ - level].call;
        for (std::uint32_t at = program.origins[address]; at != 0; at = program.places[at].caller) {
            const Place& place = program.places[at];
            shot.stack.push_back({program.function_names[place.function], {place.node}, place.source});
        }
    }
}

void Group::charge(std::size_t bytes) {
    if ((charged_ += bytes) > std::size_t{1} << 31) {
        throw Panic{kRuntimePanic, "the shot's lists, closures and strings need more than 2 GiB"};
    }
}

const std::string& Group::string(Word number) const {
    const std::vector<std::string>& fixed = executable().strings;
    return number < fixed.size() ? fixed[number] : strings_[number - fixed.size()];
}

Word Group::add_string(std::string text) {
    charge(32 + text.size());
    strings_.push_back(std::move(text));
    return executable().strings.size() + strings_.size() - 1;
}

Shot Group::finish(const Word* slots) {
    return {.returned = std::get<Datum::List>(executable().decode_return(*this, slots).value)};
}

void Group::grow_stack(std::size_t registers) {
    constexpr std::size_t kMostRegisters = std::size_t{1} << 28;
    if (depth_ == kDeepestCall || registers > kMostRegisters) {
        throw Panic{kRuntimePanic, fmt::format("stack overflow: calls are nested {} deep", depth_)};
    }
    if (registers > registers_.size()) registers_.resize(std::min(2 * registers, kMostRegisters));
    if (depth_ == frames_.size()) frames_.resize(std::min(2 * depth_ + 16, kDeepestCall));
}

}  // namespace hugrun::vm
