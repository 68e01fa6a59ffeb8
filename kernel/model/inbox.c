// SPDX-License-Identifier: GPL-2.0
#include "kernel/model/inbox.h"

bool spx_inbox_reserve(const struct spx_fabric_ops *ops, struct spx_inbox *inbox,
		       unsigned int ports)
{
	size_t width = ports > 1 ? 2UL << spx_highest_bit(ports - 1) : 1, old = inbox->width;
	struct spx_packet **heads;
	u64 *tree;

	if (width <= old)
		return true;
	tree = ops->alloc(width * (4 * sizeof(*tree) + sizeof(struct spx_packet *) + sizeof(u16)));
	if (!tree)
		return false;
	heads = (struct spx_packet **)(tree + 4 * width);
	memset(tree, 0xff, 4 * width * sizeof(*tree));
	for (size_t port = 0; port < old; port++)
		heads[port] = inbox->heads[port];
	for (size_t leaf = 0; leaf < 2 * old; leaf++)
		spx_tree_set(tree, 2 * width + leaf, inbox->tree[2 * old + leaf]);

	ops->free(inbox->tree);
	inbox->tree = tree;
	inbox->heads = heads;
	inbox->width = width;
	inbox->news = 0;
	return true;
}

void spx_inbox_rebase(struct spx_inbox *inbox, u64 later)
{
	for (size_t i = 1; i < 4UL * inbox->width; i++)
		if (inbox->tree[i] != SPX_NO_KEY)
			inbox->tree[i] -= later * SPX_KEY_RANKS;
}
