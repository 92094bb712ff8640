/* A child process, as the unwinder's target. */
#pragma once

#include "binary/functions/symtab.h"
#include "unwind/unwind.h"

#include <signal.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

struct module {
    uint64_t bias;
    struct binary *binary;
    struct unwind_rules *rules;
};

struct process {
    pid_t pid;
    struct module modules[64];
    size_t module_count;
};

static inline bool process_read_word(void *context, uint64_t addr, uint64_t *word)
{
    const struct process *process = context;
    struct iovec here = { word, sizeof *word };
    struct iovec there = { (void *)addr, sizeof *word };
    return process_vm_readv(process->pid, &here, 1, &there, 1, 0) == sizeof *word;
}

static inline bool process_find_code(void *context, uint64_t addr, struct unwind_code *code)
{
    struct process *process = context;
    for (size_t i = 0; i < process->module_count; i++) {
        struct module *module = &process->modules[i];
        if (binary_code_size_at(module->binary, addr - module->bias) > 0) {
            *code = (struct unwind_code){ module->rules, module, addr - module->bias, 0 };
            return true;
        }
    }
    return false;
}

static inline bool process_find_module(void *context, size_t index, struct unwind_module *module)
{
    const struct process *process = context;
    if (index >= process->module_count)
        return false;
    *module = (struct unwind_module){ process->modules[index].rules, process->modules[index].bias };
    return true;
}

static inline struct unwind_target process_target(struct process *process)
{
    return (struct unwind_target){ process, process_read_word, process_find_code,
                                   process_find_module };
}

static inline char *process_file(const struct process *process, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", process->pid, name);
    char *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return text;
}

/* Every process has the same one. */
static inline struct binary *open_vdso(void)
{
    const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return NULL;
    size_t size_bytes = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    int fd = memfd_create("vdso", MFD_CLOEXEC);
    g_assert_cmpint(write(fd, header, size_bytes), ==, size_bytes);
    struct binary *binary = binary_open_fd(fd, "[vdso]", NULL);
    close(fd);
    return binary;
}

static inline void process_load_modules(struct process *process)
{
    g_autofree char *maps = process_file(process, "maps");
    g_auto(GStrv) lines = g_strsplit(maps, "\n", -1);
    const char *last_path = NULL;
    for (char **line = lines; *line; line++) {
        const char *path = g_str_has_suffix(*line, "[vdso]") ? "[vdso]" : strchr(*line, '/');
        if (!path || g_strcmp0(path, last_path) == 0)
            continue;
        last_path = path;
        struct binary *binary = *path == '/' ? binary_open(path, NULL) : open_vdso();
        if (!binary)
            continue;
        size_t count = 0;
        uint64_t bias = g_ascii_strtoull(*line, NULL, 16) - binary_segments(binary, &count)->addr;
        g_assert_cmpuint(process->module_count, <, G_N_ELEMENTS(process->modules));
        process->modules[process->module_count++] =
            (struct module){ bias, binary, unwind_rules_new(binary) };
    }
}

static inline void process_unload_modules(struct process *process)
{
    for (size_t i = 0; i < process->module_count; i++) {
        unwind_rules_free(process->modules[i].rules);
        binary_free(process->modules[i].binary);
    }
}

static inline GArray *frames_new(void)
{
    return g_array_new(false, false, sizeof(struct unwind_frame));
}

static inline uint64_t frames_return_addr(const GArray *frames, guint index)
{
    const struct unwind_frame *frame = &g_array_index(frames, struct unwind_frame, index);
    return ((const struct module *)frame->owner)->bias + frame->addr + 1;
}

/* The functions' names, innermost first, each followed by a space. */
static inline char *frames_names(const GArray *frames)
{
    GString *names = g_string_new(NULL);
    for (guint i = 0; i < frames->len; i++) {
        const struct unwind_frame *frame = &g_array_index(frames, struct unwind_frame, i);
        const struct module *module = frame->owner;
        const struct symbol *symbol = symtab_at(symtab_of(module->binary), frame->addr);
        g_string_append_printf(names, "%s ", symbol && symbol->name ? symbol->name : "?");
    }
    return g_string_free(names, false);
}
