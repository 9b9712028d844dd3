/* Destructors that follow the program's, also where the library is linked statically. Compilers
 * reserve such priorities, and gcov writes its data at 100. */
#ifndef BASE_DESTRUCTOR_H
#define BASE_DESTRUCTOR_H

#define DESTRUCTOR_AT(priority, function)                                                          \
    static void (*function##_entry)(void)                                                          \
        __attribute__((used, section(".fini_array." priority))) = function

/* The job ends in the first, at the latest. Those of the second kind follow it. */
#define JOBS_DESTRUCTOR(function) DESTRUCTOR_AT("00002", function)
#define LAST_DESTRUCTOR(function) DESTRUCTOR_AT("00001", function)

#endif
