/* SPDX-License-Identifier: GPL-2.0 */
/* What an earlier daemon has left. */
#ifndef SPXD_RECOVER_H
#define SPXD_RECOVER_H

#include "tools/lib/base/error.h"

/* Takes it over. Comes before the first session. */
bool recover_fabrics(GError **error);
/* Instead of that: deletes every fabric, and what is left of earlier ones. */
bool recover_clean(GError **error);

#endif /* SPXD_RECOVER_H */
