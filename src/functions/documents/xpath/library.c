// XPath's core functions. As in Java, the positions in a string are those of UTF-16.
#include "functions/documents/xpath/xpath.h"
#include "types/utf8.h"

#include <math.h>

#define STRING_AT(index) xpath_string(focus, arguments.items[index])
#define NUMBER_AT(index) xpath_number(focus, arguments.items[index])

// FUNCTION(Result, name, expression) defines one whose body is a single expression.
#define FUNCTION(Result, name, expression)                                                         \
    static Result name(Focus focus UNUSED, XPathList arguments UNUSED) { return expression; }

// ---- Nodes

static Str qualified_name(Focus focus, XPathList arguments) {
    NodeSet nodes = xpath_nodes(focus, arguments.items[0]);
    return nodes.count > 0 && nodes.items[0]->name.data ? nodes.items[0]->name : STR("");
}

static double sum(Focus focus, XPathList arguments) {
    NodeSet nodes = xpath_nodes(focus, arguments.items[0]);
    double total = 0;
    FOR_EACH (node, nodes)
        total += xpath_text_number(xpath_node_text(focus.run->arena, *node));
    return total;
}

FUNCTION(double, last, focus.size)
FUNCTION(double, position, focus.position)
FUNCTION(double, count, (double)xpath_nodes(focus, arguments.items[0]).count)
FUNCTION(Str, local_name, xml_local_name(qualified_name(focus, arguments)))
FUNCTION(Str, no_namespace, STR(""))

// ---- Numbers and booleans

static double round_half_up(double value) {
    return value < 0 && value >= -0.5 ? -0.0 : floor(value + 0.5);
}

FUNCTION(double, to_number, NUMBER_AT(0))
FUNCTION(double, round_down, floor(NUMBER_AT(0)))
FUNCTION(double, round_up_to_whole, ceil(NUMBER_AT(0)))
FUNCTION(double, round_nearest, round_half_up(NUMBER_AT(0)))
FUNCTION(bool, to_boolean, xpath_boolean(focus, arguments.items[0]))
FUNCTION(bool, negate, !to_boolean(focus, arguments))
FUNCTION(bool, always, true)
FUNCTION(bool, never, false)

// ---- Strings

static const char *find(Str text, Str part) {
    return memmem(text.data, text.length, part.data, part.length);
}

FUNCTION(Str, to_string, STRING_AT(0))
FUNCTION(bool, starts_with, str_starts_with(STRING_AT(0), STRING_AT(1)))
FUNCTION(bool, contains, find(STRING_AT(0), STRING_AT(1)) != NULL)
FUNCTION(double, string_length, (double)utf8_count_utf16(STRING_AT(0)))

static Str concat(Focus focus, XPathList arguments) {
    Text text = {focus.run->arena};
    for (size_t i = 0; i < arguments.count; i++)
        text_append(&text, STRING_AT(i));
    return text_str(&text);
}

static Str substring_before(Focus focus, XPathList arguments) {
    Str text = STRING_AT(0);
    const char *found = find(text, STRING_AT(1));
    return str_slice(text, 0, found ? (size_t)(found - text.data) : 0);
}

static Str substring_after(Focus focus, XPathList arguments) {
    Str text = STRING_AT(0), part = STRING_AT(1);
    const char *found = find(text, part);
    return found ? str_from(text, (size_t)(found - text.data) + part.length) : STR("");
}

static Str substring(Focus focus, XPathList arguments) {
    Str text = STRING_AT(0);
    double first = round_half_up(NUMBER_AT(1));
    double end = arguments.count > 2 ? first + round_half_up(NUMBER_AT(2)) : INFINITY;
    Text kept = {focus.run->arena};
    for (size_t at = 0, place = 1; at < text.length;) {
        uint32_t point = utf8_decode(text, &at);
        if ((double)place >= first && (double)place < end)
            utf8_append(&kept, point);
        place += point > 0xffff ? 2 : 1;
    }
    return text_str(&kept);
}

static Str normalize_space(Focus focus, XPathList arguments) {
    Str text = STRING_AT(0);
    Text kept = {focus.run->arena};
    for (size_t i = 0; i < text.length; i++) {
        if (ascii_is_space(text.data[i]))
            continue;
        if (kept.length > 0 && ascii_is_space(text.data[i - 1]))
            text_push(&kept, ' ');
        text_push(&kept, text.data[i]);
    }
    return text_str(&kept);
}

static Str translate(Focus focus, XPathList arguments) {
    Str text = STRING_AT(0), from = STRING_AT(1), to = STRING_AT(2);
    Text result = {focus.run->arena};
    for (size_t at = 0, end; at < text.length; at = end) {
        Str character = str_slice(text, at, end = utf8_step(text, at));
        const char *found = find(from, character);
        if (found) {
            size_t start =
                utf8_offset(to, utf8_count((Str){from.data, (size_t)(found - from.data)}));
            character = str_slice(to, start, start < to.length ? utf8_step(to, start) : start);
        }
        text_append(&result, character);
    }
    return text_str(&result);
}

const XPathFunction *xpath_function_find(Str name) {
    static const XPathFunction functions[] = {
        {"last", 0, 0, .number = last},
        {"position", 0, 0, .number = position},
        {"count", 1, 1, true, .number = count},
        {"sum", 1, 1, true, .number = sum},
        {"name", 0, 1, true, .string = qualified_name},
        {"local-name", 0, 1, true, .string = local_name},
        // Spark's parser knows no namespaces, and so not that of xml:lang either.
        {"namespace-uri", 0, 1, true, .string = no_namespace},
        {"lang", 1, 1, .boolean = never},
        {"number", 0, 1, .number = to_number},
        {"floor", 1, 1, .number = round_down},
        {"ceiling", 1, 1, .number = round_up_to_whole},
        {"round", 1, 1, .number = round_nearest},
        {"boolean", 1, 1, .boolean = to_boolean},
        {"not", 1, 1, .boolean = negate},
        {"true", 0, 0, .boolean = always},
        {"false", 0, 0, .boolean = never},
        {"string", 0, 1, .string = to_string},
        {"concat", 2, SIZE_MAX, .string = concat},
        {"starts-with", 2, 2, .boolean = starts_with},
        {"contains", 2, 2, .boolean = contains},
        {"substring-before", 2, 2, .string = substring_before},
        {"substring-after", 2, 2, .string = substring_after},
        {"substring", 2, 3, .string = substring},
        {"string-length", 0, 1, .number = string_length},
        {"normalize-space", 0, 1, .string = normalize_space},
        {"translate", 3, 3, .string = translate},
    };
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (str_equal(name, str_of(functions[i].name)))
            return &functions[i];
    return NULL;
}
