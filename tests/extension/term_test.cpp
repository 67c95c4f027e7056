#include <thread>

#include "hugrun/extension/registry.hpp"
#include "tests/support/test.hpp"

namespace hugrun::test {

TEST_CASE("each type has one spelling") {
    CHECK(types::boolean() == types::sum({{}, {}}));
    CHECK(types::boolean() == types::option({}));
    CHECK(types::tuple({types::usize()}) == types::sum({{types::usize()}}));
    CHECK(types::integer(5) != types::integer(6));
    const Term row = Term::variable(0, Term::list_kind(Term::type_kind()));
    CHECK(Term::concatenate(std::vector{Term::list({}), row}) == row);
}

TEST_CASE("a type is copyable if everything in it is") {
    CHECK(types::option({types::integer()}).is_copyable());
    CHECK_FALSE(types::option({types::tuple({types::qubit()})}).is_copyable());
    CHECK(Signature({types::qubit()}, {}).type().is_copyable());
    CHECK_FALSE(Term::variable(0, Term::type_kind()).is_copyable());
    CHECK(Term::variable(0, Term::type_kind(Bound::Copyable)).is_copyable());
}

TEST_CASE("types print as a person would write them") {
    CHECK(to_string(types::array(3, types::integer(5))) == "array[3, int32]");
    CHECK(to_string(types::option({types::qubit()})) == "option[qubit]");
    CHECK(to_string(Signature({types::boolean()}, {types::tuple({types::float64(), types::usize()})})) ==
          "(bool) -> (tuple[float64, usize])");
    CHECK(to_string(types::sum({{types::error()}, {}, {types::string()}})) == "sum([error] | [] | [string])");
}

TEST_CASE("rows hold only types") {
    CHECK(error_of([] { types::tuple({Term::nat(3)}); }).code() == Code::NotAType);
    const Term row = Term::variable(0, Term::list_kind(Term::type_kind()));
    CHECK(error_of([&] { Signature({row}, {}); }).code() == Code::NotAType);
}

TEST_CASE("a term with 2^100 leaves is substituted and printed in no time") {
    Type generic = Term::variable(0, Term::type_kind());
    Type concrete = types::usize();
    for (int i = 0; i < 100; ++i) {
        generic = types::tuple({generic, generic});
        concrete = types::tuple({concrete, concrete});
    }
    CHECK(Registry().substitute(generic, std::vector{types::usize()}) == concrete);
    CHECK(to_string(concrete).size() < 500);
}

TEST_CASE("terms past the depth limit are refused") {
    const Error error = error_of([] {
        Term term = Term::nat(0);
        for (std::size_t i = 0; i < kMaxTermDepth; ++i) term = Term::list({term});
    });
    CHECK(error.code() == Code::LimitExceeded);
}

TEST_CASE("threads that make and drop the same terms agree on them") {
    std::atomic<int> disagreements = 0;
    const auto churn = [&] {
        for (std::uint64_t i = 0; i < 20'000; ++i) {
            const Type first = types::array(1000 + i % 3, types::qubit());
            if (first != types::array(1000 + i % 3, types::qubit())) ++disagreements;
        }
    };
    std::thread other(churn);
    churn();
    other.join();
    CHECK(disagreements == 0);
}

}  // namespace hugrun::test
