// SPDX-License-Identifier: GPL-2.0
#include <gio/gio.h>
#include <gio/gunixsocketaddress.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "daemon/live.h"
#include "daemon/server.h"
#include "tools/lib/base/rate.h"
#include "tools/lib/protocol.h"

#define MAX_CLIENTS		256
#define CLIENTS_PER_SECOND	2000
#define CLIENT_BURST		8192
#define STAGED_SOCKET		SPXD_SOCKET ".new"

/* Only the main loop touches this. */
struct server {
	GSocketService *service;
	GPtrArray *clients;
	struct rate arrivals;
};

struct client {
	struct server *server;
	GSocketConnection *connection;
	int fd;
	GThread *thread;
};

static gboolean reap_client(void *data)
{
	struct client *client = data;
	struct server *server = client->server;

	g_thread_join(client->thread);
	g_object_unref(client->connection);
	g_ptr_array_remove_fast(server->clients, client);
	g_free(client);
	return G_SOURCE_REMOVE;
}

static void *serve(void *data)
{
	struct client *client = data;
	struct channel *channel = channel_new(client->fd);
	struct backend *be = live_backend_new();
	struct session *session = session_new(be, &channel_session_ops, channel);
	const struct request *request;

	while ((request = channel_read_request(channel))) {
		g_autoptr(GError) error = NULL;
		enum outcome outcome = session_execute(session, request, &error);

		channel_send_outcome(channel, outcome, error);
	}

	session_free(session);
	be->ops->free(be);
	channel_free(channel);
	g_idle_add(reap_client, client);
	return NULL;
}

static bool spawn(struct client *client, GError **error)
{
	if (client->server->clients->len >= MAX_CLIENTS)
		return fail_code(error, EAGAIN, "spxd serves %d clients at once: try again later",
				 MAX_CLIENTS);
	if (!rate_allows(&client->server->arrivals, g_get_monotonic_time()))
		return fail_code(error, EAGAIN,
				 "spxd takes %d clients a second: slow down, or put the commands in a file for 'spx -b'",
				 CLIENTS_PER_SECOND);

	client->thread = g_thread_try_new("client", serve, client, error);
	return client->thread;
}

static void refuse(int fd, const GError *error)
{
	struct channel *channel = channel_new(fd);

	channel_send_outcome(channel, OUTCOME_ERROR, error);
	channel_free(channel);
}

static gboolean on_incoming(GSocketService *service, GSocketConnection *connection,
			    GObject *source, void *server)
{
	struct client *client = g_new(struct client, 1);
	g_autoptr(GError) error = NULL;

	client->server = server;
	client->fd = g_socket_get_fd(g_socket_connection_get_socket(connection));
	if (spawn(client, &error)) {
		client->connection = g_object_ref(connection);
		g_ptr_array_add(client->server->clients, client);
	} else {
		refuse(client->fd, error);
		g_free(client);
	}
	return true;
}

/* The socket gets its name last: whoever sees it can connect, and no other user ever could. */
static bool listen_for_root(GSocketListener *listener, GError **error)
{
	g_autoptr(GSocketAddress) address = g_unix_socket_address_new(STAGED_SOCKET);
	mode_t mask = umask(0177);
	bool ok;

	unlink(STAGED_SOCKET);
	g_socket_listener_set_backlog(listener, MAX_CLIENTS);
	ok = g_socket_listener_add_address(listener, address, G_SOCKET_TYPE_STREAM,
					   G_SOCKET_PROTOCOL_DEFAULT, NULL, NULL, error);
	umask(mask);
	if (!ok)
		return fail_in(error, "cannot listen on " SPXD_SOCKET ": ");
	if (rename(STAGED_SOCKET, SPXD_SOCKET))
		return fail_errno(error, "cannot create " SPXD_SOCKET);
	return true;
}

static void free_server(struct server *server)
{
	g_object_unref(server->service);
	g_ptr_array_unref(server->clients);
	g_free(server);
}

struct server *server_start(GError **error)
{
	struct server *server = g_new(struct server, 1);

	server->service = g_socket_service_new();
	server->clients = g_ptr_array_new();
	server->arrivals = (struct rate){ .per_second = CLIENTS_PER_SECOND, .burst = CLIENT_BURST };
	g_signal_connect(server->service, "incoming", G_CALLBACK(on_incoming), server);
	if (!listen_for_root(G_SOCKET_LISTENER(server->service), error))
		g_clear_pointer(&server, free_server);
	return server;
}

void server_stop(struct server *server)
{
	unlink(SPXD_SOCKET);
	g_socket_service_stop(server->service);
	g_socket_listener_close(G_SOCKET_LISTENER(server->service));

	for (u32 i = 0; i < server->clients->len; i++) {
		const struct client *client = server->clients->pdata[i];

		shutdown(client->fd, SHUT_RDWR);
	}
	while (server->clients->len)
		g_main_context_iteration(NULL, true);
	free_server(server);
}
