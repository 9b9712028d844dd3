/* upl_init, and the final barrier at exit. They start and stop every layer. */
#include "access/access.h"
#include "access/domain.h"
#include "base/affinity.h"
#include "base/cancel.h"
#include "base/destructor.h"
#include "base/spawn.h"
#include "base/status.h"
#include "base/wait.h"
#include "collective/exchange.h"
#include "collective/final.h"
#include "collective/global_exit.h"
#include "collective/world.h"
#include "diagnose/check/check.h"
#include "diagnose/deadlock.h"
#include "diagnose/job_dump.h"
#include "diagnose/profile/profile.h"
#include "job/crowding.h"
#include "job/descriptors.h"
#include "job/job.h"
#include "mailbox/mailbox.h"
#include "memory/alloc.h"
#include "memory/memory.h"
#include "memory/promoter.h"
#include "memory/registrar.h"
#include "memory/window.h"
#include "net/card.h"
#include "net/describe.h"
#include "net/keys.h"
#include "net/onesided.h"
#include "observe/daemon.h"
#include "observe/stall.h"
#include "sync/doorbell.h"
#include "sync/futex.h"
#include "sync/lock.h"
#include "sync/signal.h"
#include "sync/signal_mechanism.h"
#include "sync/words.h"

#include <upland/collective.h>
#include <upland/sync.h>

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What UCX takes to start with a few interfaces, and to make its first connections. */
enum { NETWORK_DESCRIPTORS = 32 };

/* Finishing. job/exit_order.h says when. */

static bool is_in_job(const job_state *job)
{
    return job_is_member(job) && upl_impl_job.ranks != 0 && !job->is_past_final_barrier;
}

static void finish(job_state *job)
{
    if (atomic_exchange(&job->exit.is_finishing, true))
        return; /* exit was called again, as by a signal's handler */
    DEFER_CANCELLATION();
    mailboxes_stop(job->mailboxes, job->exit.status);
    barrier_final(job->exit.status);
    mailboxes_check_handled(job->mailboxes, job->exit.status);
    global_exit_stop(job);
    promoter_stop(job->image);
    profile_finish(job);
    deadlock_stop_watching();
    job_dump_stop_observer(job->dumper);
    if (job->has_card)
        onesided_stop(job->net);
    net_expect_disconnects(job->net);
    job_finish(job);
    registrar_stop(job->memory);
    if (job->map.hosts > 1)
        net_stop(job->net);
}

void upl_impl_leave(void)
{
    job_state *job = &this_job;
    if (!is_in_job(job) || job->exit.is_global || status_is_ending())
        return;
    DEFER_CANCELLATION();
    const bool has_launcher = job->launcher.is_connected;
    finish(job);
    if (has_launcher)
        launcher_disconnect(&job->launcher);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*) */
__attribute__((weak)) void __lsan_do_leak_check(void);
__attribute__((weak)) void __sanitizer_set_death_callback(void (*callback)(void));
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

/* LeakSanitizer checks before Upland's destructor, and takes a live UCX to leak. */
static bool may_finish_later(const job_state *job)
{
    return job->exit.is_face_in_use && !job->exit.has_run_destructor &&
           (!__lsan_do_leak_check || job->exit.is_face_in_use()) &&
           (!job->in_cluster || exit_order_spares_network());
}

/* A rank that leaks must not cut the others short. */
static void finish_before_dying(void)
{
    if (is_in_job(&this_job))
        finish(&this_job);
}

static void handle_exit(int exit_status, void *context)
{
    job_state *job = context;
    job->exit.status = exit_status;
    job->exit.has_run_handler = true;
    if (!is_in_job(job))
        return;
    if (job->exit.is_global)
        global_exit_continue(job);
    if (!may_finish_later(job))
        finish(job);
    else if (__sanitizer_set_death_callback)
        __sanitizer_set_death_callback(finish_before_dying);
}

/* On one host, a global exit goes on to the other libraries' destructors. */
static void destruct(void)
{
    job_state *job = &this_job;
    job->exit.has_run_destructor = true;
    if (!is_in_job(job))
        return;
    if (job->exit.is_global && job->in_cluster)
        global_exit_await_end(job);
    if (!job->exit.is_global && (job->exit.has_run_handler || job->in_cluster))
        finish(job);
}
JOBS_DESTRUCTOR(destruct);

/* Starting */

static bool has_wide_moves(void)
{
#ifdef __x86_64__
    /* Intel's and AMD's manuals both promise it for processors that have AVX. */
    __builtin_cpu_init();
    return __builtin_cpu_supports("avx");
#else
    return false;
#endif
}

