/* The interface that an application of TensorFlow Lite Micro uses, on top of kernlet's runtime.
 * Each header under tensorflow/ in an export leads here. The classes need C++11, and no source of their own. */
#ifndef KL_TFLM_H
#define KL_TFLM_H

#include "kl_tflm_port.h"
#include "kl_tflm_types.h"

#ifdef __cplusplus

/* Applications often rely on TFLM's headers to include these. */
#if __STDC_HOSTED__ && defined(__has_include)
#if __has_include(<algorithm>)
#include <algorithm>
#include <cmath>
#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <new>
#endif
#endif

#include "kl_tflm_interpreter.h"

#endif

#endif
