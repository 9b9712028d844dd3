/* Every rank runs the same program, so each lays the objects out alike, in two allocations: one on
 * all ranks, and one on rank 0 for the objects that lie wholly there.
 *
 * Loading a library is collective, but unloading it is not. So its allocations are freed by the
 * next load, if every rank has unloaded it by then. */
#include "upc/statics.h"

#include "base/cancel.h"
#include "base/numbers.h"
#include "base/spawn.h"
#include "check/report.h"
#include "global/checker.h"
#include "global/window.h"
#include "upc/face.h"
#include "upc/start.h"

#include <upland/access.h>
#include <upland/collective.h>
#include <upland/heap.h>
#include <upland/sync.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct __upc_static object_facts;

typedef enum region_id { ON_RANK_0, ON_ALL_RANKS, REGIONS } region_id;

/* Several files may define one object, as common symbols. Until it is allocated, its pointer holds
 * the most bytes that any of them asks for, and this state as its phase. */
enum { UNSEEN, MEASURED, PLACED };

typedef struct region {
    uint64_t bytes, alignment;
    upl_ptr allocation;
    upl_ptr memory; /* within it, aligned */
} region;

/* One loading of an executable or library that has statics. Every rank has the same list. */
typedef struct __upc_module {
    struct __upc_module *next;
    region regions[REGIONS];
    bool is_pinned; /* it allocated an object that another one defines too */
    atomic_bool is_unloaded;
} module;

static module *modules; /* constructors run one at a time */

static uint64_t multiply(const object_facts *facts, uint64_t a, uint64_t b)
{
    uint64_t product;
    if (__builtin_mul_overflow(a, b, &product) || product > UINT64_C(1) << 52)
        fatal("the shared array '%s' is too large", facts->name);
    return product;
}

static uint64_t element_count(const object_facts *facts)
{
    return multiply(facts, facts->count, facts->row ? (uint64_t)__upc_n : 1);
}

static upl_layout layout_of(const object_facts *facts)
{
    return (upl_layout){facts->size, (uint32_t)facts->block};
}

static void measure(const object_facts *facts)
{
    upl_ptr *state = facts->object;
    uint64_t count = element_count(facts);
    if (facts->block != 0 && count > facts->block) {
        uint64_t round = facts->block * (uint64_t)__upc_n;
        count = (count + round - 1) / round * facts->block;
        state->rank = ON_ALL_RANKS;
    }
    state->offset = larger(state->offset, larger(multiply(facts, count, facts->size), 1));
    state->phase = MEASURED;
}

static uint64_t reserve(region *from, uint64_t bytes, uint64_t alignment)
{
    alignment = larger(alignment, bytes >= CACHE_LINE ? CACHE_LINE : sizeof(upl_ptr));
    from->alignment = larger(from->alignment, alignment);
    if (checker) { /* a gap on either side */
        from->bytes += GRANULE;
        bytes = checker->padded(bytes);
    }
    from->bytes = round_up(from->bytes, alignment) + bytes;
    return from->bytes - bytes;
}

static void place(object_facts *facts, region regions[REGIONS])
{
    upl_ptr *state = facts->object;
    if (facts->is_lazy)
        facts->flag = reserve(&regions[ON_RANK_0], sizeof(int32_t), 1);
    if (state->phase == MEASURED) {
        state->offset = reserve(&regions[state->rank], state->offset,
                                UINT64_C(1) << floor_log2(facts->alignment));
        state->phase = PLACED;
    }
}

static void allocate(region *whole, region_id id)
{
    if (whole->bytes == 0)
        return;
    FACE("allocating the shared statics");
    upl_layout layout = {whole->bytes + whole->alignment, id == ON_ALL_RANKS};
    upl_check(upl_alloc_all(id == ON_ALL_RANKS ? (size_t)__upc_n : 1, layout, &whole->allocation));
    whole->memory = whole->allocation;
    if (checker && (id == ON_ALL_RANKS || __upc_me == 0))
        shadow_clear(upl_ptr_add_bytes(upl_ptr_part(whole->memory, __upc_me), -GRANULE),
                     GRANULE + layout.size);
    whole->memory.offset = round_up(whole->memory.offset, whole->alignment);
}

static bool holds(const region regions[REGIONS], upl_ptr object)
{
    const region *in = &regions[zone_of(object) == ZONE_SYMMETRIC ? ON_ALL_RANKS : ON_RANK_0];
    return object.offset - in->memory.offset < in->bytes;
}

/* For a checked program: puts this rank's elements in bounds, unless a library allocated them. */
static void open_bounds(const object_facts *facts, const region regions[REGIONS])
{
    const upl_ptr start = *(upl_ptr *)facts->object;
    if (!holds(regions, start))
        return;
    const char *name = strdup(facts->name); /* a report may come after its library has gone */
    if (name)
        report_name_static(start.offset, name);
    if (zone_of(start) == ZONE_SYMMETRIC || __upc_me == 0)
        shadow_open(upl_ptr_part(start, __upc_me),
                    upl_layout_count(layout_of(facts), element_count(facts), __upc_me) *
                        facts->size,
                    0, true);
}

