#include "serve/server.h"

#include "serve/assets.h"
#include "serve/http.h"
#include "serve/parameters.h"

#include <errno.h>
#include <netinet/in.h>
#include <sys/random.h>
#include <unistd.h>

#define TOKEN_BYTES 16
#define TOKEN_LENGTH ((size_t)2 * TOKEN_BYTES)
#define MAX_CONNECTIONS 128

#define REQUEST_MEMORY ((size_t)2 << 20)

#define CONTENT_POLICY                                                                                       \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src 'self'; "           \
    "style-src-attr 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

#define STATUS_PATIENCE (G_USEC_PER_SEC / 10)

typedef struct {
    Shelf *shelf;
    char token[TOKEN_LENGTH + 1];
} Server;

typedef struct {
    Upload *upload; /* or NULL */
    GError *failure;
} Request;

/* Takes over `body`. */
static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, const char *content_type,
                               GString *body)
{
    static const char *const headers[][2] = {
        {"Content-Security-Policy", CONTENT_POLICY},
        {"X-Content-Type-Options", "nosniff"},
        {"Referrer-Policy", "no-referrer"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Cache-Control", "no-store"},
    };
    size_t size = body->len;
    char *bytes = g_string_free(body, false);
    struct MHD_Response *response = http.create_response_from_buffer_with_free_callback(size, bytes, g_free);
    if (!response) {
        g_free(bytes);
        return MHD_NO;
    }
    http.add_response_header(response, "Content-Type", content_type);
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++)
        http.add_response_header(response, headers[i][0], headers[i][1]);
    enum MHD_Result result = http.queue_response(connection, status, response);
    http.destroy_response(response);
    return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status, const char *reason)
{
    return respond(connection, status, "text/plain; charset=utf-8", g_string_new(reason));
}

/* Any port will do, since ssh may forward from another. */
static bool is_loopback_host(const char *host)
{
    Text rest = text_of(host);
    uint64_t port;
    return (text_take(&rest, TEXT("127.0.0.1")) || text_take(&rest, TEXT("localhost")) ||
            text_take(&rest, TEXT("[::1]"))) &&
           (!text_take(&rest, TEXT(":")) || text_take_unsigned(&rest, &port)) && text_is_empty(rest);
}

static bool is_from_here(struct MHD_Connection *connection)
{
    const char *host = http.lookup_connection_value(connection, MHD_HEADER_KIND, "Host");
    const char *origin = http.lookup_connection_value(connection, MHD_HEADER_KIND, "Origin");
    return host && is_loopback_host(host) &&
           (!origin ||
            (g_str_has_prefix(origin, "http://") && strcmp(origin + strlen("http://"), host) == 0));
}

/* What follows "/TOKEN/", or NULL. It takes the same time however much of the token is right. */
static const char *after_token(const Server *server, const char *path)
{
    if (strlen(path) < TOKEN_LENGTH + 2)
        return NULL;
    int difference = (path[0] ^ '/') | (path[TOKEN_LENGTH + 1] ^ '/');
    for (size_t i = 0; i < TOKEN_LENGTH; i++)
        difference |= path[i + 1] ^ server->token[i];
    return difference ? NULL : path + TOKEN_LENGTH + 2;
}

static const char *find_parameter(void *connection, const char *name)
{
    return http.lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name);
}

/* A dropped trace's page is in a folder of that number. "open" takes the files, and "status" tells how far
 * its import is; every other call waits for that. */
static bool make_call(const Server *server, Request *request, uint64_t place, const char *name, Call *call,
                      GError **error)
{
    if (request->upload) {
        int added = shelf_add(server->shelf, g_steal_pointer(&request->upload), error);
        g_string_printf(call->body, "\"/%s/%d/\"", server->token, added);
        return added >= 0;
    }
    bool is_status = strcmp(name, "status") == 0;
    Api *api = shelf_wait(server->shelf, place, is_status ? STATUS_PATIENCE : -1, error);
    if (is_status)
        g_string_printf(call->body, "{\"isOpen\":%s,\"percent\":%d}", api ? "true" : "false",
                        (int)(100 * source_share_read()));
    return !*error && (is_status || api_call(api, name, call, error));
}

