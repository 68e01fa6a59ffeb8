// SPDX-License-Identifier: GPL-2.0
/* Reads and sets the parameters of a fabric, a node or a port. */
#include "kernel/model/panel.h"
#include "kernel/model/switch.h"

/* In a port's @chosen, beside the bits of spare_bit() */
#define CHOSE_ANYTHING	BIT(31)

static const struct spare_value {
	u16 first;
	u16 count;
	u16 value;
} spare_values[] = {
	{ SPX_PARAM_MTU, 1, 1500 },
	{ SPX_PARAM_DSCP_MAP_FIRST, SPX_CLASSES, 0 },
	{ SPX_PARAM_LOSSLESS_CLASSES, 1, 0 },
	{ SPX_PARAM_STRICT_CLASSES, 1, SPX_ALL_CLASSES },
	{ SPX_PARAM_ECN_CLASSES, 1, 0 },
	{ SPX_PARAM_DSCP_REWRITE, 1, 1 },
	{ SPX_PARAM_PRIO_TCS, SPX_CLASSES, 0 },
};

/* A bit of its own for each parameter in which a spare port differs, and 0 for the others. */
static u32 spare_bit(enum spx_param id, u64 *value)
{
	unsigned int bit = 0;

	for (unsigned int i = 0; i < ARRAY_SIZE(spare_values); i++) {
		const struct spare_value *spare = &spare_values[i];

		if (id >= spare->first && id < spare->first + spare->count) {
			if (value)
				*value = spare->value;
			return BIT(bit + id - spare->first);
		}
		bit += spare->count;
	}
	return 0;
}

void spx_params_spare(struct spx_params *params)
{
	for (enum spx_param id = 1; id < __SPX_PARAM_COUNT; id++)
		params->present[id] |= !!spare_bit(id, &params->value[id]);
}

static bool is_qos(enum spx_param id)
{
	return (id >= SPX_PARAM_DSCP_MAP_FIRST && id <= SPX_PARAM_ECN_PROB) ||
	       (id > SPX_PARAM_CC_LAST && id < SPX_PARAM_POOL_SIZES);
}

static void init_params(u64 *params, enum spx_param first, enum spx_param last, unsigned int cc)
{
	for (enum spx_param id = first; id <= last; id++)
		params[id] = spx_param_info(id, cc) ? spx_param_info(id, cc)->initial : 0;
}

void spx_params_init(u64 *params, enum spx_param first, enum spx_param last)
{
	init_params(params, first, last, spx_param_info(SPX_PARAM_CC, 0)->initial);
}

/* The port takes its @next_qos, or with @keep lets go of it. */
static void settle_qos(struct spx_port *port, bool keep)
{
	struct spx_qos *old = port->qos, *new = port->next_qos;

	port->next_qos = NULL;
	if (keep || !new || new == old) {
		spx_qos_put(port->node->fabric, new);
		return;
	}
	port->qos = new;
	if (port->node->kind == SPX_NODE_SWITCH)
		spx_buffer_rebind(port);
	if (memcmp(old->rates, new->rates, sizeof(new->rates)) != 0)
		spx_shaper_reset(port);
	if (!new->params[SPX_PARAM_WATCHDOG])
		spx_watchdog_reset(port);
	spx_watchdog_notice(port);
	spx_port_reblock(port);
	spx_qos_put(port->node->fabric, old);
}

struct spx_qos *spx_node_spare_qos(struct spx_node *node)
{
	u64 *draft;

	if (node->kind == SPX_NODE_HOST)
		return spx_qos_share(node->qos);
	draft = spx_qos_draft(node->fabric, node->qos);
	for (enum spx_param id = SPX_PARAM_MTU + 1; id < __SPX_PARAM_COUNT; id++)
		spare_bit(id, &draft[id]);
	return spx_qos_get(node->fabric);
}

void spx_port_reset_params(struct spx_port *port, const struct spx_node *node, struct spx_qos *qos)
{
	u64 mtu = node->params[SPX_PARAM_MTU];

	for (enum spx_param id = 0; id < SPX_PARAM_MTU; id++)
		port->params[id] = node->params[id];
	port->chosen = 0;
	port->spare = node->kind == SPX_NODE_SWITCH;
	if (port->spare)
		spare_bit(SPX_PARAM_MTU, &mtu);
	port->params[SPX_PARAM_MTU] = mtu;
	if (!port->qos) {
		port->qos = spx_qos_share(qos);
		return;
	}
	port->next_qos = spx_qos_share(qos);
	settle_qos(port, false);
}

