/* upcrun --info. */
#ifndef UPCRUN_INFO_H
#define UPCRUN_INFO_H

void info_print(void);

#endif
