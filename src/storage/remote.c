// A file is held as parts, each fetched by one request. The ranges that are sure to be read become
// parts at once, which a few threads fetch ahead of the reader. Any other read makes its own part.
#include "storage/remote.h"

#include "base/hash.h"
#include "base/thread.h"
#include "formats/options.h"
#include "types/datetime/calendar.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

enum {
    SMALLEST_PART = 16 << 10,
    LARGEST_PART = 2 << 20,
    LARGEST_GAP = 32 << 10,         // between ranges that are fetched as one
    PART_WITHOUT_RANGES = 64 << 20, // from a server that always starts at the first byte
    MOST_FETCHERS = 8,
    MOST_BYTES_AHEAD = 32 << 20, // twice as many are kept behind
    AHEAD_SHARE_OF_POOL = 128,
};

typedef enum { PART_WANTED, PART_LOADING, PART_LOADED, PART_FAILED } PartState;

typedef struct {
    FileRange range;
    size_t turn; // parts are fetched in this order
    PartState state;
    uint64_t read_at; // 0 until it is read
    Buffer bytes;
} Part;

// A range that may be read. Fetches in it grow for as long as each follows the last.
typedef struct {
    FileRange range, last_fetch;
} Stretch;

typedef struct {
    Arena *arena;
    MemoryPool *pool;
    FileInfo info;
    RemoteFetch *fetch;
    const void *origin;
    int64_t most_ahead;
    atomic_bool abandoning, ignores_ranges;
    pthread_mutex_t reading; // one reader at a time

    pthread_mutex_t mutex; // guards the rest
    pthread_cond_t changed;
    Arena *plan; // holds the parts and stretches
    LIST(Part *) parts;
    LIST(Stretch) stretches;
    uint64_t clock;
    bool is_closing;
    size_t fetcher_count;
    pthread_t fetchers[MOST_FETCHERS];
} Remote;

static int64_t end_of(FileRange range) { return range.offset + range.size; }

static bool holds(FileRange range, int64_t offset) {
    return offset >= range.offset && offset < end_of(range);
}

uint64_t remote_version(const char *tag) { return tag ? hash_bytes(str_of(tag)) | 1 : 0; }

Status raise_remote_missing(Ctx *ctx, const char *path) {
    return raise_error(ctx, E_FAILED_READ_FILE__FILE_NOT_EXIST, "The file %s no longer exists.",
                       path);
}

// ---- Fetching

static Status request_part(Ctx *ctx, Remote *remote, Part *part) {
    const FileInfo *info = &remote->info;
    size_t size = (size_t)part->range.size;
    TRY(buffer_reserve(ctx, &part->bytes, size, 0));
    HttpRequest request = {"GET", .range = {part->bytes.data, part->range.offset, size}};
    HttpResponse response;
    TRY(remote->fetch(ctx, remote->origin, &request, &response));
    uint64_t version = remote_version(options_get(response.headers, "ETag"));
    bool is_newer = version && info->version
                        ? version != info->version
                        : response.modified && response.modified != info->modified;
    if (response.size != info->size || (is_newer && info->version != FILE_NEVER_CHANGES))
        return raise_changed(ctx, info->path);
    Str sent = options_get_text(response.headers, "Content-Range", "");
    Str asked = str_of(arena_printf(ctx->arena, "bytes %" PRId64 "-", part->range.offset));
    if (response.range_size != size ||
        (response.status == HTTP_PARTIAL && !str_starts_with(sent, asked)))
        return raise_remote(ctx, "The server of %s sent other bytes than were asked for.",
                            info->path);
    remote->ignores_ranges = response.status != HTTP_PARTIAL;
    return OK;
}

// The mutex is held, but let go meanwhile.
static Status load_part(Ctx *ctx, Remote *remote, Part *part) {
    part->state = PART_LOADING;
    pthread_mutex_unlock(&remote->mutex);
    Arena *own = ctx->arena;
    ctx->arena = arena_create(remote->pool);
    Status status = request_part(ctx, remote, part);
    arena_release(ctx->arena);
    ctx->arena = own;
    pthread_mutex_lock(&remote->mutex);
    part->state = status == OK ? PART_LOADED : PART_FAILED;
    pthread_cond_broadcast(&remote->changed);
    return status;
}