bool spx_node_init_params(struct spx_node *node)
{
	bool host = node->kind == SPX_NODE_HOST;
	enum spx_param last = host ? SPX_PARAM_CC_LAST : __SPX_PARAM_COUNT - 1;
	struct spx_fabric *fabric = node->fabric;
	u64 *draft = spx_qos_draft(fabric, NULL);
	struct spx_qos *qos;

	spx_params_init(draft, SPX_PARAM_DSCP_MAP_FIRST, SPX_PARAM_ECN_PROB);
	spx_params_init(draft, SPX_PARAM_CC_LAST + 1, SPX_PARAM_POOL_SIZES - 1);
	node->qos = spx_qos_get(fabric);
	node->params = fabric->ops->alloc((last + 1) * sizeof(*node->params));
	if (!node->qos || !node->params)
		return false;
	spx_params_init(node->params, SPX_PARAM_LINK_UP, last);
	if (host)
		node->params[SPX_PARAM_MTU] = SPX_HOST_MTU;

	qos = spx_node_spare_qos(node);
	if (!qos)
		return false;
	for (unsigned int i = 0; i < node->port_count; i++)
		spx_port_reset_params(&node->ports[i], node, qos);
	spx_qos_put(fabric, qos);
	return true;
}

static bool prepare_join(struct spx_port *port)
{
	struct spx_node *node = port->node;
	u64 *draft;

	if (!port->spare)
		return true;
	if (!port->chosen) {
		port->next_qos = spx_qos_share(node->qos);
		return true;
	}
	draft = spx_qos_draft(node->fabric, port->qos);
	for (enum spx_param id = SPX_PARAM_MTU + 1; id < __SPX_PARAM_COUNT; id++)
		if (spare_bit(id, NULL) & ~port->chosen)
			draft[id] = node->qos->params[id];
	port->next_qos = spx_qos_get(node->fabric);
	return port->next_qos;
}

static void finish_join(struct spx_port *port, bool ready)
{
	settle_qos(port, !ready);
	if (ready && spx_take_flag(&port->spare) &&
	    (spare_bit(SPX_PARAM_MTU, NULL) & ~port->chosen))
		port->params[SPX_PARAM_MTU] = port->node->params[SPX_PARAM_MTU];
}

bool spx_ports_join(struct spx_port *a, struct spx_port *b)
{
	bool ready = prepare_join(a) && (!b || prepare_join(b));

	finish_join(a, ready);
	if (b)
		finish_join(b, ready);
	return ready;
}

void spx_port_set_mtu(struct spx_port *port, unsigned int mtu)
{
	if (mtu != port->params[SPX_PARAM_MTU])
		port->chosen |= spare_bit(SPX_PARAM_MTU, NULL);
	port->params[SPX_PARAM_MTU] = spx_min(mtu, SPX_MAX_MTU);
	spx_link_configure(port);
}

static unsigned int scope_of(const struct spx_node *node, const struct spx_port *port)
{
	if (!node)
		return SPX_ON_FABRIC;
	if (!port)
		return node->kind == SPX_NODE_HOST ? SPX_ON_HOST : SPX_ON_SWITCH;
	return (node->kind == SPX_NODE_HOST ? SPX_ON_HOST_PORT : SPX_ON_SWITCH_PORT) |
	       (spx_port_cabled(port) ? SPX_ON_LINK : 0);
}

static const struct spx_param_info *info_in(unsigned int scope, enum spx_param id, unsigned int cc)
{
	const struct spx_param_info *info = spx_param_info(id, cc);

	return info && (info->scope & scope) ? info : NULL;
}

static bool too_fast(const struct spx_port *port, u64 speed)
{
	return port && port->parts > 1 && speed > spx_port_max_speed(port);
}

static int check(const struct spx_node *node, const struct spx_port *port,
		 const struct spx_params *params, const char **why)
{
	unsigned int scope = scope_of(node, port), cc = 0;

	if (node)
		cc = params->present[SPX_PARAM_CC] ? params->value[SPX_PARAM_CC] :
						     node->params[SPX_PARAM_CC];
	spx_for_each_param(id, params) {
		if (port && !spx_port_cabled(port) && info_in(SPX_ON_LINK, id, cc))
			return spx_refuse(why, -ENOLINK, "the port has no cable");
		if (!info_in(scope, id, cc))
			return spx_refuse(why, -EINVAL, "this object has no such parameter");
		if (!spx_param_in_range(info_in(scope, id, cc), params->value[id]))
			return spx_refuse(why, -ERANGE, "a parameter is out of range");
		if (port && id == SPX_PARAM_SPEED &&
		    (too_fast(port, params->value[id]) || too_fast(port->peer, params->value[id])))
			return spx_refuse(why, -ERANGE,
					  "a split port has only its share of the cage's speed");
	}
	return 0;
}

