/* OpenSHMEM's terms for the core's reports. */
#include "shmem/state.h"

/* From src/code.ld. */
extern const char library_code_begin[] __attribute__((visibility("hidden")));
extern const char library_code_end[] __attribute__((visibility("hidden")));

#define ON_ACTIVE_SETS "shmem_@(barrier|sync|*_to_all|+([a-z])@(32|64))"

static const upl_impl_term terms[] = {
    {"rank", "PE", NULL},
    {"ranks", "PEs", NULL},
    {"the team of", "the active set of", ON_ACTIVE_SETS},
    {"the team's", "the active set's", ON_ACTIVE_SETS},
    {"the root is", "PE_root is", "*"},
    {"the destination", "dest", "*"},
    {"the source is", "source is", "*"},
    {"the count is", "nelems is", "*scan"},
    {"the count is", "nreduce is", "*_@(reduce|to_all)"},
    {"order and with the same barrier ids", "order", "*"},
    {"call upl_barrier_wait first (in UPC, upc_wait), and make", "make", "*"},
    {"upl_abort or upc_global_exit", "shmem_global_exit", "*"},
    {"upl_init", "shmem_init", "*"},
    {"its sync", "the quiet", "*"},
    {"sync it first", "call shmem_quiet first", "*"},
    {"the index, the block size and", "the index and", "*"},
    {"UPL_U32", "of 32 bits", "*"},
    {"UPL_U64", "of 64 bits", "*"},
    {"UPL_GET", "fetch", "*"},
    {"UPL_SET", "set", "*"},
    {"UPL_CSWAP", "compare_swap", "*"},
    {"UPL_INC", "inc", "*"},
    {"UPL_ADD", "add", "*"},
    {"UPL_AND", "and", "*"},
    {"UPL_OR", "or", "*"},
    {"UPL_XOR", "xor", "*"},
    {0},
};

static const upl_impl_term parameters[] = {
    {"bytes", "nelems", "*"},
    {"root", "PE_root", "*"},
    {"count", "nelems", "*scan"},
    {"count", "nreduce", "*"},
    {"reduction", "", "*"},
    {"size", "count * size", "shmem_calloc"},
    {"alignment", "", "!(*align)"},
    {"rank", "", "*"},
    {0},
};

/* The address by which this PE knows the object. */
static bool find_address(uint64_t offset, uint64_t *address)
{
    const symmetric_range *image = &this_library.image, *zone = &this_library.zone;
    const symmetric_range *range = offset - image->offset < image->size ? image : zone;
    *address = range->start + offset - range->offset;
    return offset - range->offset < range->size;
}

__attribute__((constructor(101))) static void register_face(void)
{
    static const upl_impl_face face = {
        .name = "OpenSHMEM",
        .routines = "@(sh*|start_pes|_my_pe|_num_pes)",
        .terms = terms,
        .parameters = parameters,
        .address_term = "address",
        .find_address = find_address,
        .code_begin = library_code_begin,
        .code_end = library_code_end,
    };
    upl_impl_face_register(&face);
}
