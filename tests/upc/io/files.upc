/* <upc_io.h>, in a temporary folder. */
#include "check.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <upc.h>
#include <upc_io.h>

#define CHECK_FAILS(call, error) CHECK((errno = 0, (call) == -1 && errno == (error)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Small buffers make a transfer take many steps. */
static upc_file_t *open_scratch(int flags)
{
    const upc_hint_t small = {"cb_buffer_size", "9001"};
    upc_file_t *file = upc_all_fopen(
        "scratch", UPC_RDWR | UPC_CREATE | UPC_EXCL | UPC_DELETE_ON_CLOSE | flags, 1, &small);
    CHECK(file);
    return file;
}

static void close_scratch(upc_file_t *file)
{
    CHECK(upc_all_fclose(file) == 0 && access("scratch", F_OK) != 0);
}

static char pattern(size_t i)
{
    return (char)(1 + i % 113 + i / 1000 % 7);
}

/* Byte `i` of an array with blocks of `block` bytes that starts on the last thread. */
static shared[] char *byte_of(shared char *memory, size_t block, size_t i)
{
    size_t place = THREADS - 1 + (block ? i / block : 0);
    return (shared[] char *)(memory + place % THREADS) + place / THREADS * block +
           (block ? i % block : i);
}

static void round_trip(size_t blocksize, size_t size, size_t count)
{
    const size_t bytes = size * count, block = blocksize * size;
    shared char *memory = upc_all_alloc(THREADS, bytes + 2 * block);
    shared void *first = byte_of(memory, block, 0);
    char *copy = malloc(bytes);
    for (size_t i = 0; i < bytes; i++)
        if (upc_threadof(byte_of(memory, block, i)) == (size_t)MYTHREAD)
            *byte_of(memory, block, i) = pattern(i);
    upc_file_t *file = open_scratch(UPC_COMMON_FP);
    CHECK(upc_all_fwrite_shared(file, first, blocksize, size, count, 0) == (upc_off_t)bytes);
    CHECK(upc_all_fsync(file) == 0 && upc_all_fget_size(file) == (upc_off_t)bytes);
    const upc_local_memvec_t to = {copy, bytes};
    const upc_filevec_t from = {0, bytes};
    CHECK(upc_all_fread_list_local(file, 1, &to, 1, &from, 0) == (upc_off_t)bytes);
    for (size_t i = 0; i < bytes; i++)
        CHECK(copy[i] == pattern(i));

    /* This read meets the end of the file, and must leave the last five bytes alone. */
    CHECK(upc_all_fseek(file, 5 - (upc_off_t)bytes, UPC_SEEK_CUR) == 5);
    upc_all_fread_shared_async(file, first, blocksize, size, count, 0);
    CHECK(upc_all_fwait_async(file) == (upc_off_t)bytes - 5);
    for (size_t i = 0; i < bytes; i++)
        if (upc_threadof(byte_of(memory, block, i)) == (size_t)MYTHREAD)
            CHECK(*byte_of(memory, block, i) == pattern(i < bytes - 5 ? i + 5 : i));
    CHECK(upc_all_fread_shared(file, first, blocksize, size, count, 0) == 0);
    close_scratch(file);
    upc_all_free(memory);
    free(copy);
}

static void common_pointers_keep_the_array_order(void)
{
    static const size_t shapes[][3] = {
        {1, 1, 70001}, {1, 2, 999},  {1, 4, 999},      {1, 8, 25001},       {2, 8, 999},
        {7, 3, 50000}, {0, 8, 9001}, {4096, 8, 20011}, {270000, 1, 600001}, {100, 1, 9},
    };
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        round_trip(shapes[i][0], shapes[i][1], shapes[i][2]);
}

