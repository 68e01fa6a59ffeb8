/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The numbers by which files of flows know hosts. A host has the id that its
 * topology file or `host add` gave it, or else its position among the hosts.
 */
#ifndef SPX_LIB_HOST_ID_H
#define SPX_LIB_HOST_ID_H

#include "tools/lib/fabric/fabric.h"

/* Valid for as long as the snapshot. The caller unrefs it. */
GHashTable *hosts_by_id(const struct fabric *fabric);
/* NULL if no host has @id. */
struct node *host_with_id(GHashTable *hosts, u64 id);
/* Appends " id N" if @node is a host that was given one. */
void host_id_print(GString *out, const struct node *node);

#endif /* SPX_LIB_HOST_ID_H */
