# libhugrun_gpu.so: the runtime's GPU modules behind the gpu_* interface.
add_library(hugrun_gpu SHARED abi.cpp)
target_link_libraries(hugrun_gpu PRIVATE hugrun_internal hugrun::runtime)
set_target_properties(hugrun_gpu PROPERTIES
    CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
# It installs signal handlers, so it must stay loaded.
target_link_options(hugrun_gpu PRIVATE LINKER:--as-needed,--gc-sections,--exclude-libs,ALL,-z,defs,-z,nodelete)
