// SPDX-License-Identifier: GPL-2.0
/* Finds a packet's rule in an access list, and acts on it. */
#include "kernel/model/classifier.h"
#include "kernel/model/nic.h"
#include "kernel/model/scout.h"
#include "kernel/model/wire.h"

struct visit {
	struct spx_port *port;
	struct spx_packet *packet;
	bool egress;
	bool edited;
	u32 chain;
};

/* The port whose MAC is the source of a packet that is not framed. */
static const struct spx_port *sender(const struct visit *visit)
{
	return visit->egress ? visit->port : visit->port->peer;
}

static void make_key(const struct visit *visit, union spx_acl_key *key)
{
	const struct spx_packet *packet = visit->packet;
	bool in_nic = visit->port->node->kind == SPX_NODE_HOST;

	memset(key, 0, sizeof(*key));
	key->chain = visit->chain;
	if (!(in_nic && visit->egress) && packet->port)
		key->in_port = in_nic ? 1 : packet->port->index + 1;
	key->dst_mac = packet->dst_mac;
	key->src_mac = spx_packet_src_mac(packet, sender(visit));
	key->tag_count = spx_packet_tags(packet);
	key->tagged = BIT(key->tag_count) - 1;
	for (unsigned int i = 0; i < key->tag_count; i++)
		key->vlans[i] = spx_packet_tag(packet, i);

	key->type = spx_packet_type(packet);
	if (packet->flags & SPX_PKT_NOT_IP)
		return;
	key->src = spx_packet_src(packet);
	key->dst = spx_packet_dst(packet);
	key->tos = packet->tos;
	key->ttl = packet->ttl;
	if (spx_packet_is_parsed(packet)) {
		key->protocol = packet->parsed.protocol;
		key->src_port = packet->parsed.src_port;
		key->dst_port = packet->parsed.dst_port;
		key->fragment = packet->parsed.fragment;
	} else {
		key->protocol = SPX_PROTOCOL_UDP;
		key->src_port = packet->hash;
		key->dst_port = SPX_ROCE_PORT;
	}
}

static bool matches(const struct spx_rule *rule, const union spx_acl_key *key)
{
	for (u32 words = rule->mask->words; words; words &= words - 1) {
		unsigned int i = spx_lowest_bit(words);

		if ((key->words[i] ^ rule->rule.key.words[i]) & rule->mask->bits.words[i])
			return false;
	}
	return true;
}

static bool outranks(const struct spx_rule *rule, const struct spx_rule *other)
{
	return !other || rule->rule.priority < other->rule.priority ||
	       (rule->rule.priority == other->rule.priority && rule->serial < other->serial);
}

static struct spx_rule *look_up(const struct visit *visit)
{
	const struct spx_acl *acl = visit->port->extra->acls[visit->egress];
	struct spx_rule *best = NULL;
	union spx_acl_key key;
	bool from_linux;

	make_key(visit, &key);
	from_linux = !key.in_port && visit->packet->kind == SPX_PACKET_FRAME;
	for (struct spx_list *link = acl->masks.next; link != &acl->masks; link = link->next) {
		struct spx_mask *mask = container_of(link, struct spx_mask, link);
		struct spx_entry *entry;

		if (best && best->rule.priority < mask->best_priority)
			continue;
		for (entry = spx_table_find(&mask->rules, spx_mask_hash(mask, &key)); entry;
		     entry = spx_table_next(entry)) {
			struct spx_rule *rule = container_of(entry, struct spx_rule, by_key);

			if (outranks(rule, best) && matches(rule, &key) &&
			    !(from_linux && rule->rule.spares_linux))
				best = rule;
		}
	}
	return best;
}

static bool conforms(struct spx_policer *policer, u64 now, u32 bytes)
{
	u64 debt = spx_debt(policer->paid_until, now) + spx_rate_time(&policer->rate, bytes);

	if (debt > policer->rate.burst_time)
		return false;
	policer->paid_until = now + debt;
	return true;
}

