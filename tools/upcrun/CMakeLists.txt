find_package(PkgConfig REQUIRED)
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc>=2.5)

add_executable(upcrun 
  handover.c info.c main.c placement.c program.c relay.c spawn.c status.c supervise.c)
target_link_libraries(upcrun PRIVATE upland_internals PkgConfig::HWLOC)