static enum MHD_Result answer_call(const Server *server, struct MHD_Connection *connection, Request *request,
                                   uint64_t place, const char *name)
{
    g_autoptr(GError) error = g_steal_pointer(&request->failure);
    Call call = {find_parameter, connection, g_string_new(NULL), "application/json"};
    if (!error && make_call(server, request, place, name, &call, &error))
        return respond(connection, MHD_HTTP_OK, call.content_type, call.body);
    g_string_free(call.body, true);
    return refuse(connection,
                  error->code != ERROR_FAILED ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_INTERNAL_SERVER_ERROR,
                  error->message);
}

static void end_request(void *context, struct MHD_Connection *connection, void **data,
                        enum MHD_RequestTerminationCode why)
{
    g_autofree Request *request = g_steal_pointer(data);
    if (!request)
        return;
    upload_free(request->upload);
    g_clear_error(&request->failure);
}

static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **data)
{
    const Server *server = context;
    const char *name = after_token(server, path), *content_type;
    Text contents;
    if (!is_from_here(connection))
        return refuse(connection, MHD_HTTP_FORBIDDEN, "weft answers only its own page, on this machine.");
    if (!name)
        return refuse(connection, MHD_HTTP_FORBIDDEN,
                      "Open the whole address that weft printed when it started.");
    Text rest = text_of(name);
    uint64_t place = 0;
    if (text_take_unsigned(&rest, &place) && text_take(&rest, TEXT("/")))
        name = rest.start;
    bool is_upload = strcmp(name, "api/open") == 0;
    if (strcmp(method, is_upload ? "POST" : "GET") != 0)
        return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "That is the wrong method.");
    /* An answer to the first call, which comes with the headers alone, would close the connection. */
    Request *request = *data;
    if (!request) {
        Call call = {find_parameter, connection};
        *data = request = g_new0(Request, 1);
        if (is_upload)
            request->upload =
                upload_new(call_text(&call, "names"), call_text(&call, "sizes"), &request->failure);
        return MHD_YES;
    }
    if (*upload_size) {
        if (request->upload && !request->failure)
            upload_append(request->upload, text_sized(upload, *upload_size), &request->failure);
        *upload_size = 0;
        return MHD_YES;
    }
    if (g_str_has_prefix(name, "api/"))
        return answer_call(server, connection, request, place, name + strlen("api/"));
    if (asset_find(name, &contents, &content_type))
        return respond(connection, MHD_HTTP_OK, content_type,
                       g_string_new_len(contents.start, (gssize)text_length(contents)));
    return refuse(connection, MHD_HTTP_NOT_FOUND, "There is no such page.");
}

/* -1 on failure. Sets `*port` to the one that it got. */
static int listen_on_loopback(uint16_t *port, GError **error)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(*port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, SOMAXCONN) == 0 &&
        getsockname(fd, (struct sockaddr *)&address, &size) == 0) {
        *port = ntohs(address.sin_port);
        return fd;
    }
    (void)fail(error, "cannot listen on port %u: %s", *port, g_strerror(errno));
    if (fd >= 0)
        close(fd);
    return -1;
}

char *server_start(Shelf *shelf, uint16_t *port, GError **error)
{
    g_autofree Server *server = g_memdup2(&(Server){shelf}, sizeof(Server));
    uint8_t random[TOKEN_BYTES];
    if (getrandom(random, sizeof random, 0) != sizeof random) {
        (void)fail(error, "cannot make a token: %s", g_strerror(errno));
        return NULL;
    }
    for (size_t i = 0; i < sizeof random; i++)
        g_snprintf(server->token + 2 * i, 3, "%02x", random[i]);
    int fd = http_load(error) ? listen_on_loopback(port, error) : -1;
    if (fd < 0)
        return NULL;
    if (!http.start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD, 0, NULL, NULL,
                           handle, server, MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_LIMIT,
                           MAX_CONNECTIONS, MHD_OPTION_CONNECTION_MEMORY_LIMIT, REQUEST_MEMORY,
                           MHD_OPTION_NOTIFY_COMPLETED, end_request, NULL, MHD_OPTION_END)) {
        (void)fail(error, "cannot start the server");
        return NULL;
    }
    return g_strdup_printf("http://127.0.0.1:%u/%s/", *port, ((Server *)g_steal_pointer(&server))->token);
}
