set(upcc ${PROJECT_SOURCE_DIR}/tools/upcc)
add_executable(oshcc main.c with_mpi.c
  ${upcc}/driver/file.c ${upcc}/driver/tree.c ${upcc}/driver/words.c ${upcc}/source/arena.c)
set_target_properties(oshcc PROPERTIES OUTPUT_NAME upland-oshcc)
target_include_directories(oshcc PRIVATE ${upcc} ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(oshcc PRIVATE _GNU_SOURCE UPLAND_VERSION_STRING="${PROJECT_VERSION}")
add_dependencies(oshcc upland upland_static upland_shmem upland_shmem_static)
lead_to_tree(oshcc)
add_openshmem_names(upland-oshcc oshcc oshc++ oshcxx oshCC)

add_library(upland_hooks STATIC instrumented.c leaving.c)
set_target_properties(upland_hooks PROPERTIES OUTPUT_NAME upland-hooks
  POSITION_INDEPENDENT_CODE ON ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/src)
target_include_directories(upland_hooks PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(upland_hooks PRIVATE -fno-sanitize=all -fno-lto -fno-profile-arcs)
add_dependencies(oshcc upland_hooks)
configure_file(upland-libc.ld ${PROJECT_BINARY_DIR}/src COPYONLY)
