/* Views of seeded random arrays, against pointer arithmetic and the serial model. */
#include "support/fixtures.h"
#include "support/model.h"

enum { LONGEST = 400, STEPS = 200 };

typedef struct array {
    upl_ptr start;
    upl_layout layout;
    size_t count;
    upl_type type;
    upl_domain domain;
    upl_view view;
} array;

static upl_ptr element_of(const array *t, size_t index)
{
    return upl_ptr_add(t->start, (ptrdiff_t)index, t->layout);
}

/* Collective. It is on one rank, cyclic, blocked, block-cyclic, or shorter than a round. */
static array new_array(uint64_t *seed, upl_type type)
{
    const uint32_t count = 1 + (uint32_t)random_below(seed, LONGEST), ranks = (uint32_t)upl_ranks();
    const uint32_t blocks[] = {0,
                               1,
                               (count + ranks - 1) / ranks,
                               2 + (uint32_t)random_below(seed, 30),
                               count / 2 + 1,
                               count + 5};
    array t = {
        .layout = {model_types[type].size, blocks[random_below(seed, COUNT_OF(blocks))]},
        .count = count,
        .type = type,
        .domain = new_domain(type, random_below(seed, 2) ? UPL_HINT_THROUGHPUT : UPL_HINT_DEFAULT)};
    assert_ok(upl_alloc_all(count, t.layout, &t.start));
    t.view = upl_view_of_any(type, t.domain, t.start, t.layout, count);
    return t;
}

static void free_array(const array *t)
{
    upl_free_all(t->start);
    upl_domain_free_any(t->domain);
}

typedef enum route { BY_VIEW, BY_POINTER, WITHOUT_DOMAIN } route;

typedef struct step {
    element a, b, expected, fetched;
    size_t index;
    upl_op op;
    upl_order order;
    upl_completion completion;
    route route;
    bool fetches;
} step;

#define PERFORM(tag, view_type, member, view_start, start, domain_type)                            \
    case tag: {                                                                                    \
        const view_type view = {.any = t->view};                                                   \
        void *fetched = s->fetches ? &s->fetched : NULL;                                           \
        if (s->route == BY_VIEW)                                                                   \
            view_start(view, s->op, s->index, s->a.member, s->b.member, fetched, s->order,         \
                       s->completion);                                                             \
        else if (s->route == BY_POINTER)                                                           \
            start((domain_type){t->domain}, s->op, element_of(t, s->index), s->a.member,           \
                  s->b.member, fetched, s->order, s->completion);                                  \
        else if (s->op == UPL_GET)                                                                 \
            s->fetched.member = upl_view_get(view, s->index, s->order);                            \
        else                                                                                       \
            upl_view_put(view, s->index, s->a.member, s->order);                                   \
        break;                                                                                     \
    }

/* A type of each size and of each kind. */
static const upl_type types[] = {UPL_I8, UPL_U16, UPL_FLOAT, UPL_U64, UPL_PTR};

static void perform(const array *t, step *s)
{
    switch (t->type) {
        PERFORM(UPL_I8, upl_view_i8, i8, upl_view_start_i8, upl_atomic_start_i8, upl_domain_i8)
        PERFORM(UPL_U16, upl_view_u16, u16, upl_view_start_u16, upl_atomic_start_u16,
                upl_domain_u16)
        PERFORM(UPL_FLOAT, upl_view_float, f32, upl_view_start_float, upl_atomic_start_float,
                upl_domain_float)
        PERFORM(UPL_U64, upl_view_u64, u64, upl_view_start_u64, upl_atomic_start_u64,
                upl_domain_u64)
        PERFORM(UPL_PTR, upl_view_ptr, ptr, upl_view_start_ptr, upl_atomic_start_ptr,
                upl_domain_ptr)
    default: fail();
    }
}

/* Half of the steps stay on the element before, where a wrong order shows. */
static step random_step(uint64_t *seed, const array *t, size_t last_index)
{
    step s = {.index = random_below(seed, 2) ? last_index : random_below(seed, t->count)};
    s.route =
        (route[]){BY_VIEW, BY_VIEW, BY_VIEW, BY_POINTER, WITHOUT_DOMAIN}[random_below(seed, 5)];
    const upl_ops ops = s.route == WITHOUT_DOMAIN ? UPL_GET | UPL_SET : model_types[t->type].ops;
    while (!(s.op & ops))
        s.op = (upl_op)(1 << random_below(seed, 13));
    s.a = model_sample(t->type, random_below(seed, MODEL_SAMPLES));
    s.b = model_sample(t->type, random_below(seed, MODEL_SAMPLES));
    s.order = random_below(seed, 8) ? UPL_RELAXED : UPL_STRICT;
    s.completion = (upl_completion)random_below(seed, 3);
    s.fetches = s.op == UPL_GET || (s.route != WITHOUT_DOMAIN && random_below(seed, 2));
    return s;
}

