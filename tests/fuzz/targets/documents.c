// CSV, JSON and XML, as a file and as the argument of a function.
#include "../fuzz.h"

// An expression, or else the options to read a file with.
typedef struct {
    const char *expression;
    const char *options[9];
} Use;

static void use_document(Query *query, Str input, const char *format, const Use *uses,
                         size_t count) {
    Ctx *ctx = query_context(query);
    const Use *use = &uses[fuzz_choose(&input, count)];
    if (use->expression)
        fuzz_evaluate(query, use->expression, input);
    else
        fuzz_run(query, fuzz_read(ctx, format, fuzz_write_file(ctx, "input", input), use->options));
}

#define SCALARS "a INT, b STRING, c DECIMAL(9,2), d DATE, e TIMESTAMP, f DOUBLE, g BOOLEAN"
#define NESTED SCALARS ", h ARRAY<STRUCT<a: BIGINT>>, i MAP<STRING, BINARY>, j VARIANT"

FUZZ_TARGET(csv) {
    static const Use uses[] = {
        {.options = {"header", "true", "inferSchema", "true"}},
        {.options = {"multiLine", "true", "escape", "\"", "inferSchema", "true"}},
        {.options = {"sep", "||", "comment", "#", "unescapedQuoteHandling", "BACK_TO_DELIMITER"}},
        {.options = {"encoding", "UTF-16", "multiLine", "true", "mode", "DROPMALFORMED"}},
        {.options = {"lineSep", ";", "ignoreLeadingWhiteSpace", "true", "mode", "FAILFAST"}},
        {.options = {"autoDetect", "true"}},
        {"from_csv(input, '" SCALARS "')"},
        {"schema_of_csv(input)"},
    };
    use_document(query, input, "csv", uses, COUNT_OF(uses));
}

FUZZ_TARGET(json) {
    static const Use uses[] = {
        {.options = {"inferTimestamp", "true"}},
        {.options = {"multiLine", "true", "prefersDecimal", "true"}},
        {.options = {"allowComments", "true", "allowUnquotedFieldNames", "true",
                     "allowBackslashEscapingAnyCharacter", "true", "allowNumericLeadingZeros",
                     "true"}},
        {.options = {"singleVariantColumn", "v"}},
        {"to_json(from_json(input, '" NESTED "'))"},
        {"struct(to_json(parse_json(input)), schema_of_variant(parse_json(input)))"},
        {"struct(get_json_object(input, '$.h[*].a'), json_object_keys(input), "
         "get_json_object('{\"a\": [{\"b\": 1}]}', input))"},
    };
    use_document(query, input, "json", uses, COUNT_OF(uses));
}

FUZZ_TARGET(xml) {
    static const Use uses[] = {
        {.options = {"rowTag", "book"}},
        {.options = {"rowTag", "book", "ignoreNamespace", "true", "mode", "DROPMALFORMED"}},
        {.options = {"rowTag", "book", "singleVariantColumn", "v"}},
        {"from_xml(input, '" NESTED "')"},
        {"struct(xpath(input, '//book[@id]/*/text()'), xpath_double(input, 'sum(//price)'))"},
        {"xpath_string('<a><b c=\"1\">x</b><b>2</b></a>', input)"},
    };
    use_document(query, input, "xml", uses, COUNT_OF(uses));
}
