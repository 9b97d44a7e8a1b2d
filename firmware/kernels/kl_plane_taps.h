#ifndef KL_PLANE_TAPS_H
#define KL_PLANE_TAPS_H

#include "kl_depthwise.h"

/* Any filter. A term is one tap, and its weight is an int8, from KL_FILTER_WEIGHTS_AT on. */
kl_plane_filter kl_plane_taps_portable, kl_plane_taps_armv6m;

#if KL_ONLY_ARMV6M
#define kl_plane_taps kl_plane_taps_armv6m
#else
#define kl_plane_taps kl_plane_taps_portable
#endif

#endif