/* Every rank follows the whole program in its model, and performs the steps on its share of the
 * elements, which has nothing to do with who owns them. */
static void check_program(uint64_t number)
{
    uint64_t seed = number;
    const array t = new_array(&seed, types[number % COUNT_OF(types)]);
    element model[LONGEST] = {0};
    step steps[STEPS];
    for (size_t i = 0; i < STEPS; i++) {
        step *s = &steps[i];
        *s = random_step(&seed, &t, i > 0 ? steps[i - 1].index : t.count - 1);
        s->expected = model[s->index];
        model[s->index] = model_apply(t.type, s->op, s->expected, s->a, s->b);
        if (s->index / 7 % (size_t)upl_ranks() != (size_t)upl_rank()) {
            s->fetches = false;
            continue;
        }
        if (s->route == WITHOUT_DOMAIN && s->order == UPL_RELAXED)
            upl_sync_pending(); /* nothing else orders it after a non-blocking atomic */
        perform(&t, s);
    }
    upl_barrier();

    /* Any NaN will do for another, as after UPL_ADD. */
    for (size_t i = 0; i < STEPS; i++) {
        if (steps[i].fetches && !model_agrees(t.type, UPL_ADD, steps[i].fetched, steps[i].expected))
            fail_msg("program %d: step %zu fetched the wrong value", (int)number, i);
    }
    element found[LONGEST];
    for (size_t i = 0; i < t.count; i++)
        upl_get_nbi(&found[i], element_of(&t, i), t.layout.size);
    upl_sync_pending();
    for (size_t i = 0; i < t.count; i++) {
        if (!model_agrees(t.type, UPL_ADD, found[i], model[i]))
            fail_msg("program %d: element %zu is wrong", (int)number, i);
        assert_true(same_pointer(upl_view_at_any(t.view, i), element_of(&t, i)));
    }
    assert_true(spans_hosts() || t.view.direct_count == t.count);
    free_array(&t);
}

TEST(random_programs_agree_with_the_model)
{
    for (uint64_t number = 0; number < (spans_hosts() ? 40 : 300); number++)
        check_program(number);
}

enum { COUNTERS = 23, ROUNDS = 500 };
static upl_view_i32 counters;

static void add_to_counters(int worker)
{
    const upl_view_i32 view = counters;
    for (size_t i = 0; i < (size_t)ROUNDS * COUNTERS; i++) {
        if (worker % 2)
            upl_atomic_add(view, i % COUNTERS, (int32_t)(i % COUNTERS), UPL_RELAXED);
        else
            upl_atomic_add_nbi(view, i % COUNTERS, (int32_t)(i % COUNTERS), NULL, UPL_RELAXED);
    }
}

TEST(all_threads_add_to_all_elements_at_once)
{
    const upl_layout layout = {sizeof(int32_t), 3};
    const upl_domain_i32 domain = {new_domain(UPL_I32, UPL_HINT_THROUGHPUT)};
    upl_ptr start;
    assert_ok(upl_alloc_all(COUNTERS, layout, &start));
    counters = upl_view_of(domain, start, layout, COUNTERS);
    run_workers(add_to_counters);
    for (size_t i = 0; i < COUNTERS; i++)
        assert_int_equal(upl_atomic_get(counters, i, UPL_RELAXED),
                         i * ROUNDS * (size_t)worker_count());
    upl_free_all(start);
    upl_domain_free(domain);
}

/* Its owner's heap has grown since this rank last looked. */
TEST(another_ranks_own_memory_is_mapped)
{
    enum { COUNT = 1 << 20 };
    const upl_layout undivided = {sizeof(double), 0};
    const upl_domain_double none = {0};
    upl_ptr memory = UPL_NULL;
    if (upl_rank() == upl_ranks() - 1)
        assert_ok(upl_alloc(COUNT * sizeof(double), &memory));
    upl_broadcast(&memory, sizeof memory, upl_ranks() - 1);

    const upl_view_double tail =
        upl_view_of(none, upl_ptr_add(memory, 3, undivided), undivided, COUNT - 3);
    upl_view_put(tail, COUNT - 4 - (size_t)upl_rank(), upl_rank() + 0.5, UPL_RELAXED);
    upl_barrier();
    for (int rank = 0; rank < upl_ranks(); rank++)
        assert_true(upl_get_double(upl_ptr_add(memory, COUNT - 1 - rank, undivided), UPL_RELAXED) ==
                    rank + 0.5);
    upl_barrier();
    if (upl_rank() == 0)
        upl_free(memory);
    assert_int_equal(upl_view_of(none, UPL_NULL, undivided, 0).any.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_programs_agree_with_the_model),
        cmocka_unit_test(all_threads_add_to_all_elements_at_once),
        cmocka_unit_test(another_ranks_own_memory_is_mapped),
    };
    ranks_join();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
