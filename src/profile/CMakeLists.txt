target_sources(upland_internals PRIVATE profile.c runs.c tally.c)
