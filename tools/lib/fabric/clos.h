/* SPDX-License-Identifier: GPL-2.0 */
/* Generates leaf-spine fabrics of one to three tiers. */
#ifndef SPX_LIB_CLOS_H
#define SPX_LIB_CLOS_H

#include "tools/lib/fabric/fabric.h"

/* As in `fabric add NAME clos`. Switches are counted per plane, leaves and spines per pod. */
struct clos {
	u64 leaves;
	u64 spines;
	u64 hosts;
	u64 planes;
	u64 rails;
	u64 pods;
	u64 cores;
	u64 links;
	u64 core_links;
	u64 sites;			/* copies of all that, joined at their top tiers */
	u64 site_links;
	u64 site_speed;
	u64 site_length;
	u64 spare_ports;
	u64 speed;
	u64 uplink_speed;
	u64 model;
	bool dual_homed;
	const char *netns_init;		/* a list of hosts, or NULL */
};

/* Whether @clos can be built in @fabric, which is empty and need not exist yet. */
bool clos_check(const struct clos *clos, const struct fabric *fabric, GError **error);
/* On failure, the caller deletes the fabric. */
bool clos_build(const struct clos *clos, struct fabric *fabric, GError **error);

typedef bool (*cable_visitor)(struct place a, struct place b, u64 speed, void *data,
			      GError **error);

/* Visits the cables that clos_build() lays, until @visit returns false. */
bool clos_visit_cables(const struct clos *clos, cable_visitor visit, void *data, GError **error);
/* Frees a fabric's @note, and returns it with the plan at its end, for `fabric validate`. */
char *clos_note(const struct clos *clos, char *note);
/* Gives no leaves if @note has no plan. */
void clos_of_note(const char *note, struct clos *clos);

#endif /* SPX_LIB_CLOS_H */
