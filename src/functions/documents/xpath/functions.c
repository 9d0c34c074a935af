// The xpath functions of SQL. Empty XML, or an empty path, gives NULL.
#include "functions/documents/xpath/xpath.h"
#include "functions/row.h"

#include <math.h>

typedef struct {
    XmlScanner scanner;
    XPathRun run;
    const XPath *path; // compiled when it is first needed, as in Spark
} Search;

static Status prepare_search(Call *call) {
    Ctx *ctx = call->ctx;
    Search *search = call->state = NEW(ctx->arena, Search, {XML_SCAN_DOCUMENT, .ctx = ctx},
                                       {ctx, arena_create_owned(ctx->pool, ctx->arena)});
    return xml_scanner_open(&search->scanner);
}

typedef bool Answer(Row row, Focus focus, const XPath *path);

INLINE bool search_row(Row row, Answer *answer) {
    Search *search = row.call->state;
    Ctx *ctx = row.call->ctx;
    Str xml = arg_str(row, 0), path = arg_str(row, 1);
    if (xml.length == 0 || path.length == 0)
        return put_null(row);
    if (!search->path &&
        xpath_compile(ctx, (Str){str_copy(ctx->arena, path), path.length}, &search->path) != OK) {
        search->path = NULL;
        return false;
    }
    arena_reset(search->run.arena);
    if (!xml_scan(&search->scanner, search->run.arena, xml))
        return raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED, "The XML '%.*s' is malformed: %s.",
                        STR_ARGUMENTS(xml), search->scanner.problem) == OK;
    search->run.document = search->scanner.nodes.items;
    search->run.status = OK;
    // Those are Java's position and size outside any predicate.
    Focus focus = {&search->run, search->run.document, -1, 0};
    return answer(row, focus, search->path) && search->run.status == OK;
}

// What the DOM calls a node's value, which an element does not have.
static bool put_values(Row row, Focus focus, const XPath *path) {
    if (path->type != XPATH_NODES)
        return raise_as(
                   row.call->ctx, EXCEPTION_SPARK, E_UNNAMED,
                   "`xpath` needs a path that selects nodes. For a value, use `xpath_string`.") ==
               OK;
    NodeSet nodes = xpath_nodes(focus, path);
    Vector *values = row.call->result->children[0];
    Span span = {(uint32_t)values->count, (uint32_t)nodes.count};
    FOR_EACH (node, nodes) {
        Str text = (*node)->text;
        if ((*node)->inner_count > 0)
            vector_append_null(row.call->scratch, values);
        else
            vector_append_string(
                row.call->scratch, values,
                (*node)->kind == XML_TEXT ? str_slice(text, 0, (*node)->first_piece) : text);
    }
    return put_span(row, span);
}

// As Java's casts of a double.
static int64_t saturate(double value, int64_t most) {
    return isnan(value)                   ? 0
           : value >= (double)most        ? most
           : value <= (double)(-most - 1) ? -most - 1
                                          : (int64_t)value;
}

// SEARCH(name, statement) defines a kernel whose `statement` puts the value of `path` in `row`.
#define SEARCH(name, statement)                                                                    \
    static bool name##_answer(Row row, Focus focus, const XPath *path) { return statement; }       \
    static bool name##_row(Row row) { return search_row(row, name##_answer); }                     \
    KERNEL(name, map_rows, name##_row)

SEARCH(find_values, put_values(row, focus, path))
SEARCH(find_boolean, put_bool(row, xpath_boolean(focus, path)))
SEARCH(find_string, put_str(row, xpath_string(focus, path)))
SEARCH(find_double, put_double(row, xpath_number(focus, path)))
SEARCH(find_float, PUT(float, row, (float)xpath_number(focus, path)))
SEARCH(find_long, put_int64(row, saturate(xpath_number(focus, path), INT64_MAX)))
SEARCH(find_int, put_int32(row, (int32_t)saturate(xpath_number(focus, path), INT32_MAX)))
SEARCH(find_short, PUT(int16_t, row, (int16_t)saturate(xpath_number(focus, path), INT32_MAX)))

#define SEARCHES(result, find)                                                                     \
    .signature = "(xml strict text, xpath const strict text) -> " result,                          \
    .flags = ALWAYS_NULLABLE, .prepare = prepare_search, .kernel = (find)

const Function xpath_functions[] = {
    {.names = "xpath",
     SEARCHES("array<text>", find_values),
     .doc = "The value of each text or attribute that an XPath selects, and NULL for each element.",
     .example = {"xpath('<kit><t>flint</t><t>steel</t></kit>', 'kit/t/text()')", "[flint, steel]"}},
    {.names = "xpath_boolean",
     SEARCHES("boolean", find_boolean),
     .doc = "Whether an XPath is true, or selects any node.",
     .example = {"xpath_boolean('<log dry=\"yes\"/>', 'log[@dry = \"yes\"]')", "true"}},
    {.names = "xpath_string",
     SEARCHES("text", find_string),
     .doc = "The text of the first node that an XPath selects, or its value as a string.",
     .example = {"xpath_string('<kit><t>flint</t><t>steel</t></kit>', '//t[2]')", "steel"}},
    {.names = "xpath_double xpath_number",
     SEARCHES("double", find_double),
     .doc = "The value of an XPath as a DOUBLE, which is NaN if it is no number.",
     .example = {"xpath_double('<logs><kg>3</kg><kg>0.5</kg></logs>', 'sum(//kg)')", "3.5"}},
    {.names = "xpath_float",
     SEARCHES("float", find_float),
     .doc = "The value of an XPath as a FLOAT, which is NaN if it is no number.",
     .example = {"xpath_float('<kg>3</kg>', 'kg div 2')", "1.5"}},
    {.names = "xpath_long",
     SEARCHES("bigint", find_long),
     .doc = "The value of an XPath as a BIGINT, which is 0 if it is no number.",
     .example = {"xpath_long('<logs><oak/><ash/></logs>', 'count(logs/*)')", "2"}},
    {.names = "xpath_int",
     SEARCHES("int", find_int),
     .doc = "The value of an XPath as an INT, which is 0 if it is no number.",
     .example = {"xpath_int('<log kg=\"3.8\"/>', 'log/@kg')", "3"}},
    {.names = "xpath_short",
     SEARCHES("smallint", find_short),
     .doc = "The value of an XPath as a SMALLINT, which is 0 if it is no number.",
     .example = {"xpath_short('<kg>8</kg>', 'kg * 3')", "24"}},
    {0},
};
