/* SPDX-License-Identifier: GPL-2.0 */
/* A circular list of embedded links. A link that is on no list is all zero. */
#ifndef SPX_MODEL_LIST_H
#define SPX_MODEL_LIST_H

#include "kernel/model/env.h"

struct spx_list {
	struct spx_list *next;
	struct spx_list *prev;
};

static inline void spx_list_init(struct spx_list *head)
{
	head->next = head;
	head->prev = head;
}

static inline bool spx_list_empty(const struct spx_list *head)
{
	return head->next == head;
}

static inline bool spx_listed(const struct spx_list *link)
{
	return link->next;
}

static inline void spx_list_append(struct spx_list *head, struct spx_list *link)
{
	link->next = head;
	link->prev = head->prev;
	head->prev->next = link;
	head->prev = link;
}

static inline void spx_list_remove(struct spx_list *link)
{
	if (!spx_listed(link))
		return;
	link->next->prev = link->prev;
	link->prev->next = link->next;
	link->next = NULL;
}

#endif /* SPX_MODEL_LIST_H */
