/* The log of an exact inspector, whose last pass *commits*: it performs a nest's relaxed atomics on
 * other hosts early, in order and in bulk. That pass must be a prefix of what the nest then does.
 * So the nest takes the same values for its reads, and the atomics' results, from the log.
 *
 * A thread has one log, which belongs to the nest that filled it until it has been consumed. */
#ifndef ACCESS_PIPELINE_H
#define ACCESS_PIPELINE_H

#include <upland/atomic.h>

enum { PIPELINE_SITES = 32, PIPELINE_LARGEST_READ = 16 };

/* For nests */

/* Every nest of the thread is announced, however deep. Unless `due` is NULL, the nest has an exact
 * inspector, and `bit` is set there when that should run. Leaving drops what the nest left. */
void pipeline_enter(unsigned long *due, unsigned long bit);
void pipeline_leave(void);

/* Whether some of the log has yet to be consumed. No inspector may run until it has. */
bool pipeline_is_busy(void);

/* These surround a committing pass of the innermost nest. If the first returns false there must be
 * none. The second waits for the results. */
bool pipeline_begin_commit(void);
void pipeline_end_commit(void);

/* For a committing pass, which must stop when one returns false */

bool pipeline_log_read(unsigned site, const void *value, size_t bytes);

/* Does nothing for a target on this host. `size` is that of the operands. */
bool pipeline_log_atomic(upl_domain domain, upl_op op, bool fetches, upl_ptr target, size_t size,
                         uint64_t a, uint64_t b);

/* For the nest itself */

/* The site's next value, or NULL. It lasts until the next pass. */
const void *pipeline_replay_read(unsigned site);

/* Room for a value that a site reads when the log has none. */
void *pipeline_spare(unsigned site);

/* NULL unless the thread is in a nest that has an exact inspector. */
extern UPL_IMPL_THREAD_LOCAL struct pipeline *active_pipeline;

/* Comes before a blocking relaxed atomic that its domain allows, if there is an active pipeline.
 * Returns whether it has been performed already; if so, it has set `*fetched`, unless that is NULL.
 * Operands that `op` does not take are not read. */
bool pipeline_take(upl_type type, upl_op op, upl_ptr target, const void *a, const void *b,
                   void *fetched);

#endif