static uint64_t conjunction(uint64_t own)
{
    return upl_reduce_u64(own, UPL_AND);
}

/* Ranks may have different limits, under Valgrind for example. All adopt the tightest. */
static upl_status map_heaps(job_state *job, size_t zones)
{
    uint64_t zone_size;
    char *first;
    TRY(collective_status(job->world, CALL_INIT,
                          segment_reserve(&job->segment, zones, &zone_size)));
    upl_check(engine_follow_topology(job));
    zone_size = upl_reduce_u64(zone_size, UPL_MIN);
    TRY(segment_map_zones(&job->segment, zones, zone_size, &first));
    numa_place(&job->segment.numa, first, ZONES_PER_RANK * zone_size);
    windows_start(job->memory, first, zone_size);
    array_views_start(job);
    TRY(check_map_shadow(job));
    if (job->map.hosts > 1)
        card_agree(job->net, conjunction); /* a barrier: only now can this rank serve records */
    return UPL_OK;
}

/* Every rank has set `has_card` before any allocates. A job of few hosts can afford to connect now.
 */
static void start_using_card(job_state *job)
{
    enum { FEW_HOSTS = 8 };
    const bool has_failed =
        job->rank == job->map.leaders[job->map.host] && registrar_start(job->memory) != UPL_OK;
    if (upl_reduce_u64(has_failed, UPL_MAX))
        return;
    job->has_card = upl_impl_job.has_card = true;
    for (int host = 0; host < job->map.hosts && job->map.hosts <= FEW_HOSTS; host++)
        if (host != job->map.host)
            onesided_connect(job->net, host);
    upl_barrier();
}

/* The control words, by which a host's ranks coordinate. They lie together at the start of the
 * segment: were each rank's in its own memory, page tables would grow with the square of the ranks.
 * Each layer is handed its own part, zeroed and aligned to a cache line. */
typedef struct control_parts {
    job_dump_control *dumps;
    deadlock_control *deadlock;
    global_exit_control *exit;
    doorbell *doorbells;
    futex_table *futexes;
    wait_table *tickets;
    core_table *cores;
    arena_registry *arenas;
    memory_control *memory;
    topology_control *topology;
    numa_home *homes;
    void *network;
    void *keys;
} control_parts;

typedef struct control_cursor {
    char *base; /* NULL while measuring */
    size_t used;
    int local_size;
} control_cursor;

static void *take(control_cursor *cursor, size_t bytes)
{
    size_t offset = cursor->used;
    cursor->used += round_up(bytes, CACHE_LINE);
    return cursor->base ? cursor->base + offset : NULL;
}

#define TAKE(cursor, type) ((type *)take(cursor, sizeof(type)))

/* For a type that ends with `ranks[]`, by local rank. */
#define TAKE_WITH_RANKS(cursor, type)                                                              \
    ((type *)take(cursor, sizeof(type) + (size_t)(cursor)->local_size * sizeof *((type *)0)->ranks))

/* Whatever upcrun --status reads comes first, in every version. */
static control_parts lay_out(control_cursor *cursor, const job_map *map)
{
    control_parts parts;
    parts.dumps = TAKE_WITH_RANKS(cursor, job_dump_control);
    parts.deadlock = TAKE_WITH_RANKS(cursor, deadlock_control);
    parts.exit = TAKE(cursor, global_exit_control);
    parts.doorbells = take(cursor, (size_t)cursor->local_size * sizeof(doorbell));
    parts.futexes = TAKE(cursor, futex_table);
    parts.tickets = TAKE(cursor, wait_table);
    parts.cores = TAKE(cursor, core_table);
    parts.arenas = take(cursor, arena_registry_size(cursor->local_size));
    parts.memory = TAKE_WITH_RANKS(cursor, memory_control);
    parts.topology = take(cursor, topology_control_size(cursor->local_size));
    parts.homes = take(cursor, (size_t)cursor->local_size * sizeof(numa_home));
    parts.network = take(cursor, net_control_size(map));
    parts.keys = take(cursor, keys_control_size(map));
    return parts;
}

static upl_status attach(job_state *job, control_parts *parts)
{
    control_cursor measure = {.local_size = job->map.local_size};
    lay_out(&measure, &job->map);
    void *words;
    TRY(segment_attach(&job->segment, measure.used, &words));
    *parts =
        lay_out(&(control_cursor){.base = words, .local_size = job->map.local_size}, &job->map);
    return UPL_OK;
}

