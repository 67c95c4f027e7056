#include "runtime/vm/look_ahead.hpp"

#include <algorithm>

namespace hugrun::vm {
namespace {

using bytecode::Format;

/// One arm of a branch, which is run without changing the side.
class Arm {
  public:
    using Write = std::pair<Register, Word>;

    Arm(const Executable& executable, const Side& side, Address start)
        : next(start), executable_(executable), side_(side) {}

    Address next;

    std::span<const Write> writes() const { return std::span(writes_).first(count_); }

    /// Returns the last value that the arm has written to a register, if it has.
    std::optional<Word> written(Register where) const {
        const auto found = std::ranges::find(writes(), where, &Write::first);
        return found != writes().end() ? std::optional(found->second) : std::nullopt;
    }

    /// Runs one instruction. Returns false for one that has an effect, reads a column or goes backwards.
    bool step() {
        const auto [opcode, a, b, c, d] = executable_.code[next];
        const Format format = info(opcode).format;
        if (opcode == Opcode::Jump) return go_to(d);
        if (opcode == Opcode::Const) return write(a, Word{c} << 32 | b);
        if (is_conditional_jump(opcode)) {
            const std::optional<Word> left = uniform(a);
            const std::optional<Word> right = format == Format::Jump ? uniform(b) : bytecode::extended(b);
            return left && right &&
                   go_to(info(comparison_of(opcode)).evaluate(*left, *right) != 0 ? d : next + 1);
        }
        if (opcode != Opcode::Move && opcode != Opcode::LoadStatic && !is_scalar(opcode)) return false;
        const std::optional<Word> left = uniform(b);
        if (!left) return false;
        if (opcode == Opcode::Move) return write(a, *left);
        if (opcode == Opcode::LoadStatic) return write(a, executable_.static_data[*left + d]);
        const std::optional<Word> right = format == Format::Immediate ? bytecode::extended(c) : uniform(c);
        return right && write(a, info(plain(opcode)).evaluate(*left, *right));
    }

  private:
    std::optional<Word> uniform(Register where) const {
        if (const std::optional<Word> own = written(where)) return own;
        const std::size_t index = side_.base + where;
        return side_.registers.columns[index] ? std::nullopt : std::optional(side_.registers.words[index]);
    }

    bool go_to(Address target) { return std::exchange(next, target) < target; }

    bool write(Register where, Word value) {
        const auto index =
            static_cast<std::size_t>(std::ranges::find(writes(), where, &Write::first) - writes().begin());
        if (index == writes_.size()) return false;
        writes_[index] = {where, value};
        count_ = std::max(count_, index + 1);
        ++next;
        return true;
    }

    const Executable& executable_;
    const Side& side_;
    std::array<Write, 6> writes_ = {};
    std::size_t count_ = 0;
};

}  // namespace

bool select_past_branch(const Executable& executable, const lanes::Lanes& lanes, const Cell& condition,
                        bool is_negated, Side& side) {
    constexpr int kMostSteps = 24;
    Arm no(executable, side, side.next + 1);
    Arm yes(executable, side, executable.code[side.next].d);
    if (yes.next <= side.next) return false;
    // Every jump goes forwards, so the arm that is behind has yet to come to any place that they share.
    for (int step = 0; no.next != yes.next; ++step) {
        if (step == kMostSteps || !(no.next < yes.next ? no : yes).step()) return false;
    }
    if (executable.is_merge_point[no.next] == 0) return false;

    side.next = no.next;
    const LiveRegisters live(executable, side);
    const auto select = [&](Register where) {
        if (!live.contains(side.base + where)) return;
        const auto value_in = [&](const Arm& arm) {
            const std::optional<Word> own = arm.written(where);
            return own ? Cell{*own} : side.read(where);
        };
        side.write(where,
                   lanes.select(condition, value_in(is_negated ? no : yes), value_in(is_negated ? yes : no)));
    };
    for (const auto& [where, value] : yes.writes()) select(where);
    for (const auto& [where, value] : no.writes()) {
        if (!yes.written(where)) select(where);
    }
    return true;
}

}  // namespace hugrun::vm
