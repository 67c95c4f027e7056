#include "runtime/lower/translate.hpp"

#include <deque>
#include <set>

#include "extension/fail.hpp"
#include "runtime/lower/library.hpp"
#include "runtime/lower/old_names.hpp"

namespace hugrun::lower {
namespace {

using ir::BlockId;
using ir::copied;
using ir::Edge;
using ir::joined;

Values emit_call(Emitter& emit, Node callee, const std::vector<Term>& arguments, const Signature& signature,
                 const Values& slots, bool is_through_value) {
    if (emit.lowering.graph.op(callee).kind() == OpKind::FuncDecl)
        return emit.lowering.library.plugins.call_declared(emit, callee, arguments, signature, slots);
    const auto plainly = [&] {
        return emit.emit(Opcode::Call, slots, emit.lowering.layout(signature.outputs()).slots,
                         emit.lowering.function(callee, arguments));
    };
    return emit.lowering.library.around_calls(
        emit, {callee, arguments, signature, slots, is_through_value, plainly});
}

/// Nested regions wait in a queue, and not on the stack. That works because a container's results are the
/// parameters of the block after it, and so exist before its body does. Values that a region takes from
/// outside exist too: enclosing regions and dominating blocks are queued before it.
class Translator {
  public:
    Translator(Lowering& lowering, const Hierarchy& hierarchy)
        : lowering_(lowering),
          hierarchy_(hierarchy),
          graph_(hierarchy.graph()),
          wires_(graph_.port_count()),
          handlers_(graph_.op_count()) {}

    ir::Function translate(Lowering::Instance instance) {
        ir::Function function;
        const Op& op = graph_.op(instance.node);
        function.name = instance.body ? instance.name : op.name().empty() ? to_string(op) : op.name();
        if (!instance.arguments.empty()) function.name += to_string(Term::list(instance.arguments));
        arguments_ = std::move(instance.arguments);
        concrete_.clear();
        pool_.clear();
        emit_.emplace(lowering_, function);
        node_ = instance.node;
        try {
            instance.body ? start_value(instance) : start(op);
            for (; !bodies_.empty(); bodies_.pop_front()) translate_body(bodies_.front());
        } catch (const Error& error) {
            bodies_.clear();
            report(error);
        }
        return function;
    }

  private:
    struct Body {
        Node container;
        BlockId block;
        Values inputs;
        /// Says where the outputs go: nowhere for a function, one block for a DFG or a case, and for a loop
        /// or a basic block one per variant of the first output.
        std::vector<BlockId> exits;
    };
    struct Wire {
        std::uint32_t begin;
        std::uint32_t size;
    };

    void report(const Error& error) {
        if (!reported_.insert(error.what()).second) return;
        lowering_.diagnostics.add({.code = error.code(), .where = node_, .message = error.what()});
    }

    const Term& concrete(const Term& term) {
        if (!term.has_variables()) return term;
        Term& known = concrete_[term];
        if (!known) known = graph_.registry().substitute(term, arguments_);
        return known;
    }

    std::vector<Term> concrete(std::span<const Term> terms) {
        std::vector<Term> result;
        for (const Term& term : terms) result.push_back(concrete(term));
        return result;
    }

    Slots slots_of(std::span<const Type> row) {
        Slots slots;
        for (const Type& type : row) {
            const Slots& more = lowering_.layout(concrete(type)).slots;
            emit_->charge(more.size());
            slots.insert(slots.end(), more.begin(), more.end());
        }
        return slots;
    }

    BlockId add_block(std::span<const Type> row) { return emit_->function().add_block(slots_of(row)); }
    const Values& parameters(BlockId block) const { return emit_->function().blocks[block].parameters; }

