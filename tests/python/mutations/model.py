"""Mutations of a module in the model form, which is then written as binary or as text.

A mutation that finds nothing to change raises IndexError.
"""

import copy
import dataclasses

from hugr import model
from hugr.model import Apply, List, Literal, Node, Region, Symbol, Var

QUBIT = Apply("prelude.qubit")
SPARE_TERMS = [
    QUBIT,
    Apply("prelude.usize"),
    Apply("core.adt", [List([List([]), List([])])]),
    Literal(1),
    List([]),
]
SPARE_KINDS = [
    Apply("core.type"),
    Apply("core.nat"),
    Apply("core.str"),
    Apply("core.list", [Apply("core.type")]),
]


def below(value):
    """The value and everything in it but metadata."""
    yield value
    if isinstance(value, list):
        for item in value:
            yield from below(item)
    elif dataclasses.is_dataclass(value):
        for name, member in vars(value).items():
            if name != "meta":
                yield from below(member)


def hint(name, *keys):
    return Apply(f"core.order_hint.{name}", [Literal(key) for key in keys])


def is_hint(term):
    return isinstance(term, Apply) and term.symbol.startswith("core.order_hint.")


class ModelMutator:
    def __init__(self, seed, random):
        self.package = model.Package.from_bytes(seed.model)
        self.definitions = seed.definitions
        self.random, self.choice = random, random.choice
        self.root = self.package.modules[0].root
        self.functions = [
            node
            for node in self.root.children
            if isinstance(node.operation, model.DefineFunc | model.DeclareFunc)
        ]
        # Links and variables are local to a function, so all of a mutant's changes are in one.
        sizes = [len(self.all(Node, function)) for function in self.functions]
        (self.function,) = random.choices(self.functions, sizes)

    def envelope(self):
        if self.random.random() < 0.7:
            try:
                return b"HUGRiHJv\x02@" + bytes(self.package) + self.definitions
            except ValueError:
                pass  # Only text can name a symbol or a variable that is not declared.
        return b"HUGRiHJv)@" + self.definitions + str(self.package).encode()

    def all(self, kind, top=None):
        return [value for value in below(top or self.function) if isinstance(value, kind)]

    def some(self, kind):
        return self.choice(self.all(kind))

    def some_child(self):
        region = self.some(Region)
        return region, self.choice(range(len(region.children)))

    def link_lists(self, consuming):
        nodes = [node.inputs if consuming else node.outputs for node in self.all(Node)]
        regions = [region.targets if consuming else region.sources for region in self.all(Region)]
        return [links for links in nodes + regions if links]

    def term_lists(self, top=None):
        terms = self.all(Apply | List | model.Tuple, top)
        return [term.args if isinstance(term, Apply) else term.parts for term in terms]

    def typed_links(self):
        """The links that nodes and regions give values to, with the values' types."""
        rows = [(node.outputs, node.signature, 1) for node in self.all(Node)]
        rows += [(region.sources, region.signature, 0) for region in self.all(Region)]
        typed = {}
        for links, signature, side in rows:
            if len(getattr(signature, "args", ())) == 2:
                typed.update(zip(links, getattr(signature.args[side], "parts", ()), strict=False))
        return typed

    def mutate_rewire(self):
        links = self.choice(self.link_lists(self.random.random() < 0.7))
        links[self.choice(range(len(links)))] = self.choice(self.choice(self.link_lists(False)))

    def mutate_rewire_to_same_type(self):
        typed = self.typed_links()
        links = self.choice(self.link_lists(True))
        index = self.choice([i for i, link in enumerate(links) if link in typed])
        links[index] = self.choice([link for link, t in typed.items() if t == typed[links[index]]])

    def mutate_successor(self):
        blocks = [node for node in self.all(Node) if isinstance(node.operation, model.Block)]
        links = self.choice(blocks).outputs
        links[self.choice(range(len(links)))] = self.choice(blocks).inputs[0]

    def mutate_links(self):
        links = self.choice(self.link_lists(self.choice([True, False])))
        self.choice([links.pop, links.reverse, lambda: links.append("spare")])()

    def mutate_cut_link(self):
        links = self.choice(self.link_lists(self.choice([True, False])))
        links[self.choice(range(len(links)))] = "cut"

    def mutate_drop_node(self):
        region, index = self.some_child()
        del region.children[index]

    def mutate_duplicate_node(self):
        region, index = self.some_child()
        node = copy.deepcopy(region.children[index])
        if self.random.random() < 0.8:
            node.outputs, node.meta = [f"{link}_copy" for link in node.outputs], []
        region.children.append(node)

    def mutate_shuffle_nodes(self):
        self.random.shuffle(self.some(Region).children)

    def mutate_move_node(self):
        region, index = self.some_child()
        node = region.children.pop(index)
        self.some(Region).children.append(node)

    def mutate_regions(self):
        regions = self.choice([node.regions for node in self.all(Node) if node.regions])
        self.choice([regions.pop, regions.reverse, lambda: regions.append(copy.deepcopy(regions[0]))])()

    def other_term(self):
        return copy.deepcopy(self.choice([self.some(Apply | Var | List | Literal), self.choice(SPARE_TERMS)]))

    def mutate_term(self):
        terms = self.choice(self.term_lists())
        terms[self.choice(range(len(terms)))] = self.other_term()

    def mutate_type_everywhere(self):
        types = list(self.typed_links().values())
        old, new = copy.deepcopy(self.choice(types)), self.choice([*types, *SPARE_TERMS[:3]])
        found = [
            (terms, i) for terms in self.term_lists(self.functions) for i, t in enumerate(terms) if t == old
        ]
        for terms, index in [(terms, index) for terms, index in found if isinstance(new, Apply)]:
            terms[index] = copy.deepcopy(new)

    def mutate_term_count(self):
        terms = self.choice(self.term_lists())
        self.choice([terms.pop, terms.reverse, lambda: terms.append(self.other_term())])()

    def mutate_signature(self):
        kind = self.choice([Node, Region])
        self.some(kind).signature = copy.deepcopy(self.some(kind).signature)

    def mutate_literal(self):
        """A tag, a width, a length, a name or a constant's value."""
        terms, index = self.choice(
            [(ts, i) for ts in self.term_lists() for i, t in enumerate(ts) if isinstance(t, Literal)]
        )
        value = terms[index].value
        if isinstance(value, str):
            terms[index] = Literal(
                self.choice(["", value.replace("5", "2"), value.replace("value", "valve")])
            )
        else:
            terms[index] = Literal(type(value)(self.choice([0, 1, 2, 3, 6, 7, 300])))

    def mutate_op(self):
        nodes = [node for node in self.all(Node) if isinstance(node.operation, model.CustomOp)]
        self.choice(nodes).operation = copy.deepcopy(self.choice(nodes).operation)

    def mutate_parameter(self):
        symbol = self.choice([symbol for symbol in self.all(Symbol, self.functions) if symbol.params])
        parameter = self.choice(symbol.params)
        if self.random.random() < 0.4:
            parameter.type = copy.deepcopy(self.choice(SPARE_KINDS))
        else:
            symbol.constraints = (
                [] if symbol.constraints else [Apply("core.nonlinear", [Var(parameter.name)])]
            )

    def mutate_add_order(self):
        region = self.some(Region)
        keys = [self.random.randrange(10**6, 10**7) for _ in range(2)]
        for key in keys:
            self.choice(region.children).meta.append(hint("key", key))
        region.meta.append(hint("order", *keys))

    def mutate_order_hint(self):
        meta = self.choice([owner.meta for owner in self.all(Node | Region) if any(map(is_hint, owner.meta))])
        term = self.choice([term for term in meta if is_hint(term)])
        self.choice([lambda: meta.remove(term), lambda: meta.append(term), term.args.reverse])()

    def mutate_entry_point(self):
        marker = Apply("core.entrypoint")
        for node in self.all(Node, self.functions):
            node.meta = [term for term in node.meta if term != marker]
        self.some(Node).meta.append(marker)
