#include "runtime/lower/flat_values.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "runtime/lower/array.hpp"
#include "runtime/modules/data_type.hpp"

namespace hugrun::lower {
namespace {

using ir::joined;

constexpr std::size_t kMostWords = 65'536;

/// Returns whether a type holds an array. Any other value is flat as it is. The type has a layout, which
/// bounds its parts.
bool has_array(const Type& type) {
    const auto in_row = [](const Term& row) { return std::ranges::any_of(row.items(), has_array); };
    return modules::is_array(type) || (type.is(Form::Sum) && std::ranges::any_of(type.items(), in_row));
}

void add_slots(Emitter& emit, const Type& type, Slots& slots) {
    const Slots& own = emit.lowering.layout(type).slots;
    emit.charge(1);
    if (modules::is_array(type)) {
        for (std::uint64_t i = 0; i < type[0].number(); ++i) add_slots(emit, type[1], slots);
    } else if (has_array(type)) {
        if (type.items().size() > 1) slots.push_back(own[0]);
        for (const Term& variant : type.items()) {
            for (const Type& field : variant.items()) add_slots(emit, field, slots);
        }
    } else {
        slots.insert(slots.end(), own.begin(), own.end());
    }
    if (slots.size() > kMostWords)
        fail(Code::LimitExceeded, "a call of native code passes at most {} scalars each way", kMostWords);
}

/// Returns where each variant's flat words start, and then the end.
std::vector<std::size_t> flat_starts(Emitter& emit, const Type& sum) {
    std::vector<std::size_t> starts = {1};
    for (const Term& variant : sum.items())
        starts.push_back(starts.back() + flat_slots(emit, variant.items()).size());
    return starts;
}

bytecode::DatumDecoder decoder_of(Emitter& emit, const Type& type) {
    if (!has_array(type)) return emit.lowering.layout(type).decode;
    if (modules::is_tuple(type)) return flat_decoder(emit, type[0].items());
    if (modules::is_array(type)) {
        return [length = type[0].number(), size = flat_slots(emit, type.items().subspan(1)).size(),
                decode = decoder_of(emit, type[1])](vm::NativeContext& group, const Word* words) {
            Datum::List items;
            for (std::size_t i = 0; i < length; ++i) items.push_back(decode(group, words + i * size));
            return Datum{std::move(items)};
        };
    }
    std::vector<bytecode::DatumDecoder> variants;
    for (const Term& variant : type.items()) variants.push_back(flat_decoder(emit, variant.items()));
    return [variants, starts = flat_starts(emit, type)](vm::NativeContext& group, const Word* words) {
        Datum sum = variants.at(*words)(group, words + starts[*words]);
        auto& items = std::get<Datum::List>(sum.value);
        items.emplace(items.begin())->value = as_signed(*words);
        return sum;
    };
}

void take_apart(Emitter& emit, const Type& type, const Value*& slot, bool keeps, Values& words) {
    if (modules::is_tuple(type)) {
        for (const Type& field : type[0].items()) take_apart(emit, field, slot, keeps, words);
        return;
    }
    const std::span own(slot, emit.lowering.layout(type).slots.size());
    slot += own.size();
    if (modules::is_array(type)) {
        const Array array(emit, type);
        array.require_all(own[0], false);
        for (std::uint32_t i = 0; i < array.length(); ++i) {
            const Values element = array.read(Opcode::Load, own[0], emit.constant(i));
            const Value* first = element.data();
            take_apart(emit, type[1], first, keeps, words);
        }
        if (!keeps) array.free(own[0]);
    } else if (has_array(type)) {
        const std::vector<std::size_t> starts = flat_starts(emit, type);
        const auto variant = [&](std::size_t tag) {
            Values all(starts.back(), ir::Function::kUndefined);
            all[0] = emit.constant(tag);
            std::ranges::copy(flatten(emit, type[tag].items(), emit.fields(type, own, tag), keeps),
                              &all[0] + starts[tag]);
            return all;
        };
        words = joined(std::move(words),
                       emit.choose(own[0], type.items().size(), flat_slots(emit, {&type, 1}), variant));
    } else {
        words = joined(std::move(words), own);
    }
}

void put_together(Emitter& emit, const Type& type, const Value*& word, Values& slots) {
    const Slots& own = emit.lowering.layout(type).slots;
    if (modules::is_array(type)) {
        const Array array(emit, type);
        const Value handle = array.allocate();
        for (std::uint32_t i = 0; i < array.length(); ++i) {
            Values element;
            put_together(emit, type[1], word, element);
            array.write(Opcode::Store, handle, emit.constant(i), element);
        }
        slots.push_back(handle);
    } else if (modules::is_tuple(type)) {
        for (const Type& field : type[0].items()) put_together(emit, field, word, slots);
    } else if (has_array(type)) {
        const std::vector<std::size_t> starts = flat_starts(emit, type);
        const auto variant = [&](std::size_t tag) {
            return emit.make_sum(
                type, tag, unflatten(emit, type[tag].items(), {word + starts[tag], word + starts[tag + 1]}));
        };
        slots = joined(std::move(slots), emit.choose(*word, type.items().size(), own, variant));
        word += starts.back();
    } else {
        slots.insert(slots.end(), word, word + own.size());
        word += own.size();
    }
}

}  // namespace

Slots flat_slots(Emitter& emit, std::span<const Type> row) {
    Slots slots;
    for (const Type& type : row) add_slots(emit, type, slots);
    return slots;
}

bytecode::DatumDecoder flat_decoder(Emitter& emit, std::span<const Type> row) {
    std::vector<std::pair<bytecode::DatumDecoder, std::size_t>> fields;
    for (const Type& type : row)
        fields.emplace_back(decoder_of(emit, type), flat_slots(emit, {&type, 1}).size());
    return [fields](vm::NativeContext& group, const Word* words) {
        Datum::List items;
        for (const auto& [decode, size] : fields)
            items.push_back(decode(group, std::exchange(words, words + size)));
        return Datum{std::move(items)};
    };
}

Values flatten(Emitter& emit, std::span<const Type> row, std::span<const Value> slots, bool keeps) {
    Values words;
    const Value* slot = slots.data();
    for (const Type& type : row) take_apart(emit, type, slot, keeps, words);
    return words;
}

Values unflatten(Emitter& emit, std::span<const Type> row, std::span<const Value> words) {
    Values slots;
    const Value* word = words.data();
    for (const Type& type : row) put_together(emit, type, word, slots);
    return slots;
}

}  // namespace hugrun::lower
