find_package(PkgConfig REQUIRED)
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc>=2.5)

add_executable(upcrun
  controller.c host_list.c info.c launcher.c launcher_monitor.c link.c local_ranks.c main.c
  oshrun.c placement.c process.c program.c proxy.c pump.c quota.c relay.c remote_job.c rendezvous.c
  scratch.c spawn.c status.c step.c stream.c supervise_local.c supervise_remote.c watchdog.c words.c
  profile/folder.c profile/page.c profile/places.c profile/report.c profile/summary.c
  profile/terms.c profile/text.c profile/trace.c)
set(page ${CMAKE_CURRENT_SOURCE_DIR}/profile)
set_source_files_properties(profile/page.c PROPERTIES
  COMPILE_DEFINITIONS PAGE_FOLDER="${page}" OBJECT_DEPENDS "${page}/page.html;${page}/page.js")
target_link_libraries(upcrun PRIVATE upland_internals PkgConfig::HWLOC)
add_openshmem_names(upcrun oshrun)
