upland_test(teams RANKS 1 2 5 8 HOSTS 2x2 3x2 FULL_HOSTS 2x2r)
target_sources(test_team_teams PRIVATE allocation.c domains.c independence.c membership.c)
upland_register(teams_interleaved "--map-by;node;$<TARGET_FILE:test_team_teams>"
  HOSTS 2x2 FULL_HOSTS 2x2r)

foreach(test misuse checked)
  upland_test(${test} LABELS plain)
  upland_register(${test}_between_hosts "$<TARGET_FILE:test_team_${test}>;--hosts"
    HOSTS 2x0 FULL_HOSTS 2x0r LABELS plain)
endforeach()
target_compile_options(test_team_misuse PRIVATE -g -fno-optimize-sibling-calls)
target_compile_options(test_team_checked PRIVATE -g -DUPLAND_CHECK)
# Or mpirun sleeps for seconds whenever a job fails.
if(TEST team/misuse_between_hosts:2x0)
  set_tests_properties(team/misuse_between_hosts:2x0 team/misuse_between_hosts:2x0r PROPERTIES
    ENVIRONMENT OMPI_MCA_odls_base_sigkill_timeout=0)
endif()
