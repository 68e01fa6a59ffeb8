/* SPDX-License-Identifier: GPL-2.0 */
/* The web page: the files of tools/web/, put together as one. */
#ifndef SPX_LIB_PAGE_H
#define SPX_LIB_PAGE_H

#include <glib.h>
#include <jansson.h>

/* From page_files.S */
extern const char page_html[], page_style[], page_script[];

/* It shows @report, {"fabrics": [snapshots]}; or, if that is NULL, what its server says. */
GString *page_new(const json_t *report);

#endif /* SPX_LIB_PAGE_H */
