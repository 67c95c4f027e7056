#include "extension/built_in.hpp"

#include <algorithm>
#include <mutex>

namespace hugrun {
namespace {

struct Entry {
    std::string_view name;
    Version version;
    std::string_view text;
    std::once_flag parsed;
    std::shared_ptr<const Extension> extension;

    const Extension& get() {
        std::call_once(parsed, [this] { extension = Extension::from_json(text); });
        return *extension;
    }
};

std::span<Entry> entries() {
    // Never destroyed: freeing every parsed definition would only slow the process's exit.
    static Entry* const table = [] {
        auto* const first = new Entry[embedded_extensions().size()];
        Entry* entry = first;
        for (const EmbeddedFile& file : embedded_extensions()) {
            const std::string_view stem = file.name.substr(0, file.name.rfind('.'));
            entry->name = stem.substr(0, stem.rfind('-'));
            entry->version = Version::parse(stem.substr(entry->name.size() + 1)).value();
            entry->text = file.text;
            ++entry;
        }
        return first;
    }();
    return {table, embedded_extensions().size()};
}

}  // namespace

std::vector<Version> built_in_versions(std::string_view name) {
    std::vector<Version> versions;
    for (const Entry& entry : entries()) {
        if (entry.name == name) versions.push_back(entry.version);
    }
    std::ranges::sort(versions, std::greater{});
    return versions;
}

const Extension& built_in_extension(std::string_view name, Version version) {
    return std::ranges::find_if(
               entries(), [&](const Entry& entry) { return entry.name == name && entry.version == version; })
        ->get();
}

std::vector<const Extension*> Registry::built_in() {
    std::vector<const Extension*> extensions;
    for (Entry& entry : entries()) extensions.push_back(&entry.get());
    return extensions;
}

}  // namespace hugrun
