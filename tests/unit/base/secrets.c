/* In these lines, a secret is written between braces: {so}. */
#include "base/secrets.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

static const char *const with_secrets[] = {
    "prog --password={hunter2} --user=ann",
    "prog --password {hunter2} in.txt",
    "prog -password {1234} --db-passwd '{a b;c}'",
    "prog '--password={a b&c}' next",
    "prog --api-key {k1} --apiKey={k2} --client_secret={k3} --token {abc}",
    "env PGPASSWORD={x} MYSQL_PWD={y} GITHUB_TOKEN={z} DB_PASS={w} HOME=/root psql",
    "env AWS_SECRET_ACCESS_KEY={/wJal+rXUtn/K7MDENG} aws s3 ls",
    "docker run -e POSTGRES_PASSWORD={x} '--env=TOKEN={y z}' -p 80:80 postgres",
    "java -Djavax.net.ssl.keyStorePassword={x} -jar a.jar",
    "git clone https://ann:{p@ss}@example.org/a.git",
    "git clone https://{0123456789abcdef0123456789}@example.org/a.git",
    "prog --url=redis://:{x}@db:6379/0",
    "curl 'https://example.org/?q=1&access_token={x}&key={y}&page=2'",
    "curl -H 'Authorization: {Bearer abc}' -H 'X-Api-Key:{k}' -H 'Accept: text/plain' host",
    "wget '--header=Authorization: {Basic YTpi}' host",
    "git -c 'http.extraheader=AUTHORIZATION: {basic YTpi}' fetch",
    "curl -s -u ann:{x} host",
    "curl -d '(\"user\": \"ann\", \"password\": \"{a b}\", \"n\": 1)' host",
    "psql 'host=db password={x} dbname=shop'",
    "prog 'Server=db;Uid=ann;Pwd={x};Database=shop'",
    "sudo /usr/bin/mysqldump -uroot -p{x} shop",
    "sshpass -p {x} ssh -p 22 host",
    "docker login -u ann -p {x}",
    "openssl rsa -passin pass:{x} -in a.pem",
    "aws configure set aws_secret_access_key {x}",
    "prog ghp_{aB3dE6gH9jK2mN5pQ8sT} eyJ{hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln}",
    "sh -c 'TOKEN={x} ./prog --password {y} && echo done'",
    "bash -lc 'export API_KEY=\"{a b}\"; mysql -p{x}; mkdir -p out'",
    "ssh host 'sh -c \"prog --password \\\"{a b}\\\" in\"'",
};

static const char *const innocent[] = {
    "llm --max-tokens=512 --max_token 4096 --tokenizer gpt2 --eos-token '</s>' --token 5",
    "prog --password-file=pw.txt --password-stdin --token-ttl 1h --secret=/run/secrets/a",
    "pg_dump --no-password shop",
    "psql --password -h db",
    "mysql -p shop",
    "gcc -DHAVE_PASSWORD=1 -DUSE_TOKEN=ON -c token.c secret.c -o password.o",
    "clang -Rpass=inline -fpass-plugin=a.so -mllvm -print-after-pass=gvn",
    "ffmpeg -pass 2 -i in.mp4",
    "env PWD=/home/Ann/a.b OLDPWD=/tmp SSH_AUTH_SOCK=/tmp/s TOKENIZERS_PARALLELISM=false prog",
    "sort --key=2 -k 3",
    "git clone ssh://git@example.org:22/a.git https://example.org:8080/@ann",
    "docker run --name mongo -p 27017:27017 vault-secret:latest",
    "bazel build //pkg/token:lib token::parse",
    "python hf_convert_checkpoint_to_safetensors.py sk-learn-example-notebook",
    "ssh -p 22 host mkdir -p login",
    "sh -c 'grep password /etc/a; prog --token; echo ok'",
    "curl -u ann --user-agent a:b host",
};

static char *replace(const char *pattern, const char *line, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    return g_regex_replace_literal(regex, line, -1, 0, replacement, 0, NULL);
}

static void check(const char *marked)
{
    g_autofree char *line = replace("[{}]", marked, "");
    g_autofree char *expected = replace("\\{.*?\\}", marked, "***");
    g_autofree char *masked = secrets_mask_line(line), *again = secrets_mask_line(masked);
    g_assert_cmpstr(masked, ==, expected);
    g_assert_cmpstr(again, ==, expected);

    g_auto(GStrv) argv = NULL;
    g_auto(GStrv) expected_argv = NULL;
    g_assert_true(g_shell_parse_argv(line, NULL, &argv, NULL));
    g_assert_true(g_shell_parse_argv(expected, NULL, &expected_argv, NULL));
    g_auto(GStrv) masked_argv = secrets_mask_arguments(argv);
    g_assert_cmpstrv(masked_argv, expected_argv);
}

static void check_also_as_script(const char *marked)
{
    check(marked);
    g_autofree char *quoted = g_shell_quote(marked), *script = g_strconcat("sh -c ", quoted, NULL);
    check(script);
}

static void test_secrets_are_masked(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(with_secrets); i++)
        check_also_as_script(with_secrets[i]);
}

static void test_innocent_arguments_stay(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(innocent); i++)
        check_also_as_script(innocent[i]);
}

/* Whatever bytes a password has, and whatever stands before it, nothing of it is left. */
static void test_any_password_is_masked(void)
{
    static const char *const pieces[] = {
        "'", "\"",   "\\", " ",  "=",  ":",    "://", "@", ";",
        "&", "\xff", "?",  "\n", "-c", "curl", "-u",  "a", "ghp_"
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 3000; round++) {
        g_autoptr(GString) noise = g_string_new(NULL), option = g_string_new("--password=Z");
        for (int i = g_rand_int_range(random, 0, 12); i > 0; i--) {
            g_string_append(noise, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
            g_string_append(option, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
            g_string_append_c(option, 'Z');
        }
        g_auto(GStrv) masked = secrets_mask_arguments((char *[]){ noise->str, option->str, NULL });
        g_assert_cmpstr(masked[1], ==, "--password=***");

        g_autofree char *first = g_shell_quote(noise->str), *second = g_shell_quote(option->str);
        g_autofree char *line = g_strjoin(" ", first, second, NULL);
        g_auto(GStrv) script = secrets_mask_arguments((char *[]){ "sh", "-c", line, NULL });
        g_assert_null(strchr(script[2], 'Z'));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    g_test_add_func("/secrets/masked", test_secrets_are_masked);
    g_test_add_func("/secrets/innocent", test_innocent_arguments_stay);
    g_test_add_func("/secrets/any-password", test_any_password_is_masked);
    return g_test_run();
}
