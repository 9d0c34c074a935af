#include "sources/parquet/field_reader.h"

#include "base/uuid.h"
#include "functions/cast.h"
#include "sources/parquet/column.h"
#include "sources/parquet/shredding.h"

struct FieldReader {
    PageSource *source;
    const ParquetField *field;
    const Type *type;
    const Vector *fill;
    LIST(FieldReader *) children; // one for each of the type's fields, and perhaps a witness
    // A leaf beneath it, or itself, whose levels say where its own values are NULL or begin.
    const FieldReader *witness;
    // Leaves only.
    ColumnReader *column;
    bool needs_cast, spells_uuids;
    Entries entries; // of the latest read
};

// ---- Matching the file's fields with the table's

static bool is_bytes(const Type *type) { return type->layout == LAYOUT_STRING; }

// Not every writer says that it is one.
static bool is_uuid_as_text(const ParquetField *leaf, const Type *type) {
    return type->kind == TYPE_STRING && leaf->type->kind == TYPE_BINARY &&
           leaf->element->physical == PHYSICAL_FIXED_BYTES && leaf->element->length == UUID_SIZE;
}

bool leaf_is_stored_as(const ParquetField *leaf, const Type *type) {
    const Type *own = leaf->type;
    if (leaf->shape != SHAPE_LEAF || !own || own->layout != type->layout ||
        is_uuid_as_text(leaf, type))
        return false;
    if (own->kind == TYPE_DECIMAL)
        return type->kind == TYPE_DECIMAL && type->scale == own->scale &&
               type->precision >= own->precision;
    return own->kind == type->kind || is_bytes(own) ||
           (type_is_timestamp(own) && type_is_timestamp(type)) ||
           (own->kind == TYPE_DATE && type->kind == TYPE_INT) ||
           (own->kind == TYPE_INT && (type->kind == TYPE_DATE || type->kind == TYPE_YEAR_MONTH)) ||
           (own->kind == TYPE_BIGINT && type->kind == TYPE_DAY_TIME);
}

// The widenings that Spark's vectorized reader allows, and those of early Delta tables.
static bool leaf_casts_to(const ParquetField *leaf, const Type *type) {
    const Type *own = leaf->type;
    bool is_int32 = leaf->element->physical == PHYSICAL_INT32;
    if (type->kind == TYPE_DECIMAL && own->kind == TYPE_DECIMAL)
        return type->scale >= own->scale &&
               type->precision - type->scale >= own->precision - own->scale;
    static const int digits[] = {
        [TYPE_TINYINT] = 3, [TYPE_SMALLINT] = 5, [TYPE_INT] = 10, [TYPE_BIGINT] = 20};
    if (type->kind == TYPE_DECIMAL)
        return type_is_integral(own) &&
               type->precision - type->scale >= MIN(digits[own->kind], is_int32 ? 10 : 20);
    if (type_is_integral(own))
        return is_int32 && (type_is_integral(type) || type->kind == TYPE_DOUBLE);
    return (own->kind == TYPE_FLOAT && type->kind == TYPE_DOUBLE) ||
           (own->kind == TYPE_DATE && type->kind == TYPE_TIMESTAMP_NTZ);
}

static Status raise_mismatch(const FieldReader *reader) {
    Ctx *ctx = reader->source->ctx;
    const Type *own;
    TRY(parquet_infer_type(ctx, reader->field, &own));
    return raise_error(ctx, E_FAILED_READ_FILE__PARQUET_COLUMN_DATA_TYPE_MISMATCH,
                       "Cannot read the file %s: its column `%s` is %s, but %s is wanted.",
                       reader->source->footer->file.path, reader->field->element->name,
                       type_sql(ctx->arena, own), type_sql(ctx->arena, reader->type));
}

static Status open_leaf(Arena *arena, FieldReader *reader) {
    ParquetField leaf = *reader->field;
    if (leaf_is_stored_as(&leaf, reader->type)) {
        leaf.type = reader->type;
    } else if (leaf.element->physical == PHYSICAL_INT64 && reader->type->kind == TYPE_BIGINT) {
        leaf.type = reader->type; // the stored number, whatever it stands for
        leaf.conversion = CONVERT_NOTHING;
    } else if (is_uuid_as_text(&leaf, reader->type)) {
        reader->spells_uuids = true;
    } else if (leaf_casts_to(&leaf, reader->type)) {
        reader->needs_cast = true;
    } else {
        return raise_mismatch(reader);
    }
    reader->column = column_reader_new(arena, reader->source, &leaf);
    reader->witness = reader;
    return OK;
}

static Status open_field(Arena *arena, PageSource *source, const ParquetField *field,
                         const Type *type, FieldReader **out);

