/* Runs of every type and operation, against the serial model. Targets repeat, so order shows. */
#include <string.h>

#include "access/kernel.h"
#include "support/model.h"
#include "support/test.h"

enum { WORDS = 50, LONGEST = 300 };

static uint64_t seed = 1;

static element any_sample(upl_type type)
{
    return model_sample(type, random_below(&seed, MODEL_SAMPLES));
}

static element element_at(const char *bytes, size_t size)
{
    element value = {0};
    memcpy(&value, bytes, size);
    return value;
}

/* Operands and results begin at odd addresses. */
static void check_run(upl_type type, upl_op op, size_t count, bool repeats, bool fetches)
{
    const size_t size = model_types[type].size, stride = repeats ? 0 : size;
    char a[1 + LONGEST * 8], b[sizeof a], results[sizeof a + 8] = {0};
    element words[WORDS], model[WORDS];
    void *targets[LONGEST];
    for (size_t i = 0; i < WORDS; i++)
        words[i] = model[i] = any_sample(type);
    for (size_t i = 0; i < LONGEST; i++) {
        const element x = any_sample(type), y = any_sample(type);
        memcpy(a + 1 + i * size, &x, size);
        memcpy(b + 1 + i * size, &y, size);
        targets[i] = i < count ? &words[random_below(&seed, WORDS)] : NULL;
    }

    const bool takes_a = !(op & (UPL_GET | UPL_INC | UPL_DEC));
    const run operations = {
        type, op, count, takes_a ? a + 1 : NULL, op == UPL_CSWAP ? b + 1 : NULL, .stride = stride};
    kernel_execute(&operations, targets, fetches ? results + 1 : NULL);

    for (size_t i = 0; i < count; i++) {
        element *x = &model[(element *)targets[i] - words];
        if (fetches && !model_agrees(type, op, element_at(results + 1 + i * size, size), *x))
            fail_msg("%s, op %#x: result %zu of %zu", model_types[type].name, op, i, count);
        *x = model_apply(type, op, *x, element_at(a + 1 + i * stride, size),
                         element_at(b + 1 + i * stride, size));
    }
    for (size_t i = 0; i < WORDS; i++) {
        if (!model_agrees(type, op, words[i], model[i]))
            fail_msg("%s, op %#x: word %zu after %zu", model_types[type].name, op, i, count);
    }
    assert_int_equal(element_at(results + 1 + count * size, 8).u64, 0);
}

TEST(every_run_agrees_with_the_model)
{
    const size_t counts[] = {0, 1, 31, 32, 33, 128, 129, LONGEST};
    for (upl_type type = UPL_I8; type <= UPL_DOUBLE; type++) {
        for (upl_op op = UPL_GET; op <= UPL_MAX; op <<= 1) {
            for (size_t i = 0; (op & model_types[type].ops) && i < 4 * COUNT_OF(counts); i++)
                check_run(type, op, counts[i / 4], i & 1, i & 2);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_run_agrees_with_the_model)};
    upl_check(upl_init());
    return cmocka_run_group_tests(tests, NULL, NULL);
}
