/* SPDX-License-Identifier: GPL-2.0 */
/* The difference between two of FRR's configurations, each indented by one space a level. */
#ifndef SPX_LIB_CONFIG_DIFF_H
#define SPX_LIB_CONFIG_DIFF_H

/* The commands that turn @before into @after, in the same form. The caller frees them. */
char *config_diff(const char *before, const char *after);

#endif /* SPX_LIB_CONFIG_DIFF_H */
