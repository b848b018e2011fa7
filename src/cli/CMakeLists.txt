# Every file commands/NAME.c defines `const Command NAME_command`. This writes the list of them.
file(GLOB command_files CONFIGURE_DEPENDS commands/*.c)
set(command_list "")
foreach(file IN LISTS command_files)
  get_filename_component(name ${file} NAME_WE)
  string(APPEND command_list "COMMAND(${name})\n")
endforeach()
file(CONFIGURE OUTPUT command_list.h CONTENT "${command_list}")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(heaphound ${sources})
set_target_properties(heaphound PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(heaphound PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(heaphound PRIVATE HEAPHOUND_VERSION="${PROJECT_VERSION}")

pkg_check_modules(cli_packages REQUIRED IMPORTED_TARGET jansson sqlite3 libmicrohttpd)
target_link_libraries(heaphound PRIVATE render PkgConfig::cli_packages)
foreach(part IN ITEMS formats analysis attach watch classpath)
  target_link_libraries(heaphound PRIVATE $<TARGET_NAME_IF_EXISTS:${part}>)
endforeach()

install(TARGETS heaphound)

# The name under which heaphound is a compiler launcher.
file(CREATE_LINK heaphound ${PROJECT_BINARY_DIR}/heaphound-wrap SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/heaphound-wrap TYPE BIN)
