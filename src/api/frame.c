// The lazy DataFrames of the C API. Each is a spec, as PySpark's are.
#include "api/api.h"
#include "sources/arrow/host_stream.h"

// ---- Frames that have no input

static Status fill_sql(firesteel_builder *builder, const char *sql,
                       firesteel_expr *const *parameters, Spec *spec) {
    TRY(builder_text(builder, sql, &spec->text));
    return expr_specs(builder, parameters, &spec->exprs);
}

firesteel_frame *firesteel_sql(firesteel_builder *builder, const char *sql,
                               firesteel_expr *const *parameters) {
    Spec *spec = spec_leaf(builder->ctx.arena, SPEC_SQL);
    return frame_new(builder, fill_sql(builder, sql, parameters, spec), spec);
}

firesteel_frame *firesteel_table(firesteel_builder *builder, const char *name) {
    Spec *spec = spec_leaf(builder->ctx.arena, SPEC_TABLE);
    return frame_new(builder, builder_text(builder, name, &spec->table.name.text), spec);
}

firesteel_frame *firesteel_read(firesteel_builder *builder, const char *format, const char *path,
                                const char *schema, const firesteel_option *options) {
    Arena *arena = builder->ctx.arena;
    Spec *spec = spec_leaf(arena, SPEC_READ);
    spec->read =
        (SpecRead){name_copy(arena, format), names_of_list(arena, (const char *[]){path, NULL}),
                   .schema.text = name_copy(arena, schema)};
    if (!settings_of_list(arena, options, &spec->read.options))
        return frame_new(builder, raise_misuse(&builder->ctx, "An option has no value."), NULL);
    return frame_new(builder, OK, spec);
}

static Arena *new_stream_arena(firesteel_builder *builder) {
    return arena_create_owned(builder->ctx.pool, builder->streams);
}

static Status fill_stream(Ctx *ctx, struct ArrowArrayStream *stream, unsigned flags, Spec *spec) {
    TableSource *source;
    if (!stream)
        return raise_misuse(ctx, "The stream is NULL.");
    TRY(host_stream_open(ctx, stream, !(flags & FIRESTEEL_READ_ONCE), &source));
    if (flags & ~(unsigned)FIRESTEEL_READ_ONCE)
        return raise_misuse(ctx, "A stream cannot be read with the flags %u.", flags);
    spec->plan = source_plan(ctx, source, "stream");
    return OK;
}

firesteel_frame *firesteel_read_stream(firesteel_builder *builder, struct ArrowArrayStream *stream,
                                       unsigned flags) {
    Arena *specs = builder->ctx.arena, *own = new_stream_arena(builder);
    Spec *spec = spec_leaf(specs, SPEC_PLAN);
    builder->ctx.arena = own;
    Status status = fill_stream(&builder->ctx, stream, flags, spec);
    builder->ctx.arena = specs;
    firesteel_frame *frame = frame_new(builder, status, spec);
    frame->streams = own;
    return frame;
}

// ---- Frames over others

static Arena *streams_of_both(firesteel_builder *builder, Arena *first, Arena *second) {
    if (!first || !second || first == second)
        return first ? first : second;
    Arena *both = new_stream_arena(builder);
    arena_depend_on(both, first);
    arena_depend_on(both, second);
    return both;
}

// A node over the inputs, with the expressions of each list in turn. Its spec is there for the
// caller to complete, even after a mistake.
static firesteel_frame *above(SpecKind kind, firesteel_frame *const *inputs, size_t input_count,
                              firesteel_expr *const *const *lists, size_t list_count) {
    firesteel_builder *builder = inputs[0]->builder;
    Spec *spec = spec_leaf(builder->ctx.arena, kind), *input;
    Arena *streams = NULL;
    for (size_t i = 0; i < input_count; i++) {
        if (frame_spec(builder, inputs[i], &input) != OK)
            return frame_new(builder, FAILED, spec);
        list_push(builder->ctx.arena, &spec->inputs, input);
        streams = streams_of_both(builder, streams, inputs[i]->streams);
    }
    for (size_t i = 0; i < list_count; i++)
        if (expr_specs(builder, lists[i], &spec->exprs) != OK)
            return frame_new(builder, FAILED, spec);
    firesteel_frame *frame = frame_new(builder, OK, spec);
    frame->streams = streams;
    return frame;
}

