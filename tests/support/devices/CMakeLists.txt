include_directories(SYSTEM ${GRAPHTAP_GGML_SOURCE}/include ${GRAPHTAP_GGML_SOURCE}/src
    ${GRAPHTAP_CUDA_PACKAGES}/include)
link_libraries(Threads::Threads)
# Others' tables fix these functions' parameters.
add_compile_options(-Wno-unused-parameter)

# llama.cpp loads these, and has the ggml that they call.
add_link_options(-Wl,-z,nodelete)
add_library(mock_gpu MODULE mock_gpu.c mock_queue.c)
add_library(mock_cuda MODULE mock_gpu.c mock_queue.c mock_cuda.c)
add_library(mock_vulkan MODULE mock_gpu.c mock_queue.c mock_vulkan.c)
add_library(null_vulkan SHARED null_vulkan.c)
target_link_libraries(mock_vulkan PRIVATE null_vulkan)
add_library(vulkan_layer MODULE vulkan_layer.c)

add_library(cupti SHARED cupti_stand_in.c)
set_target_properties(cupti PROPERTIES SOVERSION 13
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/cupti)

# The tests link these with the ggml of their choice. Here they only meet the warnings and the linter.
add_library(device_programs OBJECT device_host.c rpc_server.c)
