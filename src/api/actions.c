// What the host program can do with a frame or a Substrait plan.
#include "api/api.h"
#include "session/show.h"
#include "session/substrait.h"
#include "spec/command.h"

// An action's arguments.
typedef struct {
    const Spec *spec;
    Str plan;
    void *out;
    size_t *size;
    union {
        ShowOptions show;
        ExplainMode explain;
        bool as_json;
    };
} Action;

// Takes the step with the frame's spec. With `stream`, the prepared query's rows go there.
static firesteel_error *act(firesteel_frame *frame, RunStep *step, Action action,
                            struct ArrowArrayStream *stream) {
    firesteel_builder *builder = frame->builder;
    if (frame->mistake)
        return error_export(frame->mistake);
    if (!builder->session)
        return error_of_misuse("A message handler can only build frames.");
    Run *run = builder_run(builder, frame);
    action.spec = action.spec ? action.spec : frame->spec;
    return stream ? run_to_stream(run, step, &action, stream) : run_once(run, step, &action);
}

static Status prepare(Query *query, void *argument) {
    return query_prepare(query, ((Action *)argument)->spec);
}

firesteel_error *firesteel_execute(firesteel_frame *frame, struct ArrowArrayStream *out) {
    return out ? act(frame, prepare, (Action){0}, out) : error_of_misuse("The stream is NULL.");
}

static Status run_whole(Query *query, void *argument) {
    TRY(prepare(query, argument));
    return query_drain(query);
}

firesteel_error *firesteel_run(firesteel_frame *frame) {
    return act(frame, run_whole, (Action){0}, NULL);
}

static Status show(Query *query, void *argument) {
    const Action *action = argument;
    Arena *arena = query_context(query)->arena;
    SpecExpr *enough = spec_int(arena, (int32_t)action->show.rows + 1);
    Text text = {arena};
    TRY(query_prepare(query, spec_unary(arena, SPEC_LIMIT, (Spec *)action->spec,
                                        LIST_OF(arena, SpecExprList, enough))));
    TRY(show_query(query, &action->show, &text));
    *(char **)action->out = heap_bytes(text_str(&text));
    return OK;
}

firesteel_error *firesteel_show(firesteel_frame *frame, size_t rows, size_t truncate, char **out) {
    return act(frame, show, (Action){.out = out, .show = {MIN(rows, INT32_MAX - 1), truncate}},
               NULL);
}

// The position of a word among `choices`, or their count. NULL stands for the first.
static size_t choose(const char *word, const char *const *choices, size_t count) {
    size_t i = 0;
    while (word && i < count && !name_equal_ignoring_case(word, choices[i]))
        i++;
    return i;
}

firesteel_error *firesteel_write(firesteel_frame *frame, const char *format, const char *path,
                                 const char *mode, const char *const *partition_columns,
                                 const firesteel_option *options) {
    static const char *const modes[] = {[SAVE_ERROR_IF_EXISTS] = "error",
                                        [SAVE_IGNORE] = "ignore",
                                        [SAVE_APPEND] = "append",
                                        [SAVE_OVERWRITE] = "overwrite"};
    Arena *arena = frame->builder->ctx.arena;
    Spec *spec = spec_command(arena, COMMAND_SAVE, frame->spec);
    SpecCommand *command = spec->command;
    command->table.format = name_copy(arena, format);
    command->location = name_copy(arena, path);
    command->save = (SpecSave){(SaveMode)choose(mode, modes, COUNT_OF(modes)),
                               names_of_list(arena, partition_columns)};
    command->table.partitioning = spec_columns(arena, command->save.partition_columns);
    if (command->save.mode == COUNT_OF(modes))
        return error_of_misuse("A mode is error, ignore, append or overwrite, not '%s'.", mode);
    if (!settings_of_list(arena, options, &command->table.options))
        return error_of_misuse("An option has no value.");
    return act(frame, prepare, (Action){spec}, NULL);
}

firesteel_error *firesteel_create_view(firesteel_frame *frame, const char *name) {
    Arena *arena = frame->builder->ctx.arena;
    if (!name)
        return error_of_misuse("A view has no name.");
    Spec *spec = spec_temporary_view(arena, name_copy(arena, name), frame->spec);
    return act(frame, prepare, (Action){spec}, NULL);
}

static Status export_schema(Query *query, void *argument) {
    const Action *action = argument;
    TRY(query_prepare_relation(query, action->spec));
    return query_export_schema(query, action->out);
}

firesteel_error *firesteel_schema(firesteel_frame *frame, struct ArrowSchema *out) {
    return act(frame, export_schema, (Action){.out = out}, NULL);
}

static Status explain(Query *query, void *argument) {
    const Action *action = argument;
    const char *text;
    TRY(query_prepare_relation(query, action->spec));
    TRY(query_explain(query, action->explain, &text));
    *(char **)action->out = heap_string(text);
    return OK;
}

firesteel_error *firesteel_explain(firesteel_frame *frame, const char *mode, char **out) {
    static const char *const modes[] = {[EXPLAIN_PLANS] = "",
                                        [EXPLAIN_EXTENDED] = "extended",
                                        [EXPLAIN_VERBOSE] = "verbose",
                                        [EXPLAIN_ANALYZE] = "analyze"};
    size_t chosen = choose(mode, modes, COUNT_OF(modes));
    if (chosen == COUNT_OF(modes))
        return error_of_misuse("A mode is NULL, extended, verbose or analyze, not '%s'.", mode);
    return act(frame, explain, (Action){.out = out, .explain = (ExplainMode)chosen}, NULL);
}

// ---- Substrait

static Status prepare_substrait(Query *query, void *argument) {
    return query_prepare_substrait(query, ((Action *)argument)->plan);
}

firesteel_error *firesteel_substrait_execute(firesteel_session *session, const void *plan,
                                             size_t size, struct ArrowArrayStream *out) {
    if (!plan)
        return error_of_misuse("The plan is NULL.");
    return run_to_stream(run_new(session, 0), prepare_substrait, &(Action){.plan = {plan, size}},
                         out);
}

static Status validate_substrait(Query *query, void *argument) {
    const Action *action = argument;
    TRY(query_validate_substrait(query, action->plan));
    return action->out ? query_export_schema(query, action->out) : OK;
}

firesteel_error *firesteel_substrait_validate(firesteel_session *session, const void *plan,
                                              size_t size, struct ArrowSchema *out) {
    if (!plan)
        return error_of_misuse("The plan is NULL.");
    return run_once(run_new(session, 0), validate_substrait,
                    &(Action){.plan = {plan, size}, .out = out});
}

static Status emit_substrait(Query *query, void *argument) {
    const Action *action = argument;
    Str plan;
    TRY(query_prepare_relation(query, action->spec));
    TRY(query_emit_substrait(query, action->as_json, &plan));
    *(char **)action->out = heap_bytes(plan);
    *action->size = plan.length;
    return OK;
}

firesteel_error *firesteel_substrait_emit(firesteel_frame *frame, unsigned flags, char **out,
                                          size_t *size) {
    if (flags & ~(unsigned)FIRESTEEL_AS_JSON)
        return error_of_misuse("A plan cannot be emitted with the flags %u.", flags);
    return act(frame, emit_substrait, (Action){.out = out, .size = size, .as_json = flags}, NULL);
}
