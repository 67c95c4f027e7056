find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(hugrun ${sources})
target_compile_definitions(hugrun PRIVATE HUGRUN_VERSION="${PROJECT_VERSION}")
target_link_libraries(hugrun PRIVATE hugrun_internal hugrun::runtime CLI11::CLI11)
# See own_fmt.cpp. A system whose C++ library has no archive can turn this off.
option(HUGRUN_STATIC_COMMAND "Link the C++ library into the command, which then starts sooner" ON)
if(HUGRUN_STATIC_COMMAND)
    # Plugins use the shared C++ library, and must not find a part of this copy in its place.
    target_link_options(hugrun PRIVATE
        -static-libstdc++ -static-libgcc LINKER:--as-needed,--gc-sections,--exclude-libs,ALL)
endif()
