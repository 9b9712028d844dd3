/* What is known of the functions that a nest calls. */
#ifndef UPCC_ANALYSE_FUNCTION_H
#define UPCC_ANALYSE_FUNCTION_H

#include "optimise/analyse/nest.h"

/* What a call may do, whatever its arguments. */
typedef struct summary {
    bool is_under_way; /* of being worked out */
    effects effects;
    const access *accesses; /* but not those to its own automatic objects */
    const dead_end *dead_ends;
    bool may_be_inlined;
    int size; /* in positions */
} summary;

/* What the analysis has worked out about a symbol. */
typedef struct symbol_facts {
    const node *function; /* the definition that it is local to, once a nest has named it */
    summary *summary;
    verdict is_reachable; /* by a pointer; UNSURE until it is asked */
    verdict never_returns;
    bool reaches_upc; /* a function that has some, or names one that has */
} symbol_facts;

symbol_facts *facts_of(const symbol *any);

/* Once a file has been parsed, before anything in it is analysed. */
void analysis_start(void);

/* Whether it names a function of the file that may use shared memory. */
bool names_upc_function(const node *code);

/* The user's function that a declaration at file scope defines, parsed, if it may; or NULL. */
const node *definition_with_upc(const node *external);

/* The function that this calls by name, or NULL. */
const symbol *callee_of(const node *call);

/* Its definition, parsed; or NULL, with the reason, unless that is certain to be what a call runs.
 */
const node *trusted_definition(const symbol *function, reason *why_not);

/* The first of a definition's statements, or NULL; and its parameter in this place, from 0. */
const node *first_statement_of(const node *definition);
const symbol *parameter_of(const node *definition, int place);

/* For a function with a trusted definition. */
const summary *summary_of(const symbol *function);

#endif
