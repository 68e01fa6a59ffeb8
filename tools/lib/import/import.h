/* SPDX-License-Identifier: GPL-2.0 */
/* `fabric add NAME import FILE` */
#ifndef SPX_LIB_IMPORT_H
#define SPX_LIB_IMPORT_H

#include "tools/lib/commands/command.h"
#include "tools/lib/import/topology.h"

/* What the command says, which wins over the file */
struct import_options {
	u64 speed;		/* 0 for the file's */
	u64 uplink_speed;
	u64 model;		/* SPX_AUTO for the first that each switch fits */
	u64 spare_ports;
	const char *netns_init;
	bool new_addresses;
};

struct import {
	struct import_options options;
	struct text *text;
	struct topology *topology;
	u8 *models;		/* by node */
	u32 *addresses;		/* by node; 0 for a switch */
	bool *init_netns;	/* by node */
};

/* Reads @path in whichever format it has. Other sessions run meanwhile. */
bool import_read(struct import *import, struct command *cmd, const char *path, GError **error);
/* Settles ports, models and addresses for @fabric, which is empty and need not exist yet. */
bool import_plan(struct import *import, const struct fabric *fabric, GError **error);
/* On failure, the caller deletes the fabric. */
bool import_build(const struct import *import, struct fabric *fabric, GError **error);
/* Tells the user what was made, and what was left out. */
void import_report(const struct import *import, struct command *cmd);
void import_clear(struct import *import);

/* For the parts of the importer */

/* What a node's settings say besides parameters */
struct node_shape {
	u64 model;		/* SPX_AUTO if they do not say */
	u64 ports;		/* 0 likewise */
	u64 address;
	u64 id;
	char *split;		/* like "swp1:2,swp3:4"; the caller frees it */
};

/* Adds to @params, which has the profile's. */
bool import_node_settings(const struct topology *topology, const struct topology_node *node,
			  struct node_shape *shape, struct spx_params *params, GError **error);
/* 0 if neither the command nor the file gives one. */
u32 import_link_speed(const struct import *import, const struct topology_link *link);

#endif /* SPX_LIB_IMPORT_H */
