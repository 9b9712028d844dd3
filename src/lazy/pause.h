/* Lazy blackholing: claiming, late, the cells that a thread is evaluating. */
#ifndef LAZY_PAUSE_H
#define LAZY_PAUSE_H

/* The duty behind pending_pause. Afterwards every frame of the calling thread is marked, and those
 * that are not FRAME_CLAIMED have the failure FAILURE_ABANDONED. */
void pause_evaluator(void);

#endif
