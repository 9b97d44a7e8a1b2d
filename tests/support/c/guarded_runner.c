/* Runs forged steps on a core in QEMU, whose MPU or PMP leaves open only the code, the stack, the payload and the
 * arena's regions. ASan sees neither the tuned loops nor a size_t of 32 bits; this does. It reports through
 * semihosting. */
#include "forgery.h"
#include "kl_regions.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
enum { GRANULE = 32, PRINT = 0x04, EXIT = 0x18, SUCCESS = 0x20026, FAILURE = 0x20023 };
enum { MOST_REGIONS = 6, REGION_PITCH = 0x10000 }; /* the PMP has entries for no more */

extern const kl_kernel kl_all_kernels[];
extern const uint32_t jobs[]; /* the seed, the forgeries for each payload, and payloads up to a word of 0 */
extern uint8_t stack_top[], payload[], arena[];

void start(void);
void fail(void);

#ifdef __riscv
#define WRITE_CSR(name, value) __asm__ volatile(".option arch, +zicsr\n csrw " #name ", %0" ::"r"(value) : "memory")

__asm__(".section .vectors, \"ax\"\n la sp, stack_top\n j start\n .balign 4\n trap: la sp, stack_top\n j fail\n .text");
extern const uint8_t trap[];

static void call_host(uint32_t operation, const void *argument) {
    register uint32_t a0 __asm__("a0") = operation;
    register const void *a1 __asm__("a1") = argument;
    __asm__ volatile(
        ".balign 16\n .option push\n .option norvc\n slli x0, x0, 31\n ebreak\n srai x0, x0, 7\n .option pop"
        : "+r"(a0)
        : "r"(a1)
        : "memory");
}

static void prepare(void) {
    WRITE_CSR(mtvec, trap);
}

/* Each pair of addresses bounds a range, and the second of them has its rights. */
static void open_memory(const kl_header *header, const kl_region *regions) {
    enum { READ = 0x09, WRITE = 0x0B, ALL = 0x0F };
    uint32_t bounds[3 + 2 * MOST_REGIONS] = {(uint32_t)stack_top, (uint32_t)payload,
                                             (uint32_t)payload + header->payload_bytes};
    for (uint32_t index = 0; index < MOST_REGIONS; index++) {
        bounds[3 + 2 * index] = (uint32_t)regions[index].memory;
        bounds[4 + 2 * index] = (uint32_t)regions[index].memory + regions[index].bytes;
    }
    __asm__ volatile(".option arch, +zicsr\n .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14\n"
                     "lw t0, 4 * \\n(%0)\n srli t0, t0, 2\n csrw pmpaddr\\n, t0\n .endr" ::"r"(bounds)
                     : "t0", "memory");
    WRITE_CSR(pmpcfg0, ALL | READ << 16);
    WRITE_CSR(pmpcfg1, WRITE | WRITE << 16);
    WRITE_CSR(pmpcfg2, WRITE | WRITE << 16);
    WRITE_CSR(pmpcfg3, WRITE | WRITE << 16);
}

/* With MPRV set, loads and stores are checked as a user's. */
static void guard(bool on) {
    WRITE_CSR(mstatus, on << 17);
}
#else
__asm__(".section .vectors, \"a\"\n .word stack_top, start, fail, fail\n .text");

static void call_host(uint32_t operation, const void *argument) {
    register uint32_t r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
}

/* The core is a Cortex-M55 for every build, so it is told to trap what an Armv6-M would. */
static void prepare(void) {
    enum { UNALIGN_TRP = 1 << 3, DIV_0_TRP = 1 << 4 };
    REGISTER(0xE000ED88) = 0xF << 20;
    REGISTER(0xE000ED14) |= DIV_0_TRP | (KL_ONLY_ARMV6M ? UNALIGN_TRP : 0);
    REGISTER(0xE000EDC0) = 0x44; /* normal memory */
}

