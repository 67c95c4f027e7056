#include "runtime/gpu/host/compiler.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "extension/fail.hpp"
#include "extension/files.hpp"
#include "runtime/gpu/device_headers.hpp"

namespace hugrun::gpu {
namespace {

namespace fs = std::filesystem;

constexpr const char* kKeepEndlessLoops = "-fno-finite-loops";

/// With no contraction, wrapping overflow and endless loops kept, code behaves as it does on the GPU. A
/// module's structs overlay the runtime's. Seeing the whole program lets GCC prove that a table is never
/// written.
constexpr const char* kCompileFlags[] = {
    "-std=c++17",           "-O2",   "-ffp-contract=off",   "-fwrapv",         kKeepEndlessLoops,
    "-fno-strict-aliasing", "-fPIC", "-fvisibility=hidden", "-fwhole-program", "-w"};
constexpr const char* kLinkFlags[] = {"-shared", "-Wl,-z,defs", "-Wl,--as-needed", "-w"};

/// The variables by which GCC and Clang find their programs, libraries and further flags.
constexpr const char* kVariables[] = {"PATH",         "COMPILER_PATH", "GCC_EXEC_PREFIX",
                                      "LIBRARY_PATH", "LD_RUN_PATH",   "CCC_OVERRIDE_OPTIONS"};

std::string compiler_name() {
    const char* const chosen = std::getenv("HUGRUN_CXX");
    return chosen != nullptr ? chosen : "c++";
}

/// Notes the program that a command's name stands for, and the places on the PATH that come before it.
void note_program(const std::string& name, Dependencies& dependencies) {
    if (name.find('/') != std::string::npos) return dependencies.add_status(name);
    for (const std::string& folder : folders_in_variable("PATH")) {
        const fs::path path = fs::path(folder) / name;
        dependencies.add_status(path);
        if (access(path.c_str(), X_OK) == 0) return;
    }
}

/// Returns the files that a make rule depends on, as a compiler writes one.
std::vector<std::string> prerequisites(std::string_view rule) {
    std::vector<std::string> files(1);
    for (std::size_t i = rule.find(':') + 1; i < rule.size(); ++i) {
        const std::string_view pair = rule.substr(i, 2);
        if (pair == "\\ " || pair == "\\\t" || pair == "\\#" || pair == "$$") {
            files.back() += rule[++i];
        } else if (rule[i] == ' ' || rule[i] == '\n' || pair == "\\\n") {
            files.emplace_back();
        } else {
            files.back() += rule[i];
        }
    }
    std::erase(files, "");
    return files;
}

/// Returns whether something in the folder has the name of something in one of the others.
bool shares_a_name(const std::string& folder, std::span<const std::string> others) {
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator();
         entry.increment(error)) {
        const auto has_it = [&](const std::string& other) {
            return access((other / entry->path().filename()).c_str(), F_OK) == 0;
        };
        if (std::ranges::any_of(others, has_it)) return true;
    }
    return false;
}

}  // namespace

std::vector<std::string> HostCompiler::settings(const Source& source) {
    std::vector<std::string> settings = user_include_folders(source.units());
    utsname system = {};
    uname(&system);
    settings.insert(settings.end(), {compiler_name(), system.machine, environment_setting("CPATH"),
                                     source.text(Source::Compiler::Host)});
    settings.insert(settings.end(), std::begin(kCompileFlags), std::end(kCompileFlags));
    settings.insert(settings.end(), std::begin(kLinkFlags), std::end(kLinkFlags));
    for (const char* variable : kVariables) settings.push_back(environment_setting(variable));
    if (!may_include(source.units())) return settings;
    for (const cuda::Header& header : headers_for_host()) settings.push_back(header.name + header.text);
    return settings;
}

HostCompiler::HostCompiler(const Source& source, Dependencies& dependencies)
    : source_(source),
      dependencies_(dependencies),
      search_{user_include_folders(source.units()), {}},
      input_(std::begin(kCompileFlags), std::end(kCompileFlags)) {
    note_program(compiler_name(), dependencies_);
    ProcessResult description = run({kKeepEndlessLoops, "-E", "-v", "-x", "c++", "-"});
    if (!description.succeeded) {
        // GCC 8 and 9, which many clusters have, lack this flag and keep such loops anyway.
        std::erase(input_, kKeepEndlessLoops);
        description = run({"-E", "-v", "-x", "c++", "-"});
    }
    find_system_folders(description.errors);
    add_include_flags();
    input_.insert(input_.end(), {"-MT", "module", "-MF", folder_.path() + "/module.d",
                                 folder_.write("module.cpp", source.text(Source::Compiler::Host))});
}

