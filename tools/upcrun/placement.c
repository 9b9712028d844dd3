#include "placement.h"

#include "die.h"
#include "quota.h"

#include "base/numbers.h"

#include <hwloc.h>
#include <signal.h>
#include <stdbool.h>
#include <unistd.h>

struct placement {
    hwloc_topology_t topology;
    int ranks;
    hwloc_cpuset_t *sets; /* by rank */
};

static void on_crash(int number)
{
    static const char text[] = "upcrun: hwloc crashed, as it does when memory is short\n";
    (void)number;
    (void)!write(STDERR_FILENO, text, sizeof text - 1);
    _exit(EXIT_UPCRUN_FAILED);
}

static struct sigaction on_fault, on_abort;

/* hwloc leaves many allocations unchecked. */
static void enter_hwloc(void)
{
    const struct sigaction ours = {.sa_handler = on_crash};
    must(sigaction(SIGSEGV, &ours, &on_fault), "handle a signal");
    must(sigaction(SIGABRT, &ours, &on_abort), "handle a signal");
}

static void leave_hwloc(void)
{
    sigaction(SIGSEGV, &on_fault, NULL);
    sigaction(SIGABRT, &on_abort, NULL);
}

/* hwloc's plug-ins find devices, and its x86 probe repeats what Linux says. Placement needs
 * neither, and they would take half of an empty job's time. The ranks' environment is unchanged. */
static hwloc_topology_t start_hwloc(void)
{
    const char *plugins = "HWLOC_PLUGINS_PATH";
    bool user_chose = getenv(plugins) != NULL;
    must(setenv(plugins, "/dev/null", false), "set the environment");
    hwloc_topology_t topology;
    must(hwloc_topology_init(&topology), "start hwloc");
    if (!user_chose)
        unsetenv(plugins);
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    return topology;
}

static hwloc_topology_t load_topology(void)
{
    hwloc_topology_t topology = start_hwloc();
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM |
                                           HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING);
    must(hwloc_topology_load(topology), "read the host's topology with hwloc");
    return topology;
}

placement *placement_create(int ranks)
{
    placement *places = must_have(malloc(sizeof *places));
    enter_hwloc();
    places->topology = load_topology();
    int core_depth = hwloc_get_type_or_below_depth(places->topology, HWLOC_OBJ_CORE);
    int cores = (int)hwloc_get_nbobjs_by_depth(places->topology, core_depth);
    places->ranks = ranks > 0 ? ranks : (int)smaller((uint64_t)cores, (uint64_t)quota_processors());
    places->sets = must_have(calloc((size_t)places->ranks, sizeof(hwloc_cpuset_t)));

    hwloc_obj_t root = hwloc_get_root_obj(places->topology);
    must(hwloc_distrib(places->topology, &root, 1, places->sets, (unsigned)places->ranks, INT_MAX,
                       0),
         "spread the ranks over the cores");
    leave_hwloc();
    for (int rank = 0; rank < places->ranks; rank++)
        must_have(places->sets[rank]);
    return places;
}

void placement_destroy(placement *places)
{
    for (int rank = 0; rank < places->ranks; rank++)
        hwloc_bitmap_free(places->sets[rank]);
    hwloc_topology_destroy(places->topology);
    free(places->sets);
    free(places);
}

int placement_ranks(const placement *places)
{
    return places->ranks;
}

int placement_processors(const placement *places)
{
    return hwloc_get_nbobjs_by_type(places->topology, HWLOC_OBJ_PU);
}

void placement_bind(const placement *places, int rank)
{
    enter_hwloc();
    hwloc_set_cpubind(places->topology, places->sets[rank], HWLOC_CPUBIND_THREAD);
    leave_hwloc();
}
