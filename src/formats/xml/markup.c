#include "formats/xml/markup.h"

#include "types/utf8.h"

// The NameStartChar and NameChar of XML 1.0, without the colon.
static bool is_name_character(uint32_t c, bool is_first) {
    static const uint32_t starts[][2] = {
        {'A', 'Z'},       {'_', '_'},       {'a', 'z'},       {0xc0, 0xd6},     {0xd8, 0xf6},
        {0xf8, 0x2ff},    {0x370, 0x37d},   {0x37f, 0x1fff},  {0x200c, 0x200d}, {0x2070, 0x218f},
        {0x2c00, 0x2fef}, {0x3001, 0xd7ff}, {0xf900, 0xfdcf}, {0xfdf0, 0xfffd}, {0x10000, 0xeffff}};
    for (size_t i = 0; i < COUNT_OF(starts) && c >= starts[i][0]; i++)
        if (c <= starts[i][1])
            return true;
    return !is_first && (ascii_is_digit((int)c) || c == '-' || c == '.' || c == 0xb7 ||
                         (c >= 0x300 && c <= 0x36f) || c == 0x203f || c == 0x2040);
}

static void write_name(Markup *markup, Str name) {
    bool is_valid = name.length > 0;
    for (size_t at = 0; markup->checks_names && at < name.length;) {
        bool is_first = at == 0;
        is_valid &= is_name_character(utf8_decode(name, &at), is_first);
    }
    if (markup->checks_names && !is_valid && markup->status == OK)
        markup->status = raise_as(markup->ctx, EXCEPTION_SPARK, E_UNNAMED,
                                  "`%.*s` is not a valid XML name. Rename it, or set the option "
                                  "validateName=false.",
                                  STR_ARGUMENTS(name));
    text_append(markup->out, name);
}

// A `>` is escaped only where it might end a `]]>`.
static bool needs_escape(uint32_t c, bool in_attribute, bool may_follow_bracket) {
    if (c == '<' || c == '&' || c == '\r')
        return true;
    if (in_attribute)
        return c == '"' || c < ' ';
    return c == '>' ? may_follow_bracket
                    : (c < ' ' && c != '\n' && c != '\t') || (c >= 0x7f && c < 0xa0);
}

static void write_escape(Markup *markup, uint32_t c) {
    const char *name = c == '<'   ? "lt"
                       : c == '>' ? "gt"
                       : c == '&' ? "amp"
                       : c == '"' ? "quot"
                                  : NULL;
    if (name)
        text_printf(markup->out, "&%s;", name);
    else if (c >= ' ' || c == '\n' || c == '\t' || c == '\r')
        text_printf(markup->out, "&#x%x;", c);
    else if (markup->status == OK)
        markup->status = raise_as(markup->ctx, EXCEPTION_SPARK, E_UNNAMED,
                                  "XML cannot hold the control character 0x%02X.", c);
}

static void write_escaped(Markup *markup, Str text, bool in_attribute) {
    size_t written = 0;
    for (size_t at = 0; at < text.length;) {
        size_t start = at;
        uint32_t c = utf8_decode(text, &at);
        bool is_replaced = c == UTF8_REPLACEMENT;
        if (!is_replaced &&
            !needs_escape(c, in_attribute, start == written || text.data[start - 1] == ']'))
            continue;
        text_append(markup->out, str_slice(text, written, start));
        if (is_replaced)
            utf8_append(markup->out, c);
        else
            write_escape(markup, c);
        written = at;
    }
    text_append(markup->out, str_from(text, written));
}

static void end_tag(Markup *markup) {
    if (markup->is_in_tag)
        text_push(markup->out, '>');
    markup->is_in_tag = false;
}

static void begin_line(Markup *markup) {
    if (markup->indent.length > 0 && markup->has_begun)
        text_push(markup->out, '\n');
    for (size_t i = 0; i < markup->depth; i++)
        text_append(markup->out, markup->indent);
}

void markup_open(Markup *markup, Str name) {
    end_tag(markup);
    if (markup->depth > 0)
        begin_line(markup);
    text_push(markup->out, '<');
    write_name(markup, name);
    markup->depth++;
    markup->is_in_tag = markup->has_begun = true;
    markup->has_children = false;
}

void markup_attribute(Markup *markup, Str name, Str value) {
    if (!markup->is_in_tag && markup->status == OK)
        markup->status = raise_as(markup->ctx, EXCEPTION_SPARK, E_UNNAMED,
                                  "The XML attribute `%.*s` comes after its element's content.",
                                  STR_ARGUMENTS(name));
    text_push(markup->out, ' ');
    write_name(markup, name);
    text_add(markup->out, "=\"");
    write_escaped(markup, value, true);
    text_push(markup->out, '"');
}

void markup_text(Markup *markup, Str text) {
    end_tag(markup);
    write_escaped(markup, text, false);
}

void markup_close(Markup *markup, Str name) {
    markup->depth--;
    if (markup->is_in_tag) {
        text_push(markup->out, '/');
    } else {
        if (markup->has_children)
            begin_line(markup);
        text_add(markup->out, "</");
        text_append(markup->out, name);
    }
    text_push(markup->out, '>');
    markup->is_in_tag = false;
    markup->has_children = true;
}
