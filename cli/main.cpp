#include <algorithm>

#include "cli/console.hpp"
#include "cli/parser.hpp"

namespace hugrun::cli {
namespace {

ExitStatus run(int argc, const char* const* argv) {
    try {
        std::vector<Command> commands;
        for (const Registration* entry = Registration::first; entry != nullptr; entry = entry->next) {
            commands.push_back(entry->make());
        }
        std::ranges::sort(commands, {}, &Command::name);
        const ExitStatus status = dispatch(commands, argc, argv);
        flush_output();
        return status;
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

}  // namespace
}  // namespace hugrun::cli

int main(int argc, char** argv) { return static_cast<int>(hugrun::cli::run(argc, argv)); }
