/* What inline updates need from the library; src/access/update.h and lanes.h explain it. As with
 * interface.h, compiled programs depend on every layout here, and it can include nothing. */
#ifndef UPC_UPDATE_INTERFACE_H
#define UPC_UPDATE_INTERFACE_H

enum { __upc_update_type_at = 4, __upc_update_is_plain = 1 << 8 };

struct __upc_lane_entry {
    unsigned index, code;
    unsigned long operand;
};

struct __upc_lane {
    struct __upc_lane_entry *next, *stop;
    unsigned long ends[4];
    void *buffer, *unused;
};

#pragma GCC visibility push(default)

#ifdef UPC_PRELUDE
/* The calling thread's lanes, while they take marked updates. */
extern __thread struct __upc_lane *__upc_lanes __attribute__((tls_model("initial-exec")));
#endif

/* These take any target; a bad one ends the job. The first is for a plain update, and the second
 * for any that is marked, while there are lanes. Bytes above a plain one's operand are ignored. */
void __upc_update(unsigned long offset, unsigned rank, unsigned long operand, unsigned code);
void __upc_defer(unsigned long offset, unsigned rank, unsigned long operand, unsigned code);

#pragma GCC visibility pop

#endif
