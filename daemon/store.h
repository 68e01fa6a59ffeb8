/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a fabric has outside the kernel's model. It outlives the daemon, in a
 * tmpfs of the fabric's own, FABRICS_DIR/FABRIC:
 *
 *	netns/NODE	the node's namespace. NETNS_DIR/FABRIC-NODE is only a name for it,
 *			which the user may remove, or give to another namespace.
 *	hosts		NETNS_ETC_DIR/FABRIC-NODE/hosts links here
 *	interfaces	each struct interface, as it was configured
 *	agenda, tenants	text of the library's
 *	frr/NODE/	see frr.c
 *	adding		see journal.h
 *	unfinished	is there until the command or file that makes the fabric has succeeded,
 *			and again while the fabric is deleted
 */
#ifndef SPXD_STORE_H
#define SPXD_STORE_H

#include "daemon/util.h"
#include "tools/lib/backend.h"

bool store_create(const char *fabric, GError **error);
bool store_exists(const char *fabric);
bool store_is_unfinished(const char *fabric);
bool store_set_unfinished(const char *fabric, bool unfinished, GError **error);
/* With its nodes. */
void store_remove(const char *fabric);
/* Removes what is left of all fabrics but those named in @alive. */
void store_sweep(GPtrArray *alive);

/* Keeps the thread's namespace as that of @node, with a name for `ip netns` if @named. */
bool store_add_node(const char *fabric, const char *node, bool named, GError **error);
void store_remove_node(const char *fabric, const char *node);
char *store_netns_path(const char *fabric, const char *node);

bool store_set_hosts(const char *fabric, const struct host_name *hosts, u32 count,
		     GError **error);

/* An interface that is not configured is all zeros. */
bool store_get_interface(const char *fabric, u32 node, u32 port, struct interface *interface,
			 GError **error);
bool store_set_interface(const char *fabric, const struct interface *interface, GError **error);
void store_clear_interfaces(const char *fabric, u32 first_node);

/* A @file that was never set has "". */
bool store_get_text(const char *fabric, const char *file, char **text, GError **error);
bool store_set_text(const char *fabric, const char *file, const char *text, GError **error);

#endif /* SPXD_STORE_H */
