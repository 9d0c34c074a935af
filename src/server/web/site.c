#include "server/web/site.h"

#include "encoding/json.h"
#include "server/token.h"
#include "session/activity/system_tables.h"
#include "types/utf8.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { SHOWN_ENDED = 100 };

// ---- The page's files, which are built into the program

#define PAGE_FILE(name, file)                                                                      \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" PAGE_FOLDER "/" file "\"\n"              \
            ".byte 0\n.popsection");                                                               \
    __attribute__((visibility("hidden"))) extern const char name[]

PAGE_FILE(page_html, "index.html");
PAGE_FILE(page_style, "style.css");
PAGE_FILE(page_main, "main.js");
PAGE_FILE(page_plan, "plan.js");
PAGE_FILE(page_show, "show.js");
PAGE_FILE(page_icon, "icon.svg");

static const struct {
    const char *path, *type, *text;
} files[] = {
    {"/style.css", "text/css", page_style},     {"/main.js", "text/javascript", page_main},
    {"/plan.js", "text/javascript", page_plan}, {"/show.js", "text/javascript", page_show},
    {"/icon.svg", "image/svg+xml", page_icon},
};

// ---- The system tables, as JSON

static void add_value(Text *out, const Vector *column, size_t row) {
    TypeKind kind = column->type->kind;
    if (!vector_is_valid(column, row) ||
        (kind == TYPE_DOUBLE && !isfinite(vector_double(column, row))))
        text_add(out, "null");
    else if (kind == TYPE_STRING)
        json_write_string(out, utf8_make_valid(out->arena, vector_string(column, row)));
    else if (kind == TYPE_DOUBLE)
        text_printf(out, "%.9g", vector_double(column, row));
    else if (kind == TYPE_BOOLEAN)
        text_add(out, vector_integer(column, row) ? "true" : "false");
    else
        text_printf(out, "%" PRId64, (int64_t)vector_integer(column, row));
}

static HttpResponse respond_with_table(Site *site, Arena *arena, const char *name, uint64_t query) {
    Ctx ctx = {arena, engine_pool(site->engine), engine_settings(site->engine)};
    FieldList fields;
    Batch rows;
    if (!system_table_read(&ctx, site->engine, name,
                           (Outlook){.query = query, .most_ended = SHOWN_ENDED}, &fields, &rows))
        return http_plain(arena, 404);
    Text out = {arena};
    text_push(&out, '[');
    for (size_t row = 0; row < rows.count; row++) {
        text_add(&out, row > 0 ? ",\n" : "");
        for (size_t i = 0; i < rows.width; i++) {
            text_printf(&out, "%c\"%s\":", i > 0 ? ',' : '{', fields.items[i].name);
            add_value(&out, rows.columns[i], row);
        }
        text_push(&out, '}');
    }
    text_add(&out, "]\n");
    return (HttpResponse){200, "application/json", text_str(&out)};
}

// ---- Routes

// Reads query=ID, or nothing as zero.
static bool parse_query_id(const char *text, uint64_t *out) {
    const Str key = STR("query=");
    *out = 0;
    if (!str_starts_with(str_of(text), key))
        return !*text;
    text += key.length;
    *out = strtoull(text, NULL, 10);
    return *out > 0 && text[strspn(text, "0123456789")] == '\0';
}

static HttpResponse respond_with_data(Site *site, Arena *arena, const HttpRequest *request) {
    const Str api = STR("/api/");
    uint64_t query;
    if (strcmp(request->path, "/metrics") == 0)
        return (HttpResponse){200, "text/plain; version=0.0.4", metrics_text(site->engine, arena)};
    if (!str_starts_with(str_of(request->path), api))
        return http_plain(arena, 404);
    if (!parse_query_id(request->query, &query))
        return http_plain(arena, 400);
    if (strcmp(request->path, "/api/cancel") == 0)
        return http_plain(arena, activity_cancel(site->engine, query) ? 200 : 404);
    return respond_with_table(site, arena, request->path + api.length, query);
}

static bool has_right_method(const HttpRequest *request) {
    if (strcmp(request->path, "/api/cancel") == 0)
        return strcmp(request->method, "POST") == 0;
    return strcmp(request->method, "GET") == 0 || strcmp(request->method, "HEAD") == 0;
}

HttpResponse site_respond(void *argument, Arena *arena, const HttpRequest *request) {
    Site *site = argument;
    bool is_admitted =
        !site->token ||
        (request->authorization && bearer_matches(str_of(request->authorization), site->token));
    if (!has_right_method(request))
        return http_plain(arena, 405);
    // A browser cannot send the token here. It shows this all the same, and the page asks for it.
    if (strcmp(request->path, "/") == 0)
        return (HttpResponse){is_admitted ? 200 : 401, "text/html", str_of(page_html)};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (strcmp(request->path, files[i].path) == 0)
            return (HttpResponse){200, files[i].type, str_of(files[i].text)};
    if (strcmp(request->path, "/health") == 0)
        return http_plain(arena, site->is_stopping ? 503 : 200);
    return is_admitted ? respond_with_data(site, arena, request) : http_plain(arena, 401);
}
