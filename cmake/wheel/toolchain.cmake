# The toolchain of a manylinux wheel, which scripts/wheel-toolchain.sh installs.
# The environment names the processor (WHEEL_ARCH) and the toolchain's folder (WHEEL_FOLDER).
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR $ENV{WHEEL_ARCH})
set(CMAKE_C_COMPILER $ENV{WHEEL_FOLDER}/tools/bin/$ENV{WHEEL_ARCH}-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER $ENV{WHEEL_FOLDER}/tools/bin/$ENV{WHEEL_ARCH}-conda-linux-gnu-g++)

# Libraries come from the toolchain's folder alone, because the system's need a newer glibc.
set(CMAKE_LIBRARY_ARCHITECTURE $ENV{WHEEL_ARCH}-linux-gnu)
set(CMAKE_FIND_ROOT_PATH $ENV{WHEEL_FOLDER}/libraries)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(ENV{PKG_CONFIG_LIBDIR}
    ${CMAKE_FIND_ROOT_PATH}/usr/lib/pkgconfig:${CMAKE_FIND_ROOT_PATH}/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/pkgconfig)

# The C++ library of those systems is too old for C++20, so each shared library holds a copy. The list of exports
# keeps that copy apart from any other in the process.
set(flags "-static-libstdc++ -Wl,--gc-sections,--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map")
set(CMAKE_SHARED_LINKER_FLAGS_INIT ${flags})
set(CMAKE_MODULE_LINKER_FLAGS_INIT ${flags})
