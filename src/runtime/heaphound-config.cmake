# find_package(heaphound) gives heaphound::heaphound, which is shared, and heaphound::static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/heaphound-targets.cmake)
