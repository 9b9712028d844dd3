/* upcrun --profile DIR. Of DIR's files it touches only the ranks' records, and a page and a trace
 * that it wrote itself. Its failures end upcrun. */
#ifndef UPCRUN_PROFILE_FOLDER_H
#define UPCRUN_PROFILE_FOLDER_H

/* Before a job: makes sure that its profile can be written, and tells its ranks to record one. */
void folder_prepare(const char *path);

/* After it: turns the records into a summary, the page and the trace. */
void folder_finish(void);

/* The same, for the records that some other job left. They are kept. */
void folder_report(const char *path);

#endif