/* Straight into the port's queue, with the packet's own source MAC. */
static void divert(const struct visit *visit, struct spx_packet *packet, unsigned int index)
{
	struct spx_node *node = visit->port->node;

	spx_port_frame_packet(sender(visit), packet);
	if (node->kind == SPX_NODE_HOST && spx_packet_is_scout(packet))
		spx_scout_leaves(visit->port, packet);
	else if (node->kind == SPX_NODE_HOST)
		spx_nic_send(visit->port, packet);
	else
		spx_switch_egress(&node->ports[index], packet);
}

static void mirror(const struct visit *visit, unsigned int index)
{
	struct spx_packet *copy = spx_packet_copy(visit->port->node->fabric, visit->packet);

	if (!copy)
		return;
	copy->flags |= SPX_PKT_FLOODED;
	copy->port = NULL;
	divert(visit, copy, index);
}

static enum spx_verdict drop(const struct visit *visit, struct spx_rule *rule,
			     enum spx_reason reason)
{
	rule->hits.drops += !spx_packet_is_scout(visit->packet);
	spx_port_drop(visit->port, visit->packet, reason);
	return SPX_VERDICT_TAKEN;
}

/* False if the packet has no room for another tag. */
static bool edit(struct visit *visit, const struct spx_acl_action *action)
{
	struct spx_packet *packet = visit->packet;

	if (action->op == SPX_ACL_SET_PRIORITY) {
		packet->class = action->value;
	} else if (action->op == SPX_ACL_PUSH_VLAN) {
		spx_port_frame_packet(sender(visit), packet);
		return spx_packet_push_tag(packet, action->value);
	} else if (action->op == SPX_ACL_POP_VLAN && spx_packet_tags(packet)) {
		spx_packet_pop_tag(packet);
	} else if (action->op == SPX_ACL_SET_TOS && !(packet->flags & SPX_PKT_NOT_IP)) {
		packet->tos = (packet->tos & ~action->mask) | (action->value & action->mask);
		visit->edited |= !!(action->mask & ~SPX_ECN_MASK);
	}
	return true;
}

/* Passing may leave a later chain to look in. */
static enum spx_verdict act(struct visit *visit, struct spx_rule *rule)
{
	struct spx_packet *packet = visit->packet;
	bool real = !spx_packet_is_scout(packet);

	rule->hits.packets += real;
	rule->hits.bytes += real ? packet->length - SPX_FCS : 0;
	for (unsigned int i = 0; i < rule->rule.action_count; i++) {
		const struct spx_acl_action *action = &rule->rule.actions[i];

		switch (action->op) {
		case SPX_ACL_MIRROR:
			if (real)
				mirror(visit, action->value);
			break;
		case SPX_ACL_POLICE:
			if (real && !conforms(rule->policers[i], spx_now(visit->port->node),
					      packet->length))
				return drop(visit, rule, SPX_REASON_POLICER);
			break;
		case SPX_ACL_GOTO:
			visit->chain = action->value;
			return SPX_VERDICT_PASS;
		case SPX_ACL_PASS:
			return SPX_VERDICT_PASS;
		case SPX_ACL_DROP:
			return drop(visit, rule, visit->egress ? SPX_REASON_EGRESS_ACL :
								 SPX_REASON_INGRESS_ACL);
		case SPX_ACL_TRAP:
			return SPX_VERDICT_TRAP;
		case SPX_ACL_REDIRECT:
			divert(visit, packet, action->value);
			return SPX_VERDICT_TAKEN;
		default:
			if (!edit(visit, action))
				return drop(visit, rule, SPX_REASON_OVERSIZE);
		}
	}
	return SPX_VERDICT_PASS;
}

enum spx_verdict spx_acl_apply(struct spx_port *port, bool egress, struct spx_packet *packet)
{
	struct visit visit = { .port = port, .packet = packet, .egress = egress };
	enum spx_verdict verdict = SPX_VERDICT_PASS;
	struct spx_rule *rule;

	while ((rule = look_up(&visit))) {
		verdict = act(&visit, rule);
		if (verdict != SPX_VERDICT_PASS || visit.chain == rule->rule.key.chain)
			break;
	}
	return verdict == SPX_VERDICT_PASS && visit.edited ? SPX_VERDICT_PASS_EDITED : verdict;
}
