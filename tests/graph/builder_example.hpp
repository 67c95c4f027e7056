#include <hugrun/graph/builder.hpp>
#include <hugrun/graph/link.hpp>

/// Defines `flip`, which applies X to a qubit if a bool is true.
inline hugrun::Graph library() {
    using namespace hugrun;
    Graph graph;
    const Signature signature({types::boolean(), types::qubit()}, {types::qubit()});
    RegionBuilder flip = ModuleBuilder(graph).function("flip", signature, Visibility::Public);
    std::vector cases = flip.conditional(flip.input(0), {flip.input(1)}, {types::qubit()});
    cases[0].finish(cases[0].inputs());
    const Added chosen = cases[1].finish(cases[1].add("tket.quantum.X", cases[1].inputs()).outputs);
    flip.finish(chosen.outputs);
    return graph;
}

/// Declares `flip`, calls it on a fresh qubit, and returns the measurement.
inline hugrun::Graph program() {
    using namespace hugrun;
    Graph graph;
    ModuleBuilder module(graph);
    const Node flip = module.declare("flip", Signature({types::boolean(), types::qubit()}, {types::qubit()}));
    RegionBuilder main = module.function("main", Signature({}, {types::boolean()}));
    const Wire qubit = main.add("tket.quantum.QAlloc")[0];
    const Added flipped = main.call(flip, {main.load(Constant::boolean(true)), qubit});
    const Added measured = main.add("tket.quantum.MeasureFree", flipped.outputs);
    main.finish(main.add("tket.measurement.Read", measured.outputs).outputs);
    module.set_entry_point(main.container());
    return graph;
}

inline hugrun::Graph linked() { return hugrun::link(hugrun::Package{{program(), library()}}); }
