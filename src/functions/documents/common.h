// What from_, to_ and schema_of_ share across JSON, CSV and XML.
//
// A bound call has two arguments: the value, and its options as a literal map. Each worker makes
// its own parser or printer from those, and binding makes one too, to report mistakes early.
#pragma once

#include "formats/records.h"
#include "functions/row.h"

// The `variant` of each of these functions' entries.
typedef struct {
    Status (*check_schema)(Binding *binding, const Type *schema); // before a parser is made
    Status (*new_parser)(Ctx *ctx, const Type *type, SettingList options, void **out);
    // Adds one row to the column, or none to make it NULL.
    Status (*parse)(void *parser, Arena *arena, Str text, Vector *column);

    Status (*check_printable)(Binding *binding, const Type *type);
    Status (*new_printer)(Ctx *ctx, const Type *type, SettingList options, void **out);
    Status (*print)(const void *printer, Ctx *ctx, const Vector *vector, size_t row, Text *out);
    bool empty_text_is_null;

    Status (*infer)(Ctx *ctx, SettingList options, Str text, const Type **out);

    // In place of `parse`, for a format that works a column at a time.
    Status (*parse_all)(void *parser, Arena *arena, const Vector *texts, size_t count,
                        Vector **out);
} DocumentFormat;

// From a literal map of strings, which may be absent or NULL.
Status options_of_map(Ctx *ctx, const Vector *map, SettingList *out);
// Refuses the mode DROPMALFORMED.
Status check_keeps_rows(Ctx *ctx, const char *function, const RecordPolicy *policy);

// The analyzer has replaced the text of the schema with a NULL of its type.
Status bind_record_parsing(Binding *binding);
Status prepare_record_parsing(Call *call);
Status parse_records(Call *call);

Status bind_record_printing(Binding *binding);
Status prepare_record_printing(Call *call);
Status print_records(Call *call);

// The call becomes a literal.
Status bind_schema_inference(Binding *binding);

#define PARSES_RECORDS(format, nullability)                                                        \
    .signature = "(str strict text, schema any, options any?) -> ?",                               \
    .flags = (nullability) | KEEPS_LITERALS, .bind = bind_record_parsing,                          \
    .prepare = prepare_record_parsing, .kernel = parse_records, .variant = &(format),              \
    .label = "$0($1)"

#define PRINTS_RECORDS(format)                                                                     \
    .signature = "(expr any, options any = null) -> text",                                         \
    .flags = ALWAYS_NULLABLE | KEEPS_LITERALS, .bind = bind_record_printing,                       \
    .prepare = prepare_record_printing, .kernel = print_records, .variant = &(format),             \
    .label = "$0($1)"

#define INFERS_SCHEMA(format)                                                                      \
    .signature = "(str const strict text, options any?) -> text", .flags = NEVER_NULL,             \
    .bind = bind_schema_inference, .variant = &(format), .label = "$0($1)"
