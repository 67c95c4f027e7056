#include <hugrun/extension/plugin.hpp>

struct Urn {
    std::vector<hugrun::Any> items;
};

HUGRUN_PLUGIN(plugin) {
    plugin.type<Urn>("urn.Urn");
    plugin.op("urn.fill", [](std::vector<hugrun::Any> items) { return Urn{std::move(items)}; });
    plugin.op("urn.draw", [](hugrun::Context& context, Urn& urn) {
        if (urn.items.empty()) throw std::runtime_error("the urn is empty");
        std::swap(urn.items[context.random() % urn.items.size()], urn.items.back());
        hugrun::Any drawn = urn.items.back();
        urn.items.pop_back();
        return drawn;
    });
    plugin.op("urn.close", [](Urn urn) { return std::ssize(urn.items); });
}
