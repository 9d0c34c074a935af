// Included between the braces of an array: a ProtoField for each in the file of PROTO_FIELDS.
#define SCALAR(Message, field, number, type) {#Message, #field, number, PROTO_HANDLED},
#define NAMES(Message, field, number) {#Message, #field, number, PROTO_HANDLED},
#define CHILD(Message, field, number, Child) {#Message, #field, number, PROTO_HANDLED},
#define CHILDREN(Message, field, number, Child) {#Message, #field, number, PROTO_HANDLED},
#define IGNORED(Message, field, number) {#Message, #field, number, PROTO_IGNORED},
#define REFUSED(Message, field, number) {#Message, #field, number, PROTO_REFUSED},
#include PROTO_FIELDS
