#pragma once

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <functional>
#include <optional>
#include <string>

#include "extension/temporary_folder.hpp"
#include "hugrun/extension/error.hpp"
#include "hugrun/extension/types.hpp"

namespace hugrun::test {

/// The `Error` that `action` throws. The test fails if there is none.
Error error_of(const std::function<void()>& action);

bool mentions(std::string_view text, std::string_view part);

/// A file of the project, by its path from the root; or from `$HUGRUN_TEST_ROOT`, where that is set.
std::string project_file(std::string_view path);

/// A file of the outside data in `$HUGRUN_SHARED`; nothing where that is not set.
std::optional<std::string> shared_file(std::string_view path);

using ScratchFolder = TemporaryFolder;

}  // namespace hugrun::test

template <>
struct Catch::StringMaker<hugrun::Code> {
    static std::string convert(hugrun::Code code) { return std::string(to_string(code)); }
};

template <>
struct Catch::StringMaker<hugrun::Term> {
    static std::string convert(const hugrun::Term& term) { return to_string(term); }
};

template <>
struct Catch::StringMaker<hugrun::Signature> {
    static std::string convert(const hugrun::Signature& signature) { return to_string(signature); }
};
