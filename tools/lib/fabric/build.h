/* SPDX-License-Identifier: GPL-2.0 */
/* Adding nodes and links, and removing links. A call that fails has added nothing. */
#ifndef SPX_LIB_BUILD_H
#define SPX_LIB_BUILD_H

#include "tools/lib/fabric/fabric.h"

struct growth {
	u64 hosts;
	u64 switches;
	u64 ports;		/* of both */
};

/* Whether @fabric may grow by so much, within the limits and the memory that there is. */
bool build_check_size(const struct fabric *fabric, struct growth growth, GError **error);
/* Sets @params to what a new node starts with, which its caller may then change. */
bool build_node_params(const struct fabric *fabric, enum spx_node_kind kind,
		       struct spx_params *params, GError **error);
/* @node needs no index or name. A host without SPX_PARAM_ADDRESS gets the next free one. */
bool build_node(struct fabric *fabric, const char *name, const struct node_info *node,
		GError **error);
bool build_link(struct fabric *fabric, struct place a, struct place b,
		const struct spx_params *params, GError **error);
bool build_uplink(struct fabric *fabric, struct place place, const struct uplink *uplink,
		  const struct spx_params *params, GError **error);
/* Removes the link at @place. The snapshot is then no longer loaded, but can still be read. */
bool build_unlink(struct fabric *fabric, struct place place, GError **error);
/* Gives @host and its gateways another /31, or the same one in the VRF of its tenant now. */
bool build_readdress(struct fabric *fabric, struct node *host, u32 address, GError **error);
/* Whether @place, if on a switch, can have its speed in the snapshot besides the others. */
bool build_check_load(const struct fabric *fabric, struct place place, GError **error);
/* Tells the back end of the interfaces and hosts that have changed. */
bool build_configure(struct fabric *fabric, GError **error);

#endif /* SPX_LIB_BUILD_H */
