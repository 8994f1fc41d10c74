add_executable(graphtap-schemas
    generator/emit.c generator/emit_fields.c generator/emit_profile.c generator/emit_records.c
    generator/emit_commands.c generator/emit_completion.c generator/emit_help.c generator/emit_man_page.c
    generator/main.c generator/source.c)
target_link_libraries(graphtap-schemas PRIVATE PkgConfig::YAML)
set_target_properties(graphtap-schemas PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools)

set(generated ${PROJECT_BINARY_DIR}/generated/schemas)
set(outputs ${generated}/graphtap.1 ${generated}/graphtapd.8 ${generated}/completion.bash)
foreach(stem records fields profile_keys commands)
    list(APPEND outputs ${generated}/${stem}.h ${generated}/${stem}.c ${generated}/${stem}.md)
endforeach()
file(GLOB inputs CONFIGURE_DEPENDS *.yaml profiles/*.yaml)
add_custom_command(
    OUTPUT ${outputs}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}
    COMMAND graphtap-schemas ${CMAKE_CURRENT_SOURCE_DIR} ${generated}
    DEPENDS graphtap-schemas ${inputs}
    COMMENT "Generating C and reference pages from the schemas")

# The library uses only the generated headers: it depends on this target without linking it.
add_library(schemas STATIC ${outputs})
