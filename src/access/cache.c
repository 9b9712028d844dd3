/* Why a read is never older than the thread's earlier accesses to its bytes: a rank performs this
 * one's requests in order, so a fetch is newer than all that was issued before it. Whatever is
 * issued after it first waits for it to be installed, and then corrects the line. */
#include "access/cache_store.h"

#include "access/hint.h"
#include "access/nest.h"
#include "access/queue.h"
#include "access/remote.h"
#include "access/tracer.h"
#include "base/clock.h"
#include "base/exit_key.h"
#include "base/pending.h"
#include "net/source.h"

#include <errno.h>
#include <sys/mman.h>

UPL_IMPL_THREAD_LOCAL cache_state own_cache;

/* Memory. A thread keeps it until it exits, and only the pages that it uses are backed. */

static size_t cache_size(void)
{
    return sizeof(read_cache) + (size_t)upl_impl_job.ranks * LISTS_PER_RANK * sizeof(fetch_list);
}

static void release_memory(void *memory)
{
    nest_close(NEST_OUTERMOST);
    munmap(memory, cache_size());
}

static read_cache *memory_of_thread(void)
{
    static exit_key key = {.destructor = release_memory};
    read_cache *self = exit_key_get(&key);
    if (self)
        return self;
    const int callers_errno = errno;
    self = mmap(NULL, cache_size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    errno = callers_errno;
    if (self == MAP_FAILED)
        return NULL;
    if (exit_key_set(&key, self) != 0) {
        munmap(self, cache_size());
        return NULL;
    }
    self->fetches.lists = self->lists;
    return self;
}

/* While there are copies they hold a count of pending_raise, so that a completing call comes to
 * cache_empty. */
static void begin_copies(void)
{
    if (!own_cache.has_copies)
        pending_raise();
    own_cache.has_copies = true;
}

read_cache *cache_activate(void)
{
    if (!own_cache.active && (own_cache.active = memory_of_thread()))
        begin_copies();
    return own_cache.active;
}

void cache_attach(const cache_overlay *overlay)
{
    own_cache.overlay = overlay;
    begin_copies();
}

void cache_empty(void)
{
    read_cache *self = own_cache.active;
    if (!self)
        return;
    cache_settle(self);
    lines_clear(&self->lines);
    self->life = (cache_life){.calm_since = self->life.calm_since};
    self->countdown = 0;
    self->times_emptied++;
}

void cache_close(void)
{
    const cache_state closed = own_cache;
    cache_empty();
    own_cache = (cache_state){0};
    if (closed.active) {
        memset(closed.active, 0, offsetof(read_cache, inspections));
        inspections_reset(&closed.active->inspections);
        closed.active->fetches.wants_pairs = false;
    }
    pending_lower();
}

cache_totals cache_count(void)
{
    return own_cache.active ? own_cache.active->totals : (cache_totals){0};
}

/* Expiry
 *
 * The lines last a few times as long as they took to fetch, so a spin sees a change within a few
 * round trips. While refetches show no change they also last a fraction of the time since one did,
 * so a bound that is read in each iteration costs ever less. Both have a cap, towards which the
 * first waits do not count: a slow peer's answers would otherwise expire as they came. */

enum {
    LIFE_PER_FILL = 4,
    LIFE_PER_ONLY_FILL = 2, /* as in a spin */
    CALM_PER_LIFE = 8,
    LONGEST_LIFE_NS = 4 * 1000 * 1000,
    EXCUSED_FILLS = 64,
    EXCUSED_NS = 8 * LONGEST_LIFE_NS /* if that is more */
};

/* Hits read the clock about this often, and at least once in so many. */
enum { TICK_NS = 2000, LONGEST_PERIOD = 256, LONGEST_UNDRIVEN_NS = 32 * 1000 };

static uint64_t expiry_of(const cache_life *life)
{
    const uint64_t multiple = life->fills == 1 ? LIFE_PER_ONLY_FILL : LIFE_PER_FILL;
    const uint64_t by_fill = smaller(multiple * life->fill_ns, LONGEST_LIFE_NS + life->excused_ns);
    const uint64_t by_calm =
        smaller((life->born - life->calm_since) / CALM_PER_LIFE, LONGEST_LIFE_NS);
    return life->born + larger(by_fill, by_calm);
}

/* A thread that has just waited is thought to be driving the network, so it goes on doing so. Two
 * that poll each other would otherwise each be answered only once their lines had expired. */
static void drive_network(cache_life *life, uint64_t now)
{
    if (now - life->driven < smaller((now - life->born) / 8, LONGEST_UNDRIVEN_NS))
        return;
    life->driven = now;
    net_pace(this_job.net);
}

/* Counts a read. Now and then it looks at the clock, and says whether the lines have expired. */
static bool has_expired(read_cache *self)
{
    cache_life *life = &self->life;
    if (life->born == 0 || --self->countdown >= 0)
        return false;
    const uint64_t now = clock_now(), hits = (uint64_t)life->period + 1;
    self->hits += hits;
    self->countdown = life->period =
        (int)smaller(hits * TICK_NS / larger(now - life->checked, TICK_NS / 4), LONGEST_PERIOD);
    life->checked = now;
    if (now >= expiry_of(life))
        return true;
    hints_prefetch_near(self);
    drive_network(life, now);
    return false;
}

void cache_note_fill(read_cache *self, uint64_t since)
{
    cache_life *life = &self->life;
    life->born = life->born ? life->born : since;
    life->calm_since = life->calm_since ? smaller(life->calm_since, life->born) : life->born;
    life->driven = life->checked = clock_now();
    life->fill_ns += life->checked - since;
    if (++life->fills <= EXCUSED_FILLS || life->fill_ns <= EXCUSED_NS)
        life->excused_ns = life->fill_ns;
    self->countdown = life->period = 0;
}

void cache_settle(read_cache *self)
{
    if (self->fetches.count == 0)
        return;
    const uint64_t start = clock_now();
    self->totals.trips++;
    self->totals.requests += self->fetches.count;
    self->totals.bytes += fetch_await(&self->fetches, &self->lines);
    self->totals.wait_ns += clock_now() - start;
    cache_note_fill(self, start);
}

/* Whether most lines have one word. Few of those are read twice, and once they outgrow the
 * processor's cache, to fetch them again is quicker than to find them. */
static bool is_scattered(const line_table *table)
{
    enum { SAMPLED = 64, FEW_LINES = 2048, MANY_LINES = 6144 };
    size_t whole = 0;
    for (size_t i = 1; i <= SAMPLED; i++)
        whole += table->tags[i * table->count / SAMPLED].valid == UINT64_MAX;
    return (table->count >= FEW_LINES && whole < SAMPLED / 8) ||
           (table->count >= MANY_LINES && whole < SAMPLED / 2);
}

/* Lines that expired in the middle of their use would have been fetched in vain. */
void cache_make_room(read_cache *self, size_t lines)
{
    const cache_life *life = &self->life;
    if (self->lines.count + lines > MOST_LINES || is_scattered(&self->lines) ||
        (life->born && clock_now() > life->born + life->fill_ns + LONGEST_LIFE_NS / 2))
        cache_empty();
}

/* Coherence */

/* `from` is NULL if the new bytes are not known. */
static void correct_line(line_table *lines, size_t line, upl_ptr at, const char *from, size_t bytes)
{
    line_tag *tag = &lines->tags[line];
    const uint64_t first = larger(at.offset, tag->offset), skipped = first - at.offset;
    if (tag->rank != at.rank || first - tag->offset >= LINE_BYTES || skipped >= bytes)
        return;
    const size_t place = first - tag->offset, count = smaller(bytes - skipped, LINE_BYTES - place);
    if (from) {
        copy_small(lines->bytes[line] + place, from + skipped, count);
        tag->valid |= line_mask(place, count);
    } else {
        tag->valid &= ~line_mask(place, count);
    }
}

static void correct(read_cache *self, upl_ptr at, const char *from, size_t bytes)
{
    line_table *lines = &self->lines;
    if (UPL_IMPL_UNLIKELY(self->fetches.count > 0))
        cache_settle(self);
    if (bytes / LINE_BYTES > lines->count) {
        for (size_t line = 1; line <= lines->count; line++)
            correct_line(lines, line, at, from, bytes);
        return;
    }
    for (size_t done = 0; done < place_in_line(at) + bytes; done += LINE_BYTES) {
        const size_t line = *line_slot(lines, (upl_ptr){at.offset + done, at.rank, 0});
        if (line != 0)
            correct_line(lines, line, at, from, bytes);
    }
}

void cache_note_write_slowly(upl_ptr at, const void *from, size_t bytes)
{
    if (own_cache.active)
        correct(own_cache.active, at, from, bytes);
    if (own_cache.overlay && window_is_remote(at, 1))
        own_cache.overlay->write(at, from, bytes);
}

void cache_note_read_slowly(upl_ptr at, size_t bytes)
{
    if (own_cache.active && window_is_remote(at, 1))
        correct(own_cache.active, at, NULL, bytes);
}

void cache_forget_slowly(upl_ptr at, size_t bytes)
{
    cache_note_read_slowly(at, bytes);
    if (own_cache.active) {
        span *changed = &own_cache.active->account.changed;
        *changed = (span){changed->end ? smaller(changed->begin, at.offset) : at.offset,
                          larger(changed->end, at.offset + bytes)};
    }
    if (own_cache.overlay && window_is_remote(at, 1))
        own_cache.overlay->forget(at, bytes);
}

/* Reading */

static upl_ptr after(upl_ptr at, size_t bytes)
{
    return (upl_ptr){at.offset + bytes, at.rank, 0};
}

static size_t copy_held(read_cache *self, char *to, upl_ptr from, size_t bytes)
{
    for (size_t done = 0, step; done < bytes; done += step) {
        const upl_ptr at = after(from, done);
        const size_t line = *line_slot(&self->lines, at), place = place_in_line(at);
        line_tag *tag = &self->lines.tags[line];
        step = smaller(bytes - done, LINE_BYTES - place);
        const uint64_t lacking = ~tag->valid & line_mask(place, step);
        if (is_pair(from, bytes) && (lacking || !tag->has_pairs))
            return 0;
        if (lacking) {
            step = (size_t)__builtin_ctzll(lacking) - place;
            memcpy(to + done, self->lines.bytes[line] + place, step);
            return done + step;
        }
        cache_note_use(self, tag);
        if (step == LINE_BYTES)
            memcpy(to + done, self->lines.bytes[line], LINE_BYTES);
        else
            copy_small(to + done, self->lines.bytes[line] + place, step);
    }
    return bytes;
}

/* Asks for each line of a range that is not whole, as far as it is another host's. */
static void ask_for_lines(read_cache *self, upl_ptr from, size_t bytes)
{
    for (size_t done = 0; done < place_in_line(from) + bytes; done += LINE_BYTES) {
        const upl_ptr at = after(from, done - place_in_line(from));
        if (!window_is_remote(at, 1) || cache_is_full(self))
            return;
        uint16_t *slot = line_slot(&self->lines, at);
        if (*slot == 0)
            line_add(&self->lines, slot, at);
        const line_tag *tag = &self->lines.tags[*slot];
        if (tag->asked != ALL_WORDS &&
            (tag->valid != UINT64_MAX || (self->fetches.wants_pairs && !tag->has_pairs)))
            fetch_ask(&self->fetches, &self->lines, *slot, at, LINE_BYTES);
    }
}

/* Fetches a range whose first `held` bytes were there, and reads ahead. Returns whether it
 * belonged to a stream. */
static bool miss(read_cache *self, upl_ptr from, size_t bytes, size_t held)
{
    enum { MOST_ADDED = (CACHE_LARGEST_READ + 2 * AHEAD_MOST_BYTES) / LINE_BYTES + 2 };
    if (is_pair(from, bytes) && !self->fetches.wants_pairs) {
        cache_settle(self);
        self->fetches.wants_pairs = true;
    }
    if (self->fetches.count + MOST_ADDED > MOST_REQUESTS)
        cache_settle(self);
    if (self->lines.count + MOST_ADDED > MOST_LINES)
        cache_empty();
    const bool shares_trip = self->fetches.count > 0;
    ask_for_lines(self, from, bytes);
    const ahead_plan plan = ahead_note_miss(&self->ahead, after(from, held), bytes - held);
    for (uint64_t i = 0; i < plan.count; i++)
        ask_for_lines(self, ahead_pointer_of(plan.first + i * (uint64_t)plan.stride), plan.bytes);
    self->misses += !plan.is_stream;
    nests_due |= own_nests.open;
    const bool is_proven = plan.is_stream && plan.count * larger(plan.bytes, LINE_BYTES) > KIB;
    TRACE_ROUND_TRIP(!shares_trip && !is_proven && bytes <= TRACE_LARGEST_ELEMENT);
    cache_settle(self);
    return plan.is_stream;
}

static bool is_cacheable(upl_ptr at, size_t bytes)
{
    return nest_is_open() && bytes > 0 && window_is_remote(at, 1);
}

static bool hits_word(void *to, upl_ptr from, size_t bytes)
{
    return !own_cache.overlay && cache_hit_if_word(own_cache.active, to, from, bytes);
}

/* A mirror's stored pointers may be torn, unless the processors load them whole. */
static bool may_tear(upl_ptr from, size_t bytes)
{
    return !UPL_IMPL_WIDE_MOVES && is_pair(from, bytes) && cache_overlay_reads(NULL, from, bytes);
}

bool cache_read(void *to, upl_ptr from, size_t bytes)
{
    if (!is_cacheable(from, bytes) || bytes > CACHE_LARGEST_READ || may_tear(from, bytes))
        return false;
    if (cache_overlay_reads(to, from, bytes))
        return true;
    read_cache *self = own_cache.active ? own_cache.active : cache_activate();
    if (!self)
        return false;
    const size_t held = copy_held(self, to, from, bytes);
    const bool expires = has_expired(self);
    if (held == bytes && !expires)
        return true;

    char old[sizeof(upl_ptr)];
    const size_t compared = held == bytes ? smaller(bytes, sizeof old) : 0;
    memcpy(old, to, compared);
    if (expires)
        cache_empty();
    const bool is_stream = miss(self, from, bytes, expires ? 0 : held);
    if (copy_held(self, to, from, bytes) < bytes)
        return false;
    if (memcmp(old, to, compared) != 0)
        self->life.calm_since = self->life.born;
    if (UPL_IMPL_WIDE_MOVES || !self->fetches.wants_pairs)
        mirror_note_miss(&self->account, from, !is_stream && !expires);
    return true;
}

size_t cache_read_held(void *to, upl_ptr from, size_t most)
{
    read_cache *self = own_cache.active;
    if (!own_cache.has_copies || !is_cacheable(from, most) || may_tear(from, most))
        return 0;
    if (cache_overlay_reads(to, from, most))
        return most;
    if (!self || cache_overlay_reads(NULL, from, 1))
        return 0;
    if (has_expired(self))
        cache_empty();
    return copy_held(self, to, from, most);
}

bool cache_try_read(void *to, upl_ptr from, size_t bytes)
{
    return hits_word(to, from, bytes) || cache_read_held(to, from, bytes) == bytes;
}

bool cache_peek(read_cache *self, void *to, upl_ptr from, size_t bytes)
{
    return copy_held(self, to, from, bytes) == bytes;
}

void cache_prefetch(upl_ptr from, size_t bytes)
{
    if (!is_cacheable(from, bytes) || cache_overlay_reads(NULL, from, 1) || !cache_activate())
        return;
    read_cache *self = own_cache.active;
    bytes = smaller(bytes, (size_t)MOST_REQUESTS * LINE_BYTES);
    for (size_t done = 0, step; done < bytes; done += step) {
        const upl_ptr at = after(from, done);
        step = smaller(bytes - done, LINE_BYTES - place_in_line(at));
        if (position_of(at) >= this_job.memory->zone_size || cache_is_full(self))
            return;
        cache_want(self, at, step);
    }
}

/* Reads that may be bad */

static bool read_near(void *to, upl_ptr from, size_t bytes)
{
    void *here = window_find(from, bytes);
    queue_drain_if_needed();
    if (here && is_pair(from, bytes))
        upl_impl_access(UPL_PTR, UPL_GET, from.offset, from.rank, UPL_RELAXED, to);
    else if (here)
        readable_copy(to, here, bytes);
    return here != NULL;
}

/* Apart from memory being short, this is only for what is too large to cache, or bad. A heap has no
 * gaps, so the last byte decides. */
static bool read_far(void *to, upl_ptr from, size_t bytes)
{
    char last[2];
    if (cache_read(to, from, bytes))
        return true;
    if (bytes > this_job.memory->zone_size - position_of(from))
        return false;
    remote_peek(last, after(from, bytes - 1), 1, 1, 1);
    net_complete(this_job.net, net_latest(this_job.net));
    if (last[1] && is_pair(from, bytes))
        upl_impl_access(UPL_PTR, UPL_GET, from.offset, from.rank, UPL_RELAXED, to);
    else if (last[1])
        remote_get(to, from, bytes, NET_AWAIT);
    return last[1];
}

void cache_read_or_zero(void *to, upl_ptr from, size_t bytes)
{
    if (bytes == 0 || hits_word(to, from, bytes))
        return;
    const bool is_far = window_is_remote(from, 1);
    const unsigned long bit = is_far && !nest_is_open() ? nest_open(0, NULL, 0) : 0;
    if (!(is_far ? read_far(to, from, bytes) : read_near(to, from, bytes)))
        memset(to, 0, bytes);
    nest_close(bit);
}
