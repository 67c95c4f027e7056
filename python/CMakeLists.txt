find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS core/*.cpp)
# A wheel that asks for the stable ABI gets it; see scripts/wheel.sh. Any other build is for one version of Python.
nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS NOMINSIZE ${sources})
target_compile_definitions(_core PRIVATE HUGRUN_VERSION="${PROJECT_VERSION}")
target_link_libraries(_core PRIVATE hugrun_commands hugrun_internal hugrun::runtime)

if(SKBUILD)
    install(TARGETS _core hugrun_gpu LIBRARY DESTINATION hugrun)
    # pip writes hugrun-python to the same folder, from pyproject.toml's scripts.
    install(TARGETS hugrun RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
else()
    # With links to the Python sources beside the module, this build folder serves as a PYTHONPATH.
    set(package ${CMAKE_CURRENT_BINARY_DIR}/hugrun)
    set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
    file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/hugrun hugrun/*)
    foreach(file IN LISTS files)
        cmake_path(GET file PARENT_PATH folder)
        file(MAKE_DIRECTORY ${package}/${folder})
        file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/hugrun/${file} ${package}/${file} SYMBOLIC)
    endforeach()
    file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/libhugrun_gpu.so ${package}/libhugrun_gpu.so SYMBOLIC)
    configure_file(hugrun-python.in ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/hugrun-python @ONLY
        FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
endif()
