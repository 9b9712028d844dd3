find_package(ZLIB REQUIRED)

target_sources(bench PRIVATE genome.c kmc.c reads.c rows.c)
target_link_libraries(bench PRIVATE ZLIB::ZLIB)
add_dependencies(bench upcrun kmers bench-network-pin)
