#pragma once

#include <list>

#include "cli/command.hpp"
#include "runtime/program/options.hpp"

namespace hugrun::cli {

/// The flags that fill in `RunOptions`. Each comes from its row in runtime/program/options.cpp.
class RunFlags {
  public:
    /// Gives the command the flags of all the options that have this topic.
    void add_to(Command& command, Topic topic);
    /// Gives the command the flag of one option, and returns it so that the command may reword its help.
    Flag& add_to(Command& command, std::string_view keyword);

    bool is_given(std::string_view keyword) const;
    /// Returns `defaults` with the values that the flags gave. Throws `WrongUsage`.
    RunOptions options(RunOptions defaults = {}) const;
    /// Returns the seconds of `--timeout`, if it was given. Throws `WrongUsage`.
    std::optional<double> timeout() const;

  private:
    /// What the parser stored for one option. The option's type decides which member it uses.
    struct Given {
        const Option* option;
        bool is_on = false;
        std::optional<std::string> text = {};
        std::vector<std::string> texts = {};

        bool is_empty() const { return !is_on && !text && texts.empty(); }
    };

    const Given* find(std::string_view keyword) const;

    // The flags point into these, so they must not move.
    std::list<Given> given_;
};

/// Gives the command an option's flag, for a caller that reads the value itself.
Flag& add_flag(Command& command, std::string_view keyword, Flag::Target target);

/// Splits the texts that an option's flag gave as `NAME=TEXT`. Throws `WrongUsage`.
option::NamedTexts::Values named_texts(std::string_view keyword, const std::vector<std::string>& texts);

}  // namespace hugrun::cli
