// URLs: taking them apart as java.net.URI does, by RFC 2396, and the encoding of HTML forms.
#include "base/hexadecimal.h"
#include "functions/strings/common.h"
#include "functions/strings/find.h"
#include "functions/strings/regex/regex.h"

#include <arpa/inet.h>
#include <unicode/uchar.h>

// In the order of part_names. A part that is absent has no data.
typedef enum {
    URL_PROTOCOL,
    URL_AUTHORITY,
    URL_USERINFO,
    URL_HOST,
    URL_PATH,
    URL_QUERY,
    URL_FILE,
    URL_REF,
    URL_PARTS,
} UrlPart;

static const char *const part_names[URL_PARTS] = {"PROTOCOL", "AUTHORITY", "USERINFO", "HOST",
                                                  "PATH",     "QUERY",     "FILE",     "REF"};

// ---- Characters

#define USERINFO_MARKS "-_.!~*'();:&=+$,"
#define AUTHORITY_MARKS USERINFO_MARKS "@"
#define PATH_MARKS AUTHORITY_MARKS "/"
#define ALL_MARKS PATH_MARKS "?[]"

INLINE bool is_mark(int c, const char *marks) { return c > 0 && strchr(marks, c); }

static bool has_only(Str text, const char *marks) {
    for (size_t i = 0; i < text.length; i++)
        if (!ascii_is_alphanumeric(text.data[i]) && !is_mark(text.data[i], marks))
            return false;
    return true;
}

// The same, but with %XX and the visible characters beyond ASCII too.
static bool has_only_escaped(Str text, const char *marks) {
    for (size_t at = 0; at < text.length;) {
        int32_t c = (int32_t)utf8_decode(text, &at);
        bool is_allowed =
            c >= 0x80  ? !u_isISOControl(c) && !u_isJavaSpaceChar(c)
            : c == '%' ? at + 2 <= text.length && hex_parse(&(char){0}, str_slice(text, at, at + 2))
                       : ascii_is_alphanumeric(c) || is_mark(c, marks);
        if (!is_allowed)
            return false;
    }
    return true;
}

// Cuts `text` at the first `separator`, and returns what came after; no data if there is none.
static Str cut_after(Str *text, char separator) {
    size_t at = str_find(*text, (Str){&separator, 1});
    if (at == NOT_FOUND)
        return (Str){0};
    Str rest = str_from(*text, at + 1);
    text->length = at;
    return rest;
}

// ---- Hosts

static bool is_number(Str text, int64_t largest) {
    int64_t value = 0;
    for (size_t i = 0; i < text.length; i++)
        if (!ascii_is_digit(text.data[i]) || (value = value * 10 + text.data[i] - '0') > largest)
            return false;
    return true;
}

// Four bytes in decimal, or a name whose last label, if it has several, starts with a letter.
static bool is_host_name(Str rest) {
    size_t count = 0, byte_count = 0;
    Str label;
    do {
        label = rest;
        rest = cut_after(&label, '.');
        if (label.length == 0 || !has_only(label, "-") || label.data[0] == '-' ||
            str_ends_with(label, STR("-")))
            return false;
        count++;
        byte_count += is_number(label, 255);
    } while (rest.length > 0);
    return count == 1 || ascii_is_letter(label.data[0]) ||
           (count == 4 && byte_count == 4 && !rest.data);
}

static bool is_ipv6_address(Str text) {
    Str scope = cut_after(&text, '%');
    char terminated[INET6_ADDRSTRLEN] = {0};
    if (text.length >= sizeof terminated || !has_only(text, ":.") ||
        (scope.data && (scope.length == 0 || !has_only(scope, "_."))))
        return false;
    copy_bytes(terminated, text.data, text.length);
    return inet_pton(AF_INET6, terminated, &(struct in6_addr){0}) == 1;
}

