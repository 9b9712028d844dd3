#include "works.h"

#include <err.h>
#include <inttypes.h>
#include <sys/stat.h>

text works_open_text(int rank, int ranks)
{
    const char *path = getenv("BENCH_TEXT");
    struct stat status;
    if (!path || *path != '/' || stat(path, &status) != 0)
        errx(1, "set BENCH_TEXT to the full path of a large UTF-8 text, as ./dev bench does");
    text in = text_open(fopen(path, "r"), path);
    text_keep_share(&in, status.st_size, rank, ranks);
    return in;
}

uint64_t works_digest_map(const map *own)
{
    uint64_t digest = 0;
    for (const slot *s = own->slots; s < own->slots + own->capacity; s++)
        if (s->count > 0)
            digest += random_at(hash_of(slot_key(s)) + s->count);
    return digest;
}

static bool is_among(vertex wanted, vertex_range range)
{
    for (const vertex *each = range.begin; each < range.end; each++)
        if (*each == wanted)
            return true;
    return false;
}

uint64_t works_digest_tree(const graph *g, const tree *t)
{
    uint64_t digest = 0;
    for (vertex i = 0; i < g->count; i++) {
        const label found = t->labels[i];
        if (found.level > 0 && !is_among(found.parent, neighbours_of(g, g->first + i)))
            errx(1, "the parent of vertex %" PRIu32 " is not its neighbour", g->first + i);
        digest += random_at((uint64_t)(g->first + i) << 32 | (uint32_t)found.level);
    }
    return digest;
}

/* The first is kept in the harness's scratch folder. Workers take turns, so none sees it unwritten.
 */
void works_agree(const char *name, uint64_t digest)
{
    char path[64];
    snprintf(path, sizeof path, "%s.digest", name);
    FILE *file = fopen(path, "a+");
    if (!file)
        err(1, "cannot open %s", path);
    uint64_t first;
    if (fread(&first, sizeof first, 1, file) != 1)
        fwrite(&digest, sizeof digest, 1, file);
    else if (digest != first)
        errx(1, "two results of %s differ: %" PRIx64 " and %" PRIx64, name, first, digest);
    if (fclose(file) != 0)
        err(1, "cannot write %s", path);
}
