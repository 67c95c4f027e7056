#include "cli/compile_flags.hpp"

#include <filesystem>

#include "extension/fail.hpp"

namespace hugrun::cli {

void CompileFlags::add_to(Command& command) {
    command.options.insert(
        command.options.end(),
        {
            {"--entry", "NAME", "The function to run, if not the file's entry point", &entry_},
            {"--module", "NAME=PATH", "The file for a GPU module that the program names", &modules_},
            {"--module-path", "DIR", "A folder of GPU modules, beside the program's own", &module_paths_},
        });
}

CompileOptions CompileFlags::options_for(const std::string& file) const {
    CompileOptions options{.entry = entry_};
    ModuleOptions& modules = options.modules;
    for (const std::string& binding : modules_) {
        const std::size_t equals = binding.find('=');
        if (equals == std::string::npos || equals == 0 || equals + 1 == binding.size()) {
            throw WrongUsage(fmt::format("--module takes NAME=PATH, found '{}'", printable(binding)));
        }
        if (!modules.files.emplace(binding.substr(0, equals), binding.substr(equals + 1)).second) {
            throw WrongUsage(fmt::format("--module names {} twice", printable(binding.substr(0, equals))));
        }
    }
    modules.folders = module_paths_;
    if (file != "-") {
        const std::filesystem::path folder = std::filesystem::path(file).parent_path();
        modules.folders.insert(modules.folders.begin(), folder.empty() ? "." : folder.string());
    }
    return options;
}

}  // namespace hugrun::cli