ProcessResult HostCompiler::run(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), compiler_name());
    std::optional<ProcessResult> result = run_process(arguments);
    if (!result) {
        fail(Code::DeviceUnavailable,
             "code for the host needs a C++ compiler, but {} cannot be started; HUGRUN_CXX names another",
             printable(arguments[0]));
    }
    return std::move(*result);
}

/// The compiler's verbose output is translated, so this goes by its layout. An indented line is a folder that
/// is searched or a command that is run, and a line that ends in a quoted path is a folder that does not
/// exist yet.
void HostCompiler::find_system_folders(const std::string& verbose_output) {
    std::istringstream lines(verbose_output);
    for (std::string line; std::getline(lines, line);) {
        std::error_code error;
        if (line.starts_with("COLLECT_GCC=")) {
            note_program(line.substr(line.find('=') + 1), dependencies_);
        } else if (line.starts_with(" /") && fs::is_directory(line.substr(1), error)) {
            search_.system_folders.push_back(line.substr(1));
        } else if (line.starts_with(" /") || line.starts_with(" \"/")) {
            const std::size_t begin = line.find('/');
            dependencies_.add_status(line.substr(begin, line.find(line[begin - 1], begin) - begin));
        } else if (const std::size_t quote = line.find(" \"/");
                   quote != std::string::npos && line.ends_with('"')) {
            const std::string absent = line.substr(quote + 2, line.size() - quote - 3);
            if (!fs::exists(absent, error)) dependencies_.add_status(absent);
        }
    }
    if (search_.system_folders.empty()) dependencies_.add_unknown();
    // The list has the environment's folders too, which are the user's.
    for (const std::string& own : include_folders_of_environment()) {
        std::erase_if(search_.system_folders, [&](const std::string& folder) {
            std::error_code error;
            return fs::equivalent(own, folder, error) && !folder.starts_with("/usr/include");
        });
    }
}

void HostCompiler::add_include_flags() {
    if (may_include(source_.units())) {
        // These come first, since the real toolkit may be on CPATH.
        if (source_.is_device_code()) {
            for (const cuda::Header& header : headers_for_host())
                folder_.write("include/" + header.name, header.text);
            input_.insert(input_.end(), {"-I", folder_.path() + "/include"});
        }
        for (const Unit& unit : source_.units()) {
            // NVRTC finds <name> beside a unit too. That must not put a user's features.h in place of the
            // system's.
            input_.insert(input_.end(), {"-iquote", unit.folder});
            if (!shares_a_name(unit.folder, search_.system_folders))
                input_.insert(input_.end(), {"-I", unit.folder});
        }
    }
    // The compiler would search these anyway, but might report relative paths.
    for (const std::string& folder : folders_in_variable("CPATH"))
        input_.insert(input_.end(), {"-I", fs::absolute(folder)});
    for (const std::string& folder : folders_in_variable("CPLUS_INCLUDE_PATH"))
        input_.insert(input_.end(), {"-isystem", fs::absolute(folder)});
}

void HostCompiler::note_headers() {
    const std::string rule = folder_.path() + "/module.d";
    if (access(rule.c_str(), F_OK) != 0) return dependencies_.add_unknown();
    std::vector<std::string> headers;
    for (const std::string& file : prerequisites(read_file(rule))) {
        if (name_under(folder_.path(), file)) continue;
        if (access(file.c_str(), F_OK) == 0 || file.starts_with('/')) {
            headers.push_back(file);
        } else {
            dependencies_.add_unknown();  // The compiler did not find it.
        }
    }
    for (std::string& header : search_.note(source_.units(), headers, dependencies_)) {
        if (std::ranges::count(user_headers_, header) == 0) user_headers_.push_back(std::move(header));
    }
}

ProcessResult HostCompiler::make(const std::string& file, std::vector<std::string> arguments) const {
    const std::string path = folder_.path() + '/' + file;
    arguments.insert(arguments.end(), {"-o", path});
    ProcessResult result = run(std::move(arguments));
    if (result.succeeded) result.output = read_file(path);
    return result;
}

ProcessResult HostCompiler::compile() {
    std::vector<std::string> arguments = input_;
    arguments.insert(arguments.end(), {"-c", "-MD"});
    ProcessResult result = make("module.o", std::move(arguments));
    if (result.succeeded) note_headers();
    return result;
}

ProcessResult HostCompiler::link(const std::string& assembly) {
    std::vector<std::string> arguments(std::begin(kLinkFlags), std::end(kLinkFlags));
    arguments.push_back(folder_.path() + "/module.o");
    if (!assembly.empty()) arguments.push_back(folder_.write("definitions.s", assembly));
    return make("module.so", std::move(arguments));
}

void HostCompiler::preprocess(std::vector<std::string> flags) {
    flags.insert(flags.end(), input_.begin(), input_.end());
    flags.insert(flags.end(), {"-M", "-MG"});
    run(std::move(flags));
    note_headers();
}

}  // namespace hugrun::gpu
