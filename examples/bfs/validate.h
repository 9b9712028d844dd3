/* Graph500's validation of a search, against the edges as they were generated. Its rules are:
 *
 *     1. The parents form a tree, with no cycle.
 *     2. A vertex's level is one more than its parent's.
 *     3. The levels of an edge's ends differ by at most one.
 *     4. The tree spans the root's whole component.
 *     5. An edge joins each vertex to its parent.
 *
 * The levels are the search's own, but are not trusted. By rule 2 they fall from each vertex to its
 * parent, so the parents lead to the one vertex that is exempt, the root. That proves rule 1.
 *
 * An edge's two labels may be on two other ranks. So it goes to the owner of its near end, whose
 * handler adds that label and sends it on to the owner of its far end. */
#ifndef BFS_VALIDATE_H
#define BFS_VALIDATE_H

#include "search.h"

typedef enum fault {
    NO_FAULT,
    BAD_ROOT,
    BAD_PARENT_LEVEL,
    LEVEL_SKIPPED,
    COMPONENT_NOT_SPANNED,
    NO_EDGE_TO_PARENT
} fault;

static inline const char *fault_text(fault f)
{
    static const char *const texts[] = {
        [NO_FAULT] = "valid",
        [BAD_ROOT] = "the root is not its own parent, at level 0",
        [BAD_PARENT_LEVEL] = "a vertex is not one level below its parent",
        [LEVEL_SKIPPED] = "an edge skips a level",
        [COMPONENT_NOT_SPANNED] = "an edge leaves the tree",
        [NO_EDGE_TO_PARENT] = "no edge joins a vertex to its parent"};
    return texts[f];
}

typedef struct verdict {
    unsigned faults; /* a bit for each fault found; 0 if the search is valid */
    uint64_t edges;  /* of the input, within the tree's component */
} verdict;

typedef struct probe {
    edge edge;
    int32_t from_level;
    enum { FROM_UNKNOWN, FROM_OUTSIDE, FROM_IN_TREE } state;
} probe;

typedef struct validation {
    const graph *graph;
    const label *labels;
    vertex root;
    bool *meets_parent; /* for each own vertex, whether an edge has come from its parent */
    verdict verdict;    /* of this rank; it counts an edge at both ends */
} validation;

static inline void require(validation *v, bool holds, fault otherwise)
{
    v->verdict.faults |= (unsigned)!holds << otherwise;
}

static inline void check_far_end(validation *v, probe p)
{
    const vertex i = p.edge.to - v->graph->first;
    const label to = v->labels[i];
    const bool is_in_tree = to.parent != NO_VERTEX;
    require(v, is_in_tree == (p.state == FROM_IN_TREE), COMPONENT_NOT_SPANNED);
    if (!is_in_tree || p.state != FROM_IN_TREE)
        return;
    v->verdict.edges++;
    const int64_t descent = (int64_t)to.level - p.from_level;
    require(v, descent <= 1, LEVEL_SKIPPED); /* the edge comes the other way too */
    if (to.parent == p.edge.from && p.edge.to != v->root) {
        require(v, descent == 1, BAD_PARENT_LEVEL);
        v->meets_parent[i] = true;
    }
}

static void handle_probes(void *context, const upl_mail *mail)
{
    validation *v = context;
    const probe *probes = mail->messages;
    for (size_t i = 0; i < mail->count; i++) {
        probe p = probes[i];
        if (p.state != FROM_UNKNOWN) {
            check_far_end(v, p);
            continue;
        }
        const label from = v->labels[p.edge.from - v->graph->first];
        p.from_level = from.level;
        p.state = from.parent == NO_VERTEX ? FROM_OUTSIDE : FROM_IN_TREE;
        upl_mailbox_send(mail->mailbox, owner_of(v->graph, p.edge.to), &p, sizeof p);
    }
}

/* Collective. Each rank passes its own vertices' labels, and all get the same verdict. */
static inline verdict validate(const graph *g, const edge_list *input, vertex root,
                               const label *labels)
{
    validation v = {g, labels, root, .meets_parent = resize(NULL, g->count, sizeof(bool))};
    memset(v.meets_parent, false, g->count * sizeof(bool));
    const upl_mailbox mailbox = mailbox_for(handle_probes, &v, sizeof(probe));
    for (size_t i = 0; i < input->count; i++) {
        const edge e = input->edges[i];
        upl_mailbox_send(mailbox, owner_of(g, e.from), &(probe){.edge = e}, sizeof(probe));
        upl_mailbox_send(mailbox, owner_of(g, e.to), &(probe){.edge = {e.to, e.from}},
                         sizeof(probe));
    }
    upl_mailbox_free(mailbox); /* after all mail is handled, and all that handlers sent on */

    for (vertex i = 0; i < g->count; i++) {
        if (g->first + i == root)
            require(&v, labels[i].parent == root && labels[i].level == 0, BAD_ROOT);
        else
            require(&v, labels[i].parent == NO_VERTEX || v.meets_parent[i], NO_EDGE_TO_PARENT);
    }
    free(v.meets_parent);
    const unsigned faults = upl_reduce_u32(v.verdict.faults, UPL_OR);
    return (verdict){faults, upl_reduce_u64(v.verdict.edges, UPL_ADD) / 2};
}

#endif
