// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/fabric/address.h"
#include "tools/lib/fabric/build.h"
#include "tools/lib/fabric/restore.h"
#include "tools/lib/fabric/tenant.h"

static bool has_address(const struct fabric *fabric, const struct node *host, u32 address)
{
	for (const struct port *port = host->ports; port < host->ports + host->port_count; port++)
		if (port_is_cabled(port) &&
		    fabric_port(fabric, port_peer(port))->address != address_peer(address))
			return false;
	return host->address == address;
}

/* A tenant is stored before its hosts move, and dropped after they have moved back. */
static bool restore_tenant(struct fabric *fabric, const struct tenant *tenant, GError **error)
{
	for (u32 i = 0; i < tenant->hosts->len; i++) {
		struct node *host = fabric_node(fabric, g_array_index(tenant->hosts, u32, i));
		u32 address = tenant_address(fabric, tenant, i);

		if (!has_address(fabric, host, address) &&
		    !build_readdress(fabric, host, address, error))
			return false;
	}
	return true;
}

static void mark_interfaces(struct fabric *fabric, const struct node *node)
{
	u32 count = node->kind == SPX_NODE_HOST ? 1 : node->port_count;

	for (struct place place = { node->index, 0 }; place.port < count; place.port++)
		if (place.port < node->cages || port_has_link(fabric_port(fabric, place)))
			g_array_append_val(fabric->new_interfaces, place);
}

bool fabric_restore(struct fabric *fabric, GError **error)
{
	g_autofree char *tenants = NULL;

	if ((!fabric->loaded && !fabric_load(fabric, error)) ||
	    !fabric_call(fabric, tenants_get, &tenants, error))
		return false;

	/* The text is empty until there has been one. */
	fabric->lost_tenants |= !!*tenants;
	fabric->unrouted = true;
	for (u32 i = 0; i < fabric->tenants->len; i++)
		if (!restore_tenant(fabric, tenant_at(fabric->tenants, i), error))
			return false;
	for (u32 i = 0; i < fabric->nodes->len; i++)
		mark_interfaces(fabric, fabric_node(fabric, i));
	return true;
}
