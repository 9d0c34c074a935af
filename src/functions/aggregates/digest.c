#include "functions/aggregates/digest.h"

#include "encoding/bytes.h"
#include "functions/aggregates/distribution.h"

enum { BUFFERED_VALUES = 50000 };

typedef LIST(char) Bytes;
typedef LIST(double) Values;

// Both lists are filled again and again, since nothing on the heap is freed.
typedef struct {
    Bytes parts;
    uint64_t carried;
    Values waiting;
} Digest;

static const DigestRule *rule_of(const Call *call) { return call->bound; }

static Summary summary_of(const Call *call, const Digest *digest) {
    return (Summary){digest->parts.items, digest->parts.count / rule_of(call)->part_size,
                     digest->carried};
}

static void keep_summary(Call *call, Digest *digest, Summary summary) {
    digest->parts.count = 0;
    list_extend(call->heap, &digest->parts,
                ((Bytes){summary.parts, summary.count * rule_of(call)->part_size}));
    digest->carried = summary.carried;
}

// The bytes that a rule needs for its result.
static size_t room_for(const Call *call, const Digest *digest) {
    return digest->parts.count + digest->waiting.count * rule_of(call)->part_size;
}

// ---- Adding

static Status empty_buffer(Call *call, Digest *digest) {
    const DigestRule *rule = rule_of(call);
    ArenaMark mark = arena_mark(call->scratch);
    void *room = arena_reserve(call->ctx, call->scratch, room_for(call, digest));
    if (!room)
        return FAILED;
    keep_summary(call, digest,
                 rule->add(rule, summary_of(call, digest), digest->waiting.items,
                           digest->waiting.count, room));
    digest->waiting.count = 0;
    arena_rewind(call->scratch, mark);
    return OK;
}

static Status add_values(Call *call, Digest *digest, const double *values, size_t count) {
    for (size_t step; count > 0; values += step, count -= step) {
        step = MIN(count, BUFFERED_VALUES - digest->waiting.count);
        list_extend(call->heap, &digest->waiting, ((Values){(double *)values, step}));
        if (digest->waiting.count == BUFFERED_VALUES)
            TRY(empty_buffer(call, digest));
    }
    return OK;
}

static Status update(Call *call, States states) {
    const double *values = distribution_values(call->scratch, call->arguments[0]);
    for (size_t start = 0, end; start < call->count; start = end) {
        Digest *digest = state_at(states, start);
        for (end = start + 1; end < call->count && state_at(states, end) == digest;)
            end++;
        TRY(add_values(call, digest, values + start, end - start));
    }
    return OK;
}

static Status add_summary(Call *call, Digest *digest, const Digest *other) {
    const DigestRule *rule = rule_of(call);
    Summary summary = summary_of(call, other);
    ArenaMark mark = arena_mark(call->scratch);
    if (digest->parts.count > 0) {
        void *room =
            arena_reserve(call->ctx, call->scratch, digest->parts.count + other->parts.count);
        if (!room)
            return FAILED;
        summary = rule->combine(rule, summary_of(call, digest), summary, room);
    }
    keep_summary(call, digest, summary);
    arena_rewind(call->scratch, mark);
    return OK;
}

static Status merge(Call *call, States into, States from) {
    for (size_t i = 0; i < call->count; i++) {
        const Digest *other = state_at(from, i);
        if (other->parts.count > 0)
            TRY(add_summary(call, state_at(into, i), other));
        TRY(add_values(call, state_at(into, i), other->waiting.items, other->waiting.count));
    }
    return OK;
}

// ---- Finishing

// A window finishes a state once for each row, so the room for that is not left in scratch.
typedef struct {
    Arena *arena;
    double *values;
    void *room;
} Workspace;

static void Workspace_cleanup(Workspace *workspace) { arena_release(workspace->arena); }

static Status finish(Call *call, States states) {
    const DigestRule *rule = rule_of(call);
    size_t most_values = 0, most_room = 0;
    for (size_t i = 0; i < call->count; i++) {
        const Digest *digest = state_at(states, i);
        most_values = MAX(most_values, digest->waiting.count);
        most_room = MAX(most_room, room_for(call, digest));
    }
    AUTO(Workspace) work = {arena_create(call->ctx->pool)};
    work.values = RAW_ARRAY(work.arena, double, most_values);
    if (!(work.room = arena_reserve(call->ctx, work.arena, most_room)))
        return FAILED;
    call->result = vector_new(call->scratch, call->type, 0);
    for (size_t i = 0; i < call->count; i++) {
        const Digest *digest = state_at(states, i);
        size_t count = digest->waiting.count;
        copy_bytes(work.values, digest->waiting.items, count * sizeof *work.values);
        rule->give(call, rule->add(rule, summary_of(call, digest), work.values, count, work.room));
        TRY(check_limits(call->ctx));
    }
    return OK;
}

// ---- Saving

static Status save(UNUSED Call *call, const void *state, Text *out) {
    const Digest *digest = state;
    bytes_put_integer(out, (int64_t)digest->parts.count);
    if (digest->parts.count > 0) {
        bytes_put_integer(out, (int64_t)digest->carried);
        text_append(out, (Str){digest->parts.items, digest->parts.count});
    }
    text_append(out,
                (Str){(const char *)digest->waiting.items, digest->waiting.count * sizeof(double)});
    return OK;
}

static Status load(Call *call, Str saved, void *state) {
    ByteReader in = {saved};
    size_t size = (size_t)bytes_take_integer(&in);
    uint64_t carried = size > 0 ? (uint64_t)bytes_take_integer(&in) : 0;
    Str parts = bytes_take(&in, size), values = in.rest;
    size_t count = values.length / sizeof(double);
    if (in.is_short || size % rule_of(call)->part_size != 0 ||
        values.length % sizeof(double) != 0 || count >= BUFFERED_VALUES)
        return raise_foreign_state(call);
    *(Digest *)state = (Digest){{arena_copy(call->heap, parts.data, size), size, size},
                                carried,
                                {arena_copy(call->heap, values.data, values.length), count, count}};
    return OK;
}

const AggregateOps digest_ops = {sizeof(Digest), update, merge,           finish,
                                 save,           load,   .is_large = true};
