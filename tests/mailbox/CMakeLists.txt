upland_test(delivery RANKS 1 2 3 HOSTS 2x2r FULL_HOSTS 2x1 2x2 4x2r)
upland_test(crowd RANKS 70 FULL_HOSTS 2x18r LABELS plain)

upland_test(misuse)
upland_register(misuse_between_hosts "$<TARGET_FILE:test_mailbox_misuse>;--hosts" FULL_HOSTS 2x0
  LABELS plain)

add_executable(test_mailbox_checked misuse.c)
target_link_libraries(test_mailbox_checked PRIVATE test_support)
target_compile_options(test_mailbox_checked PRIVATE -DUPLAND_CHECK -g)
upland_register(checked $<TARGET_FILE:test_mailbox_checked> LABELS plain)
upland_register(checked_between_hosts "$<TARGET_FILE:test_mailbox_checked>;--hosts" FULL_HOSTS 2x0
  LABELS plain)

upland_test(frames)
target_link_libraries(test_mailbox_frames PRIVATE upland_internals)
