# The installed tree refers to itself by relative paths, so it can be moved. Its components are
# `library`, `tools` and, where none is named, `development`.
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/upland)
set(pkgconfig_dir ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# Users name OpenSHMEM's libraries upland::shmem and upland::shmem_static. Their headers are not
# system ones, so they come before those of an imported MPI, which may have a shmem.h too.
foreach(name shmem shmem_static)
  add_library(upland::${name} ALIAS upland_${name})
  set_target_properties(upland_${name} PROPERTIES EXPORT_NAME ${name} EXPORT_NO_SYSTEM ON)
  target_include_directories(upland_${name} INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/shmem>)
endforeach()
# A program's run path does not serve its libraries.
set_target_properties(upland_shmem PROPERTIES INSTALL_RPATH $ORIGIN)

install(TARGETS upland upland_static upland_shmem upland_shmem_static EXPORT upland
        LIBRARY COMPONENT library NAMELINK_COMPONENT development)
install(TARGETS upland_hooks)
install(FILES tools/oshcc/upland-libc.ld TYPE LIB)
install(DIRECTORY include/upland include/shmem TYPE INCLUDE FILES_MATCHING PATTERN *.h)

function(upland_install_tool tool)
  install(TARGETS ${tool} EXPORT upland-${tool} COMPONENT tools)
  install(EXPORT upland-${tool} NAMESPACE upland:: DESTINATION ${package_dir} COMPONENT tools)
  install(FILES ${ARGN} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT tools)
endfunction()

upland_install_tool(oshcc man/upland-oshcc.1 man/upland-oshc++.1)
if(UPLAND_UPCRUN)
  upland_install_tool(upcrun man/upcrun.1 man/upland-oshrun.1)
endif()
if(UPLAND_UPCC)
  upland_install_tool(upcc man/upcc.1)
  install(DIRECTORY include/upc TYPE INCLUDE COMPONENT tools FILES_MATCHING PATTERN *.h)
endif()
if(UPLAND_PROBE)
  install(TARGETS upland-probe COMPONENT tools)
  install(FILES man/upland-probe.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT tools)
endif()
if(PROJECT_IS_TOP_LEVEL)
  install(FILES README.md CHANGELOG.md TYPE DOC COMPONENT tools)
  install(DIRECTORY docs examples TYPE DOC COMPONENT tools PATTERN CMakeLists.txt EXCLUDE)
endif()

install(EXPORT upland NAMESPACE upland:: FILE upland-targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(upland-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/upland-config.cmake ${PROJECT_BINARY_DIR}/upland-config-version.cmake
              cmake/upland-functions.cmake DESTINATION ${package_dir})
install(PROGRAMS cmake/through-upcc.sh DESTINATION ${package_dir})

cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
           OUTPUT_VARIABLE lib_to_include)
foreach(package upland upland-shmem)
  configure_file(cmake/${package}.pc.in ${package}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${package}.pc DESTINATION ${pkgconfig_dir})
endforeach()
