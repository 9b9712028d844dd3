/* Calls on index lists, against a plain loop over a private copy of the array. Every rank works at
 * once, each on arrays of its own that span the job. */
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "access/indexed.h"
#include "support/fixtures.h"
#include "support/model.h"

enum { LONGEST = 5000 }; /* fills several bins */

static uint64_t seed;

#define ONE_OF(...) one_of((const size_t[]){__VA_ARGS__}, COUNT_OF(((size_t[]){__VA_ARGS__})))
static size_t one_of(const size_t choices[], size_t count)
{
    return choices[random_below(&seed, count)];
}

static char *random_bytes(size_t count)
{
    char *bytes = malloc(count + 1);
    for (size_t i = 0; i < count; i += sizeof(uint64_t)) {
        const uint64_t word = random_next(&seed);
        memcpy(bytes + i, &word, count - i < sizeof word ? count - i : sizeof word);
    }
    return bytes;
}

/* A list on a part of an allocation, and a copy of all that allocation's elements. */
typedef struct subject {
    upl_ptr allocation, first;
    size_t elements, skipped;
    upl_index_list list;
    size_t *indices;
    char *copy;
} subject;

static subject new_subject(size_t size, size_t most, size_t misalignment)
{
    subject made = {.elements = 1 + random_below(&seed, most)};
    upl_layout layout = {size, (uint32_t)ONE_OF(0, 1, 1, 2, 3, 7, 64, 1000)};
    const size_t spare = (size_t)upl_ranks() * (layout.block + 1); /* for the misalignment */
    if (layout.block == 0 && random_below(&seed, 2))
        assert_ok(upl_alloc((made.elements + 1) * size, &made.allocation));
    else
        assert_ok(
            upl_alloc_global(made.elements + (misalignment ? spare : 0), layout, &made.allocation));
    made.first = upl_ptr_add_bytes(made.allocation, (ptrdiff_t)misalignment);
    made.skipped = random_below(&seed, made.elements);
    made.indices = malloc(LONGEST * sizeof *made.indices);
    made.copy = calloc(made.elements, size);
    made.list = (upl_index_list){upl_ptr_add(made.first, (ptrdiff_t)made.skipped, layout), layout,
                                 made.elements - made.skipped, made.indices, 0};
    return made;
}

static void choose_indices(subject *self, size_t most)
{
    self->list.count = ONE_OF(0, 1, 2, random_below(&seed, most), most);
    const size_t range = ONE_OF(self->list.length, 1 + random_below(&seed, self->list.length));
    for (size_t i = 0; i < self->list.count; i++)
        self->indices[i] = self->list.length - 1 - random_below(&seed, range);
}

static char *copy_of(const subject *self, size_t position)
{
    return self->copy + (self->skipped + self->indices[position]) * self->list.layout.size;
}

static upl_ptr element_of(const subject *self, size_t number)
{
    return upl_ptr_add(self->first, (ptrdiff_t)number, self->list.layout);
}

/* By single accesses, with no fence: they must follow the list's. */
static char *read_back(const subject *self)
{
    const size_t size = self->list.layout.size;
    char *found = malloc(self->elements * size);
    for (size_t i = 0; i < self->elements; i++)
        upl_get_nbi(found + i * size, element_of(self, i), size);
    upl_sync_pending();
    return found;
}

static void write_out(const subject *self)
{
    const size_t size = self->list.layout.size;
    for (size_t i = 0; i < self->elements; i++)
        upl_put(element_of(self, i), self->copy + i * size, size);
}

static void free_subject(subject *self)
{
    upl_free(self->allocation);
    free(self->indices);
    free(self->copy);
}

static upl_completion any_completion(void)
{
    return (upl_completion)ONE_OF(UPL_BLOCKING, UPL_BY_HANDLE, UPL_BY_SYNC_PENDING);
}

static void complete(upl_completion completion, upl_handle handle)
{
    if (completion == UPL_BY_HANDLE)
        upl_sync(handle);
    if (completion == UPL_BY_SYNC_PENDING)
        upl_sync_pending();
}

