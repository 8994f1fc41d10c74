file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
set(protos ${PROJECT_SOURCE_DIR}/schemas)
set(generated ${PROJECT_BINARY_DIR}/generated/schemas)
foreach(stem perfetto pprof)
    add_custom_command(
        OUTPUT ${generated}/${stem}.pb-c.c ${generated}/${stem}.pb-c.h
        COMMAND ${PROTOC_C} --proto_path=${protos} --c_out=${generated} ${stem}.proto
        DEPENDS schemas ${protos}/${stem}.proto)
    list(APPEND sources ${generated}/${stem}.pb-c.c)
endforeach()
add_library(engine STATIC ${sources})
target_link_libraries(engine PUBLIC schemas PkgConfig::YAML PkgConfig::ZSTD PkgConfig::UTF8PROC
    PkgConfig::SYSTEMD PkgConfig::DW PkgConfig::PROTOBUF_C PkgConfig::ZLIB ${IBERTY} Threads::Threads m)

set(page_folder ${CMAKE_CURRENT_SOURCE_DIR}/output/html/page)
file(GLOB page_files CONFIGURE_DEPENDS ${page_folder}/*)
set_source_files_properties(output/html/html.c PROPERTIES OBJECT_DEPENDS "${page_files}"
    COMPILE_DEFINITIONS PAGE_FOLDER="${page_folder}")
