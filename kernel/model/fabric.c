// SPDX-License-Identifier: GPL-2.0
#include "kernel/model/classifier.h"
#include "kernel/model/job.h"
#include "kernel/model/nic.h"
#include "kernel/model/panel.h"
#include "kernel/model/switch.h"

#define TIMER_SERIALS	BIT(31)

struct spx_fabric *spx_fabric_create(const struct spx_fabric_ops *ops)
{
	struct spx_fabric *fabric = ops->alloc(sizeof(*fabric));

	if (!fabric)
		return NULL;
	fabric->ops = ops;
	fabric->lookahead = SPX_WINDOW;
	spx_list_init(&fabric->jobs);
	spx_observer_init(&fabric->observer);
	spx_table_init(&fabric->qos);
	spx_params_init(fabric->params, SPX_PARAM_SEED, SPX_PARAM_WEIGHTS);
	return fabric;
}

static void free_node(struct spx_node *node)
{
	const struct spx_fabric_ops *ops = node->fabric->ops;

	if (node->kind == SPX_NODE_SWITCH)
		spx_switch_destroy(spx_switch_of(node));
	else
		spx_nic_destroy(spx_nic_of(node));
	for (unsigned int i = 0; i < node->port_count; i++)
		spx_qos_put(node->fabric, node->ports[i].qos);
	spx_qos_put(node->fabric, node->qos);
	ops->free(node->inbox.tree);
	ops->free(node->extras);
	ops->free(node->ports);
	ops->free(node->params);
	ops->free(node);
}

static void destroy_ports(struct spx_node *node)
{
	/* A bridge tells its ports when it goes. */
	if (node->kind == SPX_NODE_SWITCH)
		spx_domains_destroy(spx_switch_of(node));
	for (unsigned int i = 0; i < node->port_count; i++)
		spx_port_destroy(&node->ports[i]);
}

void spx_fabric_destroy(struct spx_fabric *fabric)
{
	struct spx_job *job;

	while ((job = spx_job_from(fabric, 0)))
		spx_job_remove(job);
	/* Nodes link to each other on the wheel, so none is freed while timers are stopped. */
	for (u32 i = 0; i < fabric->node_count; i++)
		destroy_ports(fabric->nodes[i]);
	spx_pool_destroy(fabric);
	for (u32 i = 0; i < fabric->node_count; i++)
		free_node(fabric->nodes[i]);
	spx_table_destroy(fabric->ops, &fabric->qos);
	spx_events_clear(fabric);
	fabric->ops->free(fabric->nodes);
	fabric->ops->free(fabric);
}

void spx_fabric_restart(struct spx_fabric *fabric, u64 seed)
{
	for (u32 i = 0; i < fabric->node_count; i++) {
		struct spx_node *node = fabric->nodes[i];

		node->dice = spx_mix2(seed, i);
		for (unsigned int port = 0; port < node->port_count; port++)
			spx_port_restart(&node->ports[port]);
		spx_policers_restart(node);
		if (node->kind == SPX_NODE_HOST)
			spx_peers_restart(spx_nic_of(node));
	}
}

void spx_fabric_reseed(struct spx_fabric *fabric)
{
	for (u32 i = 0; i < fabric->node_count; i++) {
		fabric->nodes[i]->dice = spx_mix2(fabric->params[SPX_PARAM_SEED], i);
		spx_node_configure(fabric->nodes[i]);
	}
}

void spx_node_configure(struct spx_node *node)
{
	for (unsigned int i = 0; i < node->port_count; i++)
		spx_link_configure(&node->ports[i]);
	if (node->kind == SPX_NODE_SWITCH)
		spx_switch_configure(spx_switch_of(node));
	else
		spx_nic_configure(spx_nic_of(node));
}

static struct spx_node *alloc_node(struct spx_fabric *fabric, enum spx_node_kind kind,
				   unsigned int ports, unsigned int slots)
{
	const struct spx_fabric_ops *ops = fabric->ops;
	struct spx_node **nodes, *node;

	nodes = spx_array_reserve(ops, fabric->nodes, &fabric->node_capacity,
				  fabric->node_count + 1, sizeof(struct spx_node *));
	if (!nodes)
		return NULL;
	fabric->nodes = nodes;

	node = kind == SPX_NODE_SWITCH ? spx_switch_alloc(fabric) : spx_nic_alloc(fabric, ports);
	if (!node)
		return NULL;
	node->fabric = fabric;
	node->kind = kind;
	node->cages = ports;
	node->slots = slots;
	if (spx_ports_alloc(node) && spx_node_init_params(node))
		return node;
	free_node(node);
	return NULL;
}

