file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
add_library(daemon STATIC ${sources})
target_link_libraries(daemon PUBLIC schemas PkgConfig::YAML PkgConfig::ZSTD PkgConfig::SYSTEMD m)

set(page_folder ${CMAKE_CURRENT_SOURCE_DIR}/formats/html/page)
file(GLOB page_files CONFIGURE_DEPENDS ${page_folder}/*)
set_source_files_properties(formats/html/html.c PROPERTIES OBJECT_DEPENDS "${page_files}"
    COMPILE_DEFINITIONS PAGE_FOLDER="${page_folder}")

add_executable(graphtapd main.c)
target_link_libraries(graphtapd PRIVATE daemon)
install(TARGETS graphtapd)
