upland_test(delivery RANKS 1 2 3 HOSTS 2x1 2x2)