static firesteel_frame *above_one(SpecKind kind, firesteel_frame *input,
                                  firesteel_expr *const *exprs) {
    return above(kind, &input, 1, &exprs, 1);
}

#define MISTAKE(frame, ...)                                                                        \
    frame_new((frame)->builder, raise_misuse(&(frame)->builder->ctx, __VA_ARGS__), NULL)

firesteel_frame *firesteel_select(firesteel_frame *frame, firesteel_expr *const *columns) {
    return above_one(SPEC_PROJECT, frame, columns);
}

firesteel_frame *firesteel_filter(firesteel_frame *frame, firesteel_expr *condition) {
    return condition ? above_one(SPEC_FILTER, frame, FIRESTEEL_EXPRS(condition))
                     : MISTAKE(frame, "A filter has no condition.");
}

firesteel_frame *firesteel_alias(firesteel_frame *frame, const char *name) {
    if (!name)
        return MISTAKE(frame, "An alias has no name.");
    firesteel_frame *alias = above_one(SPEC_ALIAS, frame, NULL);
    alias->spec->named.name = name_copy(frame->builder->ctx.arena, name);
    return alias;
}

firesteel_frame *firesteel_join(firesteel_frame *left, firesteel_frame *right, const char *kind,
                                firesteel_expr *condition) {
    static const struct {
        const char *name;
        SpecJoin join;
    } kinds[] = {{"inner", {JOIN_INNER}}, {"cross", {JOIN_INNER, .cross = true}},
                 {"left", {JOIN_LEFT}},   {"right", {JOIN_RIGHT}},
                 {"full", {JOIN_FULL}},   {"semi", {JOIN_SEMI}},
                 {"anti", {JOIN_ANTI}}};
    firesteel_expr *const *conditions = FIRESTEEL_EXPRS(condition);
    for (size_t i = 0; kind && i < COUNT_OF(kinds); i++) {
        if (!name_equal_ignoring_case(kind, kinds[i].name))
            continue;
        firesteel_frame *join =
            above(SPEC_JOIN, (firesteel_frame *[]){left, right}, 2, &conditions, 1);
        join->spec->join = kinds[i].join;
        return join;
    }
    return MISTAKE(left, "A join is inner, left, right, full, semi, anti or cross, not '%s'.",
                   kind ? kind : "");
}

firesteel_frame *firesteel_aggregate(firesteel_frame *frame, firesteel_expr *const *keys,
                                     firesteel_expr *const *aggregates) {
    firesteel_expr *const *lists[] = {keys, keys, aggregates};
    firesteel_frame *groups = above(SPEC_AGGREGATE, &frame, 1, lists, COUNT_OF(lists));
    for (; keys && *keys; keys++)
        groups->spec->aggregate.key_count++;
    return groups;
}

firesteel_frame *firesteel_sort(firesteel_frame *frame, firesteel_expr *const *keys) {
    if (!keys || !*keys)
        return MISTAKE(frame, "A sort has no keys.");
    firesteel_frame *sorted = above_one(SPEC_SORT, frame, keys);
    FOR_EACH (key, sorted->spec->exprs)
        if ((*key)->kind != SPEC_EXPR_SORT_KEY)
            *key = spec_sort_key(frame->builder->ctx.arena, *key, (SortOrder){0});
    return sorted;
}

firesteel_frame *firesteel_limit(firesteel_frame *frame, int32_t count) {
    return above_one(SPEC_LIMIT, frame, FIRESTEEL_EXPRS(firesteel_int(frame->builder, count)));
}

firesteel_frame *firesteel_distinct(firesteel_frame *frame) {
    return above_one(SPEC_DISTINCT, frame, NULL);
}

firesteel_frame *firesteel_union(firesteel_frame *first, firesteel_frame *second) {
    firesteel_frame *both = above(SPEC_UNION, (firesteel_frame *[]){first, second}, 2, NULL, 0);
    both->spec->set.all = true;
    return both;
}
