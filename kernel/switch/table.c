// SPDX-License-Identifier: GPL-2.0
/* Numbers Linux's routing tables for the model, while they have routes or interfaces. */
#include <linux/slab.h>

#include "kernel/switch/route.h"

static void spx_table_delete(struct spx_router *router, struct spx_fib_table *table)
{
	xa_erase(&router->tables, table->id);
	if (table->number != SPX_MAIN_TABLE)
		ida_free(&router->table_numbers, table->number);
	kfree(table);
}

static struct spx_fib_table *spx_table_create(struct spx_router *router, u32 id)
{
	struct spx_fib_table *table = kzalloc(sizeof(*table), GFP_KERNEL);
	int number = table ? SPX_MAIN_TABLE : -ENOMEM;

	if (table && id != RT_TABLE_MAIN)
		number = ida_alloc_range(&router->table_numbers, SPX_MAIN_TABLE + 1,
					 SPX_MAX_TABLES - 1, GFP_KERNEL);
	if (number < 0) {
		kfree(table);
		return ERR_PTR(number);
	}

	table->id = id;
	table->number = number;
	if (xa_insert(&router->tables, id, table, GFP_KERNEL)) {
		spx_table_delete(router, table);
		return ERR_PTR(-ENOMEM);
	}
	return table;
}

/* Finds or adds a table. Linux's id is 0 for a device in no VRF. */
struct spx_fib_table *spx_table_get(struct spx_swdev *sw, u32 id)
{
	struct spx_fib_table *table;

	if (id == RT_TABLE_UNSPEC || id == RT_TABLE_LOCAL)
		id = RT_TABLE_MAIN;

	table = xa_load(&sw->router.tables, id) ?: spx_table_create(&sw->router, id);
	if (!IS_ERR(table))
		return table;

	if (PTR_ERR(table) == -ENOMEM)
		spx_router_fail(sw, "out of memory");
	else
		spx_switch_warn(sw, "has no room for table %u; use fewer than %u", id,
				SPX_MAX_TABLES);
	return NULL;
}

/* Frees the table if nothing uses it. */
void spx_table_put(struct spx_swdev *sw, struct spx_fib_table *table)
{
	if (RB_EMPTY_ROOT(&table->prefixes) && table->pass != sw->topology.pass)
		spx_table_delete(&sw->router, table);
}

/* Keeps a table until the topology's next pass. Returns its number, or an errno. */
int spx_table_bind(struct spx_swdev *sw, u32 id)
{
	struct spx_fib_table *table = spx_table_get(sw, id);

	if (!table)
		return -ENOSPC;

	table->pass = sw->topology.pass;
	return table->number;
}

void spx_tables_sweep(struct spx_swdev *sw)
{
	struct spx_fib_table *table;
	unsigned long id;

	xa_for_each(&sw->router.tables, id, table)
		spx_table_put(sw, table);
}

void spx_tables_init(struct spx_swdev *sw)
{
	xa_init(&sw->router.tables);
	ida_init(&sw->router.table_numbers);
}

/* The routes are forgotten, and the topology stopped. */
void spx_tables_free(struct spx_swdev *sw)
{
	struct spx_fib_table *table;
	unsigned long id;

	xa_for_each(&sw->router.tables, id, table)
		spx_table_delete(&sw->router, table);
}
