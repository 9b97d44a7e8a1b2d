#include "kl_frame.h"

#include "kl_crc.h"

enum { CRC_BYTES = 4, MAX_ENCODED = 1 + KL_MAX_MESSAGE + CRC_BYTES };

/* Each COBS code is the distance to the next, and stands where a zero was. */
static size_t decode(uint8_t *encoded, size_t bytes) {
    size_t at = 0;
    while (at < bytes) {
        const size_t distance = encoded[at];
        encoded[at] = 0;
        at += distance;
    }
    if (at != bytes || bytes <= 1 + CRC_BYTES) return 0;
    const size_t message_bytes = bytes - 1 - CRC_BYTES;
    const uint8_t *message = encoded + 1;
    return kl_crc32(0, message, message_bytes) == kl_load_unaligned(message + message_bytes) ? message_bytes : 0;
}

KL_SHARED size_t kl_frame_receive(kl_frame *frame, uint8_t byte) {
    uint8_t *encoded = frame->bytes + 1;
    const size_t received = frame->received;
    if (byte == 0) {
        frame->received = 0;
        return received <= MAX_ENCODED ? decode(encoded, received) : 0;
    }
    /* A frame that is too long stays one byte too long until its end. */
    if (received <= MAX_ENCODED) encoded[frame->received++] = byte;
    return 0;
}

KL_SHARED size_t kl_frame_encode(kl_frame *frame, size_t message_bytes) {
    uint8_t *message = frame->bytes + KL_MESSAGE_AT;
    kl_store_unaligned(message + message_bytes, kl_crc32(0, message, message_bytes));
    const size_t end = KL_MESSAGE_AT + message_bytes + CRC_BYTES;
    frame->bytes[0] = frame->bytes[1] = frame->bytes[end] = 0;
    for (size_t at = end - 1, next_zero = end; at > 0; at--) {
        if (frame->bytes[at] == 0) {
            frame->bytes[at] = (uint8_t)(next_zero - at);
            next_zero = at;
        }
    }
    frame->received = 0;
    return end + 1;
}
