find_package(pegtl 3 REQUIRED)

set(wire ${CMAKE_CURRENT_BINARY_DIR}/hugr.capnp)
add_custom_command(
    OUTPUT ${wire}.c++ ${wire}.h
    COMMAND ${CAPNP_COMPILER} compile -oc++:${CMAKE_CURRENT_BINARY_DIR}
            --src-prefix ${PROJECT_SOURCE_DIR}/schemas ${PROJECT_SOURCE_DIR}/schemas/hugr.capnp
    DEPENDS ${PROJECT_SOURCE_DIR}/schemas/hugr.capnp
    VERBATIM)

set_source_files_properties(${wire}.c++ PROPERTIES COMPILE_OPTIONS -includegraph/io/capnp.hpp)

hugrun_library(graph ${wire}.c++ ${wire}.h)
target_include_directories(hugrun_graph SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(hugrun_graph
    PUBLIC hugrun::extension Boost::headers
    PRIVATE Boost::context PkgConfig::capnp PkgConfig::zstd $<BUILD_INTERFACE:taocpp::pegtl>)
