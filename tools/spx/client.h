/* SPDX-License-Identifier: GPL-2.0 */
/* Executes command lines and fabric files, through spxd or in a simulator of its own. */
#ifndef SPX_CLIENT_H
#define SPX_CLIENT_H

#include <jansson.h>

#include "tools/lib/base/args.h"
#include "tools/lib/protocol.h"

struct client {
	struct session *simulator;	/* NULL for live fabrics */
	struct channel *daemon;		/* NULL until it is needed */
	struct html_report *report;	/* or NULL */
	GString *collected;		/* takes the output in place of the terminal, or NULL */
	int socket;
	int exec_status;		/* of a program that did not run, or stopped a file */
};

/* Takes -j and -f from @args into @request, and -b into @batch unless that is NULL. */
bool client_parse_options(struct args *args, struct request *request, const char **batch,
			  GError **error);
enum outcome client_execute(struct client *client, const struct request *request, GError **error);
/* Each line starts with the options of @defaults. */
enum outcome client_execute_file(struct client *client, const char *path,
				 const struct request *defaults, GError **error);
/* Executes @words where @request would be, and returns their JSON. */
json_t *client_ask(struct client *client, const struct request *request, char **words,
		   GError **error);
void client_disconnect(struct client *client);

#endif /* SPX_CLIENT_H */
