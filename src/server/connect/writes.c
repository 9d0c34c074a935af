// What a DataFrameWriter asks for.
#include "server/connect/translate.h"

#include "spec/command.h"

Status translate_write(Translator *translator, Proto *write, Spec **out) {
    static const SaveMode modes[] = {SAVE_ERROR_IF_EXISTS, SAVE_APPEND, SAVE_OVERWRITE,
                                     SAVE_ERROR_IF_EXISTS, SAVE_IGNORE};
    uint32_t mode = (uint32_t)get_WriteOperation_mode(write);
    if (mode >= COUNT_OF(modes))
        return raise_invalid_plan(translator, "a write has an unknown mode");
    Spec *input;
    TRY(translate_relation(translator, get_WriteOperation_input(write), &input));
    *out = spec_command(translator->arena, COMMAND_SAVE, input);
    SpecCommand *command = (*out)->command;
    const char *format = get_WriteOperation_source(write);
    command->table.format = *format ? format : NULL;
    command->table.options = translate_options(translator, get_WriteOperation_options(write));
    command->location =
        proto_has(write, WriteOperation_path) ? get_WriteOperation_path(write) : NULL;
    command->save = (SpecSave){modes[mode], get_WriteOperation_partitioning_columns(write)};
    return OK;
}
