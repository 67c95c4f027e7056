#include "cli/input.hpp"

#include "extension/fail.hpp"
#include "extension/files.hpp"

namespace hugrun::cli {

void InputFlags::add_to(Command& command) {
    command.options.push_back(
        {"--extension", "JSON", "An extension definition that the file does not carry", &extension_paths_});
}

ReadOptions InputFlags::read_options() const {
    ReadOptions options;
    for (const std::string& path : extension_paths_) {
        const std::string text = read_file(path, options.limits.bytes);
        try {
            options.registry.add(Extension::from_json(text));
        } catch (const Error& error) {
            fail(error.code(), "{}: {}", printable(path), error.what());
        }
    }
    return options;
}

}  // namespace hugrun::cli
