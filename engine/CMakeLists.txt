file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(engine STATIC ${sources})
target_link_libraries(engine PUBLIC schemas PkgConfig::YAML PkgConfig::ZSTD PkgConfig::UTF8PROC
    PkgConfig::SYSTEMD PkgConfig::DW ${IBERTY} Threads::Threads m)

set(page_folder ${CMAKE_CURRENT_SOURCE_DIR}/output/html/page)
file(GLOB page_files CONFIGURE_DEPENDS ${page_folder}/*)
set_source_files_properties(output/html/html.c PROPERTIES OBJECT_DEPENDS "${page_files}"
    COMPILE_DEFINITIONS PAGE_FOLDER="${page_folder}")
