/* A set of addresses, exact to the byte. Zeroed, it is empty. One thread at a time may change it,
 * while any looks. It takes a bit for each byte near those that it has ever held. */
#ifndef DIAGNOSE_CHECK_BYTE_SET_H
#define DIAGNOSE_CHECK_BYTE_SET_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { BYTE_SET_FAN_OUT = 1 << 14 };

/* A radix tree, whose nodes are never freed. */
typedef struct byte_set {
    struct byte_branch *_Atomic branches[BYTE_SET_FAN_OUT];
} byte_set;

/* It leaves out what it has no memory for, and addresses of over 48 bits. */
void byte_set_add(byte_set *self, const void *start, size_t bytes);
void byte_set_remove(byte_set *self, const void *start, size_t bytes);

/* How many of these bytes come before the first that is in the set. */
size_t byte_set_find(const byte_set *self, const void *start, size_t bytes);

#endif
