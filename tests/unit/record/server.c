#include "record/ipc/server.h"

#include "channel/wire.h"

#include <string.h>
#include <unistd.h>

/* Returns whether the server answered with its countersign. */
static bool is_admitted(const struct ticket *ticket, size_t hello_bytes)
{
    struct hello hello = { .kind = HELLO_MODULES };
    memcpy(hello.password, ticket->password, sizeof hello.password);
    struct sockaddr_un address;
    socklen_t address_bytes = ticket_address(ticket, &address);
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    g_assert_cmpint(connect(fd, (struct sockaddr *)&address, address_bytes), ==, 0);
    g_assert_true(wire_send(fd, &hello, hello_bytes));
    char answer[sizeof ticket->countersign];
    bool is_answered = wire_receive(fd, answer, sizeof answer);
    close(fd);
    return is_answered && memcmp(answer, ticket->countersign, sizeof answer) == 0;
}

static void test_only_the_password_admits(void)
{
    struct record_options options = { 0 };
    struct session *session = session_new(&options, NULL);
    struct ticket ticket;
    struct server *server = server_new(session, &ticket, NULL);
    server_start(server);

    g_assert_true(is_admitted(&ticket, sizeof(struct hello)));
    g_assert_false(is_admitted(&ticket, sizeof ticket.password));
    ticket.password[sizeof ticket.password - 1] ^= 1;
    g_assert_false(is_admitted(&ticket, sizeof(struct hello)));

    server_free(server);
    session_free(session);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/server/only-the-password-admits", test_only_the_password_admits);
    return g_test_run();
}
