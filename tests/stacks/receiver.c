/* A backend in miniature, on the HTTP server that Doris's and StarRocks's backends use.
 *
 * usage: receiver BODY_BYTES_MAX
 *
 * Prints its port, then a line when a mebibyte has arrived. Each body that evhttp reports as
 * complete is written to bodies/LABEL. */

#include <arpa/inet.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { MEBIBYTE = 1 << 20 };

static void count_bytes(struct evbuffer *input, const struct evbuffer_cb_info *change, void *unused) {
    static size_t total;
    if (total < MEBIBYTE && (total += change->n_added) >= MEBIBYTE) {
        puts("flowing");
    }
}

static struct bufferevent *new_connection(struct event_base *base, void *unused) {
    struct bufferevent *connection = bufferevent_socket_new(base, -1, 0);
    evbuffer_add_cb(bufferevent_get_input(connection), count_bytes, NULL);
    return connection;
}

/* Returns the number of lines. */
static size_t keep(struct evbuffer *body, const char *label) {
    size_t length = evbuffer_get_length(body), lines = 0;
    const unsigned char *bytes = evbuffer_pullup(body, -1);
    char path[256];
    snprintf(path, sizeof path, "bodies/%s", label);
    FILE *file = fopen(path, "wx");
    if (!file || fwrite(bytes, 1, length, file) != length || fclose(file)) {
        perror(path);
        exit(1);
    }
    for (size_t at = 0; at < length; at++) {
        lines += bytes[at] == '\n' || at == length - 1;
    }
    return lines;
}

static void answer(struct evhttp_request *request, void *unused) {
    const char *label = evhttp_find_header(evhttp_request_get_input_headers(request), "label");
    struct evbuffer *reply = evhttp_request_get_output_buffer(request);
    if (evhttp_request_get_command(request) != EVHTTP_REQ_PUT) {
        evbuffer_add_printf(reply, "{\"status\": \"OK\", \"msg\": \"OK\"}");
    } else if (!label) {
        evbuffer_add_printf(reply, "{\"Status\": \"Fail\", \"TwoPhaseCommit\": \"false\"}");
    } else {
        size_t rows = keep(evhttp_request_get_input_buffer(request), label);
        evbuffer_add_printf(reply,
            "{\"Status\": \"Success\", \"Label\": \"%s\", \"NumberTotalRows\": %zu, \"NumberLoadedRows\": %zu}",
            label, rows, rows);
    }
    evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

int main(int count, char **arguments) {
    signal(SIGPIPE, SIG_IGN);
    setvbuf(stdout, NULL, _IOLBF, 0);
    struct event_base *base = event_base_new();
    struct evhttp *http = evhttp_new(base);
    struct evhttp_bound_socket *bound = evhttp_bind_socket_with_handle(http, "127.0.0.1", 0);
    struct sockaddr_in address;
    socklen_t size = sizeof address;
    if (count != 2 || !bound || getsockname(evhttp_bound_socket_get_fd(bound), (struct sockaddr *)&address, &size)) {
        return 2;
    }
    evhttp_set_max_body_size(http, atol(arguments[1]));
    evhttp_set_bevcb(http, new_connection, NULL);
    evhttp_set_gencb(http, answer, NULL);
    printf("%d\n", ntohs(address.sin_port));
    return event_base_dispatch(base);
}
