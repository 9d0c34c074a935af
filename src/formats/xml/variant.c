// An element as a variant: an object of its attributes, texts and children, in which a name that
// comes more than once is an array. An element with nothing but one text is that value.
#include "formats/xml/xml_format.h"
#include "types/number_text.h"
#include "vector/variants.h"

typedef struct {
    const XmlOptions *options;
    VariantBuilder *builder;
    Arena *arena;
    Text name;
} Conversion;

typedef struct {
    Str name;
    LIST(const XmlNode *) nodes;
} Member;

typedef LIST(Member) MemberList;

static void add_text(const Conversion *conversion, Str text) {
    VariantBuilder *builder = conversion->builder;
    char digits[GROUPED_NUMBER_SIZE];
    bool truth;
    int64_t integer;
    Decimal decimal;
    if (!xml_value_text(conversion->options, &text))
        variant_add_null(builder);
    else if (boolean_parse_strictly(text, &truth))
        variant_add_integer(builder, VARIANT_BOOLEAN, truth);
    else if (integer_parse(text, &integer))
        variant_add_integer(builder, VARIANT_INTEGER, integer);
    else if (decimal_parse_exact(number_ungroup(text, digits), &decimal) == DECIMAL_PARSED)
        variant_add_decimal(builder, decimal.value, decimal.scale);
    else
        variant_add_bytes(builder, VARIANT_STRING, text);
}

static MemberList group_members(Conversion *conversion, const XmlNode *element) {
    const XmlOptions *options = conversion->options;
    Arena *arena = conversion->arena;
    MemberList members = {0};
    Map positions = {arena};
    const XmlNode *node = options->excludes_attributes ? xml_content(element) : element + 1;
    for (; node->kind != XML_CLOSE; node += xml_node_count(node)) {
        if (node->kind == XML_TEXT && xml_is_blank(node->text))
            continue;
        Str name = xml_field_name(options, node, &conversion->name);
        name.data = str_copy(arena, name);
        void **slot = map_slot(&positions, xml_fold_name(options, name, &conversion->name));
        if (!*slot) {
            list_push(arena, &members, (Member){name});
            *slot = (void *)members.count;
        }
        list_push(arena, &members.items[(size_t)*slot - 1].nodes, node);
    }
    return members;
}

static void add_node(Conversion *conversion, const XmlNode *node);

static void add_member(Conversion *conversion, const Member *member) {
    if (member->nodes.count == 1) {
        add_node(conversion, member->nodes.items[0]);
        return;
    }
    VariantContainer array = variant_begin(conversion->builder);
    FOR_EACH (node, member->nodes) {
        variant_begin_element(conversion->builder);
        add_node(conversion, *node);
    }
    variant_end_array(conversion->builder, array);
}

// The scanner has limited the depth.
static void add_node(Conversion *conversion, const XmlNode *node) {
    VariantBuilder *builder = conversion->builder;
    if (node->kind != XML_ELEMENT) {
        add_text(conversion, node->text);
        return;
    }
    MemberList members = group_members(conversion, node);
    if (members.count == 0) {
        variant_add_null(builder);
    } else if (members.count == 1 &&
               str_equal(members.items->name, conversion->options->value_tag)) {
        add_member(conversion, members.items);
    } else {
        VariantContainer object = variant_begin(builder);
        FOR_EACH (member, members) {
            variant_begin_member(builder, member->name);
            add_member(conversion, member);
        }
        variant_end_object(builder, object);
    }
}

Status xml_read_variant(const XmlOptions *options, VariantBuilder *builder, Arena *arena,
                        const XmlNode *node, Vector *column, size_t row) {
    Variant variant;
    add_node(&(Conversion){options, builder, arena, {arena}}, node);
    if (!variant_finish(builder, arena, &variant))
        return raise_variant_too_large(options->spelling.ctx);
    column_set_variant(column, row, variant);
    return OK;
}
