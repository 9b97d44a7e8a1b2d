/* The frames of kl_protocol.h, coded in place in one buffer. */
#ifndef KL_FRAME_H
#define KL_FRAME_H

#include <stddef.h>

#include "kl_protocol.h"

enum { KL_MAX_MESSAGE = sizeof(kl_reply) + KL_MAX_DATA, KL_MESSAGE_AT = 2 };

/* All zeros is an empty frame. */
typedef struct {
    uint32_t received;
    uint8_t bytes[KL_MESSAGE_AT + KL_MAX_MESSAGE + 4 + 1]; /* a zero, a COBS code, the message, its CRC, a zero */
} kl_frame;

/* Takes a byte from the line. Returns the length of the message at KL_MESSAGE_AT if this ends a sound frame, else 0. */
size_t kl_frame_receive(kl_frame *frame, uint8_t byte);

/* Turns the message at KL_MESSAGE_AT into a frame, and returns the frame's length. Drops what was being received. */
size_t kl_frame_encode(kl_frame *frame, size_t message_bytes);

#endif
