#include "functions/misc/input_file.h"

Status bind_input_file(Binding *binding) {
    Arena *arena = binding->ctx->arena;
    binding->value = binding->result->kind == TYPE_STRING
                         ? literal_string(arena, &type_string, STR(""))
                         : literal_integer(arena, &type_bigint, -1);
    return OK;
}

const Function input_file_functions[] = {
    {.names = "input_file_name",
     .signature = "() -> text",
     .bind = bind_input_file,
     .variant = &(const InputFileFact){INPUT_FILE_NAME},
     .doc = "The URI of the file that the row was read from, or an empty string.",
     .example = {"length(input_file_name())", "0"}},
    {.names = "input_file_block_start",
     .signature = "() -> bigint",
     .bind = bind_input_file,
     .variant = &(const InputFileFact){INPUT_FILE_BLOCK_START},
     .doc = "The first byte of the split of that file which holds the row, or -1.",
     .example = {"input_file_block_start()", "-1"}},
    {.names = "input_file_block_length",
     .signature = "() -> bigint",
     .bind = bind_input_file,
     .variant = &(const InputFileFact){INPUT_FILE_BLOCK_LENGTH},
     .doc = "The length of that split in bytes, or -1.",
     .example = {"input_file_block_length()", "-1"}},
    {0},
};
