#include "cli/program_flags.hpp"

#include <algorithm>

#include "cli/console.hpp"

namespace hugrun::cli {

void ProgramFlags::add_to(Command& command, std::initializer_list<Topic> topics) {
    command.flags.insert(command.flags.begin(), {"FILE", "", "A HUGR file, or - for standard input", &file_});
    for (const Topic topic : topics) {
        if (topic != Topic::Modules) run.add_to(command, topic);
    }
    std::ranges::count(topics, Topic::Modules) > 0 ? compile_.add_to(command)
                                                   : compile_.add_entry_to(command);
    input_.add_to(command);
}

std::optional<Program> ProgramFlags::load(const RunOptions& options) const {
    try {
        CompileOptions compile = compile_.options_for(file_);
        compile.modules.device = options.simulation.device;
        Program program(load_linked(file_, input_, compile), compile);
        for (const std::string& note : program.notes()) tell("note: " + note);
        return program;
    } catch (const Error& error) {
        report(error, file_);
        return std::nullopt;
    }
}

}  // namespace hugrun::cli
