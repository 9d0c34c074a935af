// The two spellings of a type: Spark's simpleString, and its SQL.
#include "types/identifier.h"
#include "types/type.h"

typedef struct {
    Text text;
    bool as_sql;
} Printer;

static const char *const kind_names[] = {
    [TYPE_VOID] = "void",
    [TYPE_BOOLEAN] = "boolean",
    [TYPE_TINYINT] = "tinyint",
    [TYPE_SMALLINT] = "smallint",
    [TYPE_INT] = "int",
    [TYPE_BIGINT] = "bigint",
    [TYPE_FLOAT] = "float",
    [TYPE_DOUBLE] = "double",
    [TYPE_DECIMAL] = "decimal",
    [TYPE_STRING] = "string",
    [TYPE_BINARY] = "binary",
    [TYPE_DATE] = "date",
    [TYPE_TIME] = "time",
    [TYPE_TIMESTAMP] = "timestamp",
    [TYPE_TIMESTAMP_NTZ] = "timestamp_ntz",
    [TYPE_YEAR_MONTH] = "interval ",
    [TYPE_DAY_TIME] = "interval ",
    [TYPE_INTERVAL] = "interval",
    [TYPE_ARRAY] = "array",
    [TYPE_MAP] = "map",
    [TYPE_STRUCT] = "struct",
    [TYPE_VARIANT] = "variant",
};

static const char *const unit_names[] = {"year", "month", "day", "hour", "minute", "second"};

static void print_type(Printer *printer, const Type *type);

static void print_word(Printer *printer, const char *word) {
    for (; *word; word++)
        text_push(&printer->text, printer->as_sql ? ascii_upper(*word) : *word);
}

static void print_field_name(Printer *printer, const char *name) {
    if (printer->as_sql)
        text_add_identifier(&printer->text, str_of(name));
    else
        text_add(&printer->text, name);
    text_add(&printer->text, printer->as_sql ? ": " : ":");
}

static void print_fields(Printer *printer, const Type *type) {
    text_push(&printer->text, '<');
    FOR_EACH (field, type->fields) {
        if (field > type->fields.items)
            text_add(&printer->text, printer->as_sql ? ", " : ",");
        if (type->kind == TYPE_STRUCT)
            print_field_name(printer, field->name);
        print_type(printer, field->type);
        if (type->kind == TYPE_STRUCT && printer->as_sql && !field->nullable)
            text_add(&printer->text, " NOT NULL");
    }
    text_push(&printer->text, '>');
}

static void print_type(Printer *printer, const Type *type) {
    if (type->string_kind == STRING_PLAIN) {
        print_word(printer, kind_names[type->kind]);
    } else {
        print_word(printer, type->string_kind == STRING_CHAR ? "char" : "varchar");
        text_printf(&printer->text, "(%d)", type->length);
    }
    if (type->collation) {
        print_word(printer, " collate ");
        print_word(printer, type->collation);
    } else if (type->kind == TYPE_DECIMAL) {
        text_printf(&printer->text, "(%d,%d)", type->precision, type->scale);
    } else if (type->kind == TYPE_TIME) {
        text_printf(&printer->text, "(%d)", type->precision);
    } else if (type_is_ansi_interval(type)) {
        print_word(printer, unit_names[type->first_unit]);
        if (type->last_unit != type->first_unit) {
            print_word(printer, " to ");
            print_word(printer, unit_names[type->last_unit]);
        }
    } else if (type_is_nested(type)) {
        print_fields(printer, type);
    }
}

static const char *spell(Arena *arena, const Type *type, bool as_sql) {
    Printer printer = {{arena}, as_sql};
    print_type(&printer, type);
    return text_finish(&printer.text);
}

const char *type_name(Arena *arena, const Type *type) { return spell(arena, type, false); }
const char *type_sql(Arena *arena, const Type *type) { return spell(arena, type, true); }
