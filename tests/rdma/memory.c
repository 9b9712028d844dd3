/* Bulk transfers of memory that a card cannot pin, or whose pages have changed since it last did.
 * MPI shares UCX with Upland. It starts first, unless there is an argument. */
#include "net/pair.h"

#include <mpi.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BYTES = 4 << 20, WORDS = BYTES / sizeof(uint64_t), ROUNDS = 3 };

static uint64_t buffer[WORDS];

static uint64_t *numbered(uint64_t *words, uint64_t first)
{
    for (size_t i = 0; i < WORDS; i++)
        words[i] = first + i;
    return words;
}

static void assert_numbered(const uint64_t *words, uint64_t first)
{
    for (size_t i = 0; i < WORDS; i++)
        if (words[i] != first + i)
            assert_int_equal(words[i], first + i);
}

/* Rank 0 puts `own` to the far rank, which numbers its words afresh for rank 0 to get. */
static void put_and_get(upl_ptr words, uint64_t *own, uint64_t first)
{
    upl_ptr far = word_of(words, FAR, 0);
    if (upl_rank() == 0)
        upl_put(far, numbered(own, first), BYTES);
    upl_barrier();
    if (upl_rank() == FAR) {
        assert_numbered(upl_local(far), first);
        numbered(upl_local(far), ~first);
    }
    upl_barrier();
    if (upl_rank() == 0) {
        upl_get(own, far, BYTES);
        assert_numbered(own, ~first);
    }
    upl_barrier();
}

TEST(global_memory_that_was_freed_and_allocated_again)
{
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        upl_ptr words = new_words(WORDS);
        put_and_get(words, buffer, round);
        upl_free_all(words);
    }
}

TEST(global_memory_that_another_rank_freed)
{
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        upl_ptr words = new_words(WORDS);
        put_and_get(words, buffer, round);
        if (upl_rank() == FAR - 1)
            upl_free(words);
        upl_barrier();
    }
}

/* By system call, as some allocators do it, so that no hook in libc sees it. */
TEST(private_memory_that_was_mapped_again)
{
    const int access = PROT_READ | PROT_WRITE, kind = MAP_PRIVATE | MAP_ANONYMOUS;
    upl_ptr words = new_words(WORDS);
    uint64_t *own = mmap(NULL, BYTES, access, kind, -1, 0);
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        assert_int_equal(syscall(SYS_mmap, own, BYTES, access, kind | MAP_FIXED, -1, 0),
                         (uintptr_t)own);
        put_and_get(words, own, round);
    }
    munmap(own, BYTES);
    upl_free_all(words);
}

TEST(a_put_from_read_only_memory)
{
    int file = memfd_create("numbers", 0);
    assert_int_equal(write(file, numbered(buffer, 7), BYTES), BYTES);
    void *constant = mmap(NULL, BYTES, PROT_READ, MAP_SHARED, file, 0);
    upl_ptr words = new_words(2 * WORDS);
    if (upl_rank() == 0) {
        upl_put(word_of(words, FAR, 0), constant, BYTES);
        upl_put_nbi(word_of(words, FAR, WORDS), constant, BYTES);
        upl_sync_pending();
    }
    upl_barrier();
    for (size_t half = 0; upl_rank() == FAR && half < 2; half++)
        assert_numbered(upl_local(word_of(words, FAR, half * WORDS)), 7);
    upl_free_all(words);
    munmap(constant, BYTES);
    close(file);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(global_memory_that_was_freed_and_allocated_again),
        cmocka_unit_test(global_memory_that_another_rank_freed),
        cmocka_unit_test(private_memory_that_was_mapped_again),
        cmocka_unit_test(a_put_from_read_only_memory),
    };
    /* Open MPI otherwise keeps UCX for Mellanox's cards. */
    setenv("OMPI_MCA_pml", "ucx", 1);
    setenv("OMPI_MCA_pml_ucx_tls", "any", 1);
    setenv("OMPI_MCA_pml_ucx_devices", "any", 1);
    setenv("OMPI_MCA_btl", "self", 1);
    if (argc > 1)
        upl_check(upl_init());
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
    ranks_join();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    MPI_Finalize();
    return failures;
}
