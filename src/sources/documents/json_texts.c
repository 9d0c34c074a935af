#include "sources/documents/json_texts.h"

#include "base/warning.h"
#include "formats/json/json_format.h"
#include "types/number_text.h"
#include "types/utf8.h"

// ---- Layouts

static Str without_gap(Str text) {
    size_t at = 0;
    while (at < text.length && (ascii_is_space(text.data[at]) || text.data[at] == ','))
        at++;
    return str_slice(text, at, text.length);
}

static JsonToken pass_value(JsonReader *reader, Str text) {
    json_restart(reader, text);
    JsonToken first = json_next(reader);
    json_skip(reader, first);
    return first;
}

static bool ran_out(const JsonReader *reader) {
    return reader->problem && reader->position == reader->input.length;
}

static bool has_further_value(const JsonReader *reader) {
    Str rest = without_gap(str_slice(reader->input, reader->position, reader->input.length));
    return !reader->problem && rest.length > 0 && (rest.data[0] == '{' || rest.data[0] == '[');
}

// Whether the value that a file begins with goes on in its next line.
static bool spans_lines(const JsonFiles *files, Str head) {
    JsonReader reader = {.leniency = files->leniency};
    Str text = str_trim_blanks(head), rest = text;
    Str line = text.length > 0 ? str_trim_blanks(text_take_line(&files->text, &rest)) : text;
    if (rest.length == 0 || pass_value(&reader, line).kind < JSON_ARRAY || !ran_out(&reader))
        return false;
    pass_value(&reader, text);
    return line.length == 1 || !reader.problem || ran_out(&reader);
}

static Status is_sequence(Ctx *ctx, const JsonFiles *files, const TableFile *file, bool *out) {
    AUTO(TextReader) text = {ctx, &files->text, .is_quiet = true};
    JsonReader reader = {.leniency = files->leniency};
    Str head;
    TRY(text_reader_begin(&text, text_whole_file(file)));
    TRY(text_reader_next(&text, &head));
    head = str_trim_blanks(head);
    *out = str_starts_with(head, STR("[")) || spans_lines(files, head);
    if (!*out && head.length > 0) {
        pass_value(&reader, text_take_line(&files->text, &head));
        *out = has_further_value(&reader);
    }
    return OK;
}

Status json_files_prepare(Ctx *ctx, FileTable *table) {
    JsonFiles *files = NEW_ARRAY(ctx->arena, JsonFiles, 1);
    TextOptions *text = &files->text;
    table->prepared = files;
    TRY(text_options_read(ctx, table, text));
    TRY(json_leniency_read(ctx, table->options, &files->leniency));
    TRY(options_get_flag(ctx, table->options, "autoDetect", &files->detects));
    text->keeps_invalid = !text->detects_western;
    FOR_EACH (file, table->files)
        if (files->detects && !text->is_one_piece &&
            is_sequence(ctx, files, file, &text->is_one_piece) != OK &&
            !file_table_ignores_error(ctx, table))
            return FAILED;
    text->detects_unicode |= text->is_one_piece;
    files->layout = !text->is_one_piece ? JSON_LINES
                    : files->detects    ? JSON_SEQUENCE
                                        : JSON_WHOLE_FILES;
    return OK;
}

// ---- Texts

Status json_texts_warn(JsonTexts *texts, const char *remark) {
    TextReader *reader = texts->reader;
    if (texts->has_warned || reader->has_warned)
        return OK;
    texts->has_warned = true;
    return warn(reader->ctx, "%s %s", reader->piece.file->info.path, remark);
}

static Status raise_not_json(JsonTexts *texts, const char *at, const char *problem) {
    error_set_as(texts->reader->ctx, EXCEPTION_SPARK,
                 E_MALFORMED_RECORD_IN_PARSING__WITHOUT_SUGGESTION, "The JSON is malformed: %s.",
                 problem);
    return text_reader_blame(texts->reader, at);
}

