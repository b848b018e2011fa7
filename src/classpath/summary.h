/* summary.h - what one class file shows to dependents. */
#ifndef CLASSPATH_SUMMARY_H
#define CLASSPATH_SUMMARY_H

#include "classpath/draft.h"

/* Fills in `type`, which has only the name and release that its path gives. Fails only if memory
 * runs out: whatever can't be understood is hashed whole, and flagged. */
bool abi_summarize(Draft *draft, Bytes bytes, AbiClass *type, Error *error);

#endif
