# Only the headers of these are used.
find_path(HIGHWAY_INCLUDE hwy/highway.h REQUIRED)
find_path(RANDOM123_INCLUDE Random123/philox.h REQUIRED)
find_path(XXHASH_INCLUDE xxhash.h REQUIRED)

file(GLOB_RECURSE prelude CONFIGURE_DEPENDS gpu/prelude/*.cuh)
hugrun_embed(embedded_prelude FILES ${prelude})
file(GLOB decoder_code CONFIGURE_DEPENDS decoders/device/*.cuh)
hugrun_embed(embedded_decoders FILES ${decoder_code})
hugrun_embed(embedded_state_kernels FILES ${CMAKE_CURRENT_SOURCE_DIR}/states/vector/cuda/layout.cuh
    ${CMAKE_CURRENT_SOURCE_DIR}/states/vector/cuda/kernels.cuh)
hugrun_library(runtime ${embedded_prelude} ${embedded_state_kernels} ${embedded_decoders})
target_include_directories(hugrun_runtime SYSTEM PRIVATE ${HIGHWAY_INCLUDE} ${RANDOM123_INCLUDE} ${XXHASH_INCLUDE})
target_link_libraries(hugrun_runtime PUBLIC hugrun::graph
    PRIVATE Boost::context PkgConfig::yaml OpenMP::OpenMP_CXX Threads::Threads ${CMAKE_DL_LIBS} rt)

# Eigen is only headers, and only these sources see them.
get_target_property(eigen_include Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
set_source_files_properties(states/algebra/routines.cpp states/algebra/routines_avx2.cpp states/algebra/routines_avx512.cpp
    PROPERTIES COMPILE_OPTIONS "-isystem${eigen_include}")

# This source belongs to the shared library alone.
set_source_files_properties(gpu/exported/abi.cpp PROPERTIES HEADER_FILE_ONLY ON)
add_subdirectory(gpu/exported)

# Highway's assertions would need its library. Targets that are never chosen would only slow the build. On Arm the kernels
# use NEON, because they keep vectors in arrays, which SVE's vectors of unknown size do not allow.
set(highway_targets "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL)")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    # The second turns off Highway's dispatch, which would compile for NEON with the optional cryptography instructions.
    set(highway_targets "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)" TOOLCHAIN_MISS_SYS_AUXV_H)
endif()
set_source_files_properties(states/vector/kernels.cpp states/mps/kernels.cpp decoders/sweep.cpp lanes/draw_kernels.cpp
    PROPERTIES COMPILE_DEFINITIONS "HWY_IS_DEBUG_BUILD=0;${highway_targets}")
# GCC would otherwise merge the handlers' jumps into one, which the processor predicts less well.
set_source_files_properties(vm/interpreter.cpp PROPERTIES COMPILE_OPTIONS
    "$<$<CXX_COMPILER_ID:GNU>:--param=max-goto-duplication-insns=32>")
