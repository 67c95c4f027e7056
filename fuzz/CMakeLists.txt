# The libFuzzer targets. As a project of its own (see run.sh) this needs clang, and builds the libraries
# with sanitizers. Within the main build it only compiles the targets' sources, so that they stay in step.
cmake_minimum_required(VERSION 3.22)
set(targets binary text json)

if(TARGET hugrun::graph)
    list(TRANSFORM targets APPEND .cpp)
    add_library(hugrun_fuzz_sources OBJECT exercise.cpp ${targets})
    target_link_libraries(hugrun_fuzz_sources PRIVATE hugrun_internal hugrun::graph PkgConfig::capnp)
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

add_library(exercise OBJECT exercise.cpp)
target_link_libraries(exercise PUBLIC hugrun_internal hugrun::graph PkgConfig::capnp)
foreach(target IN LISTS targets)
    add_executable(fuzz_${target} ${target}.cpp)
    target_link_libraries(fuzz_${target} PRIVATE exercise)
    target_link_options(fuzz_${target} PRIVATE -fsanitize=fuzzer)
endforeach()
