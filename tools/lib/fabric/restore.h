/* SPDX-License-Identifier: GPL-2.0 */
/* Finishing a change that failed half-way, or whose spxd died. */
#ifndef SPX_LIB_RESTORE_H
#define SPX_LIB_RESTORE_H

#include "tools/lib/fabric/fabric.h"

/*
 * Makes the hosts' addresses fit the stored tenants, and has the next fabric_commit()
 * describe every interface and router again. The back end touches only what differs.
 */
bool fabric_restore(struct fabric *fabric, GError **error);

#endif /* SPX_LIB_RESTORE_H */
