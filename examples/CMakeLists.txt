find_package(ZLIB REQUIRED)
find_path(KSEQ_INCLUDE_DIR htslib/kseq.h REQUIRED)

foreach(example hello cache kmers align)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE upland::upland)
endforeach()

foreach(example kmers align)
  target_include_directories(${example} SYSTEM PRIVATE ${KSEQ_INCLUDE_DIR})
  target_link_libraries(${example} PRIVATE ZLIB::ZLIB)
endforeach()

# These two are built only where their peers are found.
find_package(PkgConfig REQUIRED)
pkg_check_modules(OPEN_MPI QUIET IMPORTED_TARGET ompi-c)
if(OPEN_MPI_FOUND AND NOT CMAKE_CROSSCOMPILING)
  add_executable(with_mpi with_mpi.c)
  target_link_libraries(with_mpi PRIVATE upland::upland PkgConfig::OPEN_MPI)
endif()

find_package(OpenMP QUIET COMPONENTS C)
if(OpenMP_C_FOUND)
  add_executable(with_openmp with_openmp.c)
  target_link_libraries(with_openmp PRIVATE upland::upland OpenMP::OpenMP_C)
endif()