    void start(const Op& op) {
        if (op.kind() == OpKind::FuncDefn) {
            const BlockId entry = add_block(op.scheme().body.inputs());
            bodies_.push_back({node_, entry, parameters(entry), {}});
        } else {
            // An entry point that is a nested container.
            const BlockId entry = add_block(op.signature().inputs());
            emit_->end(Opcode::Return, translate_container(op, Values(parameters(entry))));
        }
    }

    void start_value(const Lowering::Instance& instance) {
        const Values slots = parameters(
            emit_->function().add_block(joined(Slots{Slot::Data}, slots_of(instance.signature.inputs()))));
        emit_->end(Opcode::Return, instance.body(*emit_, slots[0], {slots.begin() + 1, slots.end()}));
    }

    std::span<const Value> input(std::uint32_t offset) const {
        const Wire wire = wires_[graph_.index_of(graph_.sources({node_, offset}).front())];
        return std::span(pool_).subspan(wire.begin, wire.size);
    }

    Values inputs(const Op& op, std::vector<std::uint32_t>* starts = nullptr) {
        Values slots;
        for (std::uint32_t i = 0; i < op.signature().inputs().size(); ++i) {
            if (starts != nullptr) starts->push_back(static_cast<std::uint32_t>(slots.size()));
            emit_->charge(input(i).size());
            slots = joined(std::move(slots), input(i));
        }
        if (starts != nullptr) starts->push_back(static_cast<std::uint32_t>(slots.size()));
        return slots;
    }

    void set_outputs(const Op& op, const Values& slots) {
        auto next = static_cast<std::uint32_t>(pool_.size());
        pool_.insert(pool_.end(), slots.begin(), slots.end());
        for (std::uint32_t i = 0; const Type& type : op.signature().outputs()) {
            const auto size = static_cast<std::uint32_t>(lowering_.layout(concrete(type)).slots.size());
            wires_[graph_.index_of(OutPort{node_, i++})] = {next, size};
            next += size;
        }
        if (next != pool_.size())
            throw std::logic_error(to_string(op) + " was lowered to the wrong number of words");
    }

    void translate_body(const Body& body) {
        emit_->move_to(body.block);
        const std::span children = hierarchy_.children(body.container);
        node_ = children[0];
        set_outputs(graph_.op(node_), body.inputs);
        for (const Node node : hierarchy_.schedule(body.container)) {
            const Op& op = graph_.op(node);
            if (op.kind() <= OpKind::Output) continue;
            node_ = node;
            emit_->set_origin(node.index);
            set_outputs(op, translate_or_report(op));
        }
        node_ = children[1];
        emit_->set_origin(body.container.index);
        const Op& output = graph_.op(node_);
        const OpKind kind = graph_.op(body.container).kind();
        if (kind == OpKind::FuncDefn) return emit_->end(Opcode::Return, inputs(output));
        if (kind != OpKind::TailLoop && kind != OpKind::Block)
            return emit_->jump(body.exits[0], inputs(output));
        branch(concrete(output.signature().inputs()[0]), inputs(output), [&](std::size_t tag, Values passed) {
            return Edge{body.exits[tag], std::move(passed)};
        });
    }

    /// Ends the block with a branch on the sum at the start of `slots`. Each variant's edge is made from its
    /// fields and the slots after the sum.
    template <class MakeEdge>
    void branch(const Type& sum, const Values& slots, MakeEdge make_edge) {
        const std::span others = std::span(slots).subspan(lowering_.layout(sum).slots.size());
        std::vector<Edge> edges;
        for (std::size_t tag = 0; tag < sum.items().size(); ++tag) {
            emit_->charge(others.size());
            edges.push_back(make_edge(tag, joined(copied(emit_->fields(sum, slots, tag)), others)));
        }
        if (edges.empty())
            return emit_->end(Opcode::Panic, emit_->error(1, "a sum with no variants has no value"));
        if (edges.size() == 1) return emit_->end(Opcode::Jump, {}, std::move(edges));
        emit_->end(Opcode::Switch, {slots[0]}, std::move(edges));
    }

