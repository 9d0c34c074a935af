// XML records to and from vectors, for from_xml and to_xml and for files alike.
#pragma once

#include "formats/guess.h"
#include "formats/records.h"
#include "formats/scalars.h"
#include "formats/xml/tree.h"
#include "types/variant/variant.h"

// The options that reading, inferring and writing share.
typedef struct {
    Str row_tag, attribute_prefix, value_tag;
    Str null_value; // without data if there is none
    bool trims, excludes_attributes, ignores_namespace, is_case_sensitive;
    Spelling spelling;
} XmlOptions;

Status xml_options_read(Ctx *ctx, SettingList options, PatternUse use, XmlOptions *out);
Status xml_check_tag(Ctx *ctx, const char *key, Str tag);
// The name of the field that an element, an attribute or a text belongs to. It may be in `room`.
Str xml_field_name(const XmlOptions *options, const XmlNode *node, Text *room);
// The same name in the form that is compared. `room` may be the one that holds it.
Str xml_fold_name(const XmlOptions *options, Str name, Text *room);
// Trims it, if the options say to. False if it spells NULL.
bool xml_value_text(const XmlOptions *options, Str *text);

// ---- Reading. A parser lives in ctx->arena, and is for one thread.

typedef struct XmlParser XmlParser;

// `type` is a STRUCT or a VARIANT, and is nullable throughout.
Status xml_parser_new(Ctx *ctx, const Type *type, SettingList options, XmlParser **out);
const RecordPolicy *xml_parser_policy(const XmlParser *parser);
// Adds a row to a column (see columns.h), which borrows from the nodes' strings. If the record
// does not fit, the row has what Spark would keep of it, and `fits` is false.
Status xml_parser_add(XmlParser *parser, Arena *arena, const XmlNode *record, Vector *column,
                      bool *fits);

// As scalar_parser_find.
Status xml_scalar_parser_find(Spelling *spelling, const Type *type, ScalarParser **out);
// Sets a row of a VARIANT column to the contents of an element.
Status xml_read_variant(const XmlOptions *options, VariantBuilder *builder, Arena *arena,
                        const XmlNode *node, Vector *column, size_t row);

// ---- Inferring

typedef struct XmlInference XmlInference;

Status xml_inference_new(Ctx *ctx, SettingList options, XmlInference **out);
// `scratch` may be rewound afterwards.
void xml_inference_add(XmlInference *inference, Arena *scratch, const XmlNode *record);
Status xml_inference_add_malformed(XmlInference *inference, Str text, const char *problem);
void xml_inference_merge(XmlInference *inference, const XmlInference *other);
const Type *xml_inference_schema(const XmlInference *inference);

// ---- Writing. A printer lives in ctx->arena, and threads may share it.

typedef struct XmlPrinter XmlPrinter;

// `type` is a STRUCT or a VARIANT.
Status xml_printer_new(Ctx *ctx, const Type *type, SettingList options, XmlPrinter **out);
// One element, inside `depth` others. The vector is flat.
Status xml_printer_add(const XmlPrinter *printer, Ctx *ctx, const Vector *vector, size_t row,
                       size_t depth, Text *out);
