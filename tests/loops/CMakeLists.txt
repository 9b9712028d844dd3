# The loop optimiser changes no result: random loops against -O0, and loops that poll.

string(REGEX REPLACE " -W[a-z-]+" "" own_cc "${CMAKE_C_COMPILER} ${CMAKE_C_FLAGS}")

upc_program(polling "${own_cc}" SOURCES polling.upc)
upland_register(polling ${program} RANKS 2 3 HOSTS 2x1 2x2)
upc_program(polling_static "${own_cc}" SOURCES polling.upc OPTIONS -O3 -T2)
upland_register(polling_static ${program} RANKS 2 HOSTS 2x1)
