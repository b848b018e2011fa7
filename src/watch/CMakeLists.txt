add_part(watch USES base attach PACKAGES libdw sqlite3 jansson)

# The demangler for C++ and Rust. It has no pkg-config file.
find_library(IBERTY iberty REQUIRED)
find_path(IBERTY_HEADERS demangle.h PATH_SUFFIXES libiberty REQUIRED)
target_link_libraries(watch PRIVATE ${IBERTY})
target_include_directories(watch SYSTEM PRIVATE ${IBERTY_HEADERS})