Status json_texts_refill(JsonTexts *texts) {
    TextReader *reader = texts->reader;
    JsonLayout layout = texts->files->layout;
    if (texts->rest.length > 0)
        return OK;
    TRY(layout == JSON_WHOLE_FILES ? text_reader_all(reader, &texts->rest)
                                   : text_reader_next(reader, &texts->rest));
    if (texts->rest.length == 0 && texts->open_arrays > 0)
        return raise_not_json(texts, texts->rest.data, "the file ends inside an array");
    bool is_head = !texts->has_begun && reader->piece.start == 0;
    texts->has_begun = true;
    if (!is_head || layout != JSON_LINES || !spans_lines(texts->files, texts->rest))
        return OK;
    return json_texts_warn(
        texts, str_starts_with(str_trim_blanks(texts->rest), STR("["))
                   ? "is one JSON array over several lines, but each line is read as a record. "
                     "Set the option multiLine=true, or autoDetect=true."
                   : "has JSON objects that span lines, but each line is read as a record. Set the "
                     "option autoDetect=true, or multiLine=true if there is only one object.");
}

static Status take_from_sequence(JsonTexts *texts, Str *out) {
    Str *rest = &texts->rest;
    for (; (*rest = without_gap(*rest)).length > 0; *rest = str_slice(*rest, 1, rest->length)) {
        if (rest->data[0] == '[')
            texts->open_arrays++;
        else if (rest->data[0] == ']' && texts->open_arrays > 0)
            texts->open_arrays--;
        else
            break;
    }
    JsonReader reader = {.leniency = texts->files->leniency};
    bool is_value = pass_value(&reader, *rest).kind != JSON_END;
    if (ran_out(&reader) && !texts->reader->is_last)
        text_reader_keep(texts->reader, rest->length);
    else if (reader.problem)
        return raise_not_json(texts, rest->data + reader.position, reader.problem);
    else if (is_value)
        *out = str_slice(*rest, 0, reader.position);
    *rest = str_slice(*rest, reader.position, rest->length);
    return OK;
}

// Spark's parser looks for UTF-16 in each line by itself, and so reads some lines of such a file.
static Str decode_utf16(Arena *arena, Str line) {
    const uint8_t *bytes = (const uint8_t *)line.data;
    bool has_mark = bytes[0] >= 0xfe, is_big = bytes[0] == 0 || bytes[0] == 0xfe;
    Text text = {arena};
    for (size_t at = has_mark ? 2 : 0, high = 0; at + 1 < line.length; at += 2) {
        uint32_t unit = (uint32_t)(bytes[at + !is_big] << 8 | bytes[at + is_big]);
        if (unit >> 10 == 0x37 && high)
            utf8_append(&text, (uint32_t)(0x10000 + ((high - 0xd800) << 10) + (unit - 0xdc00)));
        else if (unit >> 10 != 0x36)
            utf8_append(&text, unit >> 10 == 0x37 ? UTF8_REPLACEMENT : unit);
        high = unit >> 10 == 0x36 ? unit : 0;
    }
    return text_str(&text);
}

Status json_texts_take(JsonTexts *texts, Arena *arena, JsonText *out) {
    *out = (JsonText){0};
    if (texts->files->layout == JSON_SEQUENCE) {
        TRY(take_from_sequence(texts, &out->text));
    } else if (texts->rest.length > 0 && texts->files->layout == JSON_LINES) {
        out->text = text_take_line(&texts->files->text, &texts->rest);
    } else if (texts->rest.length > 0) {
        out->text = texts->rest;
        texts->rest.length = 0;
    }
    out->decoded = out->text;
    if (likely(!texts->reader->has_warned))
        return OK;
    const char *charset = charset_of_head(out->text);
    if (charset && name_starts_with(charset, "UTF-16"))
        out->decoded = decode_utf16(arena, out->text);
    else if (!utf8_is_valid(out->text))
        out->problem = "it is not UTF-8";
    return OK;
}

Status json_texts_review(JsonTexts *texts, const JsonText *text, const JsonReader *parsed,
                         Status status) {
    bool is_as_written = !text->problem && text->decoded.data == text->text.data;
    if (status != OK)
        return text_reader_blame(texts->reader,
                                 text->text.data + (is_as_written ? parsed->position : 0));
    if (likely(parsed->position == text->text.length) || !is_as_written ||
        !has_further_value(parsed))
        return OK;
    if (texts->files->detects)
        return raise_not_json(texts, text->text.data + parsed->position,
                              "this line has several values, unlike the first. With the option "
                              "multiLine=true as well, they are all read");
    return json_texts_warn(texts,
                           "has a JSON value that is followed by others, which are not read. "
                           "Set the option autoDetect=true.");
}
