/* A bad wait or signal ends the job, with the call and the cause. */
#include "net/pair.h"

static upl_ptr new_word(void)
{
    upl_check(upl_init());
    return new_words(4);
}

static void null_word(void)
{
    new_word();
    upl_wait_i16(UPL_NULL, UPL_EQ, 0);
}

static void misaligned_word(void)
{
    upl_timed_wait_u32(upl_ptr_add_bytes(new_word(), 2), UPL_EQ, 0, 0);
}

static void bad_comparison(void)
{
    upl_wait_u64(new_word(), (upl_comparison)7, 0);
}

static void real_type(void)
{
    upl_wait_all(&(upl_wait_set){new_word(), 1, UPL_DOUBLE, UPL_EQ, .value = 0}, 0);
}

static void unfit_value(void)
{
    upl_wait_any(&(upl_wait_set){new_word(), 1, UPL_I8, UPL_EQ, .value = 128}, 0);
}

static void odd_stride(void)
{
    upl_wait_all(&(upl_wait_set){new_word(), 2, UPL_U64, UPL_EQ, .stride = 12}, 0);
}

static void endless_set(void)
{
    upl_wait_all(&(upl_wait_set){new_word(), SIZE_MAX / 8 + 2, UPL_U64, UPL_EQ, .value = 0}, 0);
}

static void no_indices(void)
{
    upl_wait_some(&(upl_wait_set){new_word(), 2, UPL_U64, UPL_EQ, .value = 0}, NULL, 0);
}

static void bad_operation(void)
{
    upl_signal(new_word(), UPL_XOR, 1);
}

static void misaligned_signal(void)
{
    const upl_ptr word = new_word();
    upl_put_signal(word, "", 1, upl_ptr_add_bytes(word, 12), UPL_SET, 1);
}

static void null_source(void)
{
    const upl_ptr word = new_word();
    upl_put_signal_nbi(upl_ptr_add_bytes(word, 8), NULL, 8, word, UPL_SET, 1);
}

static void not_joined(void)
{
    upl_signal(UPL_NULL, UPL_SET, 1);
}

static const struct {
    scenario mistake;
    const char *call, *cause;
} cases[] = {
    {SCENARIO(null_word), "upl_wait_i16: ", "null"},
    {SCENARIO(misaligned_word), "upl_timed_wait_u32: ", "multiple of 4"},
    {SCENARIO(bad_comparison), "upl_wait_u64: ", "7 is not a comparison"},
    {SCENARIO(real_type), "upl_wait_all: ", "an integer, not UPL_DOUBLE"},
    {SCENARIO(unfit_value), "upl_wait_any: ", "128 does not fit"},
    {SCENARIO(odd_stride), "upl_wait_all: ", "the stride, 12,"},
    {SCENARIO(endless_set), "upl_wait_all: ", "outside the heap"},
    {SCENARIO(no_indices), "upl_wait_some: ", "indices is at NULL"},
    {SCENARIO(bad_operation), "upl_signal: ", "not UPL_XOR"},
    {SCENARIO(misaligned_signal), "upl_put_signal: ", "multiple of 8"},
    {SCENARIO(null_source), "upl_put_signal_nbi: ", "8 bytes is at NULL"},
    {SCENARIO(not_joined), "upl_signal", "upl_init"},
};

TEST(each_mistake_is_named)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_ended(run_scenario(0, cases[i].mistake.name), 1, cases[i].call, cases[i].cause);
}

int main(int argc, char **argv)
{
    scenario scenarios[COUNT_OF(cases)];
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        scenarios[i] = cases[i].mistake;
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_mistake_is_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
