find_package(Catch2 REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(hugrun_test_support OBJECT ${support})
target_link_libraries(hugrun_test_support PUBLIC hugrun_internal hugrun::graph rapidcheck)
target_compile_definitions(hugrun_test_support PRIVATE HUGRUN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(hugrun_test_support PUBLIC Catch2::Catch2)
# Tests compile in less than half the time without optimisation.
target_compile_options(hugrun_test_support PUBLIC -O0)

# The program test_NAME, from every source under a folder.
function(hugrun_test name folder)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    add_executable(test_${name} ${sources})
    target_link_libraries(test_${name} PRIVATE hugrun_test_support ${ARGN})
    add_test(NAME ${name} COMMAND test_${name})
endfunction()

hugrun_test(extension extension)
hugrun_test(graph graph)
