# A cross build has no launcher of its own to test.
upland_test(options LABELS native)
upland_test(binding LABELS native)
upland_test(streams LABELS native)
upland_test(many_ranks LABELS plain)
