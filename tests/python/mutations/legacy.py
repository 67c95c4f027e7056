"""Mutations of a module in the legacy JSON form, where every node, edge and bound is explicit.

A mutation that finds nothing to change raises IndexError.
"""

import copy
import json

BOOL = {"t": "Sum", "s": "Unit", "size": 2}
SPARE_TYPES = [
    BOOL,
    {"t": "Q"},
    {"t": "I"},
    {"t": "Sum", "s": "General", "rows": [[], []]},
    {"t": "V", "i": 0, "b": "C"},
    {"t": "V", "i": 0, "b": "A"},
    {"t": "R", "i": 0, "b": "A"},
]
SPARE_KINDS = [
    {"tp": "Type", "b": "A"},
    {"tp": "Type", "b": "C"},
    {"tp": "BoundedNat", "bound": None},
    {"tp": "BoundedNat", "bound": 2},
    {"tp": "String"},
]
ROWS = {"input", "output", "types", "inputs", "outputs", "other_inputs", "other_outputs", "cfg_outputs"}
ROWS |= {"just_inputs", "just_outputs", "rest", "rows", "sum_rows", "variants"}


def slots(value):
    """Every (container, key) below a JSON value."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from slots(value[key])


def output_types(node):
    if node["op"] == "Input":
        return node["types"]
    if node["op"] == "LoadConstant":
        return [node["datatype"]]
    if node["op"] in ("Extension", "DFG", "CFG", "CallIndirect"):
        return node["signature"]["output"]
    return node["instantiation"]["output"] if node["op"] == "Call" else node.get("outputs", [])


class LegacyMutator:
    def __init__(self, seed, random):
        self.package = json.loads(seed.legacy)
        self.module = self.package["modules"][0]
        self.module["metadata"] = None
        self.nodes, self.edges = self.module["nodes"], self.module["edges"]
        self.random, self.choice = random, random.choice

    def envelope(self):
        return b"HUGRiHJv?@" + json.dumps(self.package).encode()

    def some_node(self, *ops):
        return self.choice([i for i, node in enumerate(self.nodes) if i and (not ops or node["op"] in ops)])

    def sibling(self, index):
        parent = self.nodes[index]["parent"]
        return self.choice([i for i, node in enumerate(self.nodes) if i and node["parent"] == parent])

    def holding(self, member):
        """The slots whose value is an object with this member."""
        return [(c, k) for c, k in slots(self.nodes) if isinstance(c[k], dict) and member in c[k]]

    def renumber(self, order):
        """Keeps these nodes, in this order, and the edges between them."""
        new = {old: index for index, old in enumerate(order)}
        self.nodes[:] = [{**self.nodes[old], "parent": new[self.nodes[old]["parent"]]} for old in order]
        self.edges[:] = [[[new[a], p], [new[b], q]] for (a, p), (b, q) in self.edges if a in new and b in new]
        self.module["entrypoint"] = new.get(self.module.get("entrypoint"), 0)

    def subtree(self, top):
        return [
            top,
            *(n for i, c in enumerate(self.nodes) if i and c["parent"] == top for n in self.subtree(i)),
        ]

    def move_last(self, top):
        moved = self.subtree(top)
        self.renumber([i for i in range(len(self.nodes)) if i not in moved] + moved)

    def mutate_rewire(self):
        edge, other, end = self.choice(self.edges), self.choice(self.edges), self.choice([0, 1])
        edge[end] = list(other[end])

    def mutate_rewire_to_same_type(self):
        ports = {(i, p): t for i, node in enumerate(self.nodes) for p, t in enumerate(output_types(node))}
        edge = self.choice([edge for edge in self.edges if tuple(edge[0]) in ports])
        edge[0] = list(self.choice([port for port, t in ports.items() if t == ports[tuple(edge[0])]]))

    def mutate_swap_sources(self):
        edge = self.choice(self.edges)
        other = self.choice([other for other in self.edges if other[1][0] == edge[1][0]])
        edge[0], other[0] = other[0], edge[0]

    def mutate_successor(self):
        block = self.some_node("DataflowBlock")
        self.choice([edge for edge in self.edges if edge[0][0] == block])[1][0] = self.sibling(block)

    def mutate_port(self):
        self.choice(self.choice(self.edges))[1] = self.choice([None, 0, 1, 2, 3])

    def mutate_drop_edge(self):
        self.edges.remove(self.choice(self.edges))

    def mutate_duplicate_edge(self):
        self.edges.append(copy.deepcopy(self.choice(self.edges)))

    def mutate_shuffle_edges(self):
        self.random.shuffle(self.edges)

    def mutate_add_order_edge(self):
        first = self.some_node()
        second = self.sibling(first) if self.random.random() < 0.85 else self.some_node()
        self.edges.append([[first, None], [second, None]])

    def mutate_drop_node(self):
        dropped = self.subtree(self.some_node())
        self.renumber([i for i in range(len(self.nodes)) if i not in dropped])

    def mutate_duplicate_node(self):
        top = self.some_node()
        new = {old: len(self.nodes) + i for i, old in enumerate(self.subtree(top))}
        for old in new:
            parent = self.nodes[old]["parent"]
            self.nodes.append({**copy.deepcopy(self.nodes[old]), "parent": new.get(parent, parent)})
        self.edges += [[[new.get(a, a), p], [new[b], q]] for (a, p), (b, q) in self.edges if b in new]

    def mutate_reorder_node(self):
        self.move_last(self.some_node())

    def mutate_reparent(self):
        node = self.some_node()
        containers = sorted({other["parent"] for other in self.nodes} | {self.some_node()})
        self.nodes[node]["parent"] = self.choice([i for i in containers if i not in self.subtree(node)])
        self.move_last(node)

    def other_type(self):
        container, key = self.choice(self.holding("t"))
        return copy.deepcopy(self.choice([container[key], self.choice(SPARE_TYPES)]))

    def mutate_type(self):
        container, key = self.choice([(c, k) for c, k in self.holding("t") if k != "typ"])
        container[key] = self.other_type()

    def mutate_type_everywhere(self):
        container, key = self.choice(self.holding("t"))
        old, new = container[key], self.other_type()
        for container, key in [(c, k) for c, k in self.holding("t") if c[k] == old]:
            container[key] = copy.deepcopy(new)

    def mutate_row(self):
        row = self.choice([c[k] for c, k in slots(self.nodes) if k in ROWS and isinstance(c[k], list)])
        self.choice([lambda: row.append(copy.deepcopy(row[0])), row.pop, row.reverse])()

    def mutate_bound(self):
        container, key = self.choice([(c, k) for c, k in slots(self.nodes) if c[k] in ("A", "C")])
        container[key] = "A" if container[key] == "C" else "C"

    def mutate_argument(self):
        container, key = self.choice(self.holding("tya"))
        spare = [{"tya": "BoundedNat", "n": self.choice([0, 3, 6, 7])}, {"tya": "String", "arg": "other"}]
        container[key] = self.choice([*spare, {"tya": "Type", "ty": self.other_type()}])

    def mutate_argument_count(self):
        arguments = self.choice([c[k] for c, k in slots(self.nodes) if k in ("args", "type_args")])
        self.choice([arguments.pop, lambda: arguments.append({"tya": "BoundedNat", "n": 1})])()

    def mutate_parameter(self):
        container, key = self.choice(self.holding("tp"))
        container[key] = dict(self.choice(SPARE_KINDS))

    def mutate_number(self):
        """A tag, a size, a variable's index or a constant's value."""
        name = self.choice(["tag", "size", "i", "idx", "n", "value", "log_width"])
        container = self.choice(
            [c for c, k in slots(self.nodes) if k == name and isinstance(c[k], int | float)]
        )
        container[name] = self.choice([0, 1, 2, 3, 7, 300])

    def mutate_constant(self):
        values = [(c, k) for c, k in self.holding("v") if c[k]["v"] in ("Sum", "Tuple", "Extension")]
        (container, key), (source, index) = self.choice(values), self.choice(values)
        container[key] = copy.deepcopy(source[index])

    def mutate_constant_items(self):
        items = self.choice([c[k] for c, k in slots(self.nodes) if k in ("vs", "values")])
        true = {"v": "Sum", "tag": 1, "vs": [], "typ": dict(BOOL)}
        self.choice([items.pop, items.reverse, lambda: items.append(true)])()

    def mutate_op_name(self):
        node, other = self.nodes[self.some_node("Extension")], self.nodes[self.some_node("Extension")]
        node["name"] = self.choice([other["name"], other["name"], "absent"])

    def mutate_version(self):
        self.nodes[self.some_node("Extension")]["extension_version"] = self.choice(
            ["0.1.0", "0.2.0", "9.0.0"]
        )

    def mutate_function_name(self):
        node, other = (self.nodes[self.some_node("FuncDefn", "FuncDecl")] for _ in range(2))
        node.update(name=other["name"], visibility=self.choice(["Public", "Private"]))

    def mutate_entry_point(self):
        self.module["entrypoint"] = self.some_node()
