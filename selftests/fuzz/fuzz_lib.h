/* SPDX-License-Identifier: GPL-2.0 */
/* What the libFuzzer targets share. */
#ifndef SPX_FUZZ_LIB_H
#define SPX_FUZZ_LIB_H

#include <stddef.h>
#include <stdint.h>

/* libFuzzer calls these. All but the last are optional. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed);
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Its own way to change an input */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

#endif /* SPX_FUZZ_LIB_H */
