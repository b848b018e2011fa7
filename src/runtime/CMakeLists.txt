# libheaphound. Internal functions are named hh__ and hidden, so that both builds export only hh_.

file(GLOB sources CONFIGURE_DEPENDS *.c)

add_library(runtime STATIC ${sources})
set_target_properties(runtime PROPERTIES OUTPUT_NAME heaphound C_VISIBILITY_PRESET hidden
                      POSITION_INDEPENDENT_CODE ON)
target_include_directories(runtime PUBLIC ${PROJECT_SOURCE_DIR}/include
                           PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(runtime PRIVATE HH_VERSION="${PROJECT_VERSION}")
target_link_libraries(runtime PUBLIC Threads::Threads)
