set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
find_library(CLBLAST clblast REQUIRED)

add_executable(clblast_network clblast_network.c)
target_link_libraries(clblast_network PRIVATE ${CLBLAST} OpenCL::OpenCL m)

add_executable(ggml_network ggml_network.c)
target_link_libraries(ggml_network PRIVATE ggml)

add_executable(own_runtime own_runtime.c)
target_link_libraries(own_runtime PRIVATE graphtap-preload)
