#include "shmem/address.h"

#include "shmem/check.h"
#include "shmem/replaced.h"
#include "shmem/routine.h"

#include <upland/collective.h>
#include <upland/heap.h>
#include <upland/relocation.h>
#include <upland/statics.h>
#include <upland_shmem/address.h>

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/single_threaded.h>

#define FAR_FROM_ALL (UINT64_C(1) << 62)
#define SHUT                                                                                       \
    {                                                                                              \
        .statics_start = FAR_FROM_ALL, .statics = FAR_FROM_ALL, .heap = FAR_FROM_ALL               \
    }

upl_impl_shmem_bases upl_impl_shmem_inline_bases = SHUT;

/* Set-up */

/* The loader lists what a program was linked with ahead of itself, and what dlopen brings after. */
static int find_self_or_loader(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_LOAD &&
            (uintptr_t)&this_library - object->dlpi_addr - object->dlpi_phdr[i].p_vaddr <
                object->dlpi_phdr[i].p_memsz)
            return 1;
    return object->dlpi_addr != 0 && object->dlpi_addr == getauxval(AT_BASE) ? -1 : 0;
}

/* A thread that another library's constructor has started has yet to run the program's code. But
 * under dlopen any thread may be writing its variables, which then stay private. */
__attribute__((constructor(101))) static void prepare_statics(void)
{
    if (__libc_single_threaded || dl_iterate_phdr(find_self_or_loader, NULL) > 0)
        upl_statics_prepare();
    else
        this_library.came_after_threads = true;
}

/* Leaves `layouts` NULL if all PEs run one executable. */
static void compare_layouts(uint64_t own)
{
    if (upl_reduce_u64(own, UPL_MIN) == upl_reduce_u64(own, UPL_MAX))
        return;
    uint64_t *layouts = calloc((size_t)upl_ranks(), sizeof own);
    if (!layouts)
        upl_impl_fatal("%s: there is no memory for a table of the PEs", upl_impl_call);
    upl_team_allgather(upl_team_world(), layouts, &own, sizeof own);
    this_library.layouts = layouts;
}

/* A program that uses only the heap has no need of them, so a failure is kept until one is used. */
static void share_statics(void)
{
    upl_statics statics;
    const upl_status status = upl_statics_share(&statics);
    if (status == UPL_ERR_MISMATCH)
        upl_check(status);
    if (status != UPL_OK) {
        this_library.no_statics =
            strdup(this_library.came_after_threads
                       ? "the library was loaded after the program's threads had started"
                       : upl_error_message());
        return;
    }
    this_library.image =
        (symmetric_range){statics.start, statics.end - statics.start, statics.offset};
    this_library.variables =
        (symmetric_range){statics.writable_start, statics.writable_end - statics.writable_start,
                          statics.offset + (statics.writable_start - statics.start)};
    compare_layouts(statics.layout);
}

static uintptr_t base_of(const symmetric_range *range)
{
    return range->start - (range->offset - UPL_IMPL_ORIGIN);
}

void addresses_start(void)
{
    if (this_library.zone.size == 0) {
        const upl_impl_zone zone = upl_impl_symmetric_zone();
        this_library.zone = (symmetric_range){zone.start, zone.size, UPL_IMPL_ORIGIN};
        share_statics();
    }
    const symmetric_range *variables = &this_library.variables;
    if (!routines_are_replaced() && !program_is_checked())
        upl_impl_shmem_inline_bases =
            (upl_impl_shmem_bases){variables->start, this_library.layouts ? 0 : variables->size,
                                   base_of(variables), base_of(&this_library.zone)};
}

void addresses_finish(void)
{
    upl_impl_shmem_inline_bases = (upl_impl_shmem_bases)SHUT;
}

/* Translation */

static bool holds(const symmetric_range *range, const volatile void *address, size_t bytes)
{
    const uintptr_t within = (uintptr_t)address - range->start;
    return within < range->size && bytes <= range->size - within;
}

static upl_ptr place_in(const symmetric_range *range, const volatile void *address, int pe)
{
    return (upl_ptr){range->offset + ((uintptr_t)address - range->start), (uint32_t)pe, 0};
}

static bool is_in_heap(const volatile void *address, size_t bytes)
{
    return holds(&this_library.zone, address, bytes) &&
           (uintptr_t)address - this_library.zone.start + bytes <= upl_impl_symmetric_zone().used;
}

static bool exists(int pe)
{
    return (unsigned)pe < (unsigned)upl_impl_job.ranks;
}

static bool has_same_program(int pe)
{
    const uint64_t *layouts = this_library.layouts;
    return !layouts || (exists(pe) && layouts[pe] == layouts[upl_impl_job.rank]);
}

