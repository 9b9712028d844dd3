/* The examples that use MPI or OpenMP too, started in either order. It runs on the first of two
 * hosts. */
#include "support/run.h"
#include "support/scratch.h"

#define WITH_UPLAND                                                                                \
    " -O2 -I'" TEST_EXAMPLES "/../include' -L'" TEST_LIBRARY_DIR "' -Wl,-rpath,'" TEST_LIBRARY_DIR \
    "' -lupland"

/* Builds a copy of an example, which a sed script must change, as ./edited. */
static void build_edited(const char *compiler, const char *example, const char *script)
{
    assert_printed(run_shell("cp '" TEST_EXAMPLES "/%s' given.c && sed '%s' given.c >edited.c && "
                             "! cmp -s given.c edited.c && %s edited.c -o edited" WITH_UPLAND,
                             example, script, compiler),
                   "");
}

TEST(mpi_may_start_first)
{
    assert_printed(run_shell("mpirun -n 3 --host h0:2,h1:1 '" TEST_WITH_MPI "'"),
                   "3 ranks found 78498 primes\n");
}

TEST(upland_may_start_before_mpi)
{
    build_edited("mpicc", "with_mpi.c", "/MPI_Init/{h;d}; /upl_init/G");
    assert_printed(run_shell(UPCRUN " -n 3 --hosts h0,h1 ./edited"),
                   "3 ranks found 78498 primes\n");
}

TEST(a_launcher_that_mpi_does_not_know_is_noticed)
{
    assert_ended(run_shell(UPCRUN " -n 2 env '" TEST_WITH_MPI "'"), 1, "rank 0 of 1", "mpirun");
}

static const char chains[] = "12169 of 999999 chains have 95 steps\n";

TEST(openmp_s_threads_update_global_memory)
{
    assert_printed(run_shell("OMP_NUM_THREADS=3 " UPCRUN " -n 2 '" TEST_WITH_OPENMP "'"), chains);
}

TEST(openmp_s_threads_may_start_upland_and_reach_another_host)
{
    build_edited("gcc -fopenmp", "with_openmp.c", "/upl_init/i #pragma omp parallel");
    assert_printed(run_shell("mpirun -x OMP_NUM_THREADS=3 -n 2 --host h0,h1 ./edited"), chains);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mpi_may_start_first),
        cmocka_unit_test(upland_may_start_before_mpi),
        cmocka_unit_test(a_launcher_that_mpi_does_not_know_is_noticed),
        cmocka_unit_test(openmp_s_threads_update_global_memory),
        cmocka_unit_test(openmp_s_threads_may_start_upland_and_reach_another_host),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
