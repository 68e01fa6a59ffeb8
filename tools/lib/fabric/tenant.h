/* SPDX-License-Identifier: GPL-2.0 */
/* Tenants: hosts whose ports are in a VRF of their own, which VXLAN joins across the leaves. */
#ifndef SPX_LIB_TENANT_H
#define SPX_LIB_TENANT_H

#include "tools/lib/fabric/fabric.h"

struct tenant {
	char name[SPX_NAME_SIZE];
	struct vrf vrf;
	struct prefix addresses;	/* all zero if its hosts keep theirs */
	GArray *hosts;			/* their indexes, in the order of @addresses */
};

#define tenant_at(tenants, i)	((struct tenant *)g_ptr_array_index(tenants, i))

/* Enters a tenant without hosts in the snapshot. */
struct tenant *tenant_record(struct fabric *fabric, const char *name, u32 vni,
			     struct prefix addresses);
void tenant_record_host(struct tenant *tenant, struct node *host);
/* Of its host number @i */
u32 tenant_address(const struct fabric *fabric, const struct tenant *tenant, u32 i);
void tenant_free(void *tenant);
/* Completes a snapshot that has its nodes. */
bool tenants_load(struct fabric *fabric, GError **error);
/* Gives the back end those of the snapshot. */
bool tenants_store(struct fabric *fabric, GError **error);

/* Letter case does not matter. */
struct tenant *tenant_find(const struct fabric *fabric, const char *name, GError **error);
/* Those with a host on a port of @node, each once. The array owns none. */
GPtrArray *tenants_of_switch(const struct fabric *fabric, const struct node *node);
/* Appends the words of `tenant add`, from the name on. */
void tenant_print(GString *out, const struct fabric *fabric, const struct tenant *tenant);

/* The struct place of each host in @list, or in the tenant @name, or else of all. */
GArray *tenant_choose_hosts(const struct fabric *fabric, const char *list, const char *name,
			    GError **error);
/* Whether two hosts are meant to reach each other. */
bool tenant_check_pair(const struct fabric *fabric, u32 a, u32 b, GError **error);

#endif /* SPX_LIB_TENANT_H */
