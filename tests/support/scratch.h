/* Tests that make files. */
#ifndef TESTS_SUPPORT_SCRATCH_H
#define TESTS_SUPPORT_SCRATCH_H

/* A cmocka setup and teardown. Between them the working folder is a new, empty one. */
int scratch_enter(void **state);
int scratch_leave(void **state);

void write_file(const char *path, const char *text);

#endif
