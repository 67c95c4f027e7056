#include "runtime/decoders/config/error_model.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <utility>

#include "extension/fail.hpp"

namespace hugrun::decoders {
namespace {

struct Target {
    /// `D`, `L` or `^`.
    char kind;
    std::size_t index;
};

struct Instruction {
    enum class Kind : std::uint8_t { Error, Declare, Shift, Repeat, End };

    Kind kind;
    std::size_t line;
    double probability = 0;
    std::vector<Target> targets = {};
    /// The shift, the number of repetitions, or for an end the place of its `repeat`.
    std::size_t number = 0;
};

[[noreturn]] void reject_line(const std::string& subject, std::size_t line, std::string_view problem) {
    fail(Code::InvalidConfig, "{}:{}: {}", subject, line, problem);
}

class Parser {
  public:
    Parser(std::string_view text, const std::string& subject) : rest_(text), subject_(subject) {}

    std::vector<Instruction> parse() {
        take("\xEF\xBB\xBF");
        while (skip_blanks(), !rest_.empty()) {
            if (take("\n")) {
                ++line_;
            } else if (take("}")) {
                end_block();
            } else {
                read_instruction();
            }
        }
        if (blocks_.size() > 1)
            reject_line(subject_, code_[blocks_.back().start].line, "this block is never closed");
        return std::move(code_);
    }

  private:
    struct Block {
        std::size_t start = 0;
        /// The instructions and targets of one repetition.
        double work = 0;
    };

    [[noreturn]] void expected(std::string_view what) const {
        const std::string_view found = rest_.substr(0, rest_.find_first_of(" \r\n"));
        reject_line(subject_, line_,
                    fmt::format("expected {}, found {}", what, found.empty() ? "nothing" : printable(found)));
    }

    bool take(std::string_view text) {
        if (!rest_.starts_with(text)) return false;
        rest_.remove_prefix(text.size());
        return true;
    }

    void skip_to(std::size_t place) { rest_.remove_prefix(std::min(place, rest_.size())); }

    void skip_blanks() {
        skip_to(rest_.find_first_not_of(" \t\r"));
        if (rest_.starts_with('#')) skip_to(rest_.find('\n'));
    }

    bool is_at_end() {
        skip_blanks();
        return rest_.empty() || rest_[0] == '\n';
    }

    template <class Number>
    Number number(std::string_view what) {
        Number value = 0;
        const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
        if (error != std::errc()) expected(what);
        skip_to(end - rest_.begin());
        return value;
    }

    std::size_t index() {
        const auto value = number<std::size_t>("a whole number");
        if (value >= kMostIndices)
            reject_line(subject_, line_, fmt::format("{} passes the limit of {}", value, kMostIndices - 1));
        return value;
    }

    /// Skips the tag too.
    std::vector<double> arguments() {
        if (take("[")) {
            skip_to(rest_.find_first_of("]\n"));
            if (!take("]")) expected("]");
        }
        std::vector<double> values;
        if (!take("(")) return values;
        for (; skip_blanks(), !take(")"); values.push_back(number<double>("a number"))) {
            if (!values.empty() && !take(",")) expected("a comma or )");
            skip_blanks();
        }
        return values;
    }

    void read_instruction() {
        using Kind = Instruction::Kind;
        std::string name(rest_.substr(0, rest_.find_first_of(" \t\r\n([#")));
        for (char& letter : name)
            letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter | ' ') : letter;
        static const std::map<std::string, Kind> kKinds = {{"error", Kind::Error},
                                                           {"detector", Kind::Declare},
                                                           {"logical_observable", Kind::Declare},
                                                           {"shift_detectors", Kind::Shift},
                                                           {"repeat", Kind::Repeat}};
        if (!kKinds.contains(name))
            expected("an instruction of a detector error model, such as error(0.1) D0");
        skip_to(name.size());
        Instruction& instruction = code_.emplace_back(Instruction{kKinds.at(name), line_});
        const std::vector<double> values = arguments();
        if (instruction.kind == Kind::Error) {
            if (values.size() != 1 || !(values[0] >= 0 && values[0] <= 1))
                reject_line(subject_, line_, "an error takes one probability, from 0 to 1");
            instruction.probability = values[0];
        }
        skip_blanks();
        if (instruction.kind == Kind::Shift || instruction.kind == Kind::Repeat) {
            instruction.number = index();
            if (instruction.kind == Kind::Repeat) return start_block();
            if (!is_at_end()) expected("the end of the line");
        }
        while (!is_at_end()) {
            const char kind = take("D") || take("d") ? 'D' : take("L") || take("l") ? 'L' : '^';
            if (kind == '^' && !take("^")) expected("a target such as D0, L0 or ^");
            instruction.targets.push_back({kind, kind == '^' ? 0 : index()});
        }
        add_work(static_cast<double>(instruction.targets.size() + 1));
    }

