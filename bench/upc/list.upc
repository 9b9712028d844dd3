/* The nodes of a cyclic array are shuffled and cut into lists, which the threads share out. A pass
 * walks the thread's next list, so that it comes back to a node only after all its others. */
#include "works.h"

#include <stdalign.h>

typedef struct node {
    shared struct node *next;
    long value;
} node;

/* As large as the other, so that both lists fill the same caches. */
typedef struct plain_node {
    alignas(sizeof(node)) struct plain_node *next;
    long value;
} plain_node;

enum { NODES = WHOLE / sizeof(node), PART = NODES / PAIR, LENGTH = 8192, LISTS = PART / LENGTH };

typedef struct list {
    shared node *head;
    plain_node *plain_head;
    long sum;
} list;

static shared node nodes[PART * THREADS];
static list lists[LISTS];
static size_t turn;

KERNEL long walk(shared const node *head)
{
    long sum = 0;
    for (shared const node *p = head; p != NULL; p = p->next)
        sum += p->value;
    return sum;
}

KERNEL long walk_plain(const plain_node *head)
{
    long sum = 0;
    for (const plain_node *p = head; p != NULL; p = p->next)
        sum += p->value;
    return sum;
}

static void in_upc(void)
{
    turn = (turn + 1) % LISTS;
    work_expect(turn, (double)walk(lists[turn].head), (double)lists[turn].sum);
}

static void in_c(void)
{
    turn = (turn + 1) % LISTS;
    work_expect(turn, (double)walk_plain(lists[turn].plain_head), (double)lists[turn].sum);
}

void work_prepare(void)
{
    plain_node *plain_nodes = work_plain_array(WHOLE);
    for (int i = 0; i < PART; i++) {
        list *onto = &lists[i / LENGTH];
        uint32_t place = work_shuffle((uint32_t)(MYTHREAD * PART + i), NODES);
        nodes[place] = (node){onto->head, place};
        plain_nodes[place] = (plain_node){onto->plain_head, place};
        onto->head = &nodes[place];
        onto->plain_head = &plain_nodes[place];
        onto->sum += place;
    }
}

const work_form work_forms[] = {{"list", .pass = in_upc}, {"list-plain", .pass = in_c}, {0}};
