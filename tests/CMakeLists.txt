find_package(Catch2 REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(hugrun_test_support OBJECT ${support})
target_link_libraries(hugrun_test_support PUBLIC hugrun_internal hugrun::graph rapidcheck)
target_compile_definitions(hugrun_test_support PRIVATE HUGRUN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(hugrun_test_support PUBLIC Catch2::Catch2)
# Tests compile in less than half the time without optimisation.
target_compile_options(hugrun_test_support PUBLIC -O0)

# The program test_NAME, from every source under a folder but those of the GPU tests below.
function(hugrun_test name folder)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    list(FILTER sources EXCLUDE REGEX "/tests/runtime/(gpu|cuda)/")
    add_executable(test_${name} ${sources})
    target_link_libraries(test_${name} PRIVATE hugrun_test_support ${ARGN})
    add_test(NAME ${name} COMMAND test_${name})
endfunction()

hugrun_test(extension extension)
hugrun_test(graph graph)
hugrun_test(runtime runtime hugrun::runtime)

# The tests in runtime/gpu/portable run on each back end that the program which holds them offers.
file(GLOB portable CONFIGURE_DEPENDS runtime/gpu/portable/*.cpp)
add_library(hugrun_gpu_tests OBJECT ${portable})
target_link_libraries(hugrun_gpu_tests PUBLIC hugrun_test_support hugrun::runtime)

function(hugrun_gpu_test name)
    file(GLOB sources CONFIGURE_DEPENDS runtime/${name}/*.cpp)
    add_executable(test_${name} ${sources})
    target_link_libraries(test_${name} PRIVATE hugrun_gpu_tests hugrun_test_support ${ARGN})
    add_test(NAME ${name} COMMAND test_${name})
    # After each of these, CUDA cannot be used again in the same process.
    foreach(fault IN ITEMS trap hang)
        add_test(NAME ${name}_${fault} COMMAND test_${name} [${fault}])
    endforeach()
endfunction()

hugrun_gpu_test(gpu)

# These tests need the CUDA Toolkit's headers and NVRTC, but no GPU.
option(HUGRUN_NEED_TOOLKIT "Fail if the tests that need the CUDA Toolkit cannot be built" OFF)
find_path(CUDA_INCLUDE cuda.h HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)
find_file(CUDA_STUB libcuda.so HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES lib64/stubs lib/stubs NO_DEFAULT_PATH)
if(CUDA_INCLUDE AND CUDA_STUB)
    # With the driver's own name, this is what dlopen finds in a program that links it.
    add_library(driver_stand_in SHARED runtime/cuda/stand_in/stand_in.cpp runtime/cuda/stand_in/state_kernels.cpp)
    set_target_properties(driver_stand_in PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
    target_include_directories(driver_stand_in SYSTEM PUBLIC ${CUDA_INCLUDE})
    target_compile_options(driver_stand_in PRIVATE -Wno-unknown-pragmas)
    # ThreadSanitizer would keep the last frames of every fiber that has ended.
    set_source_files_properties(runtime/cuda/stand_in/state_kernels.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
    # Boost's assertions call a part of its archive that a shared library cannot hold.
    target_compile_definitions(driver_stand_in PRIVATE BOOST_DISABLE_ASSERTS)
    target_link_libraries(driver_stand_in PRIVATE hugrun_internal Boost::context Threads::Threads)

    hugrun_gpu_test(cuda driver_stand_in)
    add_test(NAME cuda_overflow COMMAND test_cuda [overflow])
    target_compile_definitions(test_cuda PRIVATE HUGRUN_CUDA_STUB="${CUDA_STUB}")
elseif(HUGRUN_NEED_TOOLKIT)
    message(FATAL_ERROR "The CUDA Toolkit was not found; set CUDA_HOME")
else()
    message(STATUS "No CUDA Toolkit: device code will not be compiled in the tests")
endif()
