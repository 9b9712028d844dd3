/* Every rank runs the same program, so each lays the objects out alike, in two allocations: one on
 * all ranks, and one on rank 0 for the objects that lie wholly there.
 *
 * Loading a library is collective, but unloading it is not. So its allocations are freed by the
 * next load, if every rank has unloaded it by then. */
#include "upc/compiler_support/statics.h"

#include "access/object.h"
#include "base/numbers.h"
#include "diagnose/check/report.h"
#include "memory/checker.h"
#include "memory/window.h"
#include "upc/face.h"
#include "upc/state.h"

#include <upland/access.h>
#include <upland/collective.h>
#include <upland/heap.h>
#include <upland/sync.h>

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct __upc_static static_object;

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
    static_object *first, *end;
    region regions[REGIONS];
    bool is_pinned; /* it allocated an object that another one defines too */
    atomic_bool is_unloaded;
} module;

static uint64_t multiply(const static_object *descriptor, uint64_t a, uint64_t b)
{
    uint64_t product;
    if (__builtin_mul_overflow(a, b, &product) || product > UINT64_C(1) << 52)
        fatal("the shared array '%s' is too large", descriptor->name);
    return product;
}

static uint64_t element_count(const static_object *descriptor)
{
    return multiply(descriptor, descriptor->count, descriptor->row ? (uint64_t)__upc_n : 1);
}

static upl_layout layout_of(const static_object *descriptor)
{
    return (upl_layout){descriptor->size, (uint32_t)descriptor->block};
}

/* An array with a dynamic THREADS is on all ranks even if it is one block, since generated code
 * looks for it inline only there. */