/* Its source and its indices are spoilt as soon as the call returns. */
static void scatter(subject *self, size_t most)
{
    choose_indices(self, most);
    const size_t size = self->list.layout.size, count = self->list.count;
    char *from = random_bytes(count * size);
    for (size_t i = 0; i < count; i++)
        memcpy(copy_of(self, i), from + i * size, size);
    const upl_completion completion = any_completion();
    upl_handle handle = {0};
    switch (completion) {
    case UPL_BLOCKING: upl_put_indexed(self->list, from); break;
    case UPL_BY_HANDLE: handle = upl_put_indexed_nb(self->list, from); break;
    case UPL_BY_SYNC_PENDING: upl_put_indexed_nbi(self->list, from); break;
    }
    explicit_bzero(from, count * size);
    explicit_bzero(self->indices, count * sizeof *self->indices);
    complete(completion, handle);
    free(from);
}

static void gather(subject *self, size_t most)
{
    choose_indices(self, most);
    const size_t size = self->list.layout.size, count = self->list.count;
    char *room = memset(malloc(count * size + 2), '!', count * size + 2), *to = room + 1;
    const upl_completion completion = any_completion();
    upl_handle handle = {0};
    switch (completion) {
    case UPL_BLOCKING: upl_get_indexed(to, self->list); break;
    case UPL_BY_HANDLE: handle = upl_get_indexed_nb(to, self->list); break;
    case UPL_BY_SYNC_PENDING: upl_get_indexed_nbi(to, self->list); break;
    }
    complete(completion, handle);
    for (size_t i = 0; i < count; i++)
        assert_memory_equal(to + i * size, copy_of(self, i), size);
    assert_true(room[0] == '!' && to[count * size] == '!');
    free(room);
}

TEST(gathers_and_scatters_are_the_plain_loops)
{
    static const size_t sizes[] = {1, 2, 3, 4, 8, 12, 16, 100, 2048, 2049, 20000, 70000};
    for (size_t round = 0; round < 4 * COUNT_OF(sizes); round++) {
        const size_t size = sizes[round / 4], most = size <= 100 ? LONGEST : 2 + 100000 / size;
        subject array = new_subject(size, most / 2, round % 4 == 0 && size <= 100);
        free(array.copy);
        array.copy = random_bytes(array.elements * size);
        write_out(&array);
        for (int call = 0; call < 4; call++)
            (call % 2 ? scatter : gather)(&array, most);
        gather(&array, most);
        char *found = read_back(&array);
        assert_memory_equal(found, array.copy, array.elements * size);
        free(found);
        free_subject(&array);
    }
    upl_barrier();
}

/* Only the library's own form can. */
TEST(an_access_may_be_to_the_start_of_each_element)
{
    static const size_t sizes[][2] = {{8, 24}, {4, 6}, {5, 16}, {1, 3}};
    for (size_t round = 0; round < COUNT_OF(sizes); round++) {
        const size_t size = sizes[round][0], whole = sizes[round][1];
        subject array = new_subject(whole, 500, 0);
        while (array.list.count < 2)
            choose_indices(&array, LONGEST);
        char *values = random_bytes(array.list.count * size);
        for (size_t i = 0; i < array.list.count; i++)
            memcpy(copy_of(&array, i), values + i * size, size);
        indexed_start(&(indexed_access){"put", array.list, INDEXED_BYTES, UPL_SET, size,
                                        .a = values, .stride = size});
        upl_sync(indexed_start(
            &(indexed_access){"get", array.list, INDEXED_BYTES, UPL_GET, size, .results = values}));
        for (size_t i = 0; i < array.list.count; i++)
            assert_memory_equal(values + i * size, copy_of(&array, i), size);
        char *found = read_back(&array);
        assert_memory_equal(found, array.copy, array.elements * whole);
        free(found);
        free(values);
        free_subject(&array);
    }
}

static element element_at(const char *values, size_t i, size_t size)
{
    element value = {0};
    memcpy(&value, values + i * size, size);
    return value;
}

static char *fill_with_samples(char *values, upl_type type, size_t count)
{
    for (size_t i = 0, size = model_types[type].size; i < count; i++) {
        const element sample = model_sample(type, random_below(&seed, MODEL_SAMPLES));
        memcpy(values + i * size, &sample, size);
    }
    return values;
}

