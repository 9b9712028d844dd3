/* One rank's map from strings to counts, in private memory: open addressing with linear probing. */
#ifndef WORDCOUNT_MAP_H
#define WORDCOUNT_MAP_H

#include "bytes.h"

#include <stdint.h>

/* Two fit in a cache line. A short key lies within, so finding it costs one cache miss. */
typedef struct slot {
    uint64_t count; /* 0 if the slot is empty */
    uint32_t hash, size;
    union {
        char short_key[16];
        char *long_key;
    };
} slot;

enum { MAP_FIRST_CAPACITY = 1024 };

typedef struct map {
    slot *slots;
    size_t capacity; /* a power of 2, and at least twice `used` */
    size_t used;
} map;

/* FNV-1a, and a last mix so that both halves are good. A map is given the low one. */
static inline uint64_t hash_of(string key)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < key.size; i++)
        hash = (hash ^ (unsigned char)key.bytes[i]) * 0x100000001b3;
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}

/* The high half chooses among the ranks' maps. */
static inline int owner_of_hash(uint64_t hash, int ranks)
{
    return (int)((hash >> 32) * (uint64_t)ranks >> 32);
}

static inline string slot_key(const slot *s)
{
    return (string){s->size <= sizeof s->short_key ? s->short_key : s->long_key, s->size};
}

static inline map map_create(size_t capacity)
{
    slot *slots = must_have(aligned_alloc(64, capacity * sizeof(slot)));
    return (map){memset(slots, 0, capacity * sizeof(slot)), capacity, 0};
}

static inline void map_destroy(map *m)
{
    for (slot *s = m->slots; s < m->slots + m->capacity; s++)
        if (s->size > sizeof s->short_key)
            free(s->long_key);
    free(m->slots);
}

static inline void map_prefetch(const map *m, uint32_t hash)
{
    __builtin_prefetch(&m->slots[hash & (m->capacity - 1)]);
}

/* The key's slot, or the empty one where it belongs. */
static inline slot *map_find(const map *m, uint32_t hash, string key)
{
    for (size_t i = hash;; i++) {
        slot *s = &m->slots[i & (m->capacity - 1)];
        if (s->count == 0 || (s->hash == hash && s->size == key.size &&
                              memcmp(slot_key(s).bytes, key.bytes, key.size) == 0))
            return s;
    }
}

static inline void map_grow(map *m)
{
    const map old = *m;
    *m = map_create(2 * old.capacity);
    m->used = old.used;
    for (const slot *s = old.slots; s < old.slots + old.capacity; s++)
        if (s->count > 0)
            *map_find(m, s->hash, slot_key(s)) = *s;
    free(old.slots);
}

/* The key must be shorter than 4 GiB. */
static inline void map_increment(map *m, uint32_t hash, string key)
{
    slot *s = map_find(m, hash, key);
    if (s->count++ > 0)
        return;
    s->hash = hash;
    s->size = (uint32_t)key.size;
    if (key.size <= sizeof s->short_key)
        memcpy(s->short_key, key.bytes, key.size);
    else
        s->long_key = memcpy(must_have(malloc(key.size)), key.bytes, key.size);
    if (++m->used > m->capacity / 2)
        map_grow(m);
}

#endif
