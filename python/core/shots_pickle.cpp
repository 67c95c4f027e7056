// Shots as bytes, for pickling between processes with the same build.

#include <cstring>
#include <stdexcept>

#include "python/core/shots.hpp"

namespace hugrun::python {
namespace {

/// Writes or reads values, so that one description of a type serves both ways.
template <class Derived>
class Archive {
  public:
    template <class... Values>
    void operator()(Values&... values) {
        (visit(values), ...);
    }

  private:
    template <class Value>
    requires std::is_scalar_v<Value>
    void visit(Value& value) { static_cast<Derived&>(*this).bytes(&value, sizeof value); }

    template <class Items>
    requires requires(Items items) { items.resize(0); }
    void visit(Items& items) {
        std::size_t size = items.size();
        visit(size);
        items.resize(size);
        if constexpr (std::is_scalar_v<typename Items::value_type>) {
            if (size > 0) static_cast<Derived&>(*this).bytes(items.data(), size * sizeof items[0]);
        } else {
            for (auto& item : items) visit(item);
        }
    }

    template <class Value>
    void visit(std::optional<Value>& value) {
        bool is_there = value.has_value();
        visit(is_there);
        if (is_there) visit(value ? *value : value.emplace());
    }

    void visit(Datum& datum) {
        static const Datum kBlanks[] = {{false}, {std::int64_t{}}, {std::uint64_t{}},
                                        {0.0},   {std::string()},  {Datum::List()}};
        std::size_t index = datum.value.index();
        visit(index);
        if (index != datum.value.index()) datum = kBlanks[index % std::size(kBlanks)];
        std::visit([this](auto& value) { this->visit(value); }, datum.value);
    }

    void visit(Shot& ending) { (*this)(ending.ending, ending.returned, ending.code, ending.message); }
    void visit(Shots::Site& site) { (*this)(site.tag, site.kind, site.length); }
    void visit(Shots::Rows& rows) { (*this)(rows.site, rows.places, rows.bytes, rows.others); }
    void visit(Shots::Part& part) { (*this)(part.first, part.size, part.outputs, part.endings); }
};

struct Writer : Archive<Writer> {
    std::string out;

    void bytes(const void* data, std::size_t size) { out.append(static_cast<const char*>(data), size); }
};

struct Reader : Archive<Reader> {
    std::string_view in;

    void bytes(void* data, std::size_t size) {
        if (size > in.size()) throw std::invalid_argument("the pickled result is cut short");
        std::memcpy(data, in.data(), size);
        in.remove_prefix(size);
    }
};

}  // namespace

std::string Shots::save() {
    Writer writer;
    writer(sites_, endings_, parts_);
    return std::move(writer.out);
}

Shots Shots::load(std::string_view saved) {
    Shots shots(std::nullopt);
    Reader{{}, saved}(shots.sites_, shots.endings_, shots.parts_);
    return shots;
}

}  // namespace hugrun::python
