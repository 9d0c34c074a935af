// Remembers what a survey found. PySpark has a plan analysed for each action and each look at its
// schema, and each of those would otherwise read the files again.
#include "base/warning.h"
#include "sources/source_cache.h"
#include "sources/text/reader.h"

enum { LEAST_BYTES_WORTH_IT = 1 << 20 };

typedef struct {
    FileInfo key; // first, as the loader is given only this
    const FileTable *table;
    TextSurvey survey;
    TextSummary *summarize;
} Request;

static Status run_survey(Ctx *ctx, Arena *arena, const FileInfo *key, void **out) {
    const Request *request = (const Request *)key;
    TRY(text_survey(ctx, request->table, request->survey));
    *out = request->summarize(arena, request->survey.argument);
    return OK;
}

static void add_settings(Text *key, SettingList settings) {
    FOR_EACH (setting, settings)
        if (setting->value)
            text_printf(key, "%zu %s%zu %s", strlen(setting->key), setting->key,
                        strlen(setting->value), setting->value);
    text_push(key, '\n');
}

Status text_survey_once(Ctx *ctx, const FileTable *table, const char *topic, TextSurvey survey,
                        TextSummary *summarize, void **out) {
    Request request = {{0}, table, survey, summarize};
    FOR_EACH (file, table->files)
        request.key.size += file->info.size;
    if (request.key.size < LEAST_BYTES_WORTH_IT)
        return run_survey(ctx, ctx->arena, &request.key, out);
    Text key = {ctx->arena};
    // Another session has yet to hear the survey's warnings.
    text_printf(&key, "%s %lld\n", topic, (long long)warnings_audience(ctx));
    add_settings(&key, table->options);
    add_settings(&key, ctx->settings->entries);
    FOR_EACH (file, table->files)
        text_printf(&key, "%lld %lld %llu %zu %s", (long long)file->info.size,
                    (long long)file->info.modified, (unsigned long long)file->info.version,
                    strlen(file->info.path), file->info.path);
    request.key.path = text_finish(&key);
    return source_cache_get(ctx, table->cache, &request.key, run_survey, out);
}
