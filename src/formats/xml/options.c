#include "formats/xml/xml_format.h"
#include "types/number_text.h"

Status xml_check_tag(Ctx *ctx, const char *key, Str tag) {
    if (tag.length == 0 || tag.data[0] == '<' || tag.data[tag.length - 1] == '>')
        return raise_bad_option(ctx, "The option `%s` must be a name, without angle brackets.",
                                key);
    return OK;
}

Status xml_options_read(Ctx *ctx, SettingList options, PatternUse use, XmlOptions *out) {
    const char *null_value = options_get(options, "nullValue");
    *out = (XmlOptions){str_trim_blanks(options_get_text(options, "rowTag", "ROW")),
                        options_get_text(options, "attributePrefix", "_"),
                        options_get_text(options, "valueTag", "_VALUE"),
                        null_value ? str_of(null_value) : (Str){0},
                        .trims = true,
                        .is_case_sensitive = ctx->settings->case_sensitive};
    TRY(xml_check_tag(ctx, "rowTag", out->row_tag));
    if (out->value_tag.length == 0 || str_equal(out->value_tag, out->attribute_prefix))
        return raise_bad_option(
            ctx, "The option `valueTag` cannot be empty, or the same as `attributePrefix`.");
    TRY(options_refuse(ctx, options, "rowValidationXSDPath", ""));
    TRY(options_get_flag(ctx, options, "ignoreSurroundingSpaces", &out->trims));
    TRY(options_get_flag(ctx, options, "excludeAttribute", &out->excludes_attributes));
    TRY(options_get_flag(ctx, options, "ignoreNamespace", &out->ignores_namespace));
    // Unlike the other formats, XML never reads a date as a cast would.
    SettingList strict = LIST_OF(ctx->arena, SettingList, {"dateFormat", "yyyy-MM-dd"});
    list_extend(ctx->arena, &strict, options);
    return spelling_open(ctx, strict, use, &out->spelling);
}

Str xml_field_name(const XmlOptions *options, const XmlNode *node, Text *room) {
    if (node->kind == XML_TEXT)
        return options->value_tag;
    Str name = options->ignores_namespace ? xml_local_name(node->name) : node->name;
    if (node->kind == XML_ELEMENT)
        return name;
    room->length = 0;
    text_append(room, options->attribute_prefix);
    text_append(room, name);
    return text_str(room);
}

Str xml_fold_name(const XmlOptions *options, Str name, Text *room) {
    if (options->is_case_sensitive)
        return name;
    room->length = 0;
    char *folded = text_room(room, name.length);
    for (size_t i = 0; i < name.length; i++)
        folded[i] = ascii_lower(name.data[i]);
    return (Str){folded, name.length};
}

bool xml_value_text(const XmlOptions *options, Str *text) {
    if (options->trims)
        *text = str_trim_blanks(*text);
    return !options->null_value.data || !str_equal(*text, options->null_value);
}
