/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hosts in the machine's own namespace. Each has a routing table numbered as its
 * netdev, and rules that lead there ahead of the local table:
 *
 *	from A iif lo lookup TABLE-A	what is sent from A leaves by A's NIC
 *	to A iif lo lookup TABLE-B	what is sent to A from no address leaves by another's
 *
 * The main table has the same routes, for the rest of what has no source yet.
 */
#ifndef SPXD_MACHINE_H
#define SPXD_MACHINE_H

#include "daemon/inventory.h"
#include "daemon/stack.h"

/* Whether a new host can have @address. */
bool machine_check_address(u32 address, GError **error);
/* Replaces the rules of @fabric's hosts, whose interfaces are in the store. */
bool machine_rules_set(const struct live_fabric *fabric, GError **error);
/* Removes the rules of hosts that are gone. Their routes have gone with their netdevs. */
void machine_rules_sweep(void);
bool machine_routes_set(struct nl_sock *sock, const struct live_node *host,
			const struct interface *interface, const struct route *routes, u32 count,
			GError **error);

#endif /* SPXD_MACHINE_H */
