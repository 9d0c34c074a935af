// firesteel server
#include "server/server.h"
#include "cli/options.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum { DEFAULT_PORT = 15002, SECONDS_TO_DRAIN = 25, SECONDS_TO_STOP = 20 };

static const char usage[] =
    "Usage: firesteel server [OPTIONS]\n"
    "\n"
    "Serves Spark Connect. If SPARK_CONNECT_AUTHENTICATE_TOKEN is set, clients must present it.\n"
    "\n"
    "  --host HOST            the address to listen on (default: 127.0.0.1)\n"
    "  --port PORT            0 for any free one (default: 15002)\n"
    "  --flight-port PORT     serve Flight SQL too, with the same token and TLS\n"
    "  --ui-port PORT         serve the web page, /metrics and /health on loopback\n"
    "  --tls-certificate FILE, --tls-key FILE    serve TLS with these PEM files\n"
    "  --admit-anyone         listen beyond loopback even though there is no token\n"
    "  --drain-seconds N      how long running queries get after SIGTERM (default: 25)\n"
    "  --attached             read the token, then any KEY=VALUE settings, then an empty string\n"
    "                         from standard input, each ended by a NUL; stop at its "
    "end\n" COMMON_USAGE;

static const char *read_string(Arena *arena) {
    Text text = {arena};
    for (int c; (c = getchar()) != '\0';) {
        if (c == EOF)
            exit_with(EXIT_USAGE, "--attached: standard input ended early");
        text_push(&text, (char)c);
    }
    return text_finish(&text);
}

// Secrets come through a pipe, since other users can see a command line.
static void read_from_parent(Arena *arena, ServerOptions *server, EngineOptions *engine) {
    server->token = read_string(arena);
    if (!*server->token)
        exit_with(EXIT_USAGE, "--attached: the token is empty");
    for (const char *setting; *(setting = read_string(arena));)
        add_setting(arena, engine, setting);
}

// Threads inherit the mask, so this comes before any is started.
static int open_stop_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    int descriptor = signalfd(-1, &signals, SFD_CLOEXEC);
    if (descriptor < 0)
        exit_with(EXIT_FAILURE, "cannot listen for signals");
    return descriptor;
}

// The kernel closes the parent's end of the pipe however the parent ends. Returns the signal, if
// any.
static uint32_t wait_for_stop(int signals, bool attached) {
    struct pollfd events[] = {{signals, POLLIN}, {attached ? STDIN_FILENO : -1, POLLIN}};
    while (poll(events, COUNT_OF(events), -1) <= 0)
        continue;
    struct signalfd_siginfo received;
    bool is_signal = events[0].revents && read(signals, &received, sizeof received) > 0;
    return is_signal ? received.ssi_signo : 0;
}

static bool is_signalled(int signals, int milliseconds) {
    return poll(&(struct pollfd){signals, POLLIN}, 1, milliseconds) > 0;
}

// A second signal cuts it short. It lingers since PySpark reads settings after the last row.
static void drain(Server *server, int signals, long seconds) {
    enum { STEP_MILLISECONDS = 50, LINGER_MILLISECONDS = 2000 };
    for (long waited = 0; waited < seconds * 1000; waited += STEP_MILLISECONDS) {
        if (server_drain(server)) {
            is_signalled(signals, waited > 0 ? LINGER_MILLISECONDS : 0);
            return;
        }
        if (is_signalled(signals, STEP_MILLISECONDS))
            return;
    }
}

static void print_address(const char *start, const char *host, int port) {
    bool is_ipv6 = strchr(host, ':');
    printf("%s%s%s%s:%d\n", start, is_ipv6 ? "[" : "", host, is_ipv6 ? "]" : "", port);
}

static void announce(const ServerOptions *options, const Server *server) {
    print_address("Firesteel is listening at sc://", options->host, server_port(server));
    if (options->serves_flight)
        print_address(options->certificate ? "Flight SQL is at grpc+tls://"
                                           : "Flight SQL is at grpc://",
                      options->host, server_flight_port(server));
    if (options->serves_page)
        print_address("The web page is at http://", "127.0.0.1", server_page_port(server));
    fflush(stdout);
}

static bool take_port(Arguments *arguments, const char *name, int *out) {
    long port;
    bool is_given = take_number(arguments, name, 0, UINT16_MAX, &port);
    if (is_given)
        *out = (int)port;
    return is_given;
}

int run_server(Arguments *arguments) {
    Arena *arena = arguments->arena;
    const char *token = getenv("SPARK_CONNECT_AUTHENTICATE_TOKEN");
    ServerOptions options = {"127.0.0.1", DEFAULT_PORT, token && *token ? token : NULL};
    EngineOptions engine_options = {0};
    bool attached = false;
    long drain_seconds = SECONDS_TO_DRAIN;
    arguments->usage = usage;
    while (*arguments->next) {
        if (take_port(arguments, "--flight-port", &options.flight_port))
            options.serves_flight = true;
        else if (take_port(arguments, "--ui-port", &options.page_port))
            options.serves_page = true;
        else if (take_flag(arguments, "--attached"))
            attached = true;
        else if (take_flag(arguments, "--admit-anyone"))
            options.may_admit_anyone = true;
        else if (!take_value(arguments, "--host", &options.host) &&
                 !take_port(arguments, "--port", &options.port) &&
                 !take_value(arguments, "--tls-certificate", &options.certificate) &&
                 !take_value(arguments, "--tls-key", &options.key) &&
                 !take_number(arguments, "--drain-seconds", 0, INT32_MAX / 1000, &drain_seconds))
            take_common_flag(arguments, &engine_options);
    }
    if (!options.certificate != !options.key)
        exit_with(EXIT_USAGE, "--tls-certificate and --tls-key go together");
    if (attached)
        read_from_parent(arena, &options, &engine_options);

    int signals = open_stop_signals();
    Engine *engine = engine_or_exit(arena, &engine_options);
    Error error = {0};
    Server *server;
    if (server_start(engine, &options, &error, &server) != OK)
        exit_with(EXIT_FAILURE, "%s", error.message);
    announce(&options, server);
    if (wait_for_stop(signals, attached) == SIGTERM)
        drain(server, signals, drain_seconds);

    alarm(SECONDS_TO_STOP); // a query that does not notice its cancellation must not keep us alive
    server_free(server);
    engine_free(engine);
    close(signals);
    return EXIT_SUCCESS;
}
