/* SPDX-License-Identifier: GPL-2.0 */
/* Changes to a text by words and lines, which get further into a parser than changes to bytes. */
#ifndef SPX_FUZZ_WORDS_LIB_H
#define SPX_FUZZ_WORDS_LIB_H

#include "selftests/fuzz/fuzz_lib.h"

/* For LLVMFuzzerCustomMutator() of a target whose input has spx's commands or parameters */
size_t mutate_words(uint8_t *data, size_t size, size_t max_size, unsigned int seed);

#endif /* SPX_FUZZ_WORDS_LIB_H */
