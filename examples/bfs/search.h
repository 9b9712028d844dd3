/* Graph500's two timed kernels: building the graph, and searching it. Each sends one edge at a time
 * to the owner of one of its ends, and leaves the batching to a mailbox. */
#ifndef BFS_SEARCH_H
#define BFS_SEARCH_H

#include "graph.h"

#include <upland/upland.h>

/* Collective, like all that follow. */
static inline upl_mailbox mailbox_for(upl_mail_handler *handler, void *context, size_t size)
{
    const upl_mailbox_options options = {.handler = handler, .context = context, .size = size};
    upl_mailbox mailbox;
    upl_check(upl_mailbox_create(upl_team_world(), &options, &mailbox));
    return mailbox;
}

static void keep_edges(void *list, const upl_mail *mail)
{
    edge_list_append(list, mail->messages, mail->count);
}

/* Each rank brings any share of the edges. */
static inline graph construct(int scale, const edge_list *input)
{
    graph g = graph_part(scale, upl_rank(), upl_ranks());
    edge_list own = {0};
    const upl_mailbox mailbox = mailbox_for(keep_edges, &own, sizeof(edge));
    for (size_t i = 0; i < input->count; i++) {
        const edge forth = input->edges[i], back = {forth.to, forth.from};
        if (forth.from == forth.to)
            continue;
        upl_mailbox_send(mailbox, owner_of(&g, forth.from), &forth, sizeof forth);
        upl_mailbox_send(mailbox, owner_of(&g, back.from), &back, sizeof back);
    }
    upl_mailbox_free(mailbox); /* after all mail is handled */
    graph_set_neighbours(&g, &own);
    free(own.edges);
    return g;
}

static void visit(void *t, const upl_mail *mail)
{
    tree_visit(t, mail->messages, mail->count);
}

/* It serves any number of searches that fill `t`. */
static inline upl_mailbox mailbox_for_searches(tree *t)
{
    return mailbox_for(visit, t, sizeof(edge));
}

/* Level by level. While the loop sends one level's edges, the handler marks the next level. */
static inline void search(const graph *g, vertex root, tree *t, upl_mailbox mailbox)
{
    tree_start(t, g, root);
    while (upl_reduce_u64(tree_next_level(t), UPL_ADD) > 0) {
        for (size_t i = 0; i < t->frontier_size; i++) {
            const vertex from = t->frontier[i];
            const vertex_range neighbours = neighbours_of(g, from);
            for (const vertex *to = neighbours.begin; to < neighbours.end; to++) {
                prefetch_neighbours(to);
                upl_mailbox_send(mailbox, owner_of(g, *to), &(edge){from, *to}, sizeof(edge));
            }
        }
        upl_mailbox_quiet(mailbox);
    }
}

#endif
