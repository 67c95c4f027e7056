#include "cli/parser.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>

namespace hugrun::cli {
namespace {

/// The parser's own conversion would take `-1` for a huge number and `010` for eight.
std::uint64_t whole_number(const std::string& name, const std::string& text) {
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc{} || end != text.data() + text.size()) {
        throw CLI::ValidationError(name, "expected a whole number from 0 to 2^64 - 1, found '" + text + "'");
    }
    return number;
}

struct Binder {
    CLI::App& app;
    const Option& option;

    CLI::Option* operator()(bool* flag) const { return app.add_flag(option.name, *flag, option.help); }
    CLI::Option* operator()(std::string* text) const {
        return app.add_option(option.name, *text, option.help);
    }
    CLI::Option* operator()(std::vector<std::string>* texts) const {
        return app.add_option(option.name, *texts, option.help)->allow_extra_args(option.name[0] != '-');
    }
    template <class Number>
    CLI::Option* operator()(Number* number) const {
        const auto store = [number, name = option.name](const std::string& text) {
            *number = whole_number(name, text);
        };
        return app.add_option_function<std::string>(option.name, store, option.help);
    }
};

}  // namespace

ExitStatus dispatch(const std::vector<Command>& commands, int argc, const char* const* argv) {
    CLI::App app("Loads, validates and runs HUGR programs, GPU calls included.", "hugrun");
    app.set_version_flag("--version", "hugrun " HUGRUN_VERSION);
    app.require_subcommand(0, 1);
    for (const Command& command : commands) {
        CLI::App& parser = *app.add_subcommand(command.name, command.help);
        // Only the command that is asked for needs its options, and they take a while to set up.
        if (argc < 2 || argv[1] != command.name) continue;
        for (const Option& option : command.options) {
            CLI::Option* bound = std::visit(Binder{parser, option}, option.target);
            bound->type_name(option.placeholder)->required(option.required || option.name[0] != '-');
            if (!option.choices.empty()) bound->check(CLI::IsMember(option.choices));
        }
    }
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? ExitStatus::Success : ExitStatus::WrongUsage;
    }
    for (const Command& command : commands) {
        if (app.got_subcommand(command.name)) return command.run();
    }
    throw WrongUsage("a command is needed\n" + app.help());
}

}  // namespace hugrun::cli
