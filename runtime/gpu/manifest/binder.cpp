#include "runtime/gpu/manifest/binder.hpp"

#include <algorithm>
#include <cmath>

#include "extension/listing.hpp"

namespace hugrun::gpu {
namespace {

class Binder : public BoundStep {
  public:
    Binder(const Manifest::Step& step, const Variables& outer, Buffers& buffers, Source& source)
        : step_(step), outer_(outer), buffers_(buffers), source_(source) {
        for_each_parameter([&](const JsonView& binding, const Pattern& type) { infer_from(binding, type); });
    }

    void bind() {
        for_each_parameter([&](const JsonView& binding, const Pattern& type) {
            arguments += ", " + argument(binding, type);
        });
    }

  private:
    template <class Action>
    void for_each_parameter(Action action) {
        const Manifest::Function& kernel = *step_.kernel;
        for (std::size_t i = 0; i < step_.bindings.size(); ++i) {
            is_output_ = i >= kernel.inputs.size();
            parameter_ = is_output_ ? &kernel.outputs[i - kernel.inputs.size()] : &kernel.inputs[i];
            action(step_.bindings[i], *parameter_->type);
        }
    }

    [[noreturn]] void reject(const JsonView& binding, std::string_view problem) const {
        binding.reject(fmt::format("the {} \"{}\" of {} {}", is_output_ ? "output" : "input",
                                   printable(parameter_->place.string()), step_.kernel->name, problem));
    }

    Buffer* find(const JsonView& binding) const {
        return binding.is_string() ? buffers_.find(binding.string()) : nullptr;
    }

    std::string address(const Buffer& buffer) { return buffers_.address(buffer, step_.kernel->is_on_cpu()); }

    void infer_from(const JsonView& binding, const Pattern& pattern) {
        if (binding.is_object()) return infer_from(binding["value"], pattern);
        if (binding.is_array()) {
            const std::vector<JsonView> members = binding.items();
            if (pattern.form != Pattern::Form::Struct || pattern.parts.size() != members.size())
                reject(binding,
                       fmt::format("cannot take a pack of {} here", counted(members.size(), "member")));
            for (std::size_t i = 0; i < members.size(); ++i) infer_from(members[i], pattern.parts[i]);
        } else if (const Buffer* buffer = find(binding); buffer != nullptr && buffer->type) {
            infer(pattern, *buffer->type, variables);
        }
    }

    std::string argument(const JsonView& binding, const Pattern& pattern) {
        if (binding.is_array()) return pack(binding.items(), pattern);
        if (binding.is_object()) {
            if (binding.members().size() != 2) binding.reject(R"(expected the keys "value" and "gradient")");
            const std::string value = buffer_argument(binding["value"], pattern);
            return fmt::format("hugrun::dual({}, {})", value,
                               address(use(binding["gradient"], pattern, true)));
        }
        return find(binding) != nullptr || is_output_ ? buffer_argument(binding, pattern)
                                                      : constant(binding, pattern);
    }

    std::string pack(const std::vector<JsonView>& members, const Pattern& pattern) {
        source_.need_fields(members.size());
        std::vector<std::string> packed;
        for (std::size_t i = 0; i < members.size(); ++i)
            packed.push_back(argument(members[i], pattern.parts[i]));
        return "hugrun::pack(" + with_commas(packed) + ')';
    }

    DataType wanted(const JsonView& binding, const Pattern& pattern) const {
        try {
            return instantiate(pattern, variables);
        } catch (const Error& error) {
            const Buffer* const buffer = find(binding);
            reject(
                binding,
                fmt::format("cannot take {}{}: {}", printable(binding.dump()),
                            buffer != nullptr && buffer->type ? ", which is " + to_string(*buffer->type) : "",
                            error.what()));
        }
    }

