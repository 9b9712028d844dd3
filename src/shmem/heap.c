#include "shmem/heap.h"

#include "shmem/environment.h"
#include "shmem/routine.h"
#include "shmem/state.h"

#include <upland/heap.h>

#include <search.h>
#include <stdlib.h>
#include <string.h>

typedef struct heap_object {
    char *address;
    size_t size;
    upl_ptr array;
} heap_object;

static int by_address(const void *a, const void *b)
{
    const uintptr_t first = (uintptr_t)((const heap_object *)a)->address;
    const uintptr_t second = (uintptr_t)((const heap_object *)b)->address;
    return (first > second) - (first < second);
}

/* An alignment of 0 is that of any type. What SHMEM_SYMMETRIC_SIZE has promised is granted even if
 * the host lacks the memory, since such a program may touch little of it. */
static void *allocate(size_t size, size_t alignment, unsigned flags)
{
    library_require();
    if (size == 0)
        return NULL;
    const size_t promised = this_library.symmetric_size;
    if (size <= promised && this_library.allocated <= promised - size)
        flags |= UPL_ALLOC_ON_DEMAND;
    upl_ptr array;
    const upl_status status = upl_alloc_symmetric(size, alignment, flags, &array);
    if (status == UPL_ERR_MEMORY) {
        environment_debug("%s; it returns NULL", upl_error_message());
        return NULL;
    }
    upl_check(status);
    heap_object *object = malloc(sizeof *object);
    if (object)
        *object = (heap_object){upl_local(upl_ptr_part(array, upl_rank())), size, array};
    if (!object || !tsearch(object, &this_library.objects, by_address))
        upl_impl_fatal("%s: there is no memory to record the object", upl_impl_call);
    this_library.allocated += size;
    return object->address;
}

static heap_object *object_at(void *address)
{
    library_require();
    heap_object **found =
        tfind(&(heap_object){.address = address}, &this_library.objects, by_address);
    if (!found)
        upl_impl_fatal("%s: %p is not the start of an object in the symmetric heap; look for a "
                       "double free, or a pointer that was moved or came from malloc",
                       upl_impl_call, address);
    return *found;
}

static void destroy(heap_object *object)
{
    upl_free_all(object->array);
    this_library.allocated -= object->size;
    tdelete(object, &this_library.objects, by_address);
    free(object);
}

/* A destructor may run after shmem_finalize, which has freed its object. */
static void release(void *address)
{
    if (address && (library_is_initialised() || !this_library.was_finalised) &&
        !upl_impl_has_left())
        destroy(object_at(address));
}

/* Allocating is a barrier, so the old contents are final. Freeing is another, so no PE writes to
 * the new object before its owner has filled it. */
static void *reallocate(void *address, size_t size)
{
    if (!address)
        return allocate(size, 0, UPL_ALLOC_UNZEROED);
    heap_object *old = object_at(address);
    void *moved = allocate(size, 0, UPL_ALLOC_UNZEROED);
    if (moved)
        memcpy(moved, address, size < old->size ? size : old->size);
    if (moved || size == 0)
        destroy(old);
    return moved;
}

static void *allocate_aligned(size_t alignment, size_t size)
{
    if (size > 0 && (alignment == 0 || (alignment & (alignment - 1)) != 0))
        upl_impl_fatal("%s: the alignment is %zu; it must be a power of two", upl_impl_call,
                       alignment);
    return allocate(size, alignment, UPL_ALLOC_UNZEROED);
}

/* Every PE has made the same calls, so their trees have the same shape. */
void heap_finish(void)
{
    while (this_library.objects)
        destroy(*(heap_object **)this_library.objects);
}

void *pshmem_malloc(size_t size)
{
    UPL_IMPL_COLLECTIVE_FACE("shmem_malloc", 1);
    return allocate(size, 0, UPL_ALLOC_UNZEROED);
}
WEAK_ALIAS(shmem_malloc);

void *pshmem_malloc_with_hints(size_t size, long hints)
{
    UPL_IMPL_COLLECTIVE_FACE("shmem_malloc_with_hints", 1);
    (void)hints; /* all memory suits every use */
    return allocate(size, 0, UPL_ALLOC_UNZEROED);
}
WEAK_ALIAS(shmem_malloc_with_hints);

void *pshmem_calloc(size_t count, size_t size)
{
    UPL_IMPL_COLLECTIVE_FACE("shmem_calloc", 1);
    size_t bytes;
    return allocate(__builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes, 0, 0);
}
WEAK_ALIAS(shmem_calloc);

void *pshmem_align(size_t alignment, size_t size)
{
    UPL_IMPL_COLLECTIVE_FACE("shmem_align", 1);
    return allocate_aligned(alignment, size);
}
WEAK_ALIAS(shmem_align);

void *pshmem_realloc(void *ptr, size_t size)
{
    UPL_IMPL_COLLECTIVE_FACE("shmem_realloc", 1);
    return reallocate(ptr, size);
}
WEAK_ALIAS(shmem_realloc);

void pshmem_free(void *ptr)
{
    UPL_IMPL_COLLECTIVE_FACE("shmem_free", 1);
    release(ptr);
}
WEAK_ALIAS(shmem_free);

void *pshmalloc(size_t size)
{
    UPL_IMPL_COLLECTIVE_FACE("shmalloc", 1);
    return allocate(size, 0, UPL_ALLOC_UNZEROED);
}
WEAK_ALIAS(shmalloc);

void *pshmemalign(size_t alignment, size_t size)
{
    UPL_IMPL_COLLECTIVE_FACE("shmemalign", 1);
    return allocate_aligned(alignment, size);
}
WEAK_ALIAS(shmemalign);

void *pshrealloc(void *ptr, size_t size)
{
    UPL_IMPL_COLLECTIVE_FACE("shrealloc", 1);
    return reallocate(ptr, size);
}
WEAK_ALIAS(shrealloc);

void pshfree(void *ptr)
{
    UPL_IMPL_COLLECTIVE_FACE("shfree", 1);
    release(ptr);
}
WEAK_ALIAS(shfree);
