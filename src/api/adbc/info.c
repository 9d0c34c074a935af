// What ADBC may ask about the driver.
//
// The answer has an unsigned integer and a dense union, which Spark lacks. So it is exported with
// an INT and a struct that has every member for every row, and then those two are relabelled.
#include "api/adbc/adbc.h"
#include "sql/parser.h"
#include "vector/arrow/c_data.h"

#include <errno.h>
#include <stdlib.h>

static const char info_type[] =
    "struct<info_name int not null, info_value struct<string_value string, bool_value boolean,"
    " int64_value bigint, int32_bitmask int, string_list array<string>,"
    " int32_to_int32_list_map map<int, array<int> > > >";

enum { AS_STRING, AS_BOOLEAN, AS_INTEGER };

typedef struct {
    uint32_t code;
    int8_t member;
    const char *text;
    int64_t number;
} Fact;

static const Fact facts[] = {
    {0, AS_STRING, "Firesteel"},
    {1, AS_STRING, FIRESTEEL_VERSION},
    {3, AS_BOOLEAN, .number = true}, // it takes SQL
    {4, AS_BOOLEAN, .number = true}, // and Substrait
    {100, AS_STRING, "ADBC Firesteel Driver"},
    {101, AS_STRING, FIRESTEEL_VERSION},
    {103, AS_INTEGER, .number = ADBC_VERSION_1_1},
};

typedef struct {
    Ctx ctx;
    const Type *type;
    Batch rows;
    int8_t *members;
    int32_t *offsets;
    bool has_ended;
} Info;

static void add_fact(Info *info, Vector *rows, const Fact *fact) {
    Arena *arena = info->ctx.arena;
    Vector *values = rows->children[1];
    size_t row = vector_grow(arena, values, 1);
    vector_append_integer(arena, rows->children[0], fact->code);
    for (size_t i = 0; i < values->type->fields.count; i++) {
        if ((int8_t)i != fact->member)
            vector_append_null(arena, values->children[i]);
        else if (fact->text)
            vector_append_string(arena, values->children[i], str_of(fact->text));
        else
            vector_append_integer(arena, values->children[i], fact->number);
    }
    info->members[row] = fact->member;
    info->offsets[row] = (int32_t)row;
}

static Status gather_facts(Info *info, const uint32_t *codes, size_t count) {
    Arena *arena = info->ctx.arena;
    info->ctx.settings = settings_new(arena);
    TRY(sql_parse_type(&info->ctx, info_type, &info->type));
    Vector *rows = vector_new(arena, info->type, 0);
    info->members = NEW_ARRAY(arena, int8_t, COUNT_OF(facts));
    info->offsets = NEW_ARRAY(arena, int32_t, COUNT_OF(facts));
    for (const Fact *fact = facts; fact < facts + COUNT_OF(facts); fact++) {
        bool is_wanted = !codes;
        for (size_t i = 0; codes && i < count; i++)
            is_wanted |= codes[i] == fact->code;
        if (is_wanted)
            add_fact(info, rows, fact);
    }
    info->rows = (Batch){rows->children[0]->count, 2, (const Vector **)rows->children};
    return OK;
}

static int get_schema(AdbcStream *stream, struct ArrowSchema *out) {
    Info *info = stream->private_data;
    if (arrow_export_schema(&info->ctx, info->type, "", out) != OK)
        return ENOMEM;
    out->children[0]->format = "I";
    out->children[1]->format = "+ud:0,1,2,3,4,5";
    return 0;
}

static int get_next(AdbcStream *stream, struct ArrowArray *out) {
    Info *info = stream->private_data;
    *out = (struct ArrowArray){0};
    if (info->has_ended)
        return 0;
    if (arrow_export_batch(&info->ctx, &info->rows, info->ctx.arena, out) != OK)
        return ENOMEM;
    struct ArrowArray *values = out->children[1];
    values->n_buffers = 2;
    values->buffers = arena_copy(info->ctx.arena, (const void *[]){info->members, info->offsets},
                                 2 * sizeof(void *));
    info->has_ended = true;
    return 0;
}

static const char *get_last_error(AdbcStream *stream) {
    return ((Info *)stream->private_data)->ctx.error.message;
}

static void release_info(AdbcStream *stream) {
    Info *info = stream->private_data;
    arena_release(info->ctx.arena);
    pool_free(info->ctx.pool);
    free(info);
    stream->release = NULL;
}

AdbcStatus adbc_get_info(AdbcHandle *connection, const uint32_t *codes, size_t count,
                         AdbcStream *out, AdbcError *error) {
    firesteel_session *session;
    ADBC_TRY(connection_session(connection, &session, error));
    Info *info = heap_allocate(sizeof *info);
    pool_retain(info->ctx.pool = session_pool(session));
    info->ctx.arena = arena_create(info->ctx.pool);
    AdbcStream stream = {get_schema, get_next, get_last_error, release_info, info};
    if (gather_facts(info, codes, count) == OK) {
        *out = stream;
        return ADBC_OK;
    }
    firesteel_error *failure = error_export(&info->ctx.error);
    release_info(&stream);
    return adbc_report(error, failure);
}