static void measure(const static_object *descriptor)
{
    upl_ptr *state = descriptor->object;
    uint64_t count = element_count(descriptor);
    if (descriptor->block != 0 && (count > descriptor->block || descriptor->row)) {
        uint64_t round = descriptor->block * (uint64_t)__upc_n;
        count = smaller(count, (count + round - 1) / round * descriptor->block);
        state->rank = ON_ALL_RANKS;
    }
    state->offset = larger(state->offset, larger(multiply(descriptor, count, descriptor->size), 1));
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

/* Returns the bytes that it took, or 0. A gap comes first, so that a pointer just outside one
 * object is not inside another. */
static uint64_t place(const static_object *descriptor, region regions[REGIONS])
{
    upl_ptr *state = descriptor->object;
    if (state->phase != MEASURED)
        return 0;
    const uint64_t bytes = state->offset;
    regions[state->rank].bytes += smaller(descriptor->size, CACHE_LINE) + 1;
    state->offset =
        reserve(&regions[state->rank], bytes, UINT64_C(1) << floor_log2(descriptor->alignment));
    state->phase = PLACED;
    return bytes;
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
        shadow_clear(&this_job.check->shadow,
                     upl_ptr_add_bytes(upl_ptr_part(whole->memory, __upc_me), -GRANULE),
                     GRANULE + layout.size);
    whole->memory.offset = round_up(whole->memory.offset, whole->alignment);
}

static bool holds(const region regions[REGIONS], upl_ptr object)
{
    const region *in = &regions[zone_of(object) == ZONE_SYMMETRIC ? ON_ALL_RANKS : ON_RANK_0];
    return object.offset - in->memory.offset < in->bytes;
}

/* For a checked program: puts this rank's elements in bounds, unless a library allocated them. */
static void open_bounds(const static_object *descriptor, const region regions[REGIONS])
{
    const upl_ptr start = *descriptor->object;
    if (!holds(regions, start))
        return;
    const char *name = strdup(descriptor->name); /* a report may come after its library has gone */
    if (name)
        report_name_static(this_job.check, start.offset, name);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the checker keeps the name */
    if (zone_of(start) == ZONE_SYMMETRIC || __upc_me == 0)
        shadow_open(&this_job.check->shadow, upl_ptr_part(start, __upc_me),
                    upl_layout_count(layout_of(descriptor), element_count(descriptor), __upc_me) *
                        descriptor->size,
                    0, true);
}

static void resolve(const static_object *descriptor, uint64_t bytes, const region regions[REGIONS])
{
    upl_ptr *state = descriptor->object;
    if (state->phase == PLACED) {
        *state = upl_ptr_add_bytes(regions[state->rank].memory, (ptrdiff_t)state->offset);
        object_declare_static(&this_job, *state, bytes);
    }
    if (checker)
        open_bounds(descriptor, regions);
}

/* The least THREADS with which every row has space for its values, zeros aside. */
static uint64_t threads_needed(const static_object *descriptor)
{
    const char *image = descriptor->image;
    uint64_t row_bytes = descriptor->image_row * descriptor->size, used = 0;
    for (uint64_t row = 0; row < descriptor->image_size; row += row_bytes) {
        uint64_t end = row_bytes;
        while (end > used && image[row + end - 1] == 0)
            end--;
        used = end;
    }
    return used ? (used - 1) / (descriptor->row * descriptor->size) + 1 : 1;
}

static void refuse_excess_values(const static_object *descriptor)
{
    if (!descriptor->row || descriptor->image_row <= descriptor->row * (uint64_t)__upc_n)
        return;
    uint64_t needed = threads_needed(descriptor);
    if (needed > (uint64_t)__upc_n)
        fatal("the initialiser of '%s' has values for %" PRIu64 " threads, but the job has %d; use "
              "more threads, or fewer values",
              descriptor->name, needed, __upc_n);
}

/* Copies this rank's blocks from the image. */
static void copy_own_blocks(const static_object *descriptor)
{
    const char *image = descriptor->image;
    uint64_t count = descriptor->size ? descriptor->image_size / descriptor->size : 0;
    uint64_t row = descriptor->row ? descriptor->row * (uint64_t)__upc_n : count;
    uint64_t image_row = descriptor->row ? descriptor->image_row : count,
             width = smaller(row, image_row);
    for (uint64_t y = 0; y * image_row < count; y++) {
        for (uint64_t x = 0, run; x < width; x += run) {
            upl_ptr to =
                upl_ptr_add(*descriptor->object, (ptrdiff_t)(y * row + x), layout_of(descriptor));
            run = descriptor->block ? smaller(width - x, descriptor->block - to.phase) : width;
            if (to.rank == (uint32_t)__upc_me)
                upl_put(to, image + (y * image_row + x) * descriptor->size, run * descriptor->size);
        }
    }
}

static void set_value(static_object *descriptor)
{
    descriptor->is_pending = descriptor->set && !descriptor->set(descriptor);
    if (descriptor->object && descriptor->image)
        copy_own_blocks(descriptor);
}

/* As the linker chooses: a weak definition yields to any strong one, and to an earlier weak one. */
static void drop_overridden(static_object *first, static_object *end)
{
    for (static_object *weak = first; weak < end; weak++) {
        for (static_object *other = first; weak->is_weak && other < end; other++) {
            if (other->object == weak->object && (!other->is_weak || other < weak))
                *weak = (static_object){.module = weak->module};
        }
    }
}

static void pin_allocator_of(upl_ptr object)
{
    for (module *each = this_job.upc->modules; each; each = each->next)
        each->is_pinned |= holds(each->regions, object);
}

static void allocate_all(static_object *first, static_object *end, region regions[REGIONS])
{
    for (static_object *each = first; each < end; each++) {
        /* A shared library may have allocated it already. */
        const upl_ptr *state = each->object;
        if (each->object && (state->phase == MEASURED || state->offset == 0))
            measure(each);
        else if (each->object)
            pin_allocator_of(*state);
    }
    uint64_t *bytes = calloc((size_t)(end - first), sizeof *bytes);
    if (!bytes)
        fatal("there is no memory to record the shared statics");
    for (static_object *each = first; each < end; each++) {
        if (each->object)
            bytes[each - first] = place(each, regions);
    }
    for (region_id id = 0; id < REGIONS; id++)
        allocate(&regions[id], id);
    for (static_object *each = first; each < end; each++) {
        if (each->object)
            resolve(each, bytes[each - first], regions);
    }
    free(bytes);
}

/* A checked program keeps them, since their bounds are not those of an allocation. */
static void free_unloaded(void)
{
    FACE("freeing the shared statics of a closed library");
    for (module **link = &this_job.upc->modules, *each; !checker && (each = *link);) {
        if (each->is_pinned || upl_reduce_i32(each->is_unloaded, UPL_MIN) == 0) {
            link = &each->next;
            continue;
        }
        for (region_id id = 0; id < REGIONS; id++) {
            objects_forget_statics(&this_job, each->regions[id].memory, each->regions[id].bytes);
            upl_free_all(each->regions[id].allocation);
        }
        *link = each->next;
        free(each);
    }
}

/* A library starts before the program, whose objects it may point to. */
static void set_pending(void)
{
    for (const module *earlier = this_job.upc->modules; earlier; earlier = earlier->next) {
        for (static_object *each = earlier->first; !earlier->is_unloaded && each < earlier->end;
             each++) {
            if (each->is_pending)
                set_value(each);
        }
    }
}

void statics_create(static_object *first, static_object *end)
{
    if (first >= end || first->module)
        return;
    free_unloaded();
    module *loaded = first->module = calloc(1, sizeof *loaded);
    if (!loaded)
        fatal("there is no memory to record the shared statics");
    loaded->first = first;
    loaded->end = end;
    drop_overridden(first, end);
    allocate_all(first, end, loaded->regions);
    set_pending();
    loaded->next = this_job.upc->modules;
    this_job.upc->modules = loaded;
    for (static_object *each = first; each < end; each++) {
        set_value(each);
        refuse_excess_values(each);
    }
    upl_barrier();
}

void __upc_leave(static_object *first, static_object *end)
{
    if (first != end && first->module) {
        first->module->is_unloaded = true;
        first->module = NULL;
    }
}
