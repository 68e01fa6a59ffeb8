/* SPDX-License-Identifier: GPL-2.0 */
/* spx, spxd and the modules work together only if they are of one release. */
#ifndef SPX_LIB_VERSION_H
#define SPX_LIB_VERSION_H

#include "tools/lib/base/error.h"
#include "uapi/spx_version.h"

/* What `spx version` prints: spx's, spxd's if @served, and the loaded modules'. */
char *version_text(bool served, bool json);
/* For spxd. @client is NULL if it has not said. */
bool version_check_client(const char *client, GError **error);
bool version_check_modules(GError **error);

#endif /* SPX_LIB_VERSION_H */
