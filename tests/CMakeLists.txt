set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.c)
add_executable(unit ${unit_sources} ${PROJECT_SOURCE_DIR}/lib/rings.c ${PROJECT_SOURCE_DIR}/lib/ring_memory.c
    ${PROJECT_SOURCE_DIR}/lib/sandbox.c)
target_link_libraries(unit PRIVATE daemon PkgConfig::CHECK Threads::Threads)
add_test(NAME unit COMMAND unit)

if(NOT GRAPHTAP_GGML)
    message(STATUS "Only the unit tests are built; the others need -DGRAPHTAP_GGML=FOLDER")
    return()
endif()

add_executable(ggml_host support/ggml_host.c support/scenario.c)
target_link_libraries(ggml_host PRIVATE ggml Threads::Threads)

add_executable(opencl_host support/opencl_host.c support/opencl_tour.c support/opencl_corners.c
    support/opencl_objects.c support/scenario.c)
target_link_libraries(opencl_host PRIVATE OpenCL::OpenCL Threads::Threads)

# The same as libraries, for a program that unloads them and throws through them.
foreach(host ggml_host opencl_host)
    get_target_property(sources ${host} SOURCES)
    get_target_property(libraries ${host} LINK_LIBRARIES)
    add_library(${host}_module MODULE ${sources})
    target_link_libraries(${host}_module PRIVATE ${libraries})
endforeach()

# The benchmark links this again, with a ggml that it compiles for this machine.
add_executable(ggml_decode bench/ggml_decode.c bench/bypass.c support/scenario.c)
target_link_libraries(ggml_decode PRIVATE ggml Threads::Threads)

foreach(program opencl_launch opencl_work)
    add_executable(${program} bench/${program}.c support/scenario.c)
    target_link_libraries(${program} PRIVATE OpenCL::OpenCL Threads::Threads)
endforeach()

add_library(null_icd MODULE bench/null_icd.c)
add_library(page_out MODULE support/page_out.c)
add_library(other_layer MODULE support/other_layer.c)

add_executable(api_host support/api_host.c support/scenario.c)
target_link_libraries(api_host PRIVATE graphtap-preload Threads::Threads)

pkg_check_modules(SECCOMP REQUIRED IMPORTED_TARGET libseccomp)
foreach(driver api ggml opencl)
    add_executable(acts_${driver} support/acts/acts.c support/acts/work_${driver}.c support/scenario.c)
    target_link_libraries(acts_${driver} PRIVATE PkgConfig::SECCOMP Threads::Threads)
    # Lazy binding takes more stack than anything that the tests measure.
    target_link_options(acts_${driver} PRIVATE -Wl,-z,now)
endforeach()
target_link_libraries(acts_ggml PRIVATE ggml)
target_link_libraries(acts_opencl PRIVATE OpenCL::OpenCL)

add_executable(load support/load.c)
target_link_libraries(load PRIVATE graphtap-preload OpenCL::OpenCL)

if(GRAPHTAP_GGML_SOURCE)
    add_subdirectory(support/devices)
endif()

foreach(target capture history packing profile ring)
    add_executable(fuzz_${target} fuzz/${target}.c)
    target_link_libraries(fuzz_${target} PRIVATE daemon)
    if(GRAPHTAP_SANITIZE MATCHES fuzzer)
        target_link_options(fuzz_${target} PRIVATE -fsanitize=fuzzer)
    else()
        target_sources(fuzz_${target} PRIVATE fuzz/replay.c)
    endif()
endforeach()