// A file without any ids would quietly give only NULLs.
static Status check_ids(const PageSource *source, const Field *wanted) {
    Ctx *ctx = source->ctx;
    if (source->footer->has_field_ids || !field_id_to_read(ctx, wanted).is_set ||
        setting_flag(ctx, "spark.sql.parquet.fieldId.read.ignoreMissing"))
        return OK;
    return raise_damaged(source, "the schema has field ids and the file has none. Set "
                                 "spark.sql.parquet.fieldId.read.ignoreMissing to read NULLs");
}

static Status add_child(Arena *arena, FieldReader *reader, const ParquetField *field,
                        const Type *type) {
    FieldReader *child;
    TRY(open_field(arena, reader->source, field, type, &child));
    list_push(arena, &reader->children, child);
    if (!reader->witness)
        reader->witness = child->witness;
    return OK;
}

static Status open_children(Arena *arena, FieldReader *reader, const Type *type) {
    Ctx *ctx = reader->source->ctx;
    const ParquetField *group = reader->field;
    for (size_t i = 0; i < type->fields.count; i++) {
        const Field *wanted = &type->fields.items[i];
        TRY(check_ids(reader->source, wanted));
        TRY(add_child(arena, reader,
                      type->kind == TYPE_STRUCT ? parquet_find_child(ctx, group, wanted, i)
                                                : &group->children.items[i],
                      wanted->type));
    }
    if (reader->witness)
        return OK;
    // No wanted field is in the file, but only a field can tell whether the struct is NULL.
    const Type *own;
    TRY(parquet_infer_type(ctx, group->children.items, &own));
    return add_child(arena, reader, group->children.items, own);
}

// A variant's one child reads the same group as a struct.
static Status open_variant(Arena *arena, FieldReader *reader) {
    ParquetField *group = arena_copy(arena, reader->field, sizeof *group);
    const Type *own;
    group->shape = SHAPE_STRUCT;
    TRY(parquet_infer_type(reader->source->ctx, group, &own));
    return add_child(arena, reader, group, own);
}

static Status open_field(Arena *arena, PageSource *source, const ParquetField *field,
                         const Type *type, FieldReader **out) {
    FieldReader *reader = *out = NEW(arena, FieldReader, .source = source, .type = type);
    if (!field || type->kind == TYPE_VOID)
        return OK;
    if (field->problem)
        return raise_illegal_field(source->ctx, field);
    reader->field = field;
    bool is_group = field->shape == SHAPE_STRUCT || field->shape == SHAPE_VARIANT;
    if (field->shape == SHAPE_LEAF)
        return open_leaf(arena, reader);
    if (is_group && type->kind == TYPE_VARIANT)
        return open_variant(arena, reader);
    if (type->kind == (is_group ? TYPE_STRUCT : field->shape == SHAPE_LIST ? TYPE_ARRAY : TYPE_MAP))
        return open_children(arena, reader, type);
    return raise_mismatch(reader);
}

Status field_reader_new(Arena *arena, PageSource *source, const FileTable *table, size_t index,
                        const ParquetField **field, FieldReader **out) {
    const Field *wanted = &table->data_fields.items[index];
    TRY(check_ids(source, wanted));
    *field = parquet_find_child(source->ctx, &source->footer->root, wanted, index);
    TRY(open_field(arena, source, *field, wanted->type, out));
    (*out)->fill = file_table_fill(table, index);
    return OK;
}

void field_reader_start(FieldReader *reader, const RowGroup *group) {
    if (reader->column)
        column_start(reader->column, group);
    FOR_EACH (child, reader->children)
        field_reader_start(*child, group);
}

// ---- Assembling nested values

static Status read_leaves(FieldReader *reader, Arena *arena, int64_t first, size_t count) {
    if (reader->column)
        return column_read_entries(reader->column, arena, first, count, &reader->entries);
    FOR_EACH (child, reader->children)
        TRY(read_leaves(*child, arena, first, count));
    return OK;
}

// The rows of a nested vector are the elements of the nearest list around it, or the table's rows.
// An entry begins one if it repeats at no deeper level, and is defined at least this far.
typedef struct {
    uint8_t repetition, definition;
    size_t count;
} Slots;

// A flag for each entry: whether it begins a slot.
static const uint8_t *flag_slots(Arena *arena, const Entries *entries, Slots slots) {
    size_t count = entries->definitions.length;
    const uint8_t *repetitions = (const uint8_t *)entries->repetitions.data;
    const uint8_t *definitions = (const uint8_t *)entries->definitions.data;
    uint8_t *restrict flags = RAW_ARRAY(arena, uint8_t, count);
    for (size_t i = 0; i < count; i++)
        flags[i] = (repetitions[i] <= slots.repetition) & (definitions[i] >= slots.definition);
    return flags;
}

