file(GLOB sources CONFIGURE_DEPENDS *.c ${PROJECT_SOURCE_DIR}/drivers/*/*.c)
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
set_source_files_properties(${PROJECT_SOURCE_DIR}/drivers/opencl/exports.c
    ${PROJECT_SOURCE_DIR}/drivers/opencl/lookup.c PROPERTIES COMPILE_OPTIONS -fno-lto)
# Unwind tables let a C++ exception pass through a hook.
target_compile_options(graphtap-preload PRIVATE -fasynchronous-unwind-tables)
# nodelete: patched tables and the helper thread point into the library for good.
target_link_options(graphtap-preload PRIVATE
    -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map -Wl,-z,nodelete -Wl,--as-needed)
target_link_libraries(graphtap-preload PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
install(TARGETS graphtap-preload)
