#include "cli/parser.hpp"

#include <fmt/ranges.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "extension/spelling.hpp"

namespace hugrun::cli {
namespace {

/// The parser's own conversion would take `-1` for a huge number and `010` for eight.
std::uint64_t whole_number(const std::string& name, const std::string& text) {
    if (const std::optional<std::uint64_t> number = read_whole_number(text)) return *number;
    throw CLI::ValidationError(name, "expected a whole number from 0 to 2^64 - 1, found '" + text + "'");
}

struct Binder {
    CLI::App& app;
    const Flag& flag;

    CLI::Option* operator()(bool* is_on) const { return app.add_flag(flag.name, *is_on, flag.help); }
    CLI::Option* operator()(std::string* text) const { return app.add_option(flag.name, *text, flag.help); }
    CLI::Option* operator()(std::optional<std::string>* text) const {
        const auto store = [text](const std::string& given) { *text = given; };
        return app.add_option_function<std::string>(flag.name, store, flag.help);
    }
    CLI::Option* operator()(std::vector<std::string>* texts) const {
        return app.add_option(flag.name, *texts, flag.help)->allow_extra_args(flag.name[0] != '-');
    }
    template <class Number>
    CLI::Option* operator()(Number* number) const {
        const auto store = [number, name = flag.name](const std::string& text) {
            *number = whole_number(name, text);
        };
        return app.add_option_function<std::string>(flag.name, store, flag.help);
    }
};

}  // namespace

bool is_required(const Flag& flag) { return flag.required || (flag.name[0] != '-' && !flag.may_be_absent); }

ExitStatus dispatch(const std::vector<Command>& commands, const std::vector<std::string>& arguments) {
    CLI::App app("Loads, validates and runs HUGR programs, GPU calls included.", "hugrun");
    app.set_version_flag("--version", "hugrun " HUGRUN_VERSION);
    app.require_subcommand(0, 1);
    for (const Command& command : commands) {
        CLI::App& parser = *app.add_subcommand(command.name, command.help);
        // Only the command that is asked for needs its flags, and they take a while to set up.
        if (arguments.size() < 2 || arguments[1] != command.name) continue;
        for (const Flag& flag : command.flags) {
            const std::string choices = fmt::format("{}", fmt::join(flag.choices, "|"));
            CLI::Option* bound = std::visit(Binder{parser, flag}, flag.target);
            bound->type_name(flag.choices.empty() ? flag.placeholder : choices);
            bound->required(is_required(flag));
            if (!flag.choices.empty())
                bound->transform(CLI::IsMember(flag.choices, CLI::ignore_case).description(""));
        }
    }
    try {
        // The parser takes the arguments in reverse, and without the program's name.
        app.parse(std::vector(arguments.rbegin(), arguments.rend() - (arguments.empty() ? 0 : 1)));
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? ExitStatus::Success : ExitStatus::WrongUsage;
    }
    for (const Command& command : commands) {
        if (app.got_subcommand(command.name)) return command.run();
    }
    throw WrongUsage("a command is needed\n" + app.help());
}

}  // namespace hugrun::cli
