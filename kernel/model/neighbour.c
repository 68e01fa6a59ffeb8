// SPDX-License-Identifier: GPL-2.0
/* A switch's neighbours. A cable rarely has more than one, so each port keeps its first. */
#include "kernel/model/switch.h"

struct listed_neighbour {
	struct spx_entry entry;
	struct spx_neighbour neighbour;
	unsigned int interface;
};

static u64 key_of(unsigned int interface, struct spx_ip address)
{
	return spx_mix(spx_ip_hash(address) + interface);
}

/* It is free while it has no address. */
static struct spx_neighbour *first_place(struct spx_switch *sw, unsigned int interface)
{
	return interface < sw->node.port_count ? &sw->node.ports[interface].neighbour : NULL;
}

struct spx_neighbour *spx_neighbour_find(struct spx_switch *sw, unsigned int interface,
					 struct spx_ip address)
{
	struct spx_neighbour *first = first_place(sw, interface);
	struct spx_entry *entry;

	if (!spx_ip_is_set(address))
		return NULL;
	if (first && spx_ip_equal(first->address, address))
		return first;
	for (entry = spx_table_find(&sw->neighbours, key_of(interface, address)); entry;
	     entry = spx_table_next(entry)) {
		struct listed_neighbour *listed = (struct listed_neighbour *)entry;

		if (listed->interface == interface &&
		    spx_ip_equal(listed->neighbour.address, address))
			return &listed->neighbour;
	}
	return NULL;
}

int spx_neighbour_set(struct spx_node *node, unsigned int interface, struct spx_ip address, u64 mac,
		      const char **why)
{
	struct spx_switch *sw = spx_switch_of(node);
	struct spx_neighbour *neighbour, *first;
	struct listed_neighbour *listed;

	if (spx_need_switch(node, why))
		return -EINVAL;
	if (!spx_ip_is_set(address))
		return spx_refuse(why, -EINVAL, "a neighbour needs an address");

	neighbour = spx_neighbour_find(sw, interface, address);
	first = first_place(sw, interface);
	if (!neighbour && first && !spx_ip_is_set(first->address))
		neighbour = first;
	if (!neighbour) {
		if (sw->neighbours.count == SPX_MAX_NEIGHBOURS)
			return spx_refuse(why, -ENOSPC, "a switch has at most 131072 neighbours");
		listed = spx_switch_ops(sw)->alloc(sizeof(*listed));
		if (!listed)
			return spx_no_memory(why);
		listed->interface = interface;
		spx_table_add(spx_switch_ops(sw), &sw->neighbours, &listed->entry,
			      key_of(interface, address));
		neighbour = &listed->neighbour;
	}
	neighbour->address = address;
	neighbour->mac = mac;
	return 0;
}

void spx_neighbour_remove(struct spx_node *node, unsigned int interface, struct spx_ip address)
{
	struct spx_switch *sw = spx_switch_of(node);
	struct spx_neighbour *neighbour = spx_neighbour_find(sw, interface, address);
	struct listed_neighbour *listed;

	if (!neighbour)
		return;
	if (neighbour == first_place(sw, interface)) {
		memset(neighbour, 0, sizeof(*neighbour));
		return;
	}
	listed = container_of(neighbour, struct listed_neighbour, neighbour);
	spx_table_remove(&sw->neighbours, &listed->entry);
	spx_switch_ops(sw)->free(listed);
}

bool spx_neighbour_was_used(struct spx_node *node, unsigned int interface, struct spx_ip address)
{
	struct spx_neighbour *neighbour;

	neighbour = spx_neighbour_find(spx_switch_of(node), interface, address);
	if (!neighbour || !neighbour->used)
		return false;
	neighbour->used = false;
	return true;
}
