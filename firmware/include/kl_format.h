/* Which payload formats this build of the runtime reads.
 *
 * Format 2 has regions and entry points. Reading it takes flash, RAM and a few cycles in each step, so it is off unless
 * a model needs it. Then the export turns it on in its copy of this file. Every source must see the same value. */
#ifndef KL_FORMAT_H
#define KL_FORMAT_H

#ifndef KL_FORMAT_2
#define KL_FORMAT_2 0
#endif

#endif