    Values translate_or_report(const Op& op) {
        try {
            return translate_op(op);
        } catch (const Error& error) {
            if (error.code() == Code::LimitExceeded) throw;
            report(error);
            return Values(slots_of(op.signature().outputs()).size(), ir::Function::kUndefined);
        }
    }

    Values translate_op(const Op& op) {
        switch (op.kind()) {
            case OpKind::Extension: return translate_extension_op(op);
            case OpKind::LoadConstant: return emit_->load(graph_.op(static_source(op)).value());
            case OpKind::Tag:
                return emit_->make_sum(concrete(op.signature().outputs()[0]), op.tag(), inputs(op));
            case OpKind::Call:
                return emit_call(*emit_, static_source(op), concrete(op.arguments()),
                                 Signature(concrete(op.signature().type())), inputs(op), false);
            case OpKind::CallIndirect: return call_indirect(op);
            case OpKind::LoadFunction: return load_function(op);
            default: return translate_container(op, inputs(op));
        }
    }

    Node static_source(const Op& op) const {
        return graph_.sources({node_, static_cast<std::uint32_t>(op.signature().inputs().size())})
            .front()
            .node;
    }

    Values call_indirect(const Op& op) {
        const Values slots = inputs(op);
        const Values arguments(slots.begin() + 2, slots.end());
        const auto plainly = [&] {
            return emit_->call_value(std::span(slots).first(2), arguments,
                                     slots_of(op.signature().outputs()));
        };
        return lowering_.library.around_calls(
            *emit_, {{}, {}, Signature(concrete(op.signature().inputs()[0])), arguments, false, plainly});
    }

    Values load_function(const Op& op) {
        const Node function = static_source(op);
        if (graph_.op(function).kind() == OpKind::FuncDecl)
            lowering_.library.plugins.require_defined(graph_, function);
        const Signature signature(concrete(op.signature().outputs()[0]));
        const auto body = [function, signature, arguments = concrete(op.arguments())](Emitter& emit, Value,
                                                                                      const Values& slots) {
            return emit_call(emit, function, arguments, signature, slots, true);
        };
        return {emit_->constant(lowering_.function_value("&" + graph_.op(function).name(), signature, body)),
                emit_->constant(0)};
    }

    Values translate_container(const Op& op, Values slots) {
        const BlockId after = add_block(op.signature().outputs());
        if (op.kind() == OpKind::Conditional) {
            branch(concrete(op.signature().inputs()[0]), slots, [&](std::size_t tag, Values passed) {
                bodies_.push_back(
                    {hierarchy_.children(node_)[tag], add_block({}), std::move(passed), {after}});
                return Edge{bodies_.back().block, {}};
            });
        } else if (op.kind() == OpKind::Dfg) {
            bodies_.push_back({node_, add_block({}), std::move(slots), {after}});
            emit_->jump(bodies_.back().block);
        } else if (op.kind() == OpKind::TailLoop) {
            const BlockId header = add_block(op.signature().inputs());
            bodies_.push_back({node_, header, parameters(header), {header, after}});
            emit_->jump(header, std::move(slots));
        } else {
            emit_->jump(queue_blocks(after), std::move(slots));
        }
        emit_->move_to(after);
        return parameters(after);
    }

    /// Returns the CFG's entry.
    BlockId queue_blocks(BlockId after) {
        const std::vector<Node> order = hierarchy_.reachable_blocks(node_);
        std::vector<BlockId> blocks(hierarchy_.children(node_).size(), after);
        for (const Node block : order) {
            const Op& op = graph_.op(block);
            if (op.kind() == OpKind::Block)
                blocks[hierarchy_.position(block)] = add_block(op.scheme().body.inputs());
        }
        for (const Node block : order) {
            const BlockId id = blocks[hierarchy_.position(block)];
            if (id == after) continue;
            Body& body = bodies_.emplace_back(Body{block, id, parameters(id), {}});
            for (std::uint32_t i = 0; i < graph_.output_count(block); ++i) {
                body.exits.push_back(blocks[hierarchy_.position(graph_.targets({block, i}).front().node)]);
            }
        }
        return blocks[0];
    }

