// What the server says of itself, of Spark SQL and of its types.
#include "encoding/varint.h"
#include "server/flight/metadata.h"
#include "sql/keywords.h"

// ---- SqlInfo

typedef enum { AS_TEXT, AS_FLAG, AS_BIGINT, AS_INT, AS_LIST } Alternative;

const Shape sql_info_shapes[] = {
    {"info_name", ARROW_INT, REQUIRED, 32, .is_unsigned = true},
    {"value", ARROW_UNION, REQUIRED,
     .children = SHAPES(
         TEXT_SHAPE("string_value", NULLABLE), {"bool_value", ARROW_BOOL, NULLABLE},
         {"bigint_value", ARROW_INT, NULLABLE, 64}, INT_SHAPE("int32_bitmask", NULLABLE),
         {"string_list", ARROW_LIST, NULLABLE, .children = SHAPES(TEXT_SHAPE("item", NULLABLE))},
         {"int32_to_int32_list_map", ARROW_MAP, NULLABLE,
          .children =
              SHAPES({"entries", ARROW_STRUCT, REQUIRED,
                      .children = SHAPES(INT_SHAPE("key", REQUIRED),
                                         {"value", ARROW_LIST, NULLABLE,
                                          .children = SHAPES(INT_SHAPE("item", NULLABLE))})})})},
    {0},
};

typedef struct {
    uint32_t code;
    Alternative alternative;
    int64_t number;
    const char *text; // a list's words have spaces between them
} Fact;

enum { KEYWORDS_CODE = 508 };

static const Fact facts[] = {
#define TEXT(name, code, value) {code, AS_TEXT, .text = (value)},
#define FLAG(name, code, value) {code, AS_FLAG, value},
#define BIGINT(name, code, value) {code, AS_BIGINT, value},
#define INT(name, code, value) {code, AS_INT, value},
#define WORDS(name, code, value) {code, AS_LIST, .text = (value)},
#include "server/flight/sql_info.def"
};

static NameList words_of(Arena *arena, const char *text) {
    NameList words = {0};
    for (char *rest = name_copy(arena, text); rest && *rest;)
        list_push(arena, &words, strsep(&rest, " "));
    return words;
}

static void add_fact(Arena *arena, const Fact *fact, Answer *columns) {
    answer_add_integer(&columns[0], fact->code);
    Answer *value = answer_add_choice(&columns[1], fact->alternative);
    if (fact->alternative == AS_TEXT)
        answer_add_text(value, fact->text);
    else if (fact->alternative != AS_LIST)
        answer_add_integer(value, fact->number);
    else
        answer_add_list(value, fact->code == KEYWORDS_CODE ? sql_keywords(arena)
                                                           : words_of(arena, fact->text));
}

static bool is_asked_for(Str codes, uint32_t code) {
    bool asks_all = codes.length == 0;
    for (uint64_t asked; varint_take_from(&codes, &asked);)
        if (asked == code)
            return true;
    return asks_all;
}

Status add_sql_info(Query *query, Proto *request, Answer *columns) {
    Str codes = get_GetSqlInfo_info(request);
    for (const Fact *fact = facts; fact < facts + COUNT_OF(facts); fact++)
        if (is_asked_for(codes, fact->code))
            add_fact(query_context(query)->arena, fact, columns);
    return OK;
}

// ---- Types, as ODBC and JDBC describe them

const Shape type_info_shapes[] = {
    TEXT_SHAPE("type_name", REQUIRED),
    INT_SHAPE("data_type", REQUIRED),
    INT_SHAPE("column_size", NULLABLE),
    TEXT_SHAPE("literal_prefix", NULLABLE),
    TEXT_SHAPE("literal_suffix", NULLABLE),
    {"create_params", ARROW_LIST, NULLABLE, .children = SHAPES(TEXT_SHAPE("item", REQUIRED))},
    INT_SHAPE("nullable", REQUIRED),
    {"case_sensitive", ARROW_BOOL, REQUIRED},
    INT_SHAPE("searchable", REQUIRED),
    {"unsigned_attribute", ARROW_BOOL, NULLABLE},
    {"fixed_prec_scale", ARROW_BOOL, REQUIRED},
    {"auto_increment", ARROW_BOOL, NULLABLE},
    TEXT_SHAPE("local_type_name", NULLABLE),
    INT_SHAPE("minimum_scale", NULLABLE),
    INT_SHAPE("maximum_scale", NULLABLE),
    INT_SHAPE("sql_data_type", REQUIRED),
    INT_SHAPE("datetime_subcode", NULLABLE),
    INT_SHAPE("num_prec_radix", NULLABLE),
    INT_SHAPE("interval_precision", NULLABLE),
    {0},
};

