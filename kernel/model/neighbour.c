// SPDX-License-Identifier: GPL-2.0
/* The neighbours of a switch port. Address 0 marks the first place as empty. */
#include "kernel/model/switch.h"

struct spx_neighbour *spx_neighbour_find(struct spx_port *port, struct spx_ip address)
{
	if (!spx_ip_is_set(address))
		return NULL;
	if (spx_ip_equal(port->neighbour.address, address))
		return &port->neighbour;
	for (u32 i = 0; i < port->more_count; i++)
		if (spx_ip_equal(port->more_neighbours[i].address, address))
			return &port->more_neighbours[i];
	return NULL;
}

int spx_neighbour_set(struct spx_port *port, struct spx_ip address, u64 mac, const char **why)
{
	struct spx_neighbour *neighbour = spx_neighbour_find(port, address);

	if (!spx_ip_is_set(address))
		return spx_refuse(why, -EINVAL, "a neighbour needs an address");
	if (!neighbour && !spx_ip_is_set(port->neighbour.address))
		neighbour = &port->neighbour;
	if (!neighbour) {
		if (port->more_count + 1 == SPX_MAX_NEIGHBOURS)
			return spx_refuse(why, -ENOSPC, "a port has at most 1024 neighbours");
		neighbour = spx_array_reserve(port->node->fabric->ops, port->more_neighbours,
					      &port->more_capacity, port->more_count + 1,
					      sizeof(*neighbour));
		if (!neighbour)
			return spx_no_memory(why);
		port->more_neighbours = neighbour;
		neighbour += port->more_count++;
		neighbour->used = false;
	}
	neighbour->address = address;
	neighbour->mac = mac;
	return 0;
}

void spx_neighbour_remove(struct spx_port *port, struct spx_ip address)
{
	struct spx_neighbour *neighbour = spx_neighbour_find(port, address);

	if (neighbour && port->more_count)
		*neighbour = port->more_neighbours[--port->more_count];
	else if (neighbour)
		memset(neighbour, 0, sizeof(*neighbour));
}

bool spx_neighbour_was_used(struct spx_port *port, struct spx_ip address)
{
	struct spx_neighbour *neighbour = spx_neighbour_find(port, address);

	if (!neighbour || !neighbour->used)
		return false;
	neighbour->used = false;
	return true;
}