static void individual_pointers_move_apart(void)
{
    shared[2] int *all = upc_global_alloc(3, 2 * sizeof(int));
    int mine[5] = {MYTHREAD, 1, 2, 3, 4}, next[5] = {0}, is_done = 0;
    upc_file_t *file = open_scratch(UPC_INDIVIDUAL_FP);
    CHECK(upc_all_fseek(file, 20 * MYTHREAD, UPC_SEEK_SET) == 20 * MYTHREAD);
    CHECK(upc_all_fwrite_local(file, mine, 4, 2, UPC_IN_NOSYNC | UPC_OUT_NOSYNC) == 8);
    upc_all_fwrite_local_async(file, mine + 2, 4, 3, 0);
    CHECK(upc_all_fcntl(file, UPC_ASYNC_OUTSTANDING, NULL) == 1);
    CHECK_FAILS(upc_all_fclose(file), EBUSY);
    while (!is_done) {
        upc_off_t result = upc_all_ftest_async(file, &is_done);
        CHECK(result == (is_done ? 12 : 0));
    }
    CHECK(upc_all_fcntl(file, UPC_ASYNC_OUTSTANDING, NULL) == 0 && upc_all_fsync(file) == 0);
    CHECK(upc_all_fread_shared(file, all, 2, 4, 5, 0) == (IS_LAST ? 0 : 20));
    CHECK(IS_LAST || (all[0] == NEIGHBOUR && all[3] == 3 && all[4] == 4));
    CHECK(upc_all_fseek(file, -8, UPC_SEEK_END) == 20 * THREADS - 8);
    CHECK(upc_all_fread_local(file, next, 4, IS_LAST ? 5 : 0, 0) == (IS_LAST ? 8 : 0));
    CHECK(!IS_LAST || (next[0] == 3 && next[1] == 4 && next[2] == 0));
    close_scratch(file);
    upc_free(all);
}

static void lists_cut_memory_and_file_differently(void)
{
    shared[2] char *spread = upc_global_alloc(4, 2);
    char text[] = "abcdefg", back[8] = "";
    upc_local_memvec_t pieces[] = {{text + 4, 3}, {NULL, 0}, {text, 4}};
    upc_filevec_t extents[] = {{10 * MYTHREAD, 2}, {-1, 0}, {10 * MYTHREAD + 5, 5}};
    upc_file_t *file = open_scratch(UPC_COMMON_FP);
    upc_all_fwrite_list_local_async(file, 3, pieces, 3, extents, 0);
    memset(pieces, 0, sizeof pieces);
    CHECK(upc_all_fwait_async(file) == 7);
    const upc_shared_memvec_t whole = {spread, 2, 7};
    CHECK(upc_all_fread_list_shared(file, 1, &whole, 3, extents, 0) == 7);
    for (int i = 0; i < 7; i++)
        CHECK(spread[i] == "efgabcd"[i]);
    const upc_filevec_t joined = {10 * MYTHREAD, 7};
    const upc_local_memvec_t to = {back, 7};
    CHECK(upc_all_fwrite_list_shared(file, 1, &whole, 1, &joined, 0) == 7);
    upc_all_fread_list_local_async(file, 1, &to, 1, &joined, 0);
    CHECK(upc_all_fwait_async(file) == 7 && strcmp(back, "efgabcd") == 0);
    CHECK(upc_all_fseek(file, 0, UPC_SEEK_CUR) == 0);
    CHECK_FAILS(upc_all_fread_list_local(file, 1, &to, IS_LAST ? 1 : 3, extents, 0), EINVAL);
    const upc_filevec_t overlapping[] = {{0, 4}, {3, 3}};
    CHECK_FAILS(upc_all_fwrite_list_local(file, 1, &to, 2, overlapping, 0), EINVAL);
    close_scratch(file);
    upc_free(spread);
}

/* Entries are served in order, and the lists are read before anything moves. */
static void entries_of_a_list_may_overlap(void)
{
    shared[2] char *spread = upc_global_alloc(4, 2);
    char text[] = "abcdef";
    const upc_local_memvec_t twice[] = {{text, 4}, {text + 2, 4}};
    const upc_filevec_t own = {8 * MYTHREAD, 8};
    upc_file_t *file = open_scratch(UPC_INDIVIDUAL_FP);
    CHECK(upc_all_fwrite_list_local(file, 2, twice, 1, &own, 0) == 8);
    const upc_local_memvec_t backwards[] = {{text + 2, 4}, {text, 4}};
    CHECK(upc_all_fread_list_local(file, 2, backwards, 1, &own, 0) == 8);
    CHECK(strcmp(text, "cdefcd") == 0);
    const upc_shared_memvec_t global[] = {{spread + 2, 2, 4}, {spread, 2, 4}};
    CHECK(upc_all_fread_list_shared(file, 2, global, 1, &own, 0) == 8);
    for (int i = 0; i < 6; i++)
        CHECK(spread[i] == "cdefcd"[i]);
    upc_local_memvec_t itself[] = {{&itself[1], 4}, {text, 4}};
    memset(text, 0, sizeof text);
    CHECK(upc_all_fread_list_local(file, 2, itself, 1, &own, 0) == 8);
    CHECK(memcmp(&itself[1], "abcd", 4) == 0 && strcmp(text, "cdef") == 0);
    close_scratch(file);
    upc_free(spread);
}

