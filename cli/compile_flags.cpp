#include "cli/compile_flags.hpp"

#include <filesystem>

#include "cli/hand_over.hpp"
#include "cli/python.hpp"
#include "extension/fail.hpp"
#include "extension/spelling.hpp"
#include "hugrun/graph/link.hpp"

namespace hugrun::cli {
namespace {

std::map<std::string, double> wasm_limits_of(const std::vector<std::string>& given) {
    std::map<std::string, double> limits;
    for (const auto& [name, text] : bindings("--wasm-limit", "NAME=NUMBER", given)) {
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

std::map<std::string, std::string> bindings(std::string_view flag, std::string_view form,
                                            const std::vector<std::string>& given) {
    std::map<std::string, std::string> values;
    for (const std::string& binding : given) {
        const std::size_t equals = binding.find('=');
        if (equals == std::string::npos || equals == 0 || equals + 1 == binding.size()) {
            throw WrongUsage(fmt::format("{} takes {}, found '{}'", flag, form, printable(binding)));
        }
        if (!values.emplace(binding.substr(0, equals), binding.substr(equals + 1)).second) {
            throw WrongUsage(fmt::format("{} names {} twice", flag, printable(binding.substr(0, equals))));
        }
    }
    return values;
}

Graph load_linked(const std::string& file, const InputFlags& input, const CompileOptions& options) {
    ReadOptions read = input.read_options();
    read.skip_built_in_definitions = true;
    Package package = load_package(rereadable(file, read.limits.bytes), read);
    if (package.modules.size() == 1) return std::move(package.modules[0]);
    return link(package, {.keep_entry_point = options.entry.empty()});
}

Program load_program(const std::string& file, const InputFlags& input, const CompileOptions& options) {
    return Program(load_linked(file, input, options), options);
}

Device device_named(const std::string& name) {
    if (const std::optional<Device> device = parse_device(name)) return *device;
    throw WrongUsage(fmt::format("--device takes {}, not {}", kDeviceNames, printable(name)));
}

void CompileFlags::add_to(Command& command) {
    command.options.insert(
        command.options.end(),
        {
            {"--entry", "NAME", "The function to run, if not the file's entry point", &entry_},
            {"--module", "NAME=PATH", "The file, or FILE.py:CLASS, for a module that the program names",
             &modules_},
            {"--module-path", "DIR", "A folder of GPU modules, beside the program's own", &module_paths_},
            {"--config", "NAME=PATH", "The configuration file for a GPU module", &configs_},
            {"--decoder", "TYPE=FILE.py:OBJECT", "A sinter decoder, for the configurations of this type",
             &decoders_},
            {"--wasm-limit", "NAME=NUMBER",
             "For WebAssembly: the seconds of a call, or the bytes of a memory", &wasm_limits_},
            {"--resident", "", "Keep GPU kernels running between calls, for the least latency", &resident_},
        });
}

CompileOptions CompileFlags::options_for(const std::string& file) const {
    CompileOptions options{.entry = entry_};
    ModuleOptions& modules = options.modules;
    PythonFlags python{.decoders = decoders_, .wasm_limits = wasm_limits_of(wasm_limits_)};
    for (const auto& [name, path] : bindings("--module", "NAME=PATH", modules_))
        (is_python_reference(path) ? python.modules : modules.files)[name] = path;
    modules.configs = bindings("--config", "NAME=PATH", configs_);
    for (auto& [name, path] : modules.configs) path = rereadable(path, Limits().bytes);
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
