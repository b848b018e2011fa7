# The library and its threaded tests once more, under ThreadSanitizer, which excludes the other
# sanitizers. Without AddressSanitizer, arenas also take their inline path.
foreach(property COMPILE_OPTIONS LINK_OPTIONS)
  get_directory_property(options ${property})
  list(FILTER options EXCLUDE REGEX "^-fsanitize=")
  set_directory_properties(PROPERTIES ${property} "${options};-fsanitize=thread")
endforeach()
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)

get_target_property(sources runtime_objects SOURCES)
add_library(runtime_tsan STATIC ${sources})
target_include_directories(runtime_tsan PUBLIC ${PROJECT_SOURCE_DIR}/include
                           ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(runtime_tsan PRIVATE HH_VERSION="${PROJECT_VERSION}")
target_link_libraries(runtime_tsan PUBLIC Threads::Threads ${CMAKE_DL_LIBS} PkgConfig::cmocka)

# ThreadSanitizer cannot start under the wide address randomization of recent kernels.
execute_process(COMMAND setarch -R true RESULT_VARIABLE refused OUTPUT_QUIET ERROR_QUIET)
if(NOT refused)
  set(launcher setarch -R)
endif()

foreach(part arena cache intern job table watchdog)
  add_executable(runtime_${part}_tsan ../${part}_test.c)
  target_link_libraries(runtime_${part}_tsan PRIVATE runtime_tsan)
  add_test(NAME runtime/${part}_tsan COMMAND ${launcher} $<TARGET_FILE:runtime_${part}_tsan>)
  set_tests_properties(runtime/${part}_tsan PROPERTIES TIMEOUT 300)
endforeach()