static void strong_writes_are_atomic(void)
{
    enum { PIECES = 2000 };
    static char bytes[PIECES];
    static upc_filevec_t extents[PIECES];
    const upc_local_memvec_t memory = {bytes, PIECES};
    for (int i = 0; i < PIECES; i++)
        extents[i] = (upc_filevec_t){2 * i, 1};
    upc_file_t *file = open_scratch(UPC_INDIVIDUAL_FP | UPC_STRONG_CA);
    for (int round = 0; round < 6; round++) {
        memset(bytes, round * THREADS + MYTHREAD, PIECES);
        if (round % 2)
            upc_all_fwrite_list_local_async(file, 1, &memory, PIECES, extents, 0);
        CHECK((round % 2
                   ? upc_all_fwait_async(file)
                   : upc_all_fwrite_list_local(file, 1, &memory, PIECES, extents, 0)) == PIECES);
        CHECK(upc_all_fread_list_local(file, 1, &memory, PIECES, extents, 0) == PIECES);
        CHECK(bytes[0] / THREADS == round && memcmp(bytes, bytes + 1, PIECES - 1) == 0);
    }
    close_scratch(file);
}

static void sizes_and_modes_change(void)
{
    const upc_hint_t given[] = {{"file_perm", "600"}, {"other", "1"}}, changed = {"other", "2"};
    const upc_hint_t *hints;
    const char *name;
    struct stat facts;
    upc_file_t *file = upc_all_fopen("kept", UPC_WRONLY | UPC_CREATE | UPC_COMMON_FP, 2, given);
    CHECK(upc_all_fcntl(file, UPC_SET_HINT, (void *)&changed) == 0);
    CHECK(upc_all_fcntl(file, UPC_GET_HINTS, &hints) == 2 && strcmp(hints[1].value, "2") == 0);
    CHECK(upc_all_fcntl(file, UPC_GET_FN, &name) == 0 && strcmp(name, "kept") == 0);
    CHECK(upc_all_fpreallocate(file, 100) == 0 && upc_all_fpreallocate(file, 0) == 0);
    CHECK(upc_all_fget_size(file) == 100 && upc_all_fset_size(file, 40) == 0);
    CHECK(upc_all_fclose(file) == 0 && stat("kept", &facts) == 0);
    CHECK(facts.st_size == 40 && (facts.st_mode & 0777) == 0600);

    file = upc_all_fopen("kept", UPC_RDONLY | UPC_APPEND | UPC_COMMON_FP, 0, NULL);
    CHECK(upc_all_fseek(file, 0, UPC_SEEK_CUR) == 40);
    CHECK(upc_all_fcntl(file, UPC_SET_INDIVIDUAL_FP, NULL) == 0);
    CHECK(upc_all_fcntl(file, UPC_SET_STRONG_CA_SEMANTICS, NULL) == 0);
    CHECK(upc_all_fcntl(file, UPC_GET_FL, NULL) ==
          (UPC_RDONLY | UPC_APPEND | UPC_INDIVIDUAL_FP | UPC_STRONG_CA));
    CHECK(upc_all_fseek(file, 0, UPC_SEEK_CUR) == 0);
    CHECK_FAILS(upc_all_fset_size(file, 0), EBADF);
    CHECK_FAILS(upc_all_fwrite_local(file, &facts, 1, 1, 0), EBADF);
    CHECK(upc_all_fclose(file) == 0);

    file = upc_all_fopen("kept", UPC_RDWR | UPC_TRUNC | UPC_DELETE_ON_CLOSE | UPC_COMMON_FP, 0, 0);
    CHECK(upc_all_fget_size(file) == 0 && upc_all_fclose(file) == 0);
}

