// SPDX-License-Identifier: GPL-2.0
/* Adds rules to access lists, and takes them out. A list lasts while it has a rule. */
#include "kernel/model/classifier.h"

static struct spx_rule *find_rule(struct spx_port *port, bool egress, u64 id)
{
	struct spx_acl *acl = port->extra->acls[egress];

	return acl ? (struct spx_rule *)spx_table_find(&acl->rules, spx_mix(id)) : NULL;
}

static void attach(struct spx_port *port, bool egress, struct spx_acl *acl)
{
	struct spx_node *node = port->node;
	bool host = node->kind == SPX_NODE_HOST;

	for (unsigned int i = 0; i < (host ? node->port_count : 1); i++) {
		struct spx_port *member = host ? &node->ports[i] : port;

		spx_port_extra(member)->acls[egress] = acl;
		spx_port_review(member);
	}
}

static int check_action(const struct spx_port *port, bool egress, const struct spx_acl_rule *rule,
			const struct spx_acl_action *action, const char **why)
{
	bool host = port->node->kind == SPX_NODE_HOST;

	switch (action->op) {
	case SPX_ACL_MIRROR:
	case SPX_ACL_REDIRECT:
		if (host && egress)
			return spx_refuse(why, -EOPNOTSUPP,
					  "a NIC mirrors and redirects only what it receives");
		if (action->value >= port->node->port_count)
			return spx_refuse(why, -EINVAL, "the target is not a port of this node");
		return 0;
	case SPX_ACL_TRAP:
		return egress ? spx_refuse(why, -EOPNOTSUPP, "only an ingress rule can trap") : 0;
	case SPX_ACL_SET_PRIORITY:
		if (host)
			return spx_refuse(why, -EOPNOTSUPP, "a NIC's priority follows the DSCP");
		if (action->value >= SPX_CLASSES)
			return spx_refuse(why, -ERANGE, "a priority is 0 to 7");
		return 0;
	case SPX_ACL_POLICE:
		if (!action->bytes_per_second || action->bytes_per_second > SPX_SEC)
			return spx_refuse(why, -ERANGE, "a policer needs a rate of up to 8 Tb/s");
		return 0;
	case SPX_ACL_GOTO:
		if (action->value <= rule->key.chain)
			return spx_refuse(why, -EOPNOTSUPP, "a rule can go only to a later chain");
		return 0;
	default:
		return 0;
	}
}

static struct spx_policer *get_policer(struct spx_node *node, const struct spx_acl_action *action)
{
	struct spx_table *table = &node->classifier->policers;
	struct spx_policer *policer;

	policer = (struct spx_policer *)spx_table_find(table, spx_mix(action->value));
	if (!policer) {
		policer = node->fabric->ops->alloc(sizeof(*policer));
		if (!policer)
			return NULL;
		spx_table_add(node->fabric->ops, table, &policer->entry, spx_mix(action->value));
	}
	policer->rate = spx_rate_of(action->bytes_per_second * 8, action->burst);
	policer->paid_until = spx_now(node);
	policer->users++;
	return policer;
}

void spx_policers_restart(struct spx_node *node)
{
	struct spx_entry *entry = NULL;

	while (node->classifier && (entry = spx_table_after(&node->classifier->policers, entry)))
		((struct spx_policer *)entry)->paid_until = spx_now(node);
}

static int get_mask(struct spx_acl *acl, struct spx_rule *rule, const struct spx_fabric_ops *ops,
		    const char **why)
{
	const union spx_acl_key *bits = &rule->rule.mask;
	struct spx_mask *mask;

	for (struct spx_list *link = acl->masks.next; link != &acl->masks; link = link->next) {
		mask = container_of(link, struct spx_mask, link);
		if (!memcmp(mask->bits.words, bits->words, sizeof(bits->words))) {
			rule->mask = mask;
			return 0;
		}
	}
	if (acl->mask_count == SPX_MAX_MASKS)
		return spx_refuse(why, -ENOSPC, "a port's rules have at most 256 different masks");
	mask = ops->alloc(sizeof(*mask));
	if (!mask)
		return spx_no_memory(why);

	mask->bits = *bits;
	for (unsigned int i = 0; i < SPX_KEY_WORDS; i++)
		mask->words |= bits->words[i] ? BIT(i) : 0;
	mask->best_priority = U32_MAX;
	spx_table_init(&mask->rules);
	spx_list_append(&acl->masks, &mask->link);
	acl->mask_count++;
	rule->mask = mask;
	return 0;
}

/* Frees the list and the node's share, if they have no rule. */
static void tidy(struct spx_port *port, bool egress)
{
	const struct spx_fabric_ops *ops = port->node->fabric->ops;
	struct spx_classifier *classifier = port->node->classifier;
	struct spx_acl *acl = port->extra->acls[egress];

	if (acl && !acl->rules.count) {
		attach(port, egress, NULL);
		spx_table_destroy(ops, &acl->rules);
		ops->free(acl);
	}
	if (classifier && !classifier->rule_count) {
		port->node->classifier = NULL;
		spx_table_destroy(ops, &classifier->policers);
		ops->free(classifier);
	}
}

static bool prepare(struct spx_port *port, bool egress)
{
	struct spx_node *node = port->node;
	struct spx_acl *acl;

	if (!node->classifier) {
		node->classifier = node->fabric->ops->alloc(sizeof(*node->classifier));
		if (!node->classifier)
			return false;
		spx_table_init(&node->classifier->policers);
	}
	if (port->extra->acls[egress])
		return true;
	acl = node->fabric->ops->alloc(sizeof(*acl));
	if (!acl)
		return false;
	spx_list_init(&acl->masks);
	spx_table_init(&acl->rules);
	attach(port, egress, acl);
	return true;
}