    /// A gradient may be read or written, whatever its value is.
    Buffer& use(const JsonView& binding, const Pattern& pattern, bool is_gradient = false) {
        Buffer* const buffer = find(binding);
        if (buffer == nullptr)
            reject(binding, fmt::format("needs a buffer, but {} names none", printable(binding.dump())));
        const std::string_view name = binding.string();
        const bool writes = is_output_ || is_gradient;
        if (buffer->role == Buffer::Role::Data && writes)
            reject(binding, fmt::format("cannot write {}, since data is read-only", name));
        if (buffer->role == Buffer::Role::Input && is_output_ && !is_gradient)
            reject(binding, fmt::format("cannot take {}, which is an input of the function", name));
        if (!buffer->type && !writes)
            reject(binding, fmt::format("reads {}, which no earlier step writes", name));
        if (std::ranges::count(written, buffer) > 0 || (writes && std::ranges::count(read, buffer) > 0))
            reject(binding,
                   fmt::format("shares {} with another argument, though one of them writes it", name));
        const DataType type = wanted(binding, pattern);
        if (!buffer->type) buffers_.place(*buffer, type);
        if (!is_compatible(*buffer->type, type))
            reject(binding,
                   fmt::format("is {} here, but {} is {}", to_string(type), name, to_string(*buffer->type)));
        (writes ? written : read).push_back(buffer);
        buffer->writers += writes ? 1 : 0;
        return *buffer;
    }

    std::string buffer_argument(const JsonView& binding, const Pattern& pattern) {
        const Buffer& buffer = use(binding, pattern);
        return reference(*buffer.type, address(buffer));
    }

    std::string reference(const DataType& type, const std::string& address) {
        const char* const qualifier = is_output_ ? "" : "const ";
        description += fmt::format("{}{}{} {}", description.empty() ? "" : ", ", qualifier, c_name(type),
                                   parameter_->name);
        return fmt::format("hugrun::at<{}{}>({})", qualifier, source_.type(type), address);
    }

    /// A JSON number or bool, or what an expression of the function's sizes comes to.
    std::string literal(const JsonView& binding) const {
        if (!binding.is_string()) return binding.dump();
        try {
            return std::to_string(evaluate(parse_expression(binding.string()), outer_));
        } catch (const Error& error) {
            reject(binding, fmt::format("cannot take {}, which is neither a buffer nor a size: {}",
                                        printable(binding.dump()), error.what()));
        }
    }

    static bool fits(const JsonView& value, const DataType& type) {
        const std::size_t bits = 8 * type.size;
        if (type.kind == DataType::Kind::Unsigned) return value.nat() <= ~Word{0} >> (64 - bits);
        if (type.kind == DataType::Kind::Signed)
            return value.integer() >> (bits - 1) == (value.integer() < 0 ? -1 : 0);
        return bits == 64 || std::abs(value.real()) <= 0x1.fffffep127;
    }

    std::string constant(const JsonView& binding, const Pattern& pattern) {
        const std::string text = literal(binding);
        const bool is_bool = text == "true" || text == "false";
        const bool is_whole = text.find_first_not_of("-0123456789") == std::string::npos;
        infer(pattern, *DataType::named(is_bool ? "bool" : is_whole ? "i64" : "f64"), variables);
        const DataType type = wanted(binding, pattern);
        const bool is_suited = type.kind == DataType::Kind::Bool    ? is_bool
                               : type.kind == DataType::Kind::Float ? !is_bool && !binding.is_null()
                                                                    : type.is_integer() && is_whole;
        const JsonDocument value(text, Code::InvalidManifest, binding.place());
        if (!is_suited || (!is_bool && !fits(value.root(), type)))
            reject(binding,
                   fmt::format("is {} here, which cannot hold {}", to_string(type), printable(text)));
        const std::string name = fmt::format("constant_{}", constant_count_++);
        constants += fmt::format("const {0} {1} = static_cast<{0}>({2}{3}); ", c_name(type), name, text,
                                 type.is_integer() ? "ULL"
                                 : is_whole        ? ".0"
                                                   : "");
        return reference(type, '&' + name);
    }

    const Manifest::Step& step_;
    const Variables& outer_;
    Buffers& buffers_;
    Source& source_;
    const Manifest::Declaration* parameter_ = nullptr;
    bool is_output_ = false;
    std::size_t constant_count_ = 0;
};

}  // namespace

BoundStep bind_step(const Manifest& manifest, const Manifest::Step& step, const Variables& outer,
                    Buffers& buffers, Source& source) {
    Binder binder(step, outer, buffers, source);
    if (step.kernel->is_built_in())
        binder.operator_type = specialise_operator(manifest, step, binder.variables, source);
    binder.bind();
    return static_cast<BoundStep&&>(binder);
}

}  // namespace hugrun::gpu
