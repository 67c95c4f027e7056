find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(hugrun ${sources})
target_compile_definitions(hugrun PRIVATE HUGRUN_VERSION="${PROJECT_VERSION}")
target_link_libraries(hugrun PRIVATE hugrun_internal hugrun::runtime CLI11::CLI11)
