/* The instruction sets, in order of preference.
 *
 * Each header sets KL_HAS_ISA to 1 or 0. If it is 1, the header maps the name of each microkernel that it has to its
 * own version, unless an earlier header has mapped that name. A name that is still free gets the portable twin, in the
 * microkernel's contract under portable/. Define KL_PORTABLE to get the portable twins on every core. */
#ifndef KL_SELECT_H
#define KL_SELECT_H

/* clang-format off */
#include "kl_select_helium.h"
#include "kl_select_dsp.h"
#include "kl_select_vfp.h"
#include "kl_select_armv6m.h"
#include "kl_select_rv32.h"
/* clang-format on */

/* The assembly defines such a symbol for each instruction set that it was built for, and an export refers to the one
 * that its C needs. If the two disagree, the linker's complaint names the cause. */
#define KL_MARK_OF(isa) kl_build_the_S_files_with_the_flags_of_the_C_files_for_##isa
#if KL_HAS_HELIUM
#define KL_ASSEMBLY_MARK KL_MARK_OF(helium)
#elif KL_HAS_DSP
#define KL_ASSEMBLY_MARK KL_MARK_OF(dsp)
#elif KL_ONLY_ARMV6M
#define KL_ASSEMBLY_MARK KL_MARK_OF(armv6m)
#elif KL_HAS_ARMV6M
#define KL_ASSEMBLY_MARK KL_MARK_OF(armv7m)
#elif KL_HAS_RV32
#define KL_ASSEMBLY_MARK KL_MARK_OF(rv32)
#endif

#endif
