#include "sources/write/parcel.h"
#include "functions/cast.h"
#include "sources/files/partition_path.h"
#include "vector/compare.h"

typedef struct {
    Ctx *ctx;
    Arena *scratch;
    const WriteRequest *request;
    Parcel *parcel;
} Packer;

Parcel *parcel_new(MemoryPool *pool) {
    Arena *arena = arena_create(pool);
    return NEW(arena, Parcel, .arena = arena, .bundle_by_key = {arena});
}

static Status name_folder(const Packer *packer, const Batch *batch, size_t row, Text *out) {
    const WriteRequest *request = packer->request;
    for (size_t i = 0; i < request->partition_inputs.count; i++) {
        const Vector *value = vector_slice(
            packer->scratch, batch->columns[request->partition_inputs.items[i]], row, 1);
        TRY(print_vector(packer->ctx, packer->scratch, value, PRINT_CAST, &value));
        if (i > 0)
            text_push(out, '/');
        partition_name_print(out, request->target->partition_columns.items[i],
                             vector_is_valid(value, 0) ? vector_string(value, 0) : STR(""));
    }
    return OK;
}

static Status find_bundle(const Packer *packer, const Batch *batch, size_t row, Str key,
                          Bundle **out) {
    Parcel *parcel = packer->parcel;
    if ((*out = map_get(&parcel->bundle_by_key, key)))
        return OK;
    Text folder = {parcel->arena};
    TRY(name_folder(packer, batch, row, &folder));
    IndexList inputs = packer->request->partition_inputs;
    Batch values = batch_new(packer->scratch, inputs.count, 1, NULL);
    for (size_t i = 0; i < inputs.count; i++)
        values.columns[i] = vector_slice(packer->scratch, batch->columns[inputs.items[i]], row, 1);
    *out = *map_slot(&parcel->bundle_by_key, key) =
        NEW(parcel->arena, Bundle, text_finish(&folder), {str_copy(parcel->arena, key), key.length},
            batch_copy(parcel->arena, &values));
    list_push(parcel->arena, &parcel->bundles, *out);
    return OK;
}

// `rows` is NULL for all of them.
static void add_rows(const Packer *packer, Bundle *bundle, const Batch *from, const uint32_t *rows,
                     size_t count) {
    const WriteRequest *request = packer->request;
    Arena *arena = packer->parcel->arena;
    BatchList *batches = &bundle->batches;
    if (batches->count == 0 || batches->items[batches->count - 1].count + count > BATCH_ROWS) {
        Batch batch = batch_new(arena, request->data_inputs.count, 0, NULL);
        for (size_t i = 0; i < batch.width; i++)
            batch.columns[i] = vector_new(arena, type_child(request->layout.schema, i), 0);
        list_push(arena, batches, batch);
    }
    Batch *to = &batches->items[batches->count - 1];
    for (size_t i = 0; i < to->width; i++) {
        const Vector *values = from->columns[request->data_inputs.items[i]];
        if (rows)
            vector_append_rows(arena, (Vector *)to->columns[i], values, rows, count);
        else
            vector_append_range(arena, (Vector *)to->columns[i], values, 0, count);
    }
    to->count += count;
}

static const View *partition_keys(const Packer *packer, const Batch *batch) {
    IndexList inputs = packer->request->partition_inputs;
    const Vector **columns = RAW_ARRAY(packer->scratch, const Vector *, inputs.count);
    for (size_t i = 0; i < inputs.count; i++) {
        columns[i] = batch->columns[inputs.items[i]];
        if (columns[i]->type->collation) // a folder's name keeps each value's own spelling
            columns[i] = vector_retype(packer->scratch, columns[i], &type_string);
    }
    return vector_encode_keys(packer->scratch, columns, NULL, inputs.count, batch->count);
}

static Status sort_rows(const Packer *packer, const Batch *batch) {
    const View *keys = partition_keys(packer, batch);
    Bundle **owners = RAW_ARRAY(packer->scratch, Bundle *, batch->count);
    BundleList touched = {0};
    for (size_t row = 0; row < batch->count; row++) {
        if (row > 0 && view_equal(keys[row], keys[row - 1]))
            owners[row] = owners[row - 1];
        else
            TRY(find_bundle(packer, batch, row, view_str(&keys[row]), &owners[row]));
        if (owners[row]->row_count++ == 0)
            list_push(packer->scratch, &touched, owners[row]);
    }
    FOR_EACH (bundle, touched) {
        (*bundle)->rows = RAW_ARRAY(packer->scratch, uint32_t, (*bundle)->row_count);
        (*bundle)->row_count = 0;
    }
    for (uint32_t row = 0; row < batch->count; row++)
        owners[row]->rows[owners[row]->row_count++] = row;
    FOR_EACH (bundle, touched) {
        add_rows(packer, *bundle, batch, (*bundle)->rows, (*bundle)->row_count);
        (*bundle)->row_count = 0;
    }
    return OK;
}

Status parcel_add(Task *task, const WriteRequest *request, Parcel *parcel, const Batch *rows) {
    Packer packer = {task->ctx, task->scratch, request, parcel};
    Bundle *bundle;
    if (request->partition_inputs.count > 0)
        return sort_rows(&packer, rows);
    TRY(find_bundle(&packer, rows, 0, STR("all"), &bundle));
    add_rows(&packer, bundle, rows, NULL, rows->count);
    return OK;
}
