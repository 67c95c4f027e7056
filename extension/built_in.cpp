#include "extension/built_in.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>

#include "extension/fail.hpp"
#include "extension/json.hpp"

namespace hugrun {
namespace {

struct Entry {
    std::string_view name;
    Version version;
    std::string_view text;
    std::mutex mutex;
    std::shared_ptr<const Extension> parsed;
    /// Definitions that hold a single type, and a single op, by its name.
    std::map<std::string, std::shared_ptr<const Extension>, std::less<>> parts[2];

    const Extension& whole() {
        const std::lock_guard lock(mutex);
        if (!parsed) parsed = Extension::from_json(text);
        return *parsed;
    }

    /// A program uses a few ops of each extension, and parsing the rest would be much of a small run. The
    /// embedded files have no spaces between tokens, types before operations, and "extension" first in each.
    const Extension* only(std::string_view member, bool is_op) {
        const std::lock_guard lock(mutex);
        auto& known = parts[is_op ? 1 : 0];
        if (const auto part = known.find(member); part != known.end()) return part->second.get();

        const std::size_t ops = text.find("operations\":");
        const std::string_view section = is_op ? text.substr(ops) : text.substr(0, ops);
        const std::string key = json_quoted(member) + ":";
        const std::string opening = key + "{\"extension\"";
        const auto* start =
            static_cast<const char*>(memmem(section.data(), section.size(), opening.data(), opening.size()));
        if (start == nullptr) return nullptr;
        const std::string_view found(start, key.size() + json_extent({start + key.size(), section.end()}));
        const std::string part =
            fmt::format(R"({{"name":"{}","version":"{}","types":{{{}}},"operations":{{{}}}}})", name,
                        to_string(version), is_op ? "" : found, is_op ? found : "");
        return known.emplace(member, Extension::from_json(part)).first->second.get();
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

Entry& entry_of(std::string_view name, Version version) {
    return *std::ranges::find_if(
        entries(), [&](const Entry& entry) { return entry.name == name && entry.version == version; });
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
    return entry_of(name, version).whole();
}

const TypeDef* built_in_type(std::string_view qualified_name, Version version) {
    const Extension* part =
        entry_of(extension_of(qualified_name), version).only(unqualified(qualified_name), false);
    return part != nullptr ? &part->types().begin()->second : nullptr;
}

const OpDef* built_in_op(std::string_view qualified_name, Version version) {
    const Extension* part =
        entry_of(extension_of(qualified_name), version).only(unqualified(qualified_name), true);
    return part != nullptr ? &part->ops().begin()->second : nullptr;
}

std::vector<const Extension*> Registry::built_in() {
    std::vector<const Extension*> extensions;
    for (Entry& entry : entries()) extensions.push_back(&entry.whole());
    return extensions;
}

}  // namespace hugrun