    void start_block() {
        skip_blanks();
        if (!take("{")) expected("{");
        blocks_.push_back({code_.size() - 1, 1});
    }

    void end_block() {
        if (blocks_.size() == 1) reject_line(subject_, line_, "this } closes no block");
        const Block block = blocks_.back();
        blocks_.pop_back();
        const std::size_t times = code_[block.start].number;
        code_.push_back({.kind = Instruction::Kind::End, .line = line_, .number = block.start});
        if (times == 0) code_.resize(block.start);
        add_work(block.work * static_cast<double>(times));
    }

    void add_work(double work) {
        if ((blocks_.back().work += work) > kMostOnes)
            reject_line(subject_, line_,
                        fmt::format("written out, the model passes the limit of {} instructions and targets",
                                    kMostOnes));
    }

    std::string_view rest_;
    const std::string& subject_;
    std::size_t line_ = 1;
    std::vector<Instruction> code_;
    std::vector<Block> blocks_ = {{}};
};

class Collector {
  public:
    Collector(const std::string& subject, bool splits) : subject_(subject), splits_(splits) {}

    Problem collect(const std::vector<Instruction>& code) {
        std::vector<std::size_t> repetitions_left;
        for (std::size_t i = 0; i < code.size(); ++i) {
            const Instruction& instruction = code[i];
            if (instruction.kind == Instruction::Kind::Repeat) {
                repetitions_left.push_back(instruction.number);
            } else if (instruction.kind != Instruction::Kind::End) {
                add(instruction);
            } else if (--repetitions_left.back() > 0) {
                i = instruction.number;
            } else {
                repetitions_left.pop_back();
            }
        }
        return std::move(problem_);
    }

  private:
    void add(const Instruction& instruction) {
        shift_ += instruction.number;
        for (const auto [kind, index] : instruction.targets) {
            if (kind == '^') {
                if (splits_) end_fault(instruction);
                continue;
            }
            const std::size_t place = kind == 'D' ? shift_ + index : index;
            if (std::max(place, problem_.faults()) >= kMostIndices)
                reject_line(
                    subject_, instruction.line,
                    fmt::format("the model passes the limit of {} detectors or faults", kMostIndices));
            std::size_t& count = (kind == 'D' ? problem_.detectors_of : problem_.observables_of).columns;
            count = std::max(count, place + 1);
            (kind == 'D' ? effect_.first : effect_.second).push_back(place);
        }
        end_fault(instruction);
    }

    void end_fault(const Instruction& instruction) {
        auto effect = std::exchange(effect_, {});
        cancel_pairs(effect.first);
        cancel_pairs(effect.second);
        if (instruction.kind != Instruction::Kind::Error || effect == effect_) return;
        if (splits_) {
            const auto [known, is_new] = faults_.try_emplace(effect, problem_.faults());
            if (!is_new) {
                double& prior = problem_.priors[known->second];
                prior += instruction.probability * (1 - 2 * prior);
                return;
            }
        }
        problem_.detectors_of.add_row(effect.first);
        problem_.observables_of.add_row(effect.second);
        problem_.priors.push_back(instruction.probability);
    }

    const std::string& subject_;
    bool splits_;
    Problem problem_;
    std::size_t shift_ = 0;
    /// Detectors and observables.
    std::pair<Indices, Indices> effect_;
    std::map<std::pair<Indices, Indices>, std::size_t> faults_;
};

}  // namespace

Problem read_error_model(std::string_view text, const std::string& subject, bool splits) {
    return Collector(subject, splits).collect(Parser(text, subject).parse());
}

}  // namespace hugrun::decoders