static void try_atomic(subject *self, upl_domain domain, upl_type type, upl_op op, bool is_uniform,
                       bool fetches)
{
    static char a[LONGEST * sizeof(element)], b[sizeof a], old[sizeof a];
    const size_t size = model_types[type].size;
    fill_with_samples(self->copy, type, self->elements);
    write_out(self);
    choose_indices(self, ONE_OF(40, 40, 40, LONGEST));
    const size_t count = self->list.count;
    fill_with_samples(a, type, count);
    fill_with_samples(b, type, count);

    const upl_completion completion = any_completion();
    complete(completion, upl_atomic_indexed_any(domain, op, self->list,
                                                op & (UPL_GET | UPL_INC | UPL_DEC) ? NULL : a,
                                                op == UPL_CSWAP ? b : NULL, fetches ? old : NULL,
                                                is_uniform, completion));
    for (size_t i = 0; i < count; i++) {
        const size_t operand = is_uniform ? 0 : i;
        const element before = element_at(copy_of(self, i), 0, size);
        if (fetches && !model_agrees(type, op, element_at(old, i, size), before))
            fail_msg("%s, op %#x: result %zu of %zu", model_types[type].name, op, i, count);
        const element after = model_apply(type, op, before, element_at(a, operand, size),
                                          element_at(b, operand, size));
        memcpy(copy_of(self, i), &after, size);
    }
    char *found = read_back(self);
    for (size_t i = 0; i < self->elements; i++)
        if (!model_agrees(type, op, element_at(found, i, size), element_at(self->copy, i, size)))
            fail_msg("%s, op %#x: element %zu", model_types[type].name, op, i);
    free(found);
}

TEST(every_atomic_is_the_plain_loop)
{
    for (upl_type type = UPL_I8; type <= UPL_PTR; type++) {
        const upl_domain domain = new_domain(type, (upl_hint)(type % (UPL_HINT_THROUGHPUT + 1)));
        for (int form = 0; form < 4; form++) {
            subject array = new_subject(model_types[type].size, 60, 0);
            for (upl_op op = UPL_GET; op <= UPL_MAX; op <<= 1)
                if (op & model_types[type].ops)
                    try_atomic(&array, domain, type, op, form & 1, form & 2 || op == UPL_GET);
            free_subject(&array);
        }
        upl_domain_free_any(domain);
    }
}

static const upl_layout cyclic = {sizeof(int64_t), 1};

/* Additions and multiplications do not commute, so any change of order shows. */
TEST(lists_keep_their_place_among_a_threads_atomics)
{
    enum { LENGTH = 8, STEPS = 3000 };
    static const size_t all[LENGTH] = {0, 1, 2, 3, 4, 5, 6, 7};
    for (upl_hint hint = UPL_HINT_DEFAULT; hint <= UPL_HINT_THROUGHPUT; hint += 4) {
        const upl_domain_u64 domain = {new_domain(UPL_U64, hint)};
        upl_index_list list = {UPL_NULL, cyclic, LENGTH, all, LENGTH};
        assert_ok(upl_alloc_global(LENGTH, cyclic, &list.array));
        uint64_t wanted[LENGTH] = {0}, found[LENGTH];
        const uint64_t three = 3;
        for (int step = 0; step < STEPS; step++) {
            const size_t index = random_below(&seed, LENGTH);
            const upl_ptr word = upl_ptr_add(list.array, (ptrdiff_t)index, cyclic);
            if (step % 2)
                upl_atomic_inc(domain, word, UPL_RELAXED);
            else
                upl_atomic_inc_nbi(domain, word, NULL, UPL_RELAXED);
            wanted[index]++;
            if (random_below(&seed, 3) > 0)
                continue;
            upl_atomic_indexed_uniform_nbi(domain, UPL_MULT, list, &three, NULL, NULL);
            for (size_t i = 0; i < LENGTH; i++)
                wanted[i] *= three;
        }
        upl_atomic_indexed(domain, UPL_GET, list, NULL, NULL, found);
        assert_memory_equal(found, wanted, sizeof wanted);
        upl_free(list.array);
        upl_domain_free(domain);
    }
}

static struct {
    upl_domain_i64 domain;
    upl_ptr counters, tickets;
} contest;

enum { COUNTERS = 5, DRAWS = 2000 }; /* by each worker, from each counter */

/* Draws tickets, and marks each in a table. */
static void draw_tickets(int worker)
{
    enum { COUNT = COUNTERS * DRAWS };
    size_t *indices = malloc(COUNT * sizeof *indices);
    int64_t *drawn = malloc(COUNT * sizeof *drawn);
    for (size_t i = 0; i < COUNT; i++)
        indices[i] = (i + (size_t)worker) % COUNTERS;
    upl_index_list list = {contest.counters, cyclic, COUNTERS, indices, COUNT};
    upl_sync(upl_atomic_indexed_nb(contest.domain, UPL_INC, list, NULL, NULL, drawn));
    for (size_t i = 0; i < COUNT; i++)
        indices[i] += (size_t)drawn[i] * COUNTERS;
    list.array = contest.tickets;
    list.length = (size_t)worker_count() * COUNT;
    upl_atomic_indexed(contest.domain, UPL_INC, list, NULL, NULL, NULL);
    free(indices);
    free(drawn);
}

