target_sources(upland_internals PRIVATE
  cluster.c
  crowding.c
  descriptors.c
  environment.c
  exit_order.c
  hosts.c
  job.c
  launcher.c
  map.c
  nodes.c
  numa.c
  pmi.c
  pmi_link.c
  protocol.c
  rendezvous.c
  ring.c
  segment.c
  supervisor.c
  topology.c
  watcher.c)
use_if_found(pmix pmix.c pmix_absent.c)

# hwloc too is loaded only when needed. In a cross build, pkg-config may find another machine's.
if(PKG_CONFIG_FOUND)
  pkg_check_modules(hwloc QUIET hwloc>=2.5)
endif()
if(hwloc_FOUND)
  include(CheckIncludeFile)
  set(CMAKE_REQUIRED_INCLUDES ${hwloc_INCLUDE_DIRS})
  check_include_file(hwloc.h UPLAND_HAS_HWLOC)
endif()
if(UPLAND_HAS_HWLOC)
  target_sources(upland_internals PRIVATE hwloc.c)
  target_include_directories(upland_internals SYSTEM PRIVATE ${hwloc_INCLUDE_DIRS})
else()
  message(STATUS "Building without hwloc: collectives will not follow a host's topology")
  target_sources(upland_internals PRIVATE hwloc_absent.c)
endif()