// The entry that begins each slot.
static Status find_slots(const FieldReader *reader, Arena *arena, Slots slots, Selection *out) {
    const Entries *entries = &reader->witness->entries;
    Selection all = {NULL, entries->definitions.length};
    *out = selection_of_flags(arena, all, flag_slots(arena, entries, slots));
    if (out->count != slots.count)
        return raise_damaged(reader->source, "the columns of a nested field disagree");
    return OK;
}

// One running count over all entries, since a loop for each list would end unpredictably.
static Slots measure_lists(const FieldReader *reader, Arena *arena, Selection starts, Span *spans) {
    const Entries *entries = &reader->witness->entries;
    Slots elements = {reader->field->repetition, reader->field->definition + 1};
    size_t count = entries->definitions.length;
    const uint8_t *flags = flag_slots(arena, entries, elements);
    uint32_t *before = selection_buffer(arena, count), end = 0;
    for (size_t i = 0; i < count; end += flags[i++])
        before[i] = end;
    elements.count = end;
    for (size_t i = starts.count; i-- > 0;) {
        uint32_t start = before[selection_row(starts, i)];
        spans[i] = (Span){start, end - start};
        end = start;
    }
    return elements;
}

static const Vector *spell_uuids(Arena *arena, const Vector *values) {
    Vector *texts = vector_new(arena, &type_string, values->count);
    texts->validity = values->validity;
    for (size_t row = 0; row < values->count; row++)
        if (vector_is_valid(values, row))
            ((View *)texts->data)[row] =
                view_of(uuid_print(arena, vector_string(values, row).data));
    return texts;
}

static Status finish_leaf(const FieldReader *reader, Arena *arena, const Vector *values,
                          const Vector **out) {
    *out = reader->spells_uuids ? spell_uuids(arena, vector_flatten(arena, values)) : values;
    if (!reader->needs_cast)
        return OK;
    return cast_vector(reader->source->ctx, arena, vector_flatten(arena, values), reader->type,
                       MODE_LEGACY, out);
}

static Status assemble(const FieldReader *reader, Arena *arena, Slots slots, const Vector **out) {
    if (!reader->field || slots.count == 0) {
        *out = vector_nulls(arena, reader->type, slots.count);
        return OK;
    }
    if (reader->type->kind == TYPE_VARIANT) {
        TRY(assemble(reader->children.items[0], arena, slots, out));
        return variant_unshred(reader->source, arena, reader->field, *out, out);
    }
    Selection starts;
    TRY(find_slots(reader, arena, slots, &starts));
    const Entries *entries = &reader->witness->entries;
    if (reader->column)
        return finish_leaf(reader, arena, vector_select(arena, entries->values, starts), out);

    bool is_list = reader->type->layout == LAYOUT_LIST;
    Span *spans = RAW_ARRAY(arena, Span, is_list ? slots.count : 0);
    Vector *vector = vector_wrap(arena, reader->type, spans, slots.count);
    for (size_t i = 0; i < slots.count; i++)
        if ((uint8_t)entries->definitions.data[selection_row(starts, i)] <
            reader->field->definition)
            vector_set_null(arena, vector, i);
    Slots inner = is_list ? measure_lists(reader, arena, starts, spans) : slots;
    vector->children = RAW_ARRAY(arena, Vector *, reader->type->fields.count);
    for (size_t i = 0; i < reader->type->fields.count; i++) {
        const Vector *child;
        TRY(assemble(reader->children.items[i], arena, inner, &child));
        vector->children[i] = (Vector *)vector_flatten(arena, child);
    }
    *out = vector;
    return OK;
}

Status field_read(FieldReader *reader, Arena *arena, int64_t first, Selection rows,
                  const Vector **out) {
    if (!reader->field) {
        const Vector *fill = reader->fill ? reader->fill : literal_null(arena, reader->type);
        *out = vector_repeat(arena, fill, 0, rows.count);
        return OK;
    }
    if (reader->column) {
        TRY(column_read(reader->column, arena, first, rows, out));
        return finish_leaf(reader, arena, *out, out);
    }
    uint32_t start = selection_row(rows, 0);
    size_t span = selection_row(rows, rows.count - 1) - start + 1;
    TRY(read_leaves(reader, arena, first + start, span));
    TRY(assemble(reader, arena, (Slots){.count = span}, out));
    if (span > rows.count) {
        uint32_t *wanted = selection_buffer(arena, rows.count);
        for (size_t i = 0; i < rows.count; i++)
            wanted[i] = selection_row(rows, i) - start;
        *out = vector_take(arena, *out, wanted, rows.count);
    }
    return OK;
}
