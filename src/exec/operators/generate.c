// Turns each struct in an array into a row.
#include "eval/evaluator.h"
#include "exec/operator.h"

typedef struct {
    Evaluator *evaluator;
    const size_t *positions; // of the input columns that are passed on
    size_t passed;
    // The input batch's arrays, and how far through them it is.
    const Vector *arrays;
    size_t row, element;
} Generation;

static Status generate_open(Task *task) {
    const Operator *self = task->shared;
    Arena *arena = task->ctx->arena;
    ColumnList input = operator_input(self)->output, passed = self->output;
    passed.count -= plan_added_count(self->plan);
    Generation *local = task->local =
        NEW(arena, Generation, .positions = columns_locate(arena, input, passed),
            .passed = passed.count);
    return evaluator_new(task->ctx, task->scratch, self->exprs, input, &local->evaluator);
}

enum { NO_ELEMENT = UINT32_MAX };

// Lists the next output rows, and returns how many there are.
static size_t list_elements(Generation *local, bool outer, uint32_t *owners, uint32_t *elements,
                            size_t room) {
    size_t count = 0;
    while (local->row < local->arrays->count && count < room) {
        Span span = vector_is_valid(local->arrays, local->row)
                        ? vector_span(local->arrays, local->row)
                        : (Span){0};
        if (span.length == 0 && outer) {
            owners[count] = (uint32_t)local->row;
            elements[count++] = NO_ELEMENT;
        }
        for (; local->element < span.length && count < room; local->element++) {
            owners[count] = (uint32_t)local->row;
            elements[count++] = span.start + (uint32_t)local->element;
        }
        if (local->element == span.length) {
            local->row++;
            local->element = 0;
        }
    }
    return count;
}

// Writes a column for each field. A missing or NULL struct gives NULL in all of them.
static void take_fields(Arena *arena, const Vector *structs, const uint32_t *elements, size_t count,
                        const Vector **columns) {
    uint32_t *places = selection_buffer(arena, count), *present = selection_buffer(arena, count);
    size_t present_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        places[present_count] = i;
        present[present_count] = elements[i];
        present_count += elements[i] != NO_ELEMENT && vector_is_valid(structs, elements[i]);
    }
    uint32_t *codes = NULL;
    if (present_count < count) {
        codes = selection_buffer(arena, count);
        for (size_t i = 0; i < count; i++)
            codes[i] = (uint32_t)present_count;
        for (uint32_t i = 0; i < present_count; i++)
            codes[places[i]] = i;
    }
    for (size_t i = 0; i < structs->type->fields.count; i++) {
        columns[i] = vector_take(arena, structs->children[i], present, present_count);
        if (!codes)
            continue;
        const Type *type = columns[i]->type;
        VectorList parts = LIST_OF(arena, VectorList, columns[i], vector_nulls(arena, type, 1));
        columns[i] = vector_dictionary(arena, vector_concatenate(arena, type, parts), codes, count);
    }
}

static Status generate_push(Task *task, const Batch *in, Batch *out) {
    const Operator *self = task->shared;
    Generation *local = task->local;
    Arena *scratch = task->scratch;
    if (!local->arrays) {
        TRY(evaluator_run(local->evaluator, in, &local->arrays));
        local->arrays = vector_flatten(scratch, local->arrays);
        local->row = 0;
    }
    size_t room = job_batch_rows(task->job);
    uint32_t *owners = selection_buffer(scratch, room), *elements = selection_buffer(scratch, room);
    size_t count = list_elements(local, self->plan->outer, owners, elements, room);
    *out = batch_new(scratch, self->output.count, count, in);
    for (size_t i = 0; i < local->passed; i++)
        out->columns[i] = vector_take(scratch, in->columns[local->positions[i]], owners, count);
    take_fields(scratch, local->arrays->children[0], elements, count, out->columns + local->passed);
    if (local->row < in->count)
        task->flow = FLOW_AGAIN;
    else
        local->arrays = NULL;
    return OK;
}

static Status generate_run(Job *job, Operator *self, Stage *into) {
    static const TransformOps ops = {.open = generate_open, .push = generate_push};
    return operator_run_transform(job, self, (Transform){&ops, self}, into);
}

const OperatorKind operator_generate = {"Generate", generate_run};
