/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPX_LIB_HELP_H
#define SPX_LIB_HELP_H

#include "tools/lib/base/error.h"

bool help_word(const char *word);
/* Whether @words ask for help: `help`, `help link`, `link set help`, `run pair --help`. */
bool help_wanted(char **words);
/* The answer to such @words. The caller frees it. */
char *help_text(char **words, GError **error);

#endif /* SPX_LIB_HELP_H */