// [userinfo@]host[:port]
static bool parse_server(Str authority, Str parts[URL_PARTS]) {
    Str user = authority, host = cut_after(&user, '@'), port;
    if (!host.data) {
        host = authority;
        user = (Str){0};
    }
    if (str_starts_with(host, STR("["))) {
        Str address = str_from(host, 1);
        Str rest = cut_after(&address, ']');
        host.length -= rest.length;
        port = rest.data ? cut_after(&rest, ':') : rest;
        if (!rest.data || rest.length > 0 || !is_ipv6_address(address))
            return false;
    } else {
        port = cut_after(&host, ':');
        if (!is_host_name(host))
            return false;
    }
    if (!is_number(port, INT32_MAX) || !has_only_escaped(user, USERINFO_MARKS))
        return false;
    parts[URL_USERINFO] = user;
    parts[URL_HOST] = host;
    return true;
}

// ---- Whole URLs

// An authority that names no server is still allowed, and has no host.
static bool parse_hierarchy(Str text, Str parts[URL_PARTS]) {
    Str path = text;
    Str query = parts[URL_QUERY] = cut_after(&path, '?');
    if (str_starts_with(path, STR("//"))) {
        Str authority = str_from(path, 2);
        bool has_more = cut_after(&authority, '/').data || query.data || parts[URL_REF].data;
        if (authority.length == 0
                ? !has_more
                : !parse_server(authority, parts) && !has_only_escaped(authority, AUTHORITY_MARKS))
            return false;
        parts[URL_AUTHORITY] = authority.length > 0 ? authority : (Str){0};
        path = str_from(path, 2 + authority.length);
    }
    parts[URL_PATH] = path;
    parts[URL_FILE] = str_from(text, (size_t)(path.data - text.data));
    return has_only_escaped(path, PATH_MARKS) && has_only_escaped(query, ALL_MARKS);
}

static bool url_parse(Str text, Str parts[URL_PARTS]) {
    parts[URL_REF] = cut_after(&text, '#');
    if (!has_only_escaped(parts[URL_REF], ALL_MARKS))
        return false;
    size_t end = 0;
    while (end < text.length && text.data[end] != ':' && text.data[end] != '/' &&
           text.data[end] != '?')
        end++;
    if (end == text.length || text.data[end] != ':')
        return parse_hierarchy(text, parts);
    Str scheme = parts[URL_PROTOCOL] = str_slice(text, 0, end), rest = str_from(text, end + 1);
    if (!ascii_is_letter(text.data[0]) || !has_only(scheme, "+-.") || rest.length == 0)
        return false;
    return rest.data[0] == '/' ? parse_hierarchy(rest, parts) : has_only_escaped(rest, ALL_MARKS);
}

// The key is a regular expression, as it is in Spark.
static bool put_parameter(Row row, Str query) {
    Text *pattern = row_text(row);
    text_append(pattern, STR("(&|^)"));
    text_append(pattern, arg_str(row, 2));
    text_append(pattern, STR("=([^&]*)"));
    if (regex_select(row.call->state, text_str(pattern)) != OK)
        return false;
    Matcher matcher = matcher_start(row.call->state, row.call->scratch, query);
    return matcher_next(&matcher) ? put_view(row, matcher_group(&matcher, 2))
                                  : !matcher.failed && put_null(row);
}

INLINE bool parse_url_row(Row row) {
    size_t part = 0;
    while (part < URL_PARTS && !str_equal(arg_str(row, 1), str_of(part_names[part])))
        part++;
    bool has_key = row.call->argument_count == 3;
    if (has_key && part != URL_QUERY)
        return put_null(row);
    Str url = utf8_make_valid(row.call->scratch, arg_str(row, 0)), parts[URL_PARTS + 1] = {0};
    if (!url_parse(url, parts))
        return row_fail(row, E_INVALID_URL,
                        "'%.*s' is not a valid URL. `try_parse_url` gives NULL instead.",
                        STR_ARGUMENTS(url));
    if (!parts[part].data)
        return put_null(row);
    return has_key ? put_parameter(row, parts[part]) : put_view(row, parts[part]);
}

KERNEL(parse_url, map_rows, parse_url_row)

