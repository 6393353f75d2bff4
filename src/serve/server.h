/* Serves the viewer and its API on the loopback interface.
 *
 * Every path starts with a random token, which keeps out other users of the machine. A request must name a
 * loopback host and come from no other origin, which keeps out other pages in the user's browser. */
#pragma once

#include "serve/api.h"

typedef struct Server Server;

/* Port 0 is any that is free. */
Server *server_start(Api *api, uint16_t port, GError **error);
void server_stop(Server *server);

const char *server_url(const Server *server);
