#include "runtime/analysis/inventory.hpp"

#include "extension/fail.hpp"
#include "runtime/gpu/contexts.hpp"

namespace hugrun::analysis {

std::shared_ptr<const gpu::Linked> modules_of(const vm::Executable& executable, gpu::Dialect dialect) {
    static const std::atomic<bool> never = false;
    for (const auto& make : executable.resources) {
        const std::shared_ptr<vm::Resources> resources = make(never);
        const auto* const contexts = dynamic_cast<const gpu::Contexts*>(resources.get());
        if (contexts != nullptr && contexts->linked().dialect == dialect)
            return {resources, &contexts->linked()};
    }
    return nullptr;
}

std::string identity_of(const vm::Executable& executable) {
    std::string bytes;
    const auto add = [&](auto... numbers) {
        for (const vm::Word word : {static_cast<vm::Word>(numbers)...}) {
            for (unsigned shift = 0; shift < 64; shift += 8) bytes += static_cast<char>(word >> shift);
        }
    };
    const auto add_text = [&](std::string_view text) {
        add(text.size());
        bytes += text;
    };
    const auto add_each = [&](const auto& items, const auto& add_one) {
        add(items.size());
        for (const auto& item : items) add_one(item);
    };
    add_each(executable.code, [&](const vm::Instruction& at) { add(at.opcode, at.a, at.b, at.c, at.d); });
    add_each(executable.operands, add);
    add_each(executable.array_sizes, add);
    add_each(executable.static_data, add);
    add_each(executable.strings, add_text);
    add_each(executable.natives, [&](const vm::Native& native) { add_text(native.name); });
    add_each(executable.parameters, [&](const vm::Parameter& parameter) { add_text(parameter.name); });
    add_each(executable.outputs, [&](const vm::OutputSite& site) {
        add_text(site.tag);
        add(site.kind, site.width, site.length.value_or(UINT32_MAX));
    });
    // These have no names, so a few of their values stand for them.
    add_each(executable.scalar_functions, [&](vm::ScalarFunction function) {
        for (const double a : {0.3, -2.7, 1.5}) {
            const vm::Word word = function(vm::from_real(a), vm::from_real(2));
            // The last bits of a sine depend on the system's library.
            add(word >> 16 != 0 ? (word + 0x8000) >> 16 : word);
        }
    });
    for (const gpu::Dialect dialect : {gpu::Dialect::Gpu, gpu::Dialect::Wasm}) {
        const std::shared_ptr<const gpu::Linked> linked = modules_of(executable, dialect);
        if (!linked) continue;
        add_each(linked->modules, [&](const gpu::Linked::Entry& entry) { add_text(entry.name); });
        add_each(linked->lookups, [&](const gpu::Lookup& lookup) { add_text(to_string(lookup)); });
    }
    return bytes;
}

}  // namespace hugrun::analysis
