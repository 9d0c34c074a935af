// Decides how a table's text files are decoded and cut, and goes through the pieces in parallel.
#include "sources/source_cache.h"
#include "sources/text/reader.h"
#include "task/job.h"

static Status has_wide_files(Ctx *ctx, const FileTable *table, bool *out) {
    FOR_EACH (file, table->files) {
        AUTO(File) opened = {0};
        char head[4];
        if (*out || file->info.size < (int64_t)sizeof head)
            continue;
        if (file_open_listed(ctx, &file->info, &opened) == OK &&
            file_read(ctx, &opened, 0, sizeof head, head) == OK)
            *out = charset_of_head((Str){head, sizeof head}) != NULL;
        else if (!file_table_ignores_error(ctx, table))
            return FAILED;
    }
    return OK;
}

Status text_options_read(Ctx *ctx, const FileTable *table, TextOptions *out) {
    SettingList options = table->options;
    const char *charset = options_get(options, "encoding");
    charset = charset ? charset : options_get(options, "charset");
    bool detects = false;
    *out = (TextOptions){.line_end = options_get_text(options, "lineSep", ""), .repairs = true};
    if (out->line_end.length == 0 && options_get(options, "lineSep"))
        return raise_bad_option(ctx, "The option `lineSep` cannot be empty.");
    TRY(charset_resolve(ctx, charset, &out->charset));
    TRY(options_get_flag(ctx, options, "multiLine", &out->is_one_piece));
    if (!out->is_one_piece) // Spark drops the lines that are longer
        TRY(options_refuse(ctx, options_with_settings(ctx, options, "mapreduce."),
                           "mapreduce.input.linerecordreader.line.maxlength", "2147483647"));
    TRY(options_get_flag(ctx, options, "autoDetect", &detects));
    out->detects_unicode = out->detects_western = detects && !charset;
    return out->detects_unicode ? has_wide_files(ctx, table, &out->is_one_piece) : OK;
}

// A line end that can overlap itself cannot be told from the middle of a file.
static bool is_splittable(const TextOptions *options, const FileInfo *file) {
    Str end = options->line_end;
    return !options->is_one_piece && !options->charset &&
           stream_codec_of_path(file->path) == STREAM_PLAIN &&
           (end.length < 2 || !memchr(end.data + 1, end.data[0], end.length - 1));
}

static void cut(Arena *arena, const TextOptions *options, FilePiece split, FilePieceList *out) {
    bool splits = is_splittable(options, &split.file->info);
    file_piece_cut(arena, split, splits ? FILE_PIECE_BYTES : split.end, out);
}

bool text_is_splittable(const FileTable *table, const FileInfo *file) {
    return is_splittable(table->prepared, file);
}

Status text_cut(Ctx *ctx, const FileTable *table, FilePiece split, FilePieceList *out) {
    cut(ctx->arena, table->prepared, split, out);
    return OK;
}

// ---- Surveys

typedef struct {
    TextSurvey survey;
    const FileTable *table;
    FilePieceList pieces;
    void **findings;
} SurveyRun;

static Status visit_piece(Task *task, void *argument, size_t index) {
    const SurveyRun *run = argument;
    AUTO(TextReader) reader = {task->ctx, run->survey.options};
    if (text_reader_begin(&reader, run->pieces.items[index]) == OK &&
        run->survey.visit(task, run->survey.argument, &reader, &run->findings[index]) == OK)
        return OK;
    return file_table_ignores_error(task->ctx, run->table) ? OK : FAILED;
}

Status text_survey(Ctx *ctx, const FileTable *table, TextSurvey survey) {
    SurveyRun run = {survey, table};
    FOR_EACH (file, table->files)
        cut(ctx->arena, survey.options, text_whole_file(file), &run.pieces);
    if (run.pieces.count == 0)
        return OK;
    run.findings = NEW_ARRAY(ctx->arena, void *, run.pieces.count);
    Job *job = job_new(ctx, source_cache_threads(table->cache), false);
    Task task = job_task(job, NULL);
    Status status = job_parallel(&task, run.pieces.count, visit_piece, &run);
    if (status != OK)
        ctx->error = job_context(job)->error;
    for (size_t i = 0; status == OK && i < run.pieces.count; i++)
        if (run.findings[i])
            status = survey.merge(ctx, survey.argument, run.findings[i]);
    job_free(job);
    return status;
}
