#include "cluster/link.h"

#include "cluster/fragment.h"

static Status channel_of(Ctx *ctx, const Link *link, Channel *out) {
    *out = (Channel){ctx, link->socket, link->stopping, "The process that talks to Ray"};
    return link->is_broken ? raise_error(ctx, E_OPERATION_CANCELED, "The operation was canceled.")
                           : OK;
}

static Status note(Link *link, Status status) {
    link->is_broken |= status != OK;
    return status;
}

Status link_send(Ctx *ctx, Link *link, LinkMessage kind, Str head, Str body) {
    Channel channel;
    TRY(channel_of(ctx, link, &channel));
    return note(link, channel_send_parts(&channel, (MessageKind)kind, head, body));
}

Status link_receive(Ctx *ctx, Link *link, Arena *arena, LinkMessage expected, Str *body) {
    Channel channel;
    MessageKind kind;
    TRY(channel_of(ctx, link, &channel));
    TRY(note(link, channel_receive(&channel, arena, &kind, body)));
    switch ((LinkMessage)kind) {
    case LINK_FAILED: return raise_encoded(ctx, *body);
    case LINK_LOST: return raise_error(ctx, E_SHUFFLE_OUTPUT_LOST, "%.*s", STR_ARGUMENTS(*body));
    case LINK_BROKEN:
        return raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED, "%.*s", STR_ARGUMENTS(*body));
    default: return wire_check(&(Wire){ctx, .is_damaged = (LinkMessage)kind != expected});
    }
}

Status link_append(Ctx *ctx, Link *link, uint64_t piece, Str frame) {
    LOCKED(&link->mutex);
    return link_send(ctx, link, LINK_APPEND, WORDS(piece), frame);
}

Status link_read(Ctx *ctx, Link *link, Arena *arena, uint64_t piece, uint64_t frame, Str *out) {
    LOCKED(&link->mutex);
    TRY(link_send(ctx, link, LINK_READ, WORDS(piece, frame), STR("")));
    return link_receive(ctx, link, arena, LINK_FRAME, out);
}
