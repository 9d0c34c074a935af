#include "cluster/coder.h"

uint64_t coder_take(Coder *coder, uint64_t limit) {
    return limit > 0 ? wire_take_below(coder->in, limit) : wire_take(coder->in);
}

void *coder_take_items(Coder *coder, size_t item_size, size_t *count) {
    *count = wire_take_count(coder->in);
    return arena_zeroed(coder->ctx->arena, *count * item_size);
}

bool coder_note(Coder *coder, Status status) {
    coder->has_failed |= status != OK;
    return coder->in ? wire_require(coder->in, !coder->has_failed) : !coder->has_failed;
}

void coder_refuse(Coder *coder, const char *obstacle) {
    if (!coder->obstacle)
        coder->obstacle = obstacle;
}

Status coder_check(Coder *coder) {
    if (coder->has_failed)
        return FAILED;
    if (coder->obstacle)
        return raise_error(coder->ctx, E_INTERNAL_ERROR, "A worker cannot run %s.",
                           coder->obstacle);
    return coder->in ? wire_check(coder->in) : OK;
}

void code_id(Coder *coder, ColumnId *id) {
    CODE(coder, *id);
    if (coder->out)
        return;
    coder->ids.arena = coder->ctx->arena;
    void **fresh = map_slot_id(&coder->ids, *id);
    if (!*fresh)
        *fresh = (void *)(uintptr_t)column_new_id();
    *id = (uintptr_t)*fresh;
}

void code_columns(Coder *coder, ColumnList *columns) {
    CODE_LIST(coder, *columns);
    FOR_EACH (column, *columns) {
        code_id(coder, &column->id);
        CODE_AS(coder, name, column->name);
        CODE_AS(coder, type, column->type);
        CODE(coder, column->nullable);
        CODE_AS(coder, name, column->metadata);
    }
}

void code_optional_type(Coder *coder, const Type **type) {
    if (coder->out)
        wire_put_type(coder->out, *type);
    else
        *type = wire_take_optional_type(coder->in);
}

static void code_shared_text(Coder *coder, const char **text) {
    Arena *arena = coder->texts.arena = coder->ctx->arena;
    size_t number = 0; // from 1, or zero for a new one
    if (coder->out)
        number = (uintptr_t)map_get_id(&coder->texts, (uintptr_t)*text);
    CODE_BELOW(coder, number, coder->text_list.count + 1);
    if (number == 0) {
        CODE_AS(coder, name, *text);
        list_push(arena, &coder->text_list, *text);
        *map_slot_id(&coder->texts, (uintptr_t)*text) = (void *)(uintptr_t)coder->text_list.count;
    } else if (coder->in) {
        *text = coder->text_list.items[number - 1];
    }
}

void code_origin(Coder *coder, Origin *origin) {
    code_shared_text(coder, &origin->text);
    CODE(coder, origin->start);
    CODE(coder, origin->length);
}

static bool settings_are_one(const Settings *a, const Settings *b) {
    return a->entries.items == b->entries.items && a->entries.count == b->entries.count &&
           a->ansi == b->ansi && a->case_sensitive == b->case_sensitive &&
           a->time_zone == b->time_zone;
}

void code_settings(Coder *coder, Settings *settings) {
    size_t known = 0;
    while (coder->out && known < coder->settings.count &&
           !settings_are_one(&coder->settings.items[known], settings))
        known++;
    CODE_BELOW(coder, known, coder->settings.count + 1);
    if (known < coder->settings.count) {
        if (coder->in)
            *settings = coder->settings.items[known];
        return;
    }
    CODE_AS(coder, settings, settings->entries);
    CODE(coder, settings->ansi);
    CODE(coder, settings->case_sensitive);
    CODE_AS(coder, name, settings->time_zone);
    CODE_AS(coder, name, settings->machine_time_zone);
    list_push(coder->ctx->arena, &coder->settings, *settings);
}