TEST(contending_lists_draw_each_ticket_once)
{
    const size_t tickets = (size_t)worker_count() * COUNTERS * DRAWS;
    contest.domain.any = new_domain(UPL_I64, UPL_HINT_DEFAULT);
    assert_ok(upl_alloc_all(COUNTERS, cyclic, &contest.counters));
    assert_ok(upl_alloc_all(tickets, cyclic, &contest.tickets));
    run_workers(draw_tickets);
    const int64_t *marks = upl_local(upl_ptr_part(contest.tickets, upl_rank()));
    for (size_t i = 0; i < upl_layout_count(cyclic, tickets, upl_rank()); i++)
        assert_int_equal(marks[i], 1);
    upl_free_all(contest.counters);
    upl_free_all(contest.tickets);
    upl_domain_free(contest.domain);
}

TEST(a_list_reaches_another_ranks_own_heap_as_it_grows)
{
    enum { LENGTH = 1 << 20 };
    static const size_t ends[] = {LENGTH - 1, 0};
    const int64_t sent[] = {upl_rank() + 1, -1};
    const upl_ptr slots = new_parts(sizeof(upl_ptr));
    upl_ptr own;
    assert_ok(upl_alloc(LENGTH * sizeof(int64_t), &own));
    upl_put_ptr(next_part(slots), own, UPL_RELAXED);
    upl_barrier();
    const upl_ptr theirs = upl_get_ptr(upl_ptr_part(slots, upl_rank()), UPL_RELAXED);
    upl_put_indexed((upl_index_list){theirs, {sizeof *sent, 0}, LENGTH, ends, 2}, sent);
    upl_barrier();
    const int64_t *words = upl_local(own);
    assert_int_equal(words[LENGTH - 1], (upl_rank() + 1) % upl_ranks() + 1);
    assert_int_equal(words[0], -1);
    upl_free(own);
    upl_free_all(slots);
}

static long peak_kilobytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

/* It runs first, while the peak is the present. Holding the far half would take 40 MB. */
TEST(a_long_list_needs_little_memory)
{
    enum { COUNT = 4 << 20, LENGTH = 64 };
    if (!TEST_IS_PLAIN)
        skip();
    const upl_domain_i64 domain = {new_domain(UPL_I64, UPL_HINT_DEFAULT)};
    size_t *indices = malloc(COUNT * sizeof *indices);
    int64_t *old = memset(malloc(COUNT * sizeof *old), 1, COUNT * sizeof *old);
    for (size_t i = 0; i < COUNT; i++)
        indices[i] = i % LENGTH;
    upl_index_list list = {UPL_NULL, cyclic, LENGTH, indices, COUNT};
    assert_ok(upl_alloc_all(LENGTH, cyclic, &list.array));
    const long before = peak_kilobytes();
    if (upl_rank() == 0) {
        upl_atomic_indexed(domain, UPL_INC, list, NULL, NULL, old);
        size_t right = 0;
        while (right < COUNT && old[right] == (int64_t)(right / LENGTH))
            right++;
        assert_int_equal(right, COUNT);
    }
    upl_barrier();
    assert_in_range(peak_kilobytes() - before, 0, 16 * 1024);
    free(indices);
    free(old);
    upl_free_all(list.array);
    upl_domain_free(domain);
}

/* An argument gives another seed. */
int main(int argc, char **argv)
{
    ranks_join();
    seed = (argc > 1 ? strtoul(argv[1], NULL, 10) << 32 : 0) + (uint64_t)upl_rank();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_list_needs_little_memory),
        cmocka_unit_test(gathers_and_scatters_are_the_plain_loops),
        cmocka_unit_test(an_access_may_be_to_the_start_of_each_element),
        cmocka_unit_test(every_atomic_is_the_plain_loop),
        cmocka_unit_test(lists_keep_their_place_among_a_threads_atomics),
        cmocka_unit_test(contending_lists_draw_each_ticket_once),
        cmocka_unit_test(a_list_reaches_another_ranks_own_heap_as_it_grows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
