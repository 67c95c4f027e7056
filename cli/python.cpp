#include "cli/python.hpp"

#include <algorithm>
#include <filesystem>

#include "cli/console.hpp"
#include "cli/hand_over.hpp"
#include "extension/fail.hpp"
#include "extension/spelling.hpp"
#include "runtime/decoders/decoder.hpp"
#include "runtime/modules/python_hooks.hpp"

namespace hugrun::cli {
namespace {

[[noreturn]] void require_python(const std::string& reference) {
    if (can_hand_over()) throw NeedsPython();
    fail(Code::Unsupported,
         "{} is Python code, which needs hugrun's Python package; pip install hugrun brings it, and a hugrun "
         "command that uses it",
         printable(reference));
}

/// Says whether the text could be Python names with dots between them.
bool is_dotted_name(std::string_view text) {
    return !text.empty() &&
           std::ranges::none_of(text, [](char c) { return c == '/' || c == ' ' || c == '-'; });
}

}  // namespace

PythonPackage& python_package() {
    static PythonPackage package;
    return package;
}

bool is_python_reference(const std::string& text) {
    if (lower_case(text).ends_with(".py")) return true;
    const std::size_t colon = text.rfind(':');
    if (colon == std::string::npos || !is_dotted_name(text.substr(colon + 1))) return false;
    const std::string source = text.substr(0, colon);
    std::error_code absent;
    return (lower_case(source).ends_with(".py") || is_dotted_name(source)) &&
           !std::filesystem::exists(text, absent);
}

void add_python_plugins(Registry& registry, const std::vector<std::string>& references) {
    if (references.empty()) return;
    if (!python_package().add_plugins) require_python(references.front());
    python_package().add_plugins(registry, references);
}

void add_python_hooks(ModuleOptions& options, const PythonFlags& flags) {
    if (python_package().add_hooks) {
        reserve_standard_output();  // The user's files may print as they are imported.
        return python_package().add_hooks(options, flags);
    }
    if (!flags.modules.empty()) require_python(flags.modules.begin()->second);
    if (!flags.decoders.empty()) require_python(flags.decoders.front());
    // With no Python to hand over to, the runtime's own messages say how to get the package.
    if (!can_hand_over()) return;
    const auto decoders = std::make_shared<decoders::PythonHooks>();
    decoders->make = [](const auto&...) -> std::unique_ptr<decoders::Decoder> { throw NeedsPython(); };
    detail::PythonHooks& python_hooks = detail::PythonHooks::edit(options);
    python_hooks.decoders = decoders;
    python_hooks.load_wasm = [](const auto&...) -> detail::PythonHooks::Loaded { throw NeedsPython(); };
}

}  // namespace hugrun::cli
