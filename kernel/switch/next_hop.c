// SPDX-License-Identifier: GPL-2.0
/* Next hops, from Linux's two forms through ours to the model's. */
#include <linux/slab.h>

#include "kernel/compat.h"
#include "kernel/switch/route.h"
#include "kernel/switch/topology.h"

static void spx_paths_add(struct spx_paths *paths, struct net_device *netdev,
			  struct spx_fib_hop hop)
{
	enum spx_role role = netdev ? spx_role_of(netdev) : SPX_ROLE_FOREIGN;

	if (!hop.blackhole) {
		if (role == SPX_ROLE_FOREIGN || role == SPX_ROLE_TUNNEL)
			paths->elsewhere = true;
		else
			paths->inside = true;
		paths->stacked |= role != SPX_ROLE_PORT;
		paths->encapsulated |= hop.encapsulated;
	}

	hop.ifindex = netdev ? netdev->ifindex : 0;
	if (paths->hops)
		paths->hops[paths->count] = hop;
	paths->count++;
}

void spx_paths_add_common(struct spx_paths *paths, const struct fib_nh_common *hop)
{
	spx_paths_add(paths, hop->nhc_dev, (struct spx_fib_hop) {
		.gateway = spx_ip_of(hop->nhc_gw_family, &hop->nhc_gw),
		.weight = clamp(hop->nhc_weight, 1, U16_MAX),
		.encapsulated = hop->nhc_lwtstate,
	});
}

void spx_paths_add_single(struct spx_paths *paths, const struct nh_notifier_single_info *hop,
			  unsigned int weight)
{
	spx_paths_add(paths, hop->dev, (struct spx_fib_hop) {
		.gateway = spx_ip_of(hop->gw_family, &hop->ipv6),
		.id = spx_next_hop_id(hop),
		.weight = weight,
		.blackhole = hop->is_reject,
		.encapsulated = hop->has_encap,
	});
}

/* Paths that all avoid the switch, as to a management network, are Linux's own affair. */
const char *spx_paths_refusal(const struct spx_paths *paths)
{
	if (!paths->inside)
		return NULL;
	if (paths->encapsulated)
		return "an spx switch cannot encapsulate; use a plain next hop";
	if (paths->elsewhere)
		return "an spx switch cannot mix its ports with other devices; use only ports";
	if (paths->count > SPX_MAX_SWITCH_PORTS)
		return "an spx switch takes " __stringify(SPX_MAX_SWITCH_PORTS)
		       " next hops at most; use fewer";
	return NULL;
}

/* Also has Linux find the gateway. Returns false if the hop's packets go to Linux. */
bool spx_hop_translate(struct spx_swdev *sw, const struct spx_fib_hop *hop, struct spx_next_hop *to)
{
	int interface;

	*to = (struct spx_next_hop){ .interface = SPX_HOP_BLACKHOLE, .weight = hop->weight };
	if (hop->blackhole)
		return true;

	interface = hop->encapsulated ? -EOPNOTSUPP : spx_egress_interface_id(sw, hop->ifindex);
	if (interface < 0) {
		to->interface = SPX_HOP_EXTERNAL;
		return false;
	}

	to->interface = interface;
	to->gateway = hop->gateway;
	if (spx_ip_is_set(hop->gateway))
		spx_neighbour_resolve(sw, interface, hop->gateway);
	return true;
}

/* Returns hops to kvfree(), or NULL. They are @offloaded unless all go to Linux. */
struct spx_next_hop *spx_paths_translate(struct spx_swdev *sw, const struct spx_paths *paths,
					 bool *offloaded)
{
	struct spx_next_hop *hops = kvmalloc_array(paths->count, sizeof(*hops), GFP_KERNEL);

	*offloaded = false;
	for (unsigned int i = 0; hops && i < paths->count; i++)
		*offloaded |= spx_hop_translate(sw, &paths->hops[i], &hops[i]);
	return hops;
}