static Part *next_to_fetch(const Remote *remote) {
    Part *next = NULL;
    int64_t ahead = 0;
    FOR_EACH (part, remote->parts)
        if ((*part)->state != PART_WANTED)
            ahead += (*part)->read_at == 0 ? (*part)->range.size : 0;
        else if (!next || (*part)->turn < next->turn)
            next = *part;
    return ahead < remote->most_ahead && !remote->abandoning ? next : NULL;
}

// A part that fails here is tried again by the reader, who can report why.
static void *run_fetcher(void *argument) {
    Remote *remote = argument;
    Ctx ctx = {.pool = remote->pool, .canceled = &remote->abandoning};
    LOCKED(&remote->mutex);
    while (!remote->is_closing) {
        Part *part = next_to_fetch(remote);
        if (!part || load_part(&ctx, remote, part) != OK)
            pthread_cond_wait(&remote->changed, &remote->mutex);
    }
    return NULL;
}

// ---- Planning

static void forget_parts(Remote *remote) {
    remote->abandoning = true;
    FOR_EACH (part, remote->parts) {
        while ((*part)->state == PART_LOADING)
            pthread_cond_wait(&remote->changed, &remote->mutex);
        buffer_free(&(*part)->bytes);
    }
    remote->abandoning = false;
    remote->parts = (__typeof__(remote->parts)){0};
    remote->stretches = (__typeof__(remote->stretches)){0};
    arena_reset(remote->plan);
}

static Part *add_part(Remote *remote, FileRange range, size_t turn) {
    list_push(remote->plan, &remote->parts, NEW(remote->plan, Part, range, turn));
    return remote->parts.items[remote->parts.count - 1];
}

static int compare_ranges(const void *a, const void *b) {
    return COMPARE(((const FileRange *)a)->offset, ((const FileRange *)b)->offset);
}

// Small neighbours share a part. The ranges are read side by side, so each one's start comes first.
static void plan_parts(Remote *remote) {
    Part *last = NULL;
    FOR_EACH (stretch, remote->stretches) {
        int64_t at = MAX(stretch->range.offset, last ? end_of(last->range) : 0);
        int64_t end = end_of(stretch->range);
        if (last && at < end && at - end_of(last->range) <= LARGEST_GAP &&
            end - last->range.offset <= LARGEST_PART) {
            last->range.size = end - last->range.offset;
            last->turn = 0;
            continue;
        }
        for (size_t turn = 0; at < end; at = end_of(last->range))
            last = add_part(remote, (FileRange){at, MIN(end - at, LARGEST_PART)}, turn++);
    }
}

void remote_expect(const File *file, FileRangeList ranges, bool is_certain) {
    Remote *remote = (Remote *)file->handle;
    if (remote->ignores_ranges)
        return;
    LOCKED(&remote->reading);
    pthread_mutex_lock(&remote->mutex);
    forget_parts(remote);
    FOR_EACH (range, ranges)
        if (range->offset >= 0 && range->offset < remote->info.size && range->size > 0)
            list_push(
                remote->plan, &remote->stretches,
                (Stretch){{range->offset, MIN(range->size, remote->info.size - range->offset)}});
    if (remote->stretches.count > 1)
        qsort(remote->stretches.items, remote->stretches.count, sizeof(Stretch), compare_ranges);
    if (is_certain)
        plan_parts(remote);
    while (remote->fetcher_count + 1 < MIN(remote->parts.count, MOST_FETCHERS + 1) &&
           thread_start(&remote->fetchers[remote->fetcher_count], run_fetcher, remote))
        remote->fetcher_count++;
    pthread_cond_broadcast(&remote->changed);
    pthread_mutex_unlock(&remote->mutex);
}

// ---- Reading

static FileRange widen(Remote *remote, FileRange read) {
    int64_t file_size = remote->info.size;
    if (remote->ignores_ranges) {
        int64_t size = MIN(PART_WITHOUT_RANGES, 2 * remote->most_ahead),
                start = read.offset / size * size;
        return (FileRange){start, MIN(size, file_size - start)};
    }
    FOR_EACH (stretch, remote->stretches) {
        if (!holds(stretch->range, read.offset))
            continue;
        bool follows = read.offset == end_of(stretch->last_fetch);
        int64_t size = follows ? MIN(4 * stretch->last_fetch.size, LARGEST_PART) : 0;
        size = MIN(MAX(size, SMALLEST_PART), end_of(stretch->range) - read.offset);
        return stretch->last_fetch = (FileRange){read.offset, MAX(size, read.size)};
    }
    // At the end of a file this reaches back, where a footer would be.
    int64_t end = MIN(read.offset + MAX(read.size, SMALLEST_PART), file_size);
    int64_t start = MAX(MIN(read.offset, end - SMALLEST_PART), 0);
    return (FileRange){start, end - start};
}