/* With @spares, leaves out those in which a spare port does not follow its switch. */
static struct spx_qos *edited(struct spx_fabric *fabric, struct spx_qos *qos,
			      const struct spx_params *params, bool spares)
{
	u64 *draft = NULL;

	spx_for_each_param(id, params) {
		if (!is_qos(id) || (spares && spare_bit(id, NULL)))
			continue;
		draft = draft ?: spx_qos_draft(fabric, qos);
		draft[id] = params->value[id];
	}
	return draft ? spx_qos_get(fabric) : spx_qos_share(qos);
}

static bool set_port(struct spx_port *port, const struct spx_params *params)
{
	port->next_qos = edited(port->node->fabric, port->qos, params, false);
	if (!port->next_qos)
		return false;
	spx_for_each_param(id, params) {
		if (port->spare)
			port->chosen |= CHOSE_ANYTHING | spare_bit(id, NULL);
		if (!is_qos(id))
			port->params[id] = params->value[id];
		if (port->peer && spx_param_info(id, 0)->scope == SPX_ON_LINK)
			port->peer->params[id] = params->value[id];
	}
	settle_qos(port, false);
	spx_link_configure(port);
	return true;
}

static bool prepare_ports(struct spx_node *node, const struct spx_params *params)
{
	for (struct spx_port *port = node->ports; port < node->ports + node->port_count; port++) {
		if (port->index && port->qos == port[-1].qos && port->spare == port[-1].spare)
			port->next_qos = spx_qos_share(port[-1].next_qos);
		else
			port->next_qos = edited(node->fabric, port->qos, params, port->spare);
		if (!port->next_qos)
			return false;
	}
	return true;
}

static void store_on_node(struct spx_node *node, enum spx_param id, u64 value)
{
	node->params[id] = value;
	if (id == SPX_PARAM_CC)
		init_params(node->params, SPX_PARAM_CC_FIRST, SPX_PARAM_CC_LAST, value);
	for (u32 i = 0; id <= SPX_PARAM_MTU && i < node->port_count; i++)
		if (!node->ports[i].spare || !spare_bit(id, NULL))
			node->ports[i].params[id] = value;
}

static bool set_node(struct spx_node *node, const struct spx_params *params)
{
	struct spx_qos *qos = edited(node->fabric, node->qos, params, false);
	bool ready = qos && prepare_ports(node, params);

	for (unsigned int i = 0; i < node->port_count; i++)
		settle_qos(&node->ports[i], !ready);
	spx_qos_put(node->fabric, ready ? node->qos : qos);
	if (!ready)
		return false;

	node->qos = qos;
	spx_for_each_param(id, params)
		if (!is_qos(id))
			store_on_node(node, id, params->value[id]);
	spx_node_configure(node);
	return true;
}

int spx_params_set(struct spx_fabric *fabric, struct spx_node *node, struct spx_port *port,
		   const struct spx_params *params, const char **why)
{
	int err = check(port ? port->node : node, port, params, why);

	if (err)
		return err;
	if (port)
		return set_port(port, params) ? 0 : spx_no_memory(why);
	if (node)
		return set_node(node, params) ? 0 : spx_no_memory(why);

	for (enum spx_param id = 0; id < ARRAY_SIZE(fabric->params); id++)
		if (params->present[id])
			fabric->params[id] = params->value[id];
	if (params->present[SPX_PARAM_SEED])
		spx_fabric_reseed(fabric);
	return 0;
}

void spx_params_get(const struct spx_fabric *fabric, const struct spx_node *node,
		    const struct spx_port *port, struct spx_params *params)
{
	const u64 *values = node ? node->params : fabric->params;
	const struct spx_qos *qos = port ? port->qos : node ? node->qos : NULL;
	unsigned int scope;

	if (port)
		node = port->node;
	scope = scope_of(node, port);
	memset(params, 0, sizeof(*params));
	for (enum spx_param id = 0; id < __SPX_PARAM_COUNT; id++)
		if (info_in(scope, id, node ? node->params[SPX_PARAM_CC] : 0))
			spx_params_put(params, id,
				       port ? spx_port_param(port, id) :
				       qos && is_qos(id) ? qos->params[id] : values[id]);
}

u64 spx_node_param(const struct spx_node *node, enum spx_param id)
{
	return node->params[id];
}
