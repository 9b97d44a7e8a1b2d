/* The serial protocol between the host and the agent. The host asks and the agent answers, one request at a time.
 * A frame is a zero byte, the COBS encoding of a message, and a zero byte. A message is a kl_request or a kl_reply,
 * up to KL_MAX_DATA bytes of data, and zlib's CRC-32 of both. Everything is little-endian. */
#ifndef KL_PROTOCOL_H
#define KL_PROTOCOL_H

#include "kl_payload.h"

enum {
    KL_PROTOCOL_VERSION = 1,
    KL_MAX_DATA = 224,   /* keeps a message within one COBS block, so that the agent can code it in place */
    KL_REPLY_FLAG = 0x80 /* added to a reply's command, so that a line that echoes misleads neither side */
};

/* `at` and `bytes` are the request's fields. */
enum {
    KL_COMMAND_HELLO = 1,        /* opens the request's session; the reply's data is a kl_hello */
    KL_COMMAND_KERNELS = 2,      /* the reply's data is the uint16_t ids of the kernels, from number `at` on */
    KL_COMMAND_WRITE = 3,        /* copies the data into the arena at `at` */
    KL_COMMAND_READ = 4,         /* the reply's data is `bytes` bytes of the arena at `at` */
    KL_COMMAND_CHECKSUM = 5,     /* the reply's value is the CRC-32 of `bytes` bytes of the arena at `at` */
    KL_COMMAND_RESET = 6,        /* kl_model_reset or, if `at` is 1, kl_model_reload */
    KL_COMMAND_BEGIN = 7,        /* kl_model_begin_entry(at) */
    KL_COMMAND_RUN = 8,          /* kl_model_run_until(at); the reply's value is the ticks that it took */
    KL_COMMAND_UPDATE_BEGIN = 9, /* starts a payload of `bytes` bytes in the spare slot */
    KL_COMMAND_UPDATE_DATA = 10, /* appends the data, which must start at `at` */
    KL_COMMAND_UPDATE_END = 11   /* checks the new payload, switches to it and loads it */
};

/* Statuses beside those of the runtime. */
enum {
    KL_ERROR_SLOT_SIZE = 32, /* there is no spare slot, or the payload is larger than it */
    KL_ERROR_FLASH = 33,     /* an erase or a write failed, or read back wrong */
    KL_ERROR_REQUEST = 34,   /* unknown, out of range or out of order */
    KL_ERROR_SESSION = 35,   /* the session is not open: the board was reset, or another host took over */
    KL_ERROR_FAULT = 36      /* the processor faulted; the reply's value is the address of the instruction */
};

typedef struct {
    uint32_t session;  /* random and not 0 */
    uint16_t sequence; /* one more than the last. A repeat gets the same reply, and changes nothing */
    uint16_t command;  /* KL_COMMAND_* */
    uint32_t at;
    uint32_t bytes;
} kl_request;
KL_ASSERT_SIZE(kl_request, 16);

typedef struct {
    uint32_t session; /* these three repeat the request's */
    uint16_t sequence;
    uint16_t command;
    uint16_t status;
    uint16_t stack_bytes; /* that KL_COMMAND_RUN used; 0 if the firmware does not measure it */
    uint32_t step;        /* the next step or, with a status, the step at fault */
    uint32_t value;
} kl_reply;
KL_ASSERT_SIZE(kl_reply, 20);

typedef struct {
    uint16_t protocol_version; /* every version keeps this field, and all of the request and reply before it */
    uint16_t format_version;   /* the oldest payload format that the firmware reads */
    uint32_t arena_bytes;
    uint32_t slot_bytes;    /* the largest payload that an update can bring; 0 without a spare slot */
    uint32_t load_status;   /* why no model is loaded, if none is */
    uint32_t checksum;      /* of the loaded model's header */
    uint32_t payload_bytes; /* of the loaded model; 0 if there is none */
} kl_hello;
KL_ASSERT_SIZE(kl_hello, 24);

/* Follows the kl_hello if the firmware reads format 2. Other firmware ignores `at` in RESET and BEGIN. */
typedef struct {
    uint32_t newest_format;
    uint32_t bank_bytes[8]; /* of the bank for each region; 0 if that region goes into the arena */
} kl_hello_banks;
KL_ASSERT_SIZE(kl_hello_banks, 36);

/* A flash slot is a mark, then a payload. The mark is written last. */
typedef struct {
    uint32_t generation; /* one more than that of the slot it replaces */
    uint32_t seal;       /* the CRC-32 of `generation`, continued from the payload's checksum */
} kl_slot_mark;
KL_ASSERT_SIZE(kl_slot_mark, 8);

#endif
