/* SPDX-License-Identifier: GPL-2.0 */
/* jansson, with GLib's memory. */
#ifndef SPX_LIB_JSON_H
#define SPX_LIB_JSON_H

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* One line. The caller frees it. */
char *json_line(const json_t *value);

#endif /* SPX_LIB_JSON_H */