static Status prepare_parse_url(Call *call) {
    if (call->argument_count == 3)
        call->state = regex_new(call->ctx, false);
    return OK;
}

// ---- Form encoding

INLINE bool url_encode_row(Row row) {
    Str text = utf8_make_valid(row.call->scratch, arg_str(row, 0));
    char *out = row_bytes(row, 3 * text.length), *end = out;
    if (!out)
        return false;
    for (size_t i = 0; i < text.length; i++) {
        char c = text.data[i];
        if (ascii_is_alphanumeric(c) || c == ' ' || c == '.' || c == '-' || c == '*' || c == '_') {
            *end++ = c == ' ' ? '+' : c;
        } else {
            *end = '%';
            hex_print(end + 1, (Str){&c, 1}, true);
            end += 3;
        }
    }
    return put_view(row, (Str){out, (size_t)(end - out)});
}

// Java reads the two characters as a number, which may have a sign.
static bool parse_escape(char *out, Str digits) {
    if (digits.data[0] == '+' || str_equal(digits, STR("-0")))
        digits = str_from(digits, 1);
    return hex_parse(out, digits);
}

INLINE bool url_decode_row(Row row) {
    Str text = arg_str(row, 0);
    char *out = row_bytes(row, text.length), *end = out;
    if (!out)
        return false;
    for (size_t i = 0; i < text.length; i++, end++) {
        *end = text.data[i] == '+' ? ' ' : text.data[i];
        if (*end != '%')
            continue;
        if (i + 3 > text.length || !parse_escape(end, str_slice(text, i + 1, i + 3)))
            return row_raise(row, E_CANNOT_DECODE_URL,
                             "In '%.*s', a %% is not followed by two hexadecimal digits.",
                             STR_ARGUMENTS(text));
        i += 2;
    }
    return put_view(row, utf8_make_valid(row.call->scratch, (Str){out, (size_t)(end - out)}));
}

KERNEL(url_encode, map_rows, url_encode_row)
KERNEL(url_decode, map_rows, url_decode_row)

#define PARSE_URL_SIGNATURE "(url strict text, part strict text, key strict text?) -> text"

const Function url_functions[] = {
    {.names = "parse_url",
     .signature = PARSE_URL_SIGNATURE,
     .flags = ALWAYS_NULLABLE,
     .prepare = prepare_parse_url,
     .kernel = parse_url,
     .doc = "A part of `url`: PROTOCOL, AUTHORITY, USERINFO, HOST, PATH, QUERY, FILE or REF. With "
            "`key`, the value of that parameter of the query.",
     .example = {"parse_url('https://example.org/shop?item=flint', 'QUERY', 'item')", "flint"}},
    {.names = "try_parse_url",
     .signature = PARSE_URL_SIGNATURE,
     .flags = TRY_MODE,
     .prepare = prepare_parse_url,
     .kernel = parse_url,
     .doc = "`parse_url`, with NULL for a URL that is not valid.",
     .example = {"try_parse_url('https://example.org/a b', 'HOST') IS NULL", "true"}},
    {.names = "url_encode",
     .signature = "(str text) -> text",
     .flags = NEVER_FAILS | ALWAYS_NULLABLE,
     .kernel = url_encode,
     .doc =
         "`str` as an HTML form sends it, with `+` for a space and `%XX` for other special bytes.",
     .example = {"url_encode('flint & steel')", "flint+%26+steel"}},
    {.names = "url_decode",
     .signature = "(str text) -> text",
     .flags = ALWAYS_NULLABLE,
     .kernel = url_decode,
     .doc = "The reverse of `url_encode`.",
     .example = {"url_decode('fj%C3%A4ril')", "fjäril"}},
    {.names = "try_url_decode",
     .signature = "(str text) -> text",
     .flags = NEVER_FAILS | TRY_MODE,
     .kernel = url_decode,
     .doc = "`url_decode`, with NULL for a broken escape.",
     .example = {"try_url_decode('100%') IS NULL", "true"}},
    {0},
};
