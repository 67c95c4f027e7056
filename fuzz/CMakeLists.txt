# The libFuzzer targets. As a project of its own (see run.sh) this needs clang, and builds the libraries
# with sanitizers. Within the main build it only compiles the targets' sources, so that they stay in step.
cmake_minimum_required(VERSION 3.22)

if(TARGET hugrun::graph)
    file(GLOB sources CONFIGURE_DEPENDS *.cpp)
    add_library(hugrun_fuzz_sources OBJECT ${sources})
    target_link_libraries(hugrun_fuzz_sources PRIVATE hugrun_internal hugrun::graph hugrun::runtime PkgConfig::capnp)
    return()
endif()

project(hugrun_fuzz LANGUAGES CXX)
set(CMAKE_BUILD_TYPE Fuzz)
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
add_compile_options(-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS ${sanitizers} -fsanitize=fuzzer-no-link)
add_link_options(${sanitizers})
add_subdirectory(.. hugrun EXCLUDE_FROM_ALL)

find_package(PkgConfig REQUIRED)
pkg_check_modules(capnp REQUIRED IMPORTED_TARGET capnp)

function(hugrun_fuzzer name library)
    add_executable(fuzz_${name} ${name}.cpp ${ARGN})
    target_link_libraries(fuzz_${name} PRIVATE hugrun_internal hugrun::${library} PkgConfig::capnp)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endfunction()

hugrun_fuzzer(binary graph exercise.cpp)
hugrun_fuzzer(text graph exercise.cpp)
hugrun_fuzzer(json graph exercise.cpp json_mutator.cpp)
hugrun_fuzzer(manifest runtime json_mutator.cpp)
hugrun_fuzzer(config runtime)
hugrun_fuzzer(module_data runtime json_mutator.cpp)
hugrun_fuzzer(noise_model runtime json_mutator.cpp)
hugrun_fuzzer(pauli_sum runtime)
hugrun_fuzzer(pytket runtime json_mutator.cpp)
