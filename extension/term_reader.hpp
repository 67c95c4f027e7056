#pragma once

#include "extension/json.hpp"
#include "hugrun/extension/definition.hpp"

namespace hugrun {

/// Reads terms in the JSON forms that definitions, constants and the legacy package share.
class TermReader {
  public:
    /// Learns which extensions the types come from, and may rename them.
    class Observer {
      public:
        virtual ~Observer() = default;
        virtual std::string extension_name(std::string_view written) = 0;
        virtual void on_version(std::string_view extension, Version version) = 0;
    };

    /// Variables have the kinds that are recorded beside them.
    TermReader() = default;
    explicit TermReader(Observer& observer) : observer_(&observer) {}
    /// Variables have the kinds in `parameters`. Upstream's own definitions record other kinds than they
    /// declare, so what is recorded beside a variable is ignored.
    explicit TermReader(std::span<const Term> parameters) : parameters_(parameters) {}

    Type type(JsonView json) const;
    /// A sum type, whose `t` member is optional here.
    Type sum(JsonView json) const;
    /// A list term.
    Term row(JsonView json) const;
    Signature signature(JsonView json) const;
    Term argument(JsonView json) const;
    std::vector<Term> arguments(JsonView json) const;
    Term kind(JsonView json) const;
    std::vector<Term> kinds(JsonView json) const;

    /// Of an op or a type, whose own name is the member `key`.
    std::string qualified_name(JsonView json, std::string_view key) const;
    static std::optional<Version> extension_version(JsonView json);
    static Bound bound(JsonView json);

  private:
    Term row_item(JsonView json) const;
    Type opaque(JsonView json) const;
    Term list(JsonView json) const;
    Term variable(JsonView index, const Term& recorded_kind) const;

    std::optional<std::span<const Term>> parameters_;
    Observer* observer_ = nullptr;
};

}  // namespace hugrun
