#pragma once

#include <algorithm>
#include <memory>
#include <vector>

namespace hugrun::vm {

/// Holds what extensions keep for one side of a group: at most one value of each type. A copy shares each
/// value until either of the two asks for it.
class Locals {
  public:
    /// Returns the one `T`, which is made on first use.
    template <class T>
    T& get() {
        auto found = std::ranges::find_if(values_, [](const std::shared_ptr<Value>& value) {
            return dynamic_cast<const ValueOf<T>*>(value.get()) != nullptr;
        });
        if (found == values_.end()) found = values_.insert(found, std::make_shared<ValueOf<T>>());
        if (found->use_count() > 1) *found = (*found)->clone();
        return static_cast<ValueOf<T>&>(**found).value;
    }
    void clear() { values_.clear(); }

    /// Returns whether the two hold equal values. It first drops those that are as if never used.
    bool matches(Locals& other);

  private:
    struct Value {
        virtual ~Value() = default;
        virtual std::shared_ptr<Value> clone() const = 0;
        virtual bool equals(const Value& other) const = 0;
        virtual bool is_initial() const = 0;
    };

    template <class T>
    struct ValueOf final : Value {
        T value = {};

        std::shared_ptr<Value> clone() const override { return std::make_shared<ValueOf>(*this); }
        bool is_initial() const override { return value == T(); }
        bool equals(const Value& other) const override {
            const auto* same = dynamic_cast<const ValueOf*>(&other);
            return same != nullptr && same->value == value;
        }
    };

    std::vector<std::shared_ptr<Value>> values_;
};

}  // namespace hugrun::vm
