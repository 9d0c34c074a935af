// The table functions that list what the language has.
#include "analyzer/relations.h"
#include "sql/keywords.h"
#include "types/collator.h"

// A table with no rows yet.
static Plan *listing_new(Ctx *ctx, FieldList fields, Vector **columns) {
    Batch batch = batch_new(ctx->arena, fields.count, 0, NULL);
    ColumnList output = {0};
    for (size_t i = 0; i < fields.count; i++) {
        const Field *field = &fields.items[i];
        batch.columns[i] = columns[i] = vector_new(ctx->arena, field->type, 0);
        list_push(ctx->arena, &output, column_new(field->name, field->type, field->nullable));
    }
    return plan_values(ctx, output, LIST_OF(ctx->arena, BatchList, batch));
}

static Plan *list_keywords(Ctx *ctx) {
    Vector *columns[2];
    Plan *plan = listing_new(
        ctx, LIST_OF(ctx->arena, FieldList, {"keyword", &type_string}, {"reserved", &type_boolean}),
        columns);
    bool reserves =
        ctx->settings->ansi && setting_flag(ctx, "spark.sql.ansi.enforceReservedKeywords");
    NameList keywords = sql_keywords(ctx->arena);
    FOR_EACH (keyword, keywords) {
        vector_append_string(ctx->arena, columns[0], str_of(*keyword));
        vector_append_integer(ctx->arena, columns[1],
                              reserves && sql_is_reserved(str_of(*keyword)));
    }
    plan->values.items[0].count = keywords.count;
    return plan;
}

static Plan *list_collations(Ctx *ctx) {
    Arena *arena = ctx->arena;
    const Type *text = &type_string;
    FieldList fields =
        LIST_OF(arena, FieldList, {"CATALOG", text}, {"SCHEMA", text}, {"NAME", text},
                {"LANGUAGE", text, true}, {"COUNTRY", text, true}, {"ACCENT_SENSITIVITY", text},
                {"CASE_SENSITIVITY", text}, {"PAD_ATTRIBUTE", text}, {"ICU_VERSION", text, true});
    Vector *columns[9];
    Plan *plan = listing_new(ctx, fields, columns);
    NameList names = collation_names(arena);
    FOR_EACH (name, names) {
        CollationDescription about = collation_describe(arena, *name);
        const char *cells[COUNT_OF(columns)] = {
            "SYSTEM",
            "BUILTIN",
            *name,
            about.language,
            about.country,
            about.traits.ignores_accents ? "ACCENT_INSENSITIVE" : "ACCENT_SENSITIVE",
            about.traits.ignores_case ? "CASE_INSENSITIVE" : "CASE_SENSITIVE",
            about.traits.trims ? "RTRIM" : "NO_PAD",
            about.icu_version};
        for (size_t i = 0; i < COUNT_OF(columns); i++) {
            if (cells[i])
                vector_append_string(arena, columns[i], str_of(cells[i]));
            else
                vector_append_null(arena, columns[i]);
        }
    }
    plan->values.items[0].count = names.count;
    return plan;
}

Plan *build_listing(Ctx *ctx, const char *name) {
    return name_equal_ignoring_case(name, "sql_keywords") ? list_keywords(ctx)
           : name_equal_ignoring_case(name, "collations") ? list_collations(ctx)
                                                          : NULL;
}