static void open_range(uint32_t number, const void *first, uint32_t bytes, bool is_read_only) {
    REGISTER(0xE000ED98) = number;
    REGISTER(0xE000ED9C) = (uint32_t)first / GRANULE * GRANULE | (is_read_only ? 4 : 0);
    REGISTER(0xE000EDA0) = ((uint32_t)first + bytes - 1) / GRANULE * GRANULE | (bytes > 0);
}

static void open_memory(const kl_header *header, const kl_region *regions) {
    open_range(0, NULL, (uint32_t)stack_top, false);
    open_range(1, payload, header->payload_bytes, true);
    for (uint32_t index = 0; index < MOST_REGIONS; index++) {
        open_range(2 + index, regions[index].memory, regions[index].bytes, false);
    }
}

static void guard(bool on) {
    REGISTER(0xE000ED94) = on;
    __asm__ volatile("dsb\n isb" ::: "memory");
}
#endif

static void print_word(uint32_t word) {
    char text[10] = "........ ";
    for (int digit = 0; digit < 8; digit++) text[digit] = "0123456789abcdef"[word >> (28 - 4 * digit) & 15];
    call_host(PRINT, text);
}

static const kl_step *running;

/* Prints the kernel's id and the forged payload. */
void fail(void) {
    guard(false);
    call_host(PRINT, "\nfault ");
    print_word(running->kernel);
    for (uint32_t at = 0; at < ((const kl_header *)payload)->payload_bytes; at += 4) print_word(REGISTER(payload + at));
    call_host(EXIT, (const void *)FAILURE);
}

/* The MPU opens whole granules, so only one end of a region can be flush with closed memory. */
static void lay_out(kl_model *model, bool is_end_flush) {
    const kl_header *header = model->header;
    kl_region regions[MOST_REGIONS];
    /* Bytes of every kind, or small words, which pass for indices. */
    const bool is_small = next_random() % 2;
    for (uint32_t index = 0; index < MOST_REGIONS; index++) {
        const uint32_t bytes = index < kl_region_count(header) ? kl_region_bytes(header, index) : 0;
        uint8_t *memory = arena + index * REGION_PITCH + (is_end_flush ? -bytes % GRANULE : 0);
        for (uint32_t at = 0; at < bytes; at += 4) REGISTER(memory + at) = next_random() >> 30 * is_small;
        regions[index] = (kl_region){memory, bytes};
    }
#if KL_FORMAT_2
    kl_span *span = model->spans;
    for (uint32_t index = MOST_REGIONS, start = header->arena_bytes; index--;) {
        if (regions[index].bytes) *span++ = (kl_span){start -= regions[index].bytes, regions[index].memory};
    }
#endif
    open_memory(header, regions);
}

static uint32_t run_forgeries(const kl_header *honest, uint32_t count, bool is_end_flush) {
    kl_header *header = __builtin_memcpy(payload, honest, honest->payload_bytes);
    header->payload_bytes += -header->payload_bytes % GRANULE;
    if (!kl_has_layout(header)) header->arena_bytes += GRANULE - header->arena_bytes % GRANULE;
    kl_model model = {.header = header, .arena = arena, .kernels = kl_all_kernels};
    lay_out(&model, is_end_flush);
    uint32_t accepted = 0;
    while (count-- && header->step_count) {
        forgery done;
        running = kl_steps(header) + next_random() % header->step_count;
        if (forge(&model, running, &done)) {
            accepted++;
            guard(true);
            kl_find_kernel(kl_all_kernels, running->kernel)->run(&model, record_of(&model, running));
            guard(false);
        }
        undo(&done);
    }
    return accepted;
}

/* For each payload it prints how many forgeries were accepted and run. */
void start(void) {
    prepare();
    random_state = jobs[0];
    for (const uint32_t *job = jobs + 2; *job; job += (((const kl_header *)job)->payload_bytes + 3) / 4) {
        const kl_header *honest = (const kl_header *)job;
        const uint32_t half = jobs[1] / 2, accepted = run_forgeries(honest, half, false);
        print_word(accepted + run_forgeries(honest, jobs[1] - half, true));
    }
    call_host(EXIT, (const void *)SUCCESS);
}
