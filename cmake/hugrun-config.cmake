# Gives hugrun::extension, hugrun::graph, hugrun::runtime and hugrun_add_plugin. Each of the three is a component,
# which brings those before it. A plugin needs only `extension`, and so only fmt.
include(CMakeFindDependencyMacro)

foreach(hugrun_component IN LISTS hugrun_FIND_COMPONENTS)
    if(hugrun_component MATCHES "^(extension|graph|runtime)$")
        set(hugrun_${hugrun_component}_FOUND TRUE)
    elseif(hugrun_FIND_REQUIRED_${hugrun_component})
        set(hugrun_FOUND FALSE)
        set(hugrun_NOT_FOUND_MESSAGE "Its components are extension, graph and runtime, not ${hugrun_component}.")
        return()
    endif()
endforeach()

find_dependency(fmt 8)
include(${CMAKE_CURRENT_LIST_DIR}/hugrun-extension.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Plugin.cmake)

if(NOT hugrun_FIND_COMPONENTS OR hugrun_FIND_COMPONENTS MATCHES "graph|runtime")
    find_dependency(Boost 1.74 CONFIG COMPONENTS context)
    find_dependency(PkgConfig)
    pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
    pkg_check_modules(capnp REQUIRED IMPORTED_TARGET capnp)
    include(${CMAKE_CURRENT_LIST_DIR}/hugrun-graph.cmake)
endif()

if(NOT hugrun_FIND_COMPONENTS OR hugrun_FIND_COMPONENTS MATCHES "runtime")
    find_dependency(OpenMP COMPONENTS CXX)
    find_dependency(Threads)
    pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)
    include(${CMAKE_CURRENT_LIST_DIR}/hugrun-runtime.cmake)
endif()
