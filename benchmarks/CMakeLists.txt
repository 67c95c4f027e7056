# Each source is one program, bench_NAME, which a script beside it runs next to its peer.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(bench_${name} ${source})
    target_link_libraries(bench_${name} PRIVATE hugrun_internal hugrun::runtime)
endforeach()
