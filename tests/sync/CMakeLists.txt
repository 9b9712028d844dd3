upland_test(lock RANKS 2 5 HOSTS 2x1 2x2 2x2r 4x1 FULL_HOSTS 3x2r)
upland_test(wait RANKS 2 8 HOSTS 2x1 2x2 FULL_HOSTS 2x2r)
upland_test(wait_misuse)
