# libheaphound, static and shared, and what other projects need to find it once it is installed.
# Functions shared between its files are named hh__ and hidden, so both builds export only hh_.
include(CMakePackageConfigHelpers)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(runtime_objects OBJECT ${sources})
set_target_properties(runtime_objects PROPERTIES C_VISIBILITY_PRESET hidden
                      POSITION_INDEPENDENT_CODE ON)
target_include_directories(runtime_objects PRIVATE ${PROJECT_SOURCE_DIR}/include
                           ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(runtime_objects PRIVATE HH_VERSION="${PROJECT_VERSION}")
target_compile_options(runtime_objects PRIVATE -fno-semantic-interposition)

add_library(runtime STATIC $<TARGET_OBJECTS:runtime_objects>)
add_library(runtime_shared SHARED $<TARGET_OBJECTS:runtime_objects>)
set_target_properties(runtime PROPERTIES OUTPUT_NAME heaphound EXPORT_NAME static)
set_target_properties(runtime_shared PROPERTIES OUTPUT_NAME heaphound EXPORT_NAME heaphound
                      VERSION ${PROJECT_VERSION} SOVERSION 0)
target_link_options(runtime_shared PRIVATE -Wl,-Bsymbolic-functions)
foreach(library runtime runtime_shared)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
endforeach()

# Both package files find the library relative to themselves, so an installed tree can be moved.
set(pkgconfig_folder ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/heaphound)
file(RELATIVE_PATH pkgconfig_to_includes ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(heaphound.pc.in heaphound.pc @ONLY)
write_basic_package_version_file(heaphound-config-version.cmake COMPATIBILITY AnyNewerVersion)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)
install(TARGETS runtime runtime_shared EXPORT heaphound-targets)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/heaphound TYPE INCLUDE)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/heaphound.pc DESTINATION ${pkgconfig_folder})
install(EXPORT heaphound-targets NAMESPACE heaphound:: DESTINATION ${package_folder})
install(FILES heaphound-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/heaphound-config-version.cmake
        DESTINATION ${package_folder})