static int add_node(struct spx_fabric *fabric, const char *name, enum spx_node_kind kind,
		    enum spx_switch_model model, unsigned int ports, struct spx_node **added,
		    const char **why)
{
	struct spx_node *node;

	if (!*name || strlen(name) >= SPX_NAME_SIZE)
		return spx_refuse(why, -EINVAL, "a node's name has 1 to 31 characters");
	if (kind >= __SPX_NODE_KIND_COUNT)
		return spx_refuse(why, -EINVAL, "a node is a switch or a host");
	if (kind == SPX_NODE_SWITCH && (!ports || ports > SPX_MAX_SWITCH_PORTS))
		return spx_refuse(why, -EINVAL, "a switch has 1 to 2048 ports");
	if (kind == SPX_NODE_HOST && (!ports || ports > SPX_MAX_PLANES))
		return spx_refuse(why, -EINVAL, "a host has 1 to 8 ports");
	if (fabric->node_count == SPX_MAX_NODES)
		return spx_refuse(why, -ENOSPC, "a fabric has at most 1048576 nodes");
	node = alloc_node(fabric, kind, ports,
			  kind == SPX_NODE_SWITCH ? spx_panel_slots(model, ports) : ports);
	if (!node)
		return spx_no_memory(why);

	memcpy(node->name, name, strlen(name));
	node->params[SPX_PARAM_SWITCH_MODEL] = model;
	node->index = fabric->node_count++;
	node->dice = spx_mix2(fabric->params[SPX_PARAM_SEED], node->index);
	for (unsigned int i = 0; i < ports; i++)
		spx_port_init(&node->ports[i], node, i);
	fabric->nodes[node->index] = node;
	spx_node_configure(node);
	*added = node;
	return 0;
}

int spx_node_add(struct spx_fabric *fabric, const char *name, enum spx_node_kind kind,
		 unsigned int ports, struct spx_node **added, const char **why)
{
	return add_node(fabric, name, kind, SPX_MODEL_SN5600, ports, added, why);
}

int spx_switch_add(struct spx_fabric *fabric, const char *name, enum spx_switch_model model,
		   unsigned int ports, struct spx_node **added, const char **why)
{
	if (!spx_switch_spec(model))
		return spx_refuse(why, -EINVAL, "there is no such model of switch");
	return add_node(fabric, name, SPX_NODE_SWITCH, model, ports, added, why);
}

/* What a former cable still carries towards the node. */
static void drop_inbound(struct spx_node *node)
{
	for (unsigned int i = 0; i < node->port_count; i++)
		spx_fifo_free(node->fabric, &(struct spx_fifo){ .head = node->inbox.heads[i] });
}

int spx_node_may_remove(const struct spx_node *node, const char **why)
{
	if (node->index != node->fabric->node_count - 1)
		return spx_refuse(why, -EBUSY, "only the newest node can be removed");
	for (unsigned int i = 0; i < node->port_count; i++)
		if (spx_port_cabled(&node->ports[i]))
			return spx_refuse(why, -EBUSY, "the node still has a cable");
	if (spx_jobs_use(node->fabric, node))
		return spx_refuse(why, -EBUSY, "the host is part of a job");
	return 0;
}

int spx_node_remove(struct spx_node *node, const char **why)
{
	struct spx_fabric *fabric = node->fabric;
	int err = spx_node_may_remove(node, why);

	if (err)
		return err;
	if (node->kind == SPX_NODE_HOST)
		spx_nic_drop_queued(spx_nic_of(node));
	drop_inbound(node);
	destroy_ports(node);
	spx_wheel_remove(&fabric->wheel, &node->inbox);
	free_node(node);
	fabric->node_count--;
	return 0;
}

void spx_timer_init(struct spx_timer *timer, struct spx_node *node,
		    void (*fire)(struct spx_timer *timer))
{
	timer->inbox = &node->inbox;
	timer->order = SPX_PORT_TIMERS * SPX_MAX_SWITCH_PORTS + node->timers++ % TIMER_SERIALS;
	timer->fire = fire;
}

void spx_node_bind(struct spx_node *node, const struct spx_node_ops *ops, void *driver)
{
	node->ops = ops;
	node->driver = driver;
}

unsigned int spx_fabric_node_count(const struct spx_fabric *fabric)
{
	return fabric->node_count;
}

struct spx_node *spx_fabric_node(const struct spx_fabric *fabric, unsigned int index)
{
	return index < fabric->node_count ? fabric->nodes[index] : NULL;
}

const char *spx_node_name(const struct spx_node *node)
{
	return node->name;
}

struct spx_fabric *spx_node_fabric(const struct spx_node *node)
{
	return node->fabric;
}

unsigned int spx_node_index(const struct spx_node *node)
{
	return node->index;
}

enum spx_node_kind spx_node_kind(const struct spx_node *node)
{
	return node->kind;
}

unsigned int spx_node_port_count(const struct spx_node *node)
{
	return node->port_count;
}

struct spx_port *spx_node_port(const struct spx_node *node, unsigned int index)
{
	return index < node->port_count ? &node->ports[index] : NULL;
}
