file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(graphtap ${sources})
target_link_libraries(graphtap PRIVATE daemon)
add_dependencies(graphtap graphtap-preload)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(graphtap PRIVATE INSTALLED_LIBRARY_FOLDER="${bin_to_lib}")
install(TARGETS graphtap)