static void check_open_fails(const char *name, int flags, int error)
{
    CHECK(!upc_all_fopen(name, flags, 0, NULL) && errno == error);
}

static void refusals_reach_every_thread(void)
{
    char byte = 0;
    int is_done = 0;
    check_open_fails("missing", UPC_RDONLY | UPC_COMMON_FP, ENOENT);
    check_open_fails(IS_LAST ? "missing" : "/dev/null", UPC_RDONLY | UPC_COMMON_FP, ENOENT);
    check_open_fails("/dev/null", UPC_RDWR | UPC_CREATE | UPC_EXCL | UPC_COMMON_FP, EEXIST);
    check_open_fails("/dev/null", UPC_RDONLY, EINVAL);
    upc_file_t *file = open_scratch(UPC_INDIVIDUAL_FP);
    CHECK_FAILS(upc_all_fseek(file, IS_LAST ? -1 : 0, UPC_SEEK_SET), EINVAL);
    CHECK_FAILS(upc_all_fread_local(file, &byte, IS_LAST ? (size_t)-1 : 0, 2, 0), EOVERFLOW);
    CHECK_FAILS(upc_all_ftest_async(file, &is_done), EINVAL);
    CHECK(is_done && upc_all_fcntl(file, UPC_SET_COMMON_FP, NULL) == 0);
    CHECK_FAILS(upc_all_fread_local(file, &byte, 1, 1, 0), EINVAL);
    CHECK_FAILS(upc_all_fclose(IS_LAST ? NULL : file), EBADF);
    close_scratch(file);
    CHECK_FAILS(upc_all_fclose(file), EBADF);
    CHECK_FAILS(upc_all_fcntl(file, UPC_GET_FL, NULL), EBADF);
}

static void a_full_disk_reaches_every_thread(void)
{
    static shared char bytes[THREADS];
    char local[100] = "";
    upc_file_t *file = upc_all_fopen("/dev/full", UPC_WRONLY | UPC_COMMON_FP, 0, NULL);
    CHECK_FAILS(upc_all_fwrite_shared(file, bytes, 1, 1, THREADS, 0), ENOSPC);
    upc_all_fwrite_shared_async(file, bytes, 1, 1, THREADS, 0);
    CHECK_FAILS(upc_all_fwait_async(file), ENOSPC);
    CHECK(upc_all_fclose(file) == 0);

    /* The last thread's write stops half way. */
    const rlim_t limit = 1 << 30;
    struct rlimit old;
    file = open_scratch(UPC_INDIVIDUAL_FP);
    signal(SIGXFSZ, SIG_IGN);
    CHECK(getrlimit(RLIMIT_FSIZE, &old) == 0);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit, old.rlim_max}) == 0);
    CHECK(upc_all_fseek(file, IS_LAST ? limit - 50 : 0, UPC_SEEK_SET) >= 0);
    CHECK_FAILS(upc_all_fwrite_local(file, local, 1, sizeof local, 0), EFBIG);
    CHECK(setrlimit(RLIMIT_FSIZE, &old) == 0);
    close_scratch(file);
}

int main(void)
{
    static shared[] char chosen[32];
    char folder[32] = "/tmp/upc-io-XXXXXX";
    if (MYTHREAD == 0) {
        CHECK(mkdtemp(folder));
        upc_memput(chosen, folder, sizeof folder);
    }
    upc_barrier;
    upc_memget(folder, chosen, sizeof folder);
    CHECK(chdir(folder) == 0);

    common_pointers_keep_the_array_order();
    individual_pointers_move_apart();
    lists_cut_memory_and_file_differently();
    entries_of_a_list_may_overlap();
    strong_writes_are_atomic();
    sizes_and_modes_change();
    refusals_reach_every_thread();
    a_full_disk_reaches_every_thread();

    upc_barrier;
    CHECK(chdir("/") == 0 && (MYTHREAD != 0 || rmdir(folder) == 0));
    return 0;
}
