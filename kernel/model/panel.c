// SPDX-License-Identifier: GPL-2.0
/* The models of switch, and port splits. Documentation/devlink.md says what is unconfirmed. */
#include "kernel/model/classifier.h"
#include "kernel/model/panel.h"
#include "kernel/model/port.h"

const char * const spx_switch_model_names[__SPX_MODEL_COUNT] = {
	[SPX_MODEL_SN5600] = "sn5600",
	[SPX_MODEL_SN5400] = "sn5400",
	[SPX_MODEL_SN6800] = "sn6800",
	[SPX_MODEL_GENERIC] = "generic",
};

static const struct spx_switch_spec specs[__SPX_MODEL_COUNT] = {
	/*		       board	 asic	       cages, lanes, Mb/s */
	[SPX_MODEL_SN5600] = { "SN5600", "Spectrum-4",  64, 8, 800000 },
	[SPX_MODEL_SN5400] = { "SN5400", "Spectrum-4",  64, 8, 400000 },
	[SPX_MODEL_SN6800] = { "SN6800", "Spectrum-6", 512, 4, 800000 },
	/* No product: for what other tools' topologies ask, such as an NVSwitch. */
	[SPX_MODEL_GENERIC] = { "generic", "generic", 512, 80, SPX_MAX_SPEED },
};

const struct spx_switch_spec *spx_switch_spec(enum spx_switch_model model)
{
	return model < __SPX_MODEL_COUNT ? &specs[model] : NULL;
}

unsigned int spx_panel_slots(enum spx_switch_model model, unsigned int ports)
{
	return ports <= specs[model].cages ? ports * SPX_MAX_SPLIT : ports;
}

unsigned int spx_node_cages(const struct spx_node *node)
{
	return node->cages;
}

unsigned int spx_node_slots(const struct spx_node *node)
{
	return node->slots;
}

const struct spx_switch_spec *spx_node_spec(const struct spx_node *node)
{
	return &specs[node->params[SPX_PARAM_SWITCH_MODEL]];
}

unsigned int spx_port_parts(const struct spx_port *port)
{
	return port->parts;
}

u32 spx_port_max_speed(const struct spx_port *port)
{
	return spx_node_spec(port->node)->cage_speed / spx_max(port->parts, 1);
}

static struct spx_port *sibling(const struct spx_port *port, unsigned int part)
{
	unsigned int cages = port->node->cages;

	return &port->node->ports[spx_panel_index(cages, spx_panel_cage(cages, port->index), part)];
}

int spx_port_may_split(const struct spx_port *port, unsigned int parts, const char **why)
{
	if (port->node->slots == port->node->cages)
		return spx_refuse(why, -EOPNOTSUPP,
				  "only a switch with no more ports than cages splits them");
	if (parts != 1 && parts != 2 && parts != SPX_MAX_SPLIT)
		return spx_refuse(why, -EINVAL, "a port splits in 2 or 4");
	if (parts == 1 && port->parts <= 1)
		return spx_refuse(why, -EINVAL, "the port is not split");
	if (parts > 1 && port->parts != 1)
		return spx_refuse(why, -EINVAL, "the port is split already; unsplit it first");
	for (unsigned int part = 0; part < port->parts; part++) {
		if (spx_port_cabled(sibling(port, part)))
			return spx_refuse(why, -EBUSY,
					  "the cage has a cable; remove it first with spx link del");
		if (spx_acls_lead_to(sibling(port, part)))
			return spx_refuse(why, -EBUSY,
					  "a filter mirrors or redirects to the port; delete it first");
	}
	return 0;
}

/* Until now the slots beyond the cages were only memory, which nothing has touched. */
static void open_slots(struct spx_node *node, struct spx_qos *qos)
{
	for (; node->port_count < node->slots; node->port_count++) {
		struct spx_port *port = &node->ports[node->port_count];

		spx_port_init(port, node, node->port_count);
		spx_port_reset_params(port, node, qos);
		port->parts = 0;
	}
}

int spx_port_split(struct spx_port *port, unsigned int parts, const char **why)
{
	struct spx_node *node = port->node;
	int err = spx_port_may_split(port, parts, why);
	struct spx_qos *qos;

	if (err)
		return err;
	if (!spx_inbox_reserve(node->fabric->ops, &node->inbox, node->slots))
		return spx_no_memory(why);
	qos = spx_node_spare_qos(node);
	if (!qos)
		return spx_no_memory(why);

	open_slots(node, qos);
	for (unsigned int part = 0; part < SPX_MAX_SPLIT; part++) {
		spx_port_reset_params(sibling(port, part), node, qos);
		sibling(port, part)->parts = part < parts ? parts : 0;
	}
	spx_qos_put(node->fabric, qos);
	spx_node_configure(node);
	return 0;
}