static void free_rule(struct spx_node *node, struct spx_rule *rule)
{
	for (unsigned int i = 0; i < rule->rule.action_count; i++) {
		struct spx_policer *policer = rule->policers[i];

		if (policer && !--policer->users) {
			spx_table_remove(&node->classifier->policers, &policer->entry);
			node->fabric->ops->free(policer);
		}
	}
	node->fabric->ops->free(rule);
}

static unsigned int mirrors_of(const struct spx_acl_rule *rule)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < rule->action_count; i++)
		count += rule->actions[i].op == SPX_ACL_MIRROR;
	return count;
}

static int insert(struct spx_node *node, struct spx_acl *acl, u64 id, struct spx_rule *rule,
		  const char **why)
{
	const struct spx_fabric_ops *ops = node->fabric->ops;
	int err;

	for (unsigned int i = 0; i < rule->rule.action_count; i++) {
		if (rule->rule.actions[i].op != SPX_ACL_POLICE)
			continue;
		rule->policers[i] = get_policer(node, &rule->rule.actions[i]);
		if (!rule->policers[i])
			return spx_no_memory(why);
	}
	rule->rule.mask.chain = U32_MAX;
	err = get_mask(acl, rule, ops, why);
	if (err)
		return err;

	rule->serial = acl->serial++;
	rule->mask->best_priority = spx_min(rule->mask->best_priority, rule->rule.priority);
	spx_table_add(ops, &rule->mask->rules, &rule->by_key,
		      spx_mask_hash(rule->mask, &rule->rule.key));
	spx_table_add(ops, &acl->rules, &rule->by_id, spx_mix(id));
	acl->mirrors += mirrors_of(&rule->rule);
	node->classifier->rule_count++;
	return 0;
}

int spx_acl_add(struct spx_port *port, bool egress, u64 id, const struct spx_acl_rule *wanted,
		const char **why)
{
	struct spx_node *node = port->node;
	struct spx_rule *rule = NULL;
	int err = 0;

	if (find_rule(port, egress, id))
		return spx_refuse(why, -EEXIST, "the port has that rule already");
	if (node->classifier && node->classifier->rule_count == SPX_MAX_RULES)
		return spx_refuse(why, -ENOSPC, "a node has at most 65536 rules");
	if (wanted->action_count > SPX_MAX_RULE_ACTIONS)
		return spx_refuse(why, -E2BIG, "a rule has at most 8 actions");
	for (unsigned int i = 0; i < wanted->action_count && !err; i++)
		err = check_action(port, egress, wanted, &wanted->actions[i], why);
	if (err)
		return err;

	if (prepare(port, egress))
		rule = node->fabric->ops->alloc(sizeof(*rule));
	if (rule) {
		rule->rule = *wanted;
		err = insert(node, port->extra->acls[egress], id, rule, why);
		if (err)
			free_rule(node, rule);
	} else {
		err = spx_no_memory(why);
	}
	tidy(port, egress);
	return err;
}

static void remove_rule(struct spx_node *node, struct spx_acl *acl, struct spx_rule *rule)
{
	struct spx_mask *mask = rule->mask;

	spx_table_remove(&acl->rules, &rule->by_id);
	spx_table_remove(&mask->rules, &rule->by_key);
	if (!mask->rules.count) {
		spx_list_remove(&mask->link);
		acl->mask_count--;
		spx_table_destroy(node->fabric->ops, &mask->rules);
		node->fabric->ops->free(mask);
	}
	acl->mirrors -= mirrors_of(&rule->rule);
	node->classifier->rule_count--;
	free_rule(node, rule);
}

bool spx_acl_remove(struct spx_port *port, bool egress, u64 id)
{
	struct spx_rule *rule = find_rule(port, egress, id);

	if (!rule)
		return false;
	remove_rule(port->node, port->extra->acls[egress], rule);
	tidy(port, egress);
	return true;
}

void spx_acl_flush(struct spx_port *port, bool egress)
{
	struct spx_acl *acl = port->extra->acls[egress];
	struct spx_entry *entry, *next;

	for (entry = acl ? spx_table_after(&acl->rules, NULL) : NULL; entry; entry = next) {
		next = spx_table_after(&acl->rules, entry);
		remove_rule(port->node, acl, (struct spx_rule *)entry);
	}
	tidy(port, egress);
}

static bool has_target(const struct spx_acl_action *action)
{
	return action->op == SPX_ACL_MIRROR || action->op == SPX_ACL_REDIRECT;
}

static bool leads_to(const struct spx_acl *acl, unsigned int index)
{
	struct spx_entry *entry = NULL;

	while (acl && (entry = spx_table_after(&acl->rules, entry))) {
		const struct spx_acl_rule *rule = &((struct spx_rule *)entry)->rule;

		for (unsigned int i = 0; i < rule->action_count; i++)
			if (has_target(&rule->actions[i]) && rule->actions[i].value == index)
				return true;
	}
	return false;
}

bool spx_acls_lead_to(const struct spx_port *target)
{
	const struct spx_node *node = target->node;

	for (unsigned int i = 0; i < node->port_count; i++)
		if (leads_to(node->ports[i].extra->acls[false], target->index) ||
		    leads_to(node->ports[i].extra->acls[true], target->index))
			return true;
	return false;
}

bool spx_acl_take_hits(struct spx_port *port, bool egress, u64 id, struct spx_acl_hits *hits)
{
	struct spx_rule *rule = find_rule(port, egress, id);

	if (!rule)
		return false;
	*hits = rule->hits;
	memset(&rule->hits, 0, sizeof(rule->hits));
	return true;
}