static void settle(object_facts *facts, const region regions[REGIONS])
{
    upl_ptr *state = facts->object;
    facts->flag += regions[ON_RANK_0].memory.offset;
    if (state->phase == PLACED)
        *state = upl_ptr_add_bytes(regions[state->rank].memory, (ptrdiff_t)state->offset);
    if (checker)
        open_bounds(facts, regions);
}

/* Copies an image, block by block. Values past the end of the dimension with THREADS are dropped.
 */
static void deal(const object_facts *facts, const char *image, uint64_t bytes, bool is_alone)
{
    uint64_t count = facts->size ? bytes / facts->size : 0;
    uint64_t row = facts->row ? facts->row * (uint64_t)__upc_n : count;
    uint64_t image_row = facts->row ? facts->image_row : count, width = smaller(row, image_row);
    for (uint64_t y = 0; y * image_row < count; y++) {
        for (uint64_t x = 0, run; x < width; x += run) {
            upl_ptr to =
                upl_ptr_add(*(upl_ptr *)facts->object, (ptrdiff_t)(y * row + x), layout_of(facts));
            run = facts->block ? smaller(width - x, facts->block - to.phase) : width;
            if (is_alone || to.rank == (uint32_t)__upc_me)
                upl_put(to, image + (y * image_row + x) * facts->size, run * facts->size);
        }
    }
}

static void set_lazily(object_facts *facts, const void *image, uint64_t bytes)
{
    upl_ptr lock = start_lock_of(facts->is_shared ? 0 : (uint32_t)__upc_me),
            flag = {.offset = facts->flag};
    upl_lock(lock);
    if (facts->is_shared && !upl_get_i32(flag, UPL_RELAXED)) {
        deal(facts, image, bytes, true);
        upl_put_i32(flag, 1, UPL_STRICT);
    } else if (!facts->is_shared && !facts->is_set) {
        memcpy(facts->object, image, bytes);
    }
    __atomic_store_n(&facts->is_set, 1, __ATOMIC_RELEASE);
    upl_unlock(lock);
}

void __upc_set(object_facts *facts, const void *image, unsigned long bytes)
{
    if (facts->is_lazy)
        set_lazily(facts, image, bytes);
    else if (facts->is_shared)
        deal(facts, image, bytes, false);
    else
        memcpy(facts->object, image, bytes);
}

static void *call_set(void *facts)
{
    ((object_facts *)facts)->set(facts);
    return NULL;
}

/* The image is on the stack, and the compiler may copy it there. */
static void set_now(object_facts *facts)
{
    if (facts->image_size <= 256 * KIB) {
        facts->set(facts);
        return;
    }
    DEFER_CANCELLATION();
    pthread_t thread;
    int error =
        spawn_thread(&thread, 3 * round_up(facts->image_size, MIB) + 8 * MIB, call_set, facts);
    if (error != 0)
        fatal("there is no room to work out the initial value of '%s': %s", facts->name,
              strerror(error));
    pthread_join(thread, NULL);
}

static void pin_allocator_of(upl_ptr object)
{
    for (module *each = modules; each; each = each->next)
        each->is_pinned |= holds(each->regions, object);
}

static void allocate_all(object_facts *first, object_facts *end, region regions[REGIONS])
{
    for (object_facts *each = first; each < end; each++) {
        /* A shared library may have allocated it already. */
        const upl_ptr *state = each->object;
        if (each->is_shared && (state->phase == MEASURED || state->offset == 0))
            measure(each);
        else if (each->is_shared)
            pin_allocator_of(*state);
    }
    for (object_facts *each = first; each < end; each++) {
        if (each->is_shared)
            place(each, regions);
    }
    for (region_id id = 0; id < REGIONS; id++)
        allocate(&regions[id], id);
    for (object_facts *each = first; each < end; each++) {
        if (each->is_shared)
            settle(each, regions);
    }
}

/* A checked program keeps them, since their bounds are not those of an allocation. */
static void free_unloaded(void)
{
    FACE("freeing the shared statics of a closed library");
    for (module **link = &modules, *each; !checker && (each = *link);) {
        if (each->is_pinned || upl_reduce_i32(each->is_unloaded, UPL_MIN) == 0) {
            link = &each->next;
            continue;
        }
        for (region_id id = 0; id < REGIONS; id++)
            upl_free_all(each->regions[id].allocation);
        *link = each->next;
        free(each);
    }
}

void statics_create(object_facts *first, object_facts *end)
{
    if (first == end || first->module)
        return;
    free_unloaded();
    module *loaded = first->module = calloc(1, sizeof *loaded);
    if (!loaded)
        fatal("there is no memory to record the shared statics");
    allocate_all(first, end, loaded->regions);
    loaded->next = modules;
    modules = loaded;
    for (object_facts *each = first; each < end; each++) {
        if (each->set)
            set_now(each);
        else if (each->image)
            __upc_set(each, each->image, each->image_size);
    }
    upl_barrier();
}

void __upc_leave(object_facts *first, object_facts *end)
{
    if (first != end && first->module) {
        first->module->is_unloaded = true;
        first->module = NULL;
    }
}
