#include "runtime/vm/group.hpp"

#include "extension/fail.hpp"
#include "runtime/vm/panic.hpp"
#include "runtime/vm/random.hpp"

namespace hugrun::vm {

Environment::Environment(const Executable& executable, std::uint64_t seed, const std::atomic<bool>& interrupt)
    : executable(executable), seed(seed), interrupt(interrupt), results(executable) {
    for (const auto& make : executable.resources) resources.push_back(make());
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
    qubits_.clear();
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
    const bool outcome = qubits_.known_value(qubit).has_value()
                             ? *qubits_.known_value(qubit)
                             : qubits_.measure(qubit, keyed_uniform(environment_->seed, position, shot_));
    if (reset) qubits_.reset(qubit);
    return outcome ? 1 : 0;
}

Shot Group::stop(Ending ending, const Word* error) const {
    return {.ending = ending,
            .code = error[0] + (ending == Ending::Panicked ? kPanicBase : 0),
            .message = executable().strings[error[1]]};
}

Shot Group::finish(const Word* slots) const {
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
