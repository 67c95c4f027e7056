#include "cli/compile_flags.hpp"

#include <filesystem>

#include "cli/hand_over.hpp"
#include "cli/python.hpp"
#include "cli/run_flags.hpp"
#include "extension/fail.hpp"
#include "extension/spelling.hpp"
#include "hugrun/graph/link.hpp"

namespace hugrun::cli {
namespace {

std::map<std::string, double> wasm_limits_of(const std::vector<std::string>& given) {
    std::map<std::string, double> limits;
    for (const auto& [name, text] : named_texts("wasm_limits", given)) {
        const double limit = read_real_number(text).value_or(0);
        if (!(limit > 0) || (name == "bytes" ? !read_whole_number(text) : name != "seconds")) {
            throw WrongUsage(
                fmt::format("--wasm-limit takes seconds=NUMBER or bytes=WHOLE_NUMBER, above 0, not {}={}",
                            printable(name), printable(text)));
        }
        limits[name] = limit;
    }
    return limits;
}

}  // namespace

Graph load_linked(const std::string& file, const InputFlags& input, const CompileOptions& options) {
    ReadOptions read = input.read_options();
    read.skip_built_in_definitions = true;
    Package package = load_package(rereadable(file, read.limits.bytes), read);
    if (package.modules.size() == 1) return std::move(package.modules[0]);
    return link(package, {.keep_entry_point = options.entry.empty()});
}

void CompileFlags::add_entry_to(Command& command) { add_flag(command, "entry", &entry_); }

void CompileFlags::add_to(Command& command) {
    add_entry_to(command);
    add_flag(command, "modules", &modules_);
    add_flag(command, "module_paths", &module_paths_);
    add_flag(command, "configs", &configs_);
    add_flag(command, "decoders", &decoders_);
    add_flag(command, "wasm_limits", &wasm_limits_);
    add_flag(command, "resident", &resident_);
    loads_modules_ = true;
}

CompileOptions CompileFlags::options_for(const std::string& file) const {
    CompileOptions options{.entry = entry_};
    ModuleOptions& modules = options.modules;
    modules.are_loaded = loads_modules_;
    if (!loads_modules_) return options;
    PythonFlags python{.decoders = decoders_, .wasm_limits = wasm_limits_of(wasm_limits_)};
    for (const auto& [name, path] : named_texts("modules", modules_))
        (is_python_reference(path) ? python.modules : modules.files)[name] = path;
    for (const auto& [name, path] : named_texts("configs", configs_))
        modules.configs[name] = rereadable(path, Limits().bytes);
    add_python_hooks(modules, python);
    modules.folders = module_paths_;
    modules.resident = resident_;
    if (file != "-") {
        const std::filesystem::path folder = std::filesystem::path(file).parent_path();
        modules.folders.insert(modules.folders.begin(), folder.empty() ? "." : folder.string());
    }
    return options;
}

}  // namespace hugrun::cli
