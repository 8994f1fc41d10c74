file(GLOB sources CONFIGURE_DEPENDS *.c */*.c ${PROJECT_SOURCE_DIR}/drivers/*/*.c)
add_library(graphtap-preload SHARED ${sources})
add_dependencies(graphtap-preload schemas)
set_target_properties(graphtap-preload PROPERTIES
    OUTPUT_NAME graphtap
    C_VISIBILITY_PRESET hidden
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# The hot paths cross files.
include(CheckIPOSupported)
check_ipo_supported(RESULT has_ipo)
if(has_ipo AND NOT GRAPHTAP_SANITIZE)
    set_target_properties(graphtap-preload PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
endif()
# Link-time optimisation does not see the symbols that assembly defines and uses.
file(GLOB passages CONFIGURE_DEPENDS process/*.c)
set_source_files_properties(${passages} ${PROJECT_SOURCE_DIR}/drivers/opencl/exports.c
    ${PROJECT_SOURCE_DIR}/drivers/onnxruntime/kernels.c
    PROPERTIES COMPILE_OPTIONS -fno-lto)
# Unwind tables let a C++ exception pass through a hook.
target_compile_options(graphtap-preload PRIVATE -fasynchronous-unwind-tables)
# Hooks run on the program's stacks, which can be small.
if(NOT GRAPHTAP_SANITIZE)
    target_compile_options(graphtap-preload PRIVATE -Wframe-larger-than=1024)
endif()
# nodelete: patched tables point into the library for good. now: lazy binding takes kilobytes of stack.
target_link_options(graphtap-preload PRIVATE
    -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map -Wl,-z,nodelete,-z,now -Wl,--as-needed)
# The unwinder is linked in, so that the library needs only glibc.
target_link_options(graphtap-preload PRIVATE -static-libgcc)
target_link_libraries(graphtap-preload PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
install(TARGETS graphtap-preload)

file(RELATIVE_PATH prefix_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
configure_file(graphtap.pc.in ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/pkgconfig/graphtap.pc @ONLY)
configure_file(graphtap.h ${PROJECT_BINARY_DIR}/include/graphtap.h COPYONLY)
target_include_directories(graphtap-preload INTERFACE ${PROJECT_BINARY_DIR}/include)
install(FILES graphtap.h TYPE INCLUDE)
install(FILES ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/pkgconfig/graphtap.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
