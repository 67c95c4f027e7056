#include "cli/command_line.hpp"

#include <algorithm>

#include "cli/console.hpp"
#include "cli/hand_over.hpp"
#include "cli/parser.hpp"

namespace hugrun::cli {
namespace {

ExitStatus run_or_hand_over(std::vector<std::string> arguments) {
    accept_hand_over(arguments);
    const std::vector<Command> commands = all_commands();
    try {
        const ExitStatus status = dispatch(commands, arguments);
        flush_output();
        return status;
    } catch (const NeedsPython&) {
        hand_over(std::move(arguments));
    }
}

}  // namespace

std::vector<Command> all_commands() {
    std::vector<Command> commands;
    for (const Registration* entry = Registration::first; entry != nullptr; entry = entry->next) {
        commands.push_back(entry->make());
    }
    std::ranges::sort(commands, {}, &Command::name);
    return commands;
}

ExitStatus run_command_line(std::vector<std::string> arguments) {
    try {
        return run_or_hand_over(std::move(arguments));
    } catch (const WrongUsage& error) {
        tell(std::string("error: ") + error.what());
        return ExitStatus::WrongUsage;
    } catch (const Error& error) {
        report(error);
    } catch (const std::bad_alloc&) {
        report(Error(Code::OutOfMemory, "out of memory"));
    } catch (const std::exception& error) {
        tell(std::string("error: ") + error.what());
    }
    return ExitStatus::Failure;
}

}  // namespace hugrun::cli