typedef struct {
    const char *name;
    int32_t code, size; // XdbcDataType; a size of 0 is none
    const char *prefix, *suffix, *parameters;
    int32_t radix, most_scale, datetime_subcode;
} TypeFacts;

enum { XDBC_CHAR = 1, XDBC_DATETIME = 9, XDBC_VARCHAR = 12 };

// In order of code, and then of name.
static const TypeFacts types[] = {
    {"BOOLEAN", -7, 1},
    {"TINYINT", -6, 3, .suffix = "Y", .radix = 10},
    {"BIGINT", -5, 19, .suffix = "L", .radix = 10},
    {"BINARY", -3, 0, "X'", "'"},
    {"CHAR", XDBC_CHAR, 0, "'", "'", "length"},
    {"DECIMAL", 3, 38, NULL, "BD", "precision scale", .radix = 10, .most_scale = 38},
    {"INT", 4, 10, .radix = 10},
    {"SMALLINT", 5, 5, .suffix = "S", .radix = 10},
    {"FLOAT", 7, 24, .suffix = "F", .radix = 2},
    {"DOUBLE", 8, 53, .suffix = "D", .radix = 2},
    {"STRING", XDBC_VARCHAR, 0, "'", "'"},
    {"VARCHAR", XDBC_VARCHAR, 0, "'", "'", "length"},
    {"DATE", 91, 10, "DATE'", "'", .datetime_subcode = 1},
    {"TIMESTAMP", 93, 26, "TIMESTAMP'", "'", .most_scale = 6, .datetime_subcode = 3},
    {"TIMESTAMP_NTZ", 93, 26, "TIMESTAMP_NTZ'", "'", .most_scale = 6, .datetime_subcode = 3},
};

static void add_if(Answer *column, bool applies, int64_t value) {
    if (applies)
        answer_add_integer(column, value);
    else
        answer_add_null(column);
}

static void add_type(Arena *arena, const TypeFacts *type, Answer *column) {
    enum { MAY_BE_NULL = 1, SEARCHABLE_BUT_FOR_LIKE = 2, SEARCHABLE };
    bool is_text = type->code == XDBC_CHAR || type->code == XDBC_VARCHAR;
    bool has_scale = type->radix == 10 || type->most_scale > 0;
    answer_add_text(column++, type->name);
    answer_add_integer(column++, type->code);
    add_if(column++, type->size > 0, type->size);
    answer_add_text(column++, type->prefix);
    answer_add_text(column++, type->suffix);
    if (type->parameters)
        answer_add_list(column++, words_of(arena, type->parameters));
    else
        answer_add_null(column++);
    answer_add_integer(column++, MAY_BE_NULL);
    answer_add_integer(column++, is_text);
    answer_add_integer(column++, is_text ? SEARCHABLE : SEARCHABLE_BUT_FOR_LIKE);
    add_if(column++, type->radix > 0, false);
    answer_add_integer(column++, false);
    add_if(column++, type->radix > 0, false);
    answer_add_null(column++);
    add_if(column++, has_scale, type->datetime_subcode > 0 ? type->most_scale : 0);
    add_if(column++, has_scale, type->most_scale);
    answer_add_integer(column++, type->datetime_subcode > 0 ? XDBC_DATETIME : type->code);
    add_if(column++, type->datetime_subcode > 0, type->datetime_subcode);
    add_if(column++, type->radix > 0, type->radix);
    answer_add_null(column);
}

Status add_type_info(Query *query, Proto *request, Answer *columns) {
    int32_t wanted = get_GetTypeInfo_data_type(request);
    for (const TypeFacts *type = types; type < types + COUNT_OF(types); type++)
        if (!proto_has(request, GetTypeInfo_data_type) || type->code == wanted)
            add_type(query_context(query)->arena, type, columns);
    return OK;
}