void address_require_pe(int pe)
{
    library_require();
    if (UPL_IMPL_UNLIKELY(!exists(pe)))
        upl_impl_fatal("%s: there is no PE %d; the PEs are 0 to %d", upl_impl_call, pe,
                       upl_impl_job.ranks - 1);
}

UPL_IMPL_COLD static _Noreturn void refuse(const volatile void *given, size_t bytes, int pe)
{
    const void *address = (const void *)(uintptr_t)given;
    const char *cause = "use a global or static variable, or memory from shmem_malloc";
    Dl_info object, program;
    if (holds(&this_library.image, address, 1) && !has_same_program(pe))
        cause = "that PE runs another executable, so only the heap is symmetric with it";
    else if (holds(&this_library.variables, address, 1) || is_in_heap(address, 1))
        cause = "they start in a symmetric object but run past its end; check the count";
    else if (holds(&this_library.image, address, 1))
        cause = "they are constant, and cannot be written";
    else if (this_library.no_statics)
        upl_impl_fatal("%s: %zu bytes at %p, for PE %d, are not in the symmetric heap, and no "
                       "variable is symmetric: %s",
                       upl_impl_call, bytes, address, pe, this_library.no_statics);
    else if (dladdr(address, &object) && dladdr((void *)this_library.variables.start, &program))
        cause =
            object.dli_fbase == program.dli_fbase
                ? "constants are so only if every PE runs one executable, and may read its file"
                : "a shared library's variables are not, so link it statically or use shmem_malloc";
    upl_impl_fatal("%s: %zu bytes at %p, for PE %d, are not symmetric: %s", upl_impl_call, bytes,
                   address, pe, cause);
}

static inline upl_ptr translate(const volatile void *address, size_t bytes, size_t alignment,
                                int pe, bool writes)
{
    address_require_pe(pe);
    if (bytes == 0)
        return UPL_NULL;
    const symmetric_range *statics = writes ? &this_library.variables : &this_library.image;
    const bool is_static = holds(statics, address, bytes) && has_same_program(pe);
    if (!is_static && !is_in_heap(address, bytes))
        refuse(address, bytes, pe);
    if (UPL_IMPL_UNLIKELY((uintptr_t)address & (alignment - 1)))
        upl_impl_fatal("%s: %p, for PE %d, is misaligned; it must be a multiple of %zu",
                       upl_impl_call, (const void *)(uintptr_t)address, pe, alignment);
    const upl_ptr place = place_in(is_static ? statics : &this_library.zone, address, pe);
    if (!is_static)
        check_bounds(place, bytes, writes);
    else if (program_is_checked())
        upl_impl_checked_variable(address, bytes, pe, writes);
    return place;
}

upl_ptr address_to_write(const volatile void *address, size_t bytes, size_t alignment, int pe)
{
    return translate(address, bytes, alignment, pe, true);
}

upl_ptr address_to_read(const volatile void *address, size_t bytes, size_t alignment, int pe)
{
    return translate(address, bytes, alignment, pe, false);
}

upl_ptr address_find(const volatile void *address, size_t bytes, int pe)
{
    if (holds(&this_library.image, address, bytes) && has_same_program(pe))
        return place_in(&this_library.image, address, pe);
    return is_in_heap(address, bytes) ? place_in(&this_library.zone, address, pe) : UPL_NULL;
}

void *address_in_zone(const volatile void *address, size_t bytes)
{
    const symmetric_range *variables = &this_library.variables;
    return (void *)(holds(variables, address, bytes)
                        ? (uintptr_t)address - base_of(variables) + this_library.zone.start
                        : (uintptr_t)address);
}

void *address_on_pe(const volatile void *address, int pe)
{
    library_require();
    const upl_ptr place = exists(pe) ? address_find(address, 1, pe) : UPL_NULL;
    if (upl_ptr_is_null(place))
        return NULL;
    return pe == upl_impl_job.rank ? (void *)(uintptr_t)address : upl_local(place);
}

/* Queries */

void *pshmem_ptr(const void *dest, int pe)
{
    UPL_IMPL_FACE("shmem_ptr");
    return address_on_pe(dest, pe);
}
WEAK_ALIAS(shmem_ptr);

int pshmem_addr_accessible(const void *addr, int pe)
{
    UPL_IMPL_FACE("shmem_addr_accessible");
    library_require();
    return exists(pe) && !upl_ptr_is_null(address_find(addr, 1, pe));
}
WEAK_ALIAS(shmem_addr_accessible);

int pshmem_pe_accessible(int pe)
{
    UPL_IMPL_FACE("shmem_pe_accessible");
    library_require();
    return exists(pe) && has_same_program(pe);
}
WEAK_ALIAS(shmem_pe_accessible);
