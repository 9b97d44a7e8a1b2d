/* Shared code: what the arithmetic of a Fourier transform needs for any element type. */
#ifndef KL_PARTS_H
#define KL_PARTS_H

#include "kl_element.h"

/* A butterfly is hundreds of tiny calls. Inlining them in a build that does not optimise would take tens of KB. */
#if defined(__OPTIMIZE__)
#define KL_ARITHMETIC KL_INLINE
#else
#define KL_ARITHMETIC static inline
#endif

#endif
