// Runs tasks on a worker.
#include "base/settings.h"
#include "pyworker/channel.h"
#include "pyworker/describe.h"
#include "pyworker/process.h"
#include "vector/arrow/ipc.h"

#include <unistd.h>

enum { MOST_BATCH_BYTES = 64 << 20 };

struct PythonRunner {
    Channel channel;
    Ctx ctx;      // the caller's, but for its arena, which goes with the runner
    Ctx *caller;  // where errors are copied to
    Arena *inbox; // holds the last message
    const char *name;
    const Type *output;
    enum { WORKER_IDLE, WORKER_BUSY, WORKER_HUNGRY } turn;
    ArrowWriter *writer;
    size_t batch_rows;
    size_t taken; // rows of the current input
    Text outgoing;
    BatchList received;
    size_t given; // of those
};

PythonTask *python_task_new(Arena *arena, const char *action, const PythonFunction *function,
                            NameList keywords) {
    return NEW(arena, PythonTask, action, LIST_OF(arena, PythonUseList, {function, keywords}),
               function->result);
}

// ---- Types

// pyarrow has no arrays of year-month intervals, so those travel as their counts of months.
static const Type *wire_type(Arena *arena, const Type *type) {
    if (!type_contains(type, TYPE_YEAR_MONTH))
        return type;
    if (type->kind == TYPE_YEAR_MONTH)
        return &type_int;
    Type *copy = arena_copy(arena, type, sizeof *type);
    copy->fields = list_clone(arena, type->fields);
    FOR_EACH (field, copy->fields)
        field->type = wire_type(arena, field->type);
    return copy;
}

static bool arrives_as(const Type *expected, const Type *actual) {
    if (expected->kind == TYPE_YEAR_MONTH && actual->kind == TYPE_INT)
        return true;
    if (type_is_timestamp(expected) && type_is_timestamp(actual))
        return true;
    if (expected->kind != actual->kind || expected->fields.count != actual->fields.count)
        return false;
    if (expected->kind == TYPE_DECIMAL)
        return type_equal(expected, actual);
    for (size_t i = 0; i < expected->fields.count; i++)
        if (!arrives_as(type_child(expected, i), type_child(actual, i)))
            return false;
    return true;
}

static FieldList numbered_fields(Arena *arena, TypeList types, size_t count) {
    FieldList fields = {0};
    for (size_t i = 0; i < count; i++)
        list_push(arena, &fields, {arena_printf(arena, "_%zu", i), types.items[i], true});
    return fields;
}

// ---- Opening

static Status send_task(PythonRunner *runner, const PythonTask *task, const Type *input) {
    Text description = {runner->ctx.arena};
    TRY(task_describe(&runner->ctx, task, input, &description));
    TRY(channel_send(&runner->channel, MESSAGE_TASK, text_str(&description)));
    FOR_EACH (use, task->uses)
        TRY(channel_send(&runner->channel, MESSAGE_PICKLE, use->function->command));
    return channel_send(&runner->channel, MESSAGE_PICKLE, task->state);
}

static Status prepare(PythonRunner *runner, const PythonTask *task, TypeList types) {
    Ctx *ctx = &runner->ctx;
    const Type *input = type_struct(ctx->arena, numbered_fields(ctx->arena, types, types.count));
    FieldList output = numbered_fields(ctx->arena, types, task->passed);
    list_extend(ctx->arena, &output, task->result->fields);
    runner->output = type_struct(ctx->arena, output);
    int64_t rows = setting_integer(ctx, "spark.sql.execution.arrow.maxRecordsPerBatch");
    runner->batch_rows = rows > 0 ? (size_t)rows : SIZE_MAX;
    ArrowOptions options = {ctx->settings->time_zone,
                            setting_flag(ctx, "spark.sql.execution.arrow.useLargeVarTypes")};
    TRY(arrow_writer_new(ctx, wire_type(ctx->arena, input), options, &runner->writer));
    TRY(python_worker_borrow(ctx, &runner->channel.socket));
    TRY(send_task(runner, task, input));
    runner->turn = WORKER_IDLE;
    return OK;
}

static Status report(const PythonRunner *runner, Status status) {
    if (status != OK)
        runner->caller->error = runner->ctx.error;
    return status;
}

Status python_open(Ctx *ctx, const PythonTask *task, TypeList input, const atomic_bool *stopping,
                   PythonRunner **out) {
    Arena *arena = arena_create(ctx->pool);
    PythonRunner *runner = *out =
        NEW(arena, PythonRunner, .ctx = *ctx, .caller = ctx, .inbox = arena_create(ctx->pool),
            .name = task->uses.items[0].function->name, .turn = WORKER_BUSY, .outgoing = {arena});
    runner->ctx.arena = arena;
    runner->channel = (Channel){&runner->ctx, -1, stopping};
    return report(runner, prepare(runner, task, input));
}

void python_close(PythonRunner *runner) {
    if (!runner)
        return;
    if (runner->turn == WORKER_IDLE)
        python_worker_return(&runner->ctx, runner->channel.socket);
    else if (runner->channel.socket >= 0)
        close(runner->channel.socket);
    arena_release(runner->inbox);
    arena_release(runner->ctx.arena);
}

// ---- Running

static Status pass_turn(PythonRunner *runner, MessageKind kind, Str body) {
    runner->turn = WORKER_BUSY;
    return channel_send(&runner->channel, kind, body);
}

Status python_begin(PythonRunner *runner, uint32_t partition) {
    Str body = {(const char *)&partition, sizeof partition};
    return report(runner, pass_turn(runner, MESSAGE_BEGIN, body));
}