    Values translate_extension_op(const Op& op) {
        const OpHandler*& handler = handlers_[static_cast<std::size_t>(graph_.op_id(node_))];
        if (handler == nullptr) handler = find_handler(with_current_names(op.extension_op()));
        const ExtensionOp applied = with_current_names(
            ExtensionOp{op.name(), {}, concrete(op.arguments()), Signature(concrete(op.signature().type()))});
        OpUse use{*emit_, applied, {}, {}};
        use.slots = inputs(op, &use.starts);
        if (handler != nullptr) return (*handler)(use);
        if (lowering_.library.plugins.implements_op(graph_.registry(), applied.qualified_name))
            return lowering_.library.plugins.emit_op(use, op.extension_op().version);
        const std::optional<Node> body = lowering_.expansion.lowering_of(applied);
        if (!body) fail(Code::Unsupported, "hugrun cannot run the op {}", printable(applied.qualified_name));
        const bool is_generic = !graph_.op(*body).scheme().parameters.empty();
        return emit_call(*emit_, *body, is_generic ? applied.arguments : std::vector<Term>(),
                         applied.signature, use.slots, false);
    }

    /// Returns the op's handler, or null unless the op is built in.
    const OpHandler* find_handler(const ExtensionOp& op) const {
        const auto handler = lowering_.library.ops.find(op.qualified_name);
        if (handler == lowering_.library.ops.end()) return nullptr;
        // A file may carry its own definition of a built-in name, which the handler knows nothing of.
        if (Registry::find_built_in(op) == nullptr) {
            fail(Code::SignatureMismatch, "no version of {} that hugrun can run has the signature {}",
                 printable(op.qualified_name), to_string(op.signature));
        }
        return &handler->second;
    }

    Lowering& lowering_;
    const Hierarchy& hierarchy_;
    const Graph& graph_;
    std::vector<Wire> wires_;                 // By port: a run of `pool_`.
    std::vector<const OpHandler*> handlers_;  // By op.
    std::set<std::string> reported_;

    // For the function at hand.
    std::optional<Emitter> emit_;
    std::vector<Term> arguments_;
    std::unordered_map<Term, Term> concrete_;
    Values pool_;
    std::deque<Body> bodies_;
    Node node_;
};

}  // namespace

void translate(Lowering& lowering, const Hierarchy& hierarchy, Node entry) {
    Translator translator(lowering, hierarchy);
    // A shot starts in a function of its own, so that the entry point may also be called by others.
    lowering.instances.emplace_back();
    const std::uint32_t called = lowering.function(entry, {});
    const Op& op = lowering.graph.op(entry);
    const Signature& signature = op.kind() == OpKind::FuncDefn ? op.scheme().body : op.signature();
    const Layout& results = lowering.layout(signature.outputs());
    lowering.executable.decode_return = results.decode;

    ir::Function& start = lowering.module.functions.emplace_back();
    start.name = "shot";
    Emitter emit(lowering, start);
    emit.move_to(start.add_block());
    Values inputs;
    for (std::size_t i = 0; const Type& type : signature.inputs()) {
        const ExtensionOp read =
            Registry().op("tket.argument.read_arg", {Term::string(std::to_string(i++)), type});
        inputs =
            joined(std::move(inputs), lowering.library.ops.at(read.qualified_name)({emit, read, {}, {0}}));
    }
    emit.end(Opcode::Return, emit.emit(Opcode::Call, std::move(inputs), results.slots, called));

    for (std::size_t i = 1; i < lowering.instances.size() && !lowering.diagnostics.full(); ++i) {
        lowering.module.functions.push_back(translator.translate(lowering.instances[i]));
    }
}

}  // namespace hugrun::lower
