# What every target of the project shares. Internal headers are included by their path from the root.
add_library(hugrun_internal INTERFACE)
target_include_directories(hugrun_internal INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(hugrun_internal INTERFACE fmt::fmt)
# Contraction would make floating-point results depend on the processor.
target_compile_options(hugrun_internal INTERFACE
    -Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off $<$<BOOL:${HUGRUN_WERROR}>:-Werror>)
# Arm's `char` is unsigned, and bytes from 128 up must be read in the same way on every processor.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    target_compile_options(hugrun_internal INTERFACE -fsigned-char)
endif()

# The library hugrun::NAME, from every source under the current folder and any further ones given.
function(hugrun_library name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
    add_library(hugrun_${name} STATIC ${sources} ${ARGN})
    add_library(hugrun::${name} ALIAS hugrun_${name})
    target_include_directories(hugrun_${name} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
    target_compile_features(hugrun_${name} PUBLIC cxx_std_20)
    target_link_libraries(hugrun_${name} PRIVATE $<BUILD_INTERFACE:hugrun_internal> fmt::fmt)
    # One build serves programs and the Python module. With nothing to interpose, it inlines as a program does.
    set_target_properties(hugrun_${name} PROPERTIES EXPORT_NAME ${name}
        POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
    target_compile_options(hugrun_${name} PRIVATE -fno-semantic-interposition)
endfunction()

# Loading shared libraries would be a third of a small run, so programs link the archives of these imported
# targets. Archives are not position-independent, so anything else links the shared libraries.
function(hugrun_prefer_archives)
    foreach(target IN LISTS ARGN)
        get_target_property(libraries ${target} INTERFACE_LINK_LIBRARIES)
        set(chosen "")
        foreach(library IN LISTS libraries)
            string(REGEX REPLACE "\\.(a|so)$" "" stem ${library})
            # Before version 2.34, this part of glibc is a library of its own. It must match the rest.
            if(EXISTS ${stem}.a AND EXISTS ${stem}.so AND NOT stem MATCHES "/libpthread$")
                set(library "$<IF:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>,${stem}.a,${stem}.so>")
            endif()
            list(APPEND chosen ${library})
        endforeach()
        set_target_properties(${target} PROPERTIES INTERFACE_LINK_LIBRARIES "${chosen}")
    endforeach()
endfunction()

# Sets the variable FUNCTION to a generated source that defines that function; see Embed.cmake.
function(hugrun_embed function)
    cmake_parse_arguments(embed SQUEEZE "" FILES ${ARGN})
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
    set(script ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
    add_custom_command(
        OUTPUT ${output}
        COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -DFUNCTION=${function} -DSQUEEZE=${embed_SQUEEZE}
                "-DFILES=${embed_FILES}" -P ${script}
        DEPENDS ${embed_FILES} ${script}
        VERBATIM)
    set(${function} ${output} PARENT_SCOPE)
endfunction()
