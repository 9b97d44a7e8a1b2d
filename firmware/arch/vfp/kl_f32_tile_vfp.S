/* A multiply-accumulate is a VMUL and a VADD: VFMA would round only once, and VMLA takes three cycles on the M4.
 * No instruction uses the result of the one before it, which would stall. */
#include "kl_assembly.h"

#if KL_HAS_VFP

/* Adds x times each of four weights to four sums, through s12 to s15. */
.macro accumulate x, w0, w1, w2, w3, sum0, sum1, sum2, sum3
    vmul.f32 s12, \x, \w0
    vmul.f32 s13, \x, \w1
    vmul.f32 s14, \x, \w2
    vmul.f32 s15, \x, \w3
    vadd.f32 \sum0, \sum0, s12
    vadd.f32 \sum1, \sum1, s13
    vadd.f32 \sum2, \sum2, s14
    vadd.f32 \sum3, \sum3, s15
.endm

/* The next one or two weights of each filter, from r4 to r7, into s0, s2, s4 and s6 and the registers after them. */
.macro load_one_weight
    vldmia r4!, {s0}
    vldmia r5!, {s2}
    vldmia r6!, {s4}
    vldmia r7!, {s6}
.endm

.macro load_two_weights
    vldmia r4!, {s0, s1}
    vldmia r5!, {s2, s3}
    vldmia r6!, {s4, s5}
    vldmia r7!, {s6, s7}
.endm

.macro one_value patch, sums:vararg
    vldmia \patch!, {s8}
    accumulate s8, s0, s2, s4, s6, \sums
.endm

.macro two_values patch, sums:vararg
    vldmia \patch!, {s8, s9}
    accumulate s8, s0, s2, s4, s6, \sums
    accumulate s9, s1, s3, s5, s7, \sums
.endm

/* Four by four is the squarest tile whose sums leave room for two values of each filter, so it loads the least.
 *   r0 sums   r3 pairs left   r4-r7 filters   r1, r2, r12, lr patches   s16-s31 the sums */
kl_function kl_f32_tile_vfp
    push {r4-r7, lr}
    vpush {s16-s31}
    ldm r2, {r4-r7}
    ldr lr, [r1, #12]
    ldr r12, [r1, #8]
    ldr r2, [r1, #4]
    ldr r1, [r1]
    vldmia r0, {s16-s31}
    lsrs r3, r3, #1
    bcc 1f
    load_one_weight
    one_value r1, s16, s17, s18, s19
    one_value r2, s20, s21, s22, s23
    one_value r12, s24, s25, s26, s27
    one_value lr, s28, s29, s30, s31
1:  beq 3f
2:  load_two_weights
    two_values r1, s16, s17, s18, s19
    two_values r2, s20, s21, s22, s23
    two_values r12, s24, s25, s26, s27
    two_values lr, s28, s29, s30, s31
    subs r3, r3, #1
    bne 2b
3:  vstmia r0, {s16-s31}
    vpop {s16-s31}
    pop {r4-r7, pc}
kl_end kl_f32_tile_vfp

/*   r0 sums   r1 patch   r3 pairs left   r4-r7 filters   s16-s19 the sums */
kl_function kl_f32_tile_row_vfp
    push {r4-r7, lr}
    vpush {s16-s19}
    ldm r2, {r4-r7}
    vldmia r0, {s16-s19}
    lsrs r3, r3, #1
    bcc 1f
    load_one_weight
    one_value r1, s16, s17, s18, s19
1:  beq 3f
2:  load_two_weights
    two_values r1, s16, s17, s18, s19
    subs r3, r3, #1
    bne 2b
3:  vstmia r0, {s16-s19}
    vpop {s16-s19}
    pop {r4-r7, pc}
kl_end kl_f32_tile_row_vfp

#endif
