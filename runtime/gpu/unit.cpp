#include "runtime/gpu/unit.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <set>

#include "extension/embedded.hpp"
#include "extension/fail.hpp"
#include "extension/files.hpp"

namespace hugrun {
/// `prelude.cuh`.
std::span<const EmbeddedFile> embedded_prelude();
}  // namespace hugrun

namespace hugrun::gpu {
namespace {

namespace fs = std::filesystem;

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

bool mentions(std::string_view text, std::string_view word) {
    for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
        const std::size_t end = at + word.size();
        if ((at == 0 || !is_word_character(text[at - 1])) &&
            (end == text.size() || !is_word_character(text[end])))
            return true;
    }
    return false;
}

/// Finds more than the preprocessor would, since it ignores conditions. That only makes the cache cautious.
void gather_includes(const fs::path& folder, std::string_view text, std::set<fs::path>& seen,
                     SourceFile& file) {
    constexpr std::string_view kBlank = " \t";
    for (std::size_t at = text.find('#'); at != std::string_view::npos; at = text.find('#', at + 1)) {
        std::string_view rest = text.substr(std::min(text.size(), text.find_first_not_of(kBlank, at + 1)));
        if (!rest.starts_with("include")) continue;
        rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(kBlank, 7)));
        if (!rest.starts_with('"')) {
            file.includes_are_known &= rest.starts_with('<');
            continue;
        }
        for (const fs::path& base : {folder, fs::path(file.folder)}) {
            std::error_code error;
            const fs::path header = fs::canonical(base / rest.substr(1, rest.find('"', 1) - 1), error);
            if (error || !fs::is_regular_file(header, error) || !seen.insert(header).second) continue;
            const std::string contents = read_file(header);
            file.includes += fmt::format("{}\n{}\n", contents.size(), contents);
            gather_includes(header.parent_path(), contents, seen, file);
        }
    }
}

std::string c_string(std::string_view text) {
    std::string quoted = "\"";
    for (const char c : text) {
        const bool is_plain = (c >= ' ' || c < 0) && c != '"' && c != '\\' && c != '?';
        quoted += is_plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<int>(c));
    }
    return quoted + '"';
}

/// What a compiler's note, `[with ... NAME = VALUE; NEXT = ...]`, says of a template's parameter.
std::optional<std::string_view> template_argument(std::string_view log, std::string_view name,
                                                  std::string_view next) {
    const std::size_t note = log.find("[with ");
    const std::size_t begin = log.find_first_not_of(" =", log.find('=', log.find(name, note)));
    const std::size_t end = log.find(next, begin);
    if (end == std::string_view::npos) return std::nullopt;
    return log.substr(begin, log.find_last_of(",;", end) - begin);
}

/// NVRTC has its own name for `bool`.
std::string with_plain_bools(std::string_view type) {
    std::string plain(type);
    for (std::size_t at = 0; (at = plain.find("__nv_bool")) != std::string::npos;)
        plain.replace(at, 9, "bool");
    return plain;
}

}  // namespace

SourceFile::SourceFile(const std::string& path)
    : path(path), folder(fs::absolute(path).parent_path()), text(read_file(path)) {
    // A byte-order mark is allowed only at the start of a file, and this text will follow the prelude.
    if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
    std::set<fs::path> seen;
    gather_includes(folder, text, seen, *this);
}

std::string Unit::kernel_name(std::size_t function) { return fmt::format("hugrun_kernel_{}", function); }

Unit::Unit(const SourceFile& file, std::vector<Lookup> functions)
    : file_(&file), functions_(std::move(functions)) {
    text_ = fmt::format(
        "#line 1 \"hugrun prelude\"\n{}\n#line 1 {}\n{}\n\n#line 1 \"hugrun kernels\"\nHUGRUN_STATE_SIZE\n",
        embedded_prelude()[0].text, c_string(file.path), file.text);
    for (std::size_t i = 0; i < functions_.size(); ++i) {
        const auto& [key, signature] = functions_[i];
        const auto* name = std::get_if<std::string>(&key);
        if (name != nullptr && !mentions(file.text, *name) && !mentions(file.includes, *name))
            fail_to_find(i);
        const std::string function = name != nullptr ? "&::" + *name
                                                     : fmt::format("hugrun_function(hugrun::Id<{}ULL>())",
                                                                   std::get<std::uint64_t>(key));
        std::string arguments;
        for (std::size_t k = 0; k < signature.inputs().size(); ++k)
            arguments += fmt::format(", call.arguments[{}]", k);
        text_ +=
            fmt::format("HUGRUN_KERNEL({}, {}, {}, hugrun::serve<{}, {}>(call, {}{}))\n", kernel_name(i),
                        signature.inputs().size(), function, i, c_prototype(signature), function, arguments);
    }
}

void Unit::fail_to_find(std::size_t function) const {
    const Lookup& lookup = functions_[function];
    if (const auto* id = std::get_if<std::uint64_t>(&lookup.key)) {
        fail(Code::UndefinedFunction,
             "{0} has no function with the id {1}; give one that id with HUGRUN_ID({1}, name)",
             printable(file_->path), *id);
    }
    fail(Code::UndefinedFunction, "{} defines no function named {}; the program calls it as {}",
         printable(file_->path), to_string(lookup), c_prototype(lookup.signature));
}

void Unit::fail_to_compile(const std::string& log) const {
    const std::optional<std::string_view> index = template_argument(log, "kFunction", "Declared");
    const std::optional<std::string_view> declared = template_argument(log, "Declared", "Called");
    const std::size_t function = index ? std::strtoul(std::string(*index).c_str(), nullptr, 10) : SIZE_MAX;
    // A mismatch that follows another error may only be its echo.
    const std::size_t first_error = std::min(log.find(": error"), log.find(": catastrophic error"));
    const bool is_first = log.find("hugrun: wrong prototype", first_error) < log.find('\n', first_error);
    if (is_first && declared && function < functions_.size()) {
        if (declared->find("NoSuchId") != std::string_view::npos) fail_to_find(function);
        fail(Code::WrongPrototype, "{} declares {} as {}, but the program calls it as {}",
             printable(file_->path), to_string(functions_[function]), with_plain_bools(*declared),
             c_prototype(functions_[function].signature));
    }
    fail(Code::ModuleDoesNotCompile, "{} does not compile:\n{}", printable(file_->path),
         log.substr(0, log.find_last_not_of('\n') + 1));
}

}  // namespace hugrun::gpu
