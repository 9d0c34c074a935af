// Reads a request's head, as RFC 9112 has it, and checks where it comes from.
#include "server/web/http.h"

static bool take_until(Str *rest, Str separator, Str *out) {
    const char *end = memmem(rest->data, rest->length, separator.data, separator.length);
    if (!end)
        return false;
    *out = str_slice(*rest, 0, (size_t)(end - rest->data));
    *rest = str_slice(*rest, out->length + separator.length, rest->length);
    return true;
}

static bool take_line(Str *rest, Str *out) {
    if (!take_until(rest, STR("\r\n"), out))
        return false;
    for (size_t i = 0; i < out->length; i++)
        if (((uint8_t)out->data[i] < ' ' && out->data[i] != '\t') || out->data[i] == '\x7f')
            return false;
    return true;
}

static bool is_token(Str text) {
    for (size_t i = 0; i < text.length; i++)
        if (!ascii_is_alphanumeric(text.data[i]) && !strchr("!#$%&'*+-.^_`|~", text.data[i]))
            return false;
    return text.length > 0;
}

static int parse_request_line(Arena *arena, Str line, HttpRequest *out) {
    Str method, target, path;
    if (!take_until(&line, STR(" "), &method) || !take_until(&line, STR(" "), &target) ||
        !is_token(method) || !str_starts_with(target, STR("/")))
        return 400;
    if (!str_equal(line, STR("HTTP/1.1")) && !str_equal(line, STR("HTTP/1.0")))
        return 505;
    bool has_query = take_until(&target, STR("?"), &path);
    *out = (HttpRequest){str_copy(arena, method), str_copy(arena, has_query ? path : target),
                         has_query ? str_copy(arena, target) : ""};
    return 200;
}

static int parse_header(Arena *arena, Str line, HttpRequest *out) {
    const struct {
        Str name;
        const char **value;
    } kept[] = {{STR("host"), &out->host},
                {STR("origin"), &out->origin},
                {STR("authorization"), &out->authorization},
                {STR("sec-fetch-site"), &out->fetch_site},
                {STR("x-requested-with"), &out->requested_with}};
    Str name;
    if (!take_until(&line, STR(":"), &name) || !is_token(name))
        return 400;
    Str value = str_trim(line);
    if (str_equal_ignoring_case(name, STR("transfer-encoding")) ||
        (str_equal_ignoring_case(name, STR("content-length")) && !str_equal(value, STR("0"))))
        return 413;
    for (size_t i = 0; i < COUNT_OF(kept); i++) {
        if (!str_equal_ignoring_case(name, kept[i].name))
            continue;
        if (*kept[i].value)
            return 400;
        *kept[i].value = str_copy(arena, value);
    }
    return 200;
}

// Any other name may be a stranger's that resolves to this machine. A tunnel may change the port.
static bool is_loopback(const char *host) {
    const char *colon = strrchr(host, ':');
    bool has_port = colon && colon[1 + strspn(colon + 1, "0123456789")] == '\0';
    Str name = has_port ? (Str){host, (size_t)(colon - host)} : str_of(host);
    return str_equal_ignoring_case(name, STR("localhost")) || str_equal(name, STR("127.0.0.1")) ||
           str_equal(name, STR("[::1]"));
}

static int check_source(Arena *arena, const HttpRequest *request) {
    if (!request->host)
        return 400;
    if (!is_loopback(request->host) ||
        (request->origin &&
         strcmp(request->origin, arena_printf(arena, "http://%s", request->host)) != 0))
        return 403;
    if (strcmp(request->method, "GET") == 0 || strcmp(request->method, "HEAD") == 0)
        return 200;
    // A form cannot add a header, and another site's script must first ask leave, which we refuse.
    bool is_foreign = request->fetch_site && strcmp(request->fetch_site, "same-origin") != 0;
    return request->requested_with && !is_foreign ? 200 : 403;
}

int http_request_parse(Arena *arena, Str head, HttpRequest *out) {
    Str line;
    int status = take_line(&head, &line) ? parse_request_line(arena, line, out) : 400;
    while (status == 200) {
        if (!take_line(&head, &line))
            return 400;
        if (line.length == 0)
            return check_source(arena, out);
        status = parse_header(arena, line, out);
    }
    return status;
}
