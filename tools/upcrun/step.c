/* Slurm tells each task a port on which its srun listens. */
#include "step.h"

#include "process.h"

#include "base/phrase.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each line of a table is "0: address:port address:port state", five more fields, and the inode. */
static bool listens_in(const char *table, pid_t process, unsigned long port)
{
    const phrase wanted = phrase_of("%04lX", port);
    FILE *sockets = fopen(phrase_of("/proc/%d/net/%s", process, table).text, "re");
    bool found = false;
    for (char line[256], own[5], inode[21]; sockets && !found && fgets(line, sizeof line, sockets);)
        found = sscanf(line, "%*s %*[^:]:%4s %*s 0A %*s %*s %*s %*s %*s %20s", own, inode) == 2 &&
                strcmp(own, wanted.text) == 0 &&
                *process_find_descriptor(process, phrase_of("socket:[%s]", inode).text).text;
    if (sockets)
        fclose(sockets);
    return found;
}

static unsigned long number_in(pid_t process, const char *variable)
{
    return strtoul(process_read_variable(process, variable).text, NULL, 10);
}

pid_t step_find_task(pid_t srun)
{
    pid_t task = 0;
    DIR *all = opendir("/proc");
    for (const struct dirent *entry; all && task == 0 && (entry = readdir(all));) {
        pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        unsigned long port = number_in(process, "SLURM_SRUN_COMM_PORT");
        if (port != 0 && (listens_in("tcp", srun, port) || listens_in("tcp6", srun, port)))
            task = (pid_t)number_in(process, "SLURM_TASK_PID");
    }
    if (all)
        closedir(all);
    return task;
}