/* Each makes its state, and registers its handlers with the network, which has yet to start. */
static upl_status start_layers(job_state *job, const control_parts *parts)
{
    TRY(net_create(job));
    if (job->map.hosts > 1)
        TRY(onesided_start(job->net, parts->keys));
    alloc_start(job->memory);
    TRY(access_start(job));
    job->doorbells = parts->doorbells;
    TRY(futexes_start(job, parts->futexes));
    locks_start(job);
    word_locks_start(job);
    signals_start(job);
    words_start(job);
    TRY(domains_start(job));

    TRY(team_table_start(job, parts->arenas));
    TRY(engine_start(job));
    TRY(global_exit_start(job, parts->exit));
    TRY(mailboxes_start(job));

    TRY(check_start(job));
    TRY(job_dump_start(job, parts->dumps));
    return deadlock_start(job, parts->deadlock);
}

static upl_status start(job_state *job)
{
    TRY(job_join(job));
    size_t ranks = (size_t)job->ranks;
    int local = map_local_rank(&job->map, (uint32_t)job->rank);
    control_parts parts;
    TRY(attach(job, &parts));
    topology_publish(&job->topology, parts.topology, job->map.local_size, local);
    numa_publish(&job->segment.numa, parts.homes, local);
    TRY(memory_start(job, parts.memory));
    ticket_set_table(parts.tickets);
    wait_set_cores(parts.cores);
    TRY(job_watch(job));
    if (on_exit(handle_exit, job) != 0)
        return status_fail(UPL_ERR_MEMORY, "upl_init: cannot register an exit handler");

    upl_impl_job = (upl_impl_job_facts){job->rank, job->ranks, UINT64_MAX / ranks,
                                        .wide_moves = has_wide_moves()};
    TRY(stall_check_settings());
    TRY(start_layers(job, &parts));
    TRY(profile_prepare(job));
    if (job->map.hosts > 1) {
        TRY(descriptors_require(NETWORK_DESCRIPTORS, "UCX"));
        TRY(net_start(job->net, parts.network));
        exchange_watch_partners(job->world);
    }
    if (job_has_launcher(job))
        TRY(job_dump_start_observer(job->dumper));
    TRY(map_heaps(job, (size_t)job->map.local_size * ZONES_PER_RANK));
    if (job->map.hosts > 1) {
        const tcp_warning warning = tcp_warning_prepare(job->net);
        tcp_warning_print(&warning, upl_reduce_u64(warning.bid, UPL_MIN));
    }
    if (card_does(job->net, CARD_GET, 0))
        start_using_card(job);
    TRY(signal_mechanism_start(job));
    if (launcher_is_present(&job->launcher))
        wait_set_crowded(crowding_afflicts(parts.topology->affinities, job->map.local_size, local));
    return UPL_OK;
}

/* A descriptor of ours that took a closed stream's number would get the program's output. */
static upl_status start_above_streams(job_state *job)
{
    bool is_plugged[STDERR_FILENO + 1] = {false};
    int plug;
    while ((plug = open("/", O_PATH | O_CLOEXEC)) >= 0 && plug <= STDERR_FILENO)
        is_plugged[plug] = true;
    if (plug >= 0)
        close(plug);
    upl_status status = start(job);
    for (plug = 0; plug <= STDERR_FILENO; plug++)
        if (is_plugged[plug])
            close(plug);
    return status;
}

/* The threads that PMIx and UCX start take the caller's signal mask, and the default stack. */
static upl_status start_with_libraries(job_state *job)
{
    sigset_t callers = daemon_borrow_mask();
    size_t stack_size = spawn_widen_default();
    upl_status status = start_above_streams(job);
    spawn_restore_default(stack_size);
    daemon_return_mask(&callers);
    return status;
}

static void start_once(void)
{
    job_state *job = &this_job;
    job_detect();
    deadlock_stop_watching();
    const cpu_set_t callers_cores = affinity_borrow();
    job->start_status =
        launcher_is_present(&job->launcher) ? start_with_libraries(job) : start_above_streams(job);
    affinity_return(&callers_cores);
    if (job->start_status == UPL_OK) {
        job_commit(job);
        profile_begin(job);
        deadlock_watch(job->detector);
    } else {
        job_dump_stop_observer(job->dumper);
        net_abandon(job->net);
        engine_abandon(job);
        domains_abandon(job);
        job_abandon(job);
        upl_impl_job.ranks = 0;
        memcpy(job->start_message, status_message(), sizeof job->start_message);
    }
}

upl_status upl_init(void)
{
    DEFER_CANCELLATION();
    pthread_once(&this_job.started, start_once);
    if (this_job.start_status != UPL_OK)
        memcpy(status_message(), this_job.start_message, sizeof this_job.start_message);
    return this_job.start_status;
}
