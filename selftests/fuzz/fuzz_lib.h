/* SPDX-License-Identifier: GPL-2.0 */
/* What the libFuzzer targets share. */
#ifndef SPX_FUZZ_LIB_H
#define SPX_FUZZ_LIB_H

#include <stddef.h>
#include <stdint.h>

/* libFuzzer calls these. The first is optional. */
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif /* SPX_FUZZ_LIB_H */
