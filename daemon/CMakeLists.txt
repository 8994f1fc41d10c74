file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
add_library(daemon STATIC ${sources})
target_link_libraries(daemon PUBLIC engine)

add_executable(graphtapd main.c)
target_link_libraries(graphtapd PRIVATE daemon)
install(TARGETS graphtapd)
