/* summary.h - what one class file shows to dependents. */
#ifndef CLASSPATH_SUMMARY_H
#define CLASSPATH_SUMMARY_H

#include "classpath/draft.h"

/* Fills in `type`, which has only the name and release that its path gives. Fails only if memory
 * runs out: whatever can't be understood is hashed whole, and flagged. */
bool abi_summarize(Draft *draft, Bytes bytes, AbiClass *type, Error *error);

/* A fifth of all class files hold anonymous Java classes, which need not even be inflated if the
 * class around them has been read. Only names that may be anonymous, such as Outer$1, can be known
 * to be. */
bool abi_may_be_anonymous(Bytes name);
bool abi_known_anonymous(const Draft *draft, Bytes name);
void abi_forget_anonymous(Draft *draft);

#endif
