# The ggml driver as an archive for --wrap, with the same hooks that the preload exports.
file(STRINGS ${PROJECT_SOURCE_DIR}/lib/exports.map hooked REGEX "^ *ggml_[a-z_]+;")
string(REGEX MATCHALL "ggml_[a-z_]+" hooked "${hooked}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/lib/exports.map)
set(wrap_flags -Wl)
foreach(name ${hooked})
    string(APPEND wrap_flags ",--wrap=${name}")
    string(APPEND hooked_list "X(${name}) ")
    list(APPEND renames --redefine-sym ${name}=__wrap_${name})
endforeach()

file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/lib/*.c
    ${PROJECT_SOURCE_DIR}/lib/graph/*.c ${PROJECT_SOURCE_DIR}/lib/device/launches.c ../*.c)
list(REMOVE_ITEM sources ${PROJECT_SOURCE_DIR}/lib/symbols.c
    ${PROJECT_SOURCE_DIR}/drivers/ggml/wrap/../registry.c)
add_library(wrap-objects OBJECT ${sources})
add_library(wrap-symbols OBJECT symbols.c)
file(CONFIGURE OUTPUT hooked.h CONTENT "#define HOOKED_FUNCTIONS(X) ${hooked_list}\n")
target_include_directories(wrap-symbols PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
foreach(target wrap-objects wrap-symbols)
    add_dependencies(${target} schemas)
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_compile_options(${target} PRIVATE -fasynchronous-unwind-tables)
endforeach()

# One object in which only the hooks are global, so that no name of ours meets one of the program's.
set(archive ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libgraphtap-wrap.a)
add_custom_command(
    OUTPUT ${archive}
    COMMAND ${CMAKE_LINKER} -r -o hooks.o $<TARGET_OBJECTS:wrap-objects>
    COMMAND ${CMAKE_OBJCOPY} ${renames} hooks.o
    COMMAND ${CMAKE_LINKER} -r -o graphtap-wrap.o hooks.o $<TARGET_OBJECTS:wrap-symbols>
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=__wrap_* graphtap-wrap.o
    COMMAND ${CMAKE_AR} rcs ${archive} graphtap-wrap.o
    DEPENDS wrap-objects wrap-symbols $<TARGET_OBJECTS:wrap-objects> $<TARGET_OBJECTS:wrap-symbols>
    COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(graphtap-wrap ALL DEPENDS ${archive})

set(description ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/pkgconfig/graphtap-wrap.pc)
configure_file(graphtap-wrap.pc.in ${description} @ONLY)
install(FILES ${archive} DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(FILES ${description} DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
