/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPX_LIB_NAMES_H
#define SPX_LIB_NAMES_H

#include <glib.h>
#include <string.h>

static inline gint compare_names(gconstpointer a, gconstpointer b)
{
	return strcmp(*(char * const *)a, *(char * const *)b);
}

static inline void sort_names(GPtrArray *names)
{
	g_ptr_array_sort(names, compare_names);
}

#endif /* SPX_LIB_NAMES_H */