static Part *part_for(Remote *remote, FileRange read) {
    int64_t next = remote->info.size;
    FOR_EACH (part, remote->parts) {
        if (holds((*part)->range, read.offset))
            return *part;
        next = (*part)->range.offset > read.offset ? MIN(next, (*part)->range.offset) : next;
    }
    FileRange range = widen(remote, read);
    if (!remote->ignores_ranges)
        range.size = MIN(range.size, next - range.offset);
    return add_part(remote, range, 0);
}

static Status await_part(Ctx *ctx, Remote *remote, Part *part) {
    enum { CANCEL_CHECK_NANOSECONDS = 100000000 };
    while (part->state == PART_LOADING) {
        TRY(check_limits(ctx));
        int64_t until = clock_epoch_microseconds() * NANOS_PER_MICRO + CANCEL_CHECK_NANOSECONDS;
        pthread_cond_timedwait(
            &remote->changed, &remote->mutex,
            &(struct timespec){until / NANOS_PER_SECOND, until % NANOS_PER_SECOND});
    }
    return part->state == PART_LOADED ? OK : load_part(ctx, remote, part);
}

// Frees the parts that were read longest ago, but never the latest.
static void drop_old_parts(Remote *remote) {
    for (;;) {
        Part **oldest = NULL;
        int64_t behind = 0;
        FOR_EACH (part, remote->parts) {
            if ((*part)->read_at == 0 || (*part)->read_at == remote->clock)
                continue;
            behind += (*part)->range.size;
            oldest = !oldest || (*part)->read_at < (*oldest)->read_at ? part : oldest;
        }
        if (!oldest || behind <= 2 * remote->most_ahead)
            return;
        buffer_free(&(*oldest)->bytes);
        *oldest = remote->parts.items[--remote->parts.count];
    }
}

static Status read_parts(Ctx *ctx, Remote *remote, FileRange read, char *into) {
    LOCKED(&remote->mutex);
    while (read.size > 0) {
        Part *part = part_for(remote, read);
        TRY(await_part(ctx, remote, part));
        int64_t size = MIN(read.size, end_of(part->range) - read.offset);
        memcpy(into, (char *)part->bytes.data + (read.offset - part->range.offset), (size_t)size);
        into += size;
        read = (FileRange){read.offset + size, read.size - size};
        bool is_first_read = part->read_at == 0;
        part->read_at = ++remote->clock;
        if (is_first_read) {
            drop_old_parts(remote);
            pthread_cond_broadcast(&remote->changed);
        }
    }
    return OK;
}

Status remote_read(Ctx *ctx, const File *file, int64_t offset, size_t size, void *into) {
    Remote *remote = (Remote *)file->handle;
    if (offset < 0 || offset > file->info.size || size > (size_t)(file->info.size - offset))
        return raise_unreadable(ctx, file->info.path, "it ends too soon");
    LOCKED(&remote->reading);
    return read_parts(ctx, remote, (FileRange){offset, (int64_t)size}, into);
}

File remote_open(Ctx *ctx, Arena *arena, const FileSystem *system, const FileInfo *listed,
                 RemoteFetch *fetch, const void *origin) {
    size_t most_ahead = MIN(pool_limit(ctx->pool) / AHEAD_SHARE_OF_POOL, MOST_BYTES_AHEAD);
    Remote *remote = NEW(arena, Remote, arena, ctx->pool, *listed, fetch, origin,
                         (int64_t)MAX(most_ahead, LARGEST_PART),
                         .reading = PTHREAD_MUTEX_INITIALIZER, .mutex = PTHREAD_MUTEX_INITIALIZER,
                         .changed = PTHREAD_COND_INITIALIZER, .plan = arena_create(ctx->pool));
    return (File){system, *listed, (intptr_t)remote};
}

void remote_close(File *file) {
    Remote *remote = (Remote *)file->handle;
    pthread_mutex_lock(&remote->mutex);
    forget_parts(remote);
    remote->is_closing = true;
    pthread_cond_broadcast(&remote->changed);
    pthread_mutex_unlock(&remote->mutex);
    for (size_t i = 0; i < remote->fetcher_count; i++)
        pthread_join(remote->fetchers[i], NULL);
    arena_release(remote->plan);
    arena_release(remote->arena);
}