static Status send_rows(PythonRunner *runner) {
    runner->outgoing.length = 0;
    arrow_writer_flush(runner->writer, &runner->outgoing);
    return pass_turn(runner, MESSAGE_ROWS, text_str(&runner->outgoing));
}

static Status gather_rows(PythonRunner *runner, const Batch *input) {
    ArrowWriter *writer = runner->writer;
    size_t room = runner->batch_rows - arrow_writer_rows(writer);
    size_t count = MIN(input->count - runner->taken, room);
    Batch part = batch_slice(runner->inbox, input, runner->taken, count);
    TRY(arrow_writer_append(writer, &part));
    runner->taken += count;
    return count == room || arrow_writer_size(writer) > MOST_BATCH_BYTES ? send_rows(runner) : OK;
}

static Status take_as_declared(PythonRunner *runner, Batch *batch) {
    for (size_t i = 0; i < batch->width; i++) {
        const Field *field = &runner->output->fields.items[i];
        if (!field->nullable && batch->columns[i]->validity)
            return raise_as(&runner->ctx, EXCEPTION_SPARK, E_UNNAMED,
                            "The Python function %s gave NULL for `%s`, which is not nullable.",
                            runner->name, field->name);
        batch->columns[i] = vector_retype(runner->inbox, batch->columns[i], field->type);
    }
    return OK;
}

static Status read_rows(PythonRunner *runner, Str stream) {
    Ctx *ctx = &runner->ctx;
    Arena *own = ctx->arena;
    const Type *schema;
    ctx->arena = runner->inbox;
    Status status = arrow_read_stream(ctx, stream, &schema, &runner->received);
    ctx->arena = own;
    TRY(status);
    if (!arrives_as(runner->output, schema))
        return raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED,
                        "The Python function %s gave %s where %s was declared.", runner->name,
                        type_sql(own, schema), type_sql(own, runner->output));
    FOR_EACH (batch, runner->received)
        TRY(take_as_declared(runner, batch));
    return OK;
}

static Status receive(PythonRunner *runner) {
    MessageKind kind;
    Str body;
    arena_reset(runner->inbox);
    runner->received = (BatchList){0};
    runner->given = 0;
    TRY(channel_receive(&runner->channel, runner->inbox, &kind, &body));
    switch (kind) {
    case MESSAGE_ROWS: return read_rows(runner, body);
    case MESSAGE_NEXT: runner->turn = WORKER_HUNGRY; return OK;
    case MESSAGE_DONE: runner->turn = WORKER_IDLE; return OK;
    case MESSAGE_RAISED:
        runner->turn = WORKER_IDLE;
        return raise_as(&runner->ctx, EXCEPTION_PYTHON, E_UNNAMED, "%.*s",
                        (int)MIN(body.length, ERROR_MESSAGE_SIZE), body.data);
    default:
        return raise_error(&runner->ctx, E_INTERNAL_ERROR, "A Python worker spoke out of turn.");
    }
}

static Status step(PythonRunner *runner, const Batch *input, Batch *out) {
    while (runner->given == runner->received.count) {
        if (runner->turn == WORKER_BUSY) {
            TRY(receive(runner));
        } else if (runner->turn == WORKER_IDLE || (input && runner->taken == input->count)) {
            runner->taken = 0;
            *out = (Batch){0};
            return OK;
        } else if (input) {
            TRY(gather_rows(runner, input));
        } else {
            TRY(arrow_writer_rows(runner->writer) > 0 ? send_rows(runner)
                                                      : pass_turn(runner, MESSAGE_END, STR("")));
        }
    }
    *out = runner->received.items[runner->given++];
    return OK;
}

Status python_step(PythonRunner *runner, const Batch *input, Batch *out) {
    return report(runner, step(runner, input, out));
}

// ---- Whole runs

static Status gather_output(PythonRunner *runner, Arena *arena, const Batch *input, Batch *all) {
    for (;;) {
        Batch batch;
        TRY(python_step(runner, input, &batch));
        if (batch.count == 0)
            return OK;
        for (size_t i = 0; i < all->width; i++)
            vector_append_range(arena, (Vector *)all->columns[i], batch.columns[i], 0, batch.count);
        all->count += batch.count;
    }
}

typedef PythonRunner *Loan;

static void Loan_cleanup(Loan *runner) { python_close(*runner); }

Status python_run(Ctx *ctx, Arena *arena, const PythonTask *task, const Batch *input, Batch *out) {
    TypeList types = {0};
    for (size_t i = 0; i < input->width; i++)
        list_push(arena, &types, input->columns[i]->type);
    *out = batch_new(arena, task->result->fields.count, 0, input);
    for (size_t i = 0; i < out->width; i++)
        out->columns[i] = vector_new(arena, type_child(task->result, i), 0);
    AUTO(Loan) runner = NULL;
    TRY(python_open(ctx, task, types, NULL, &runner));
    TRY(python_begin(runner, input->partition));
    TRY(gather_output(runner, arena, input, out));
    return gather_output(runner, arena, NULL, out);
}

Status python_ask(Ctx *ctx, const PythonTask *task, const Batch *input, const Json **answer,
                  Str *state) {
    Arena *arena = ctx->arena;
    PythonTask question = *task;
    question.result = type_struct(
        arena, LIST_OF(arena, FieldList, {"answer", &type_string}, {"state", &type_binary}));
    Batch row;
    TRY(python_run(ctx, arena, &question, input ? input : &(Batch){0}, &row));
    if (row.count != 1)
        return raise_error(ctx, E_INTERNAL_ERROR, "A Python worker gave no answer.");
    if (state)
        *state = vector_string(row.columns[1], 0);
    return json_parse(ctx, arena, vector_string(row.columns[0], 0), answer);
}
