// FROM 'orders.csv': a file named by a string, whose extension gives its format. Spark has no such
// syntax, so this changes the meaning of no query that it accepts.
#include "sql/grammar.h"

static bool take_suffix(Str *path, const char *suffix) {
    size_t size = strlen(suffix);
    bool found = path->length >= size &&
                 str_equal_ignoring_case(str_slice(*path, path->length - size, path->length),
                                         str_of(suffix));
    path->length -= found ? size : 0;
    return found;
}

static const char *format_of_path(Str path) {
    static const char *const codecs[] = {".gz", ".zst", ".bz2", ".deflate", ".lz4", ".snappy"};
    static const Setting formats[] = {
        {".csv", "csv"},       {".tsv", "csv"},         {".json", "json"},   {".jsonl", "json"},
        {".ndjson", "json"},   {".parquet", "parquet"}, {".arrow", "arrow"}, {".arrows", "arrow"},
        {".feather", "arrow"}, {".avro", "avro"},       {".orc", "orc"}};
    for (size_t i = 0; i < COUNT_OF(codecs) && !take_suffix(&path, codecs[i]);)
        i++;
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (take_suffix(&path, formats[i].key))
            return formats[i].value;
    return NULL;
}

Spec *parse_file_relation(Parser *parser) {
    const Token *start = parser->token;
    const char *path = parse_single_string(parser), *format = format_of_path(str_of(path));
    if (!format)
        reject(parser, start, E_PARSE_SYNTAX_ERROR,
               "A string can name a table only if it is a path that ends in .csv, .tsv, .json, "
               ".jsonl, .parquet, .orc, .avro or .arrow.");
    Spec *read = spec_leaf(parser->arena, SPEC_READ);
    read->read = (SpecRead){format, LIST_OF(parser->arena, NameList, path),
                            LIST_OF(parser->arena, SettingList, {"autoDetect", "true"})};
    if (at(parser, "WITH (")) {
        advance(parser);
        list_extend(parser->arena, &read->read.options, parse_properties(parser));
    }
    return spec_since(parser, start, read);
}
